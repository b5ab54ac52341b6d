"""A loopback server with a thread a connection, which starts and stops at once."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from phone_agent.sandbox.link import hang_up


def receive(connection: socket.socket, count: int) -> bytes:
    data = bytearray()
    while len(data) < count:
        if not (piece := connection.recv(count - len(data))):
            raise ConnectionResetError
        data += piece
    return bytes(data)


class Listener:
    """A loopback port that serves each connection in a thread."""

    def __init__(self, handle: Callable[[socket.socket], None]) -> None:
        self._handle = handle
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._open: set[socket.socket] = set()
        self.port: int = self._socket.getsockname()[1]
        self.closed = threading.Event()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self) -> None:
        with self._socket:
            while not self.closed.is_set():
                connection, _ = self._socket.accept()
                self._open.add(connection)
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):  # either end may hang up at any moment
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._handle(connection)
        self._open.discard(connection)

    def close(self) -> None:
        self.closed.set()
        with suppress(OSError):  # closing a socket does not wake accept(); a connection does
            socket.create_connection(("127.0.0.1", self.port)).close()
        self._thread.join()
        for connection in list(self._open):
            hang_up(connection)
