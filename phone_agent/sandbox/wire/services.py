"""What adbd offers on an open stream: a shell, files, the phone's ports and `tcpip`."""

import math
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from phone_agent.sandbox.link import sleep_until
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell.call import Streams
from phone_agent.sandbox.shell.helper import serve_http
from phone_agent.sandbox.shell.interpreter import Shell
from phone_agent.sandbox.wire.listener import receive

Service = Callable[[socket.socket], None]

CHUNK = 65536
TERMINAL = 29e6  # bytes a second that pass through a terminal, as those of `exec:` do
STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN = range(5)
FOLDERS = ("/sdcard", "/data/local/tmp")


def features(phone: SimPhone) -> str:
    return "shell_v2,cmd" if phone.profile.shell_v2 else "cmd"


class _Wire:
    """Sends at the link's speed. One chunk is in flight while the sender makes the next."""

    def __init__(self, phone: SimPhone, connection: socket.socket, terminal: bool = False) -> None:
        self.phone, self.connection, self.arrives = phone, connection, 0.0
        self.limit = TERMINAL if terminal else math.inf

    def carry(self, size: int) -> None:
        if bandwidth := self.phone.profile.bandwidth:
            leaves, self.arrives = self.phone.link.reserve(size / min(bandwidth, self.limit))
            sleep_until(leaves)

    def send(self, data: bytes, head: Callable[[int], bytes] = lambda size: b"") -> None:
        for start in range(0, len(data), CHUNK):
            piece = data[start : start + CHUNK]
            self.carry(len(piece))
            self.connection.sendall(head(len(piece)) + piece)

    def drain(self) -> None:
        sleep_until(self.arrives)


class _Terminal:
    """The computer's side of a shell: its input, and whether it is still there."""

    def __init__(self, connection: socket.socket, packets: bool) -> None:
        self.connection, self.packets = connection, packets
        self.typed, self.ended, self.gone = bytearray(), threading.Event(), threading.Event()
        self.once = threading.Lock()

    def watch(self) -> None:
        if self.once.acquire(blocking=False):  # few commands ever ask
            threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        with suppress(OSError):
            while self.packets:
                kind, size = struct.unpack("<BI", receive(self.connection, 5))
                self.typed += receive(self.connection, size) * (kind == STDIN)
                if kind == CLOSE_STDIN:
                    self.ended.set()
            while piece := self.connection.recv(CHUNK):
                self.typed += piece
        self.gone.set()
        self.ended.set()

    def read(self) -> bytes:
        self.watch()
        self.ended.wait()
        typed, self.typed = self.typed, bytearray()
        return bytes(typed)

    def hung_up(self, seconds: float) -> bool:
        self.watch()
        return self.gone.wait(seconds)


def _shell(phone: SimPhone, line: str, packets: bool, connection: socket.socket) -> None:
    phone.lines.append(line)
    wire, terminal = _Wire(phone, connection, not packets), _Terminal(connection, packets)

    def channel(kind: int) -> Callable[[bytes], None]:
        return partial(wire.send, head=partial(struct.pack, "<BI", kind)) if packets else wire.send

    streams = Streams(
        terminal.read, channel(STDOUT), channel(STDERR), terminal.hung_up, not packets
    )
    status = Shell(phone).run(line or "sh", streams)
    if not phone.profile.bandwidth:  # without costs, a stream is never behind a command's answer
        phone.display.compose()
    wire.drain()
    if packets:
        channel(EXIT)(bytes([status & 255]))


def _sync(phone: SimPhone, connection: socket.socket) -> None:
    wire, files = _Wire(phone, connection), phone.files

    def request() -> tuple[bytes, bytes]:
        verb, size = struct.unpack("<4sI", receive(connection, 8))
        return verb, b"" if verb == b"DONE" else receive(connection, size)

    while True:
        verb, name = request()
        path = name.decode(errors="replace")
        if verb == b"STAT":
            mode = 0o100644 if path in files else 0o40771 * (path.rstrip("/") in FOLDERS)
            stat = (mode, len(files.get(path, b"")), int(time.time()) if mode else 0)
            connection.sendall(struct.pack("<4s3I", b"STAT", *stat))
        elif verb == b"SEND":
            pieces = []
            while (packet := request())[0] == b"DATA":
                wire.carry(len(packet[1]))
                pieces.append(packet[1])
            files[path.rpartition(",")[0]] = b"".join(pieces)
            connection.sendall(b"OKAY\0\0\0\0")
        elif verb == b"RECV" and path in files:
            wire.send(files[path], partial(struct.pack, "<4sI", b"DATA"))
            wire.drain()
            connection.sendall(b"DONE\0\0\0\0")
        elif verb == b"RECV":
            wire.send(
                b"open failed: No such file or directory", partial(struct.pack, "<4sI", b"FAIL")
            )
        else:
            return


def _tcpip(phone: SimPhone, port: str, connection: socket.socket) -> None:
    phone.link.port, phone.link.paired = int(port), True
    connection.sendall(f"restarting in TCP mode port: {port}\n".encode())


def find_service(phone: SimPhone, request: str) -> Service | None:
    """What serves a request, or None where the phone would refuse to open it."""
    head, _, argument = request.partition(":")
    name, *options = head.split(",")
    if name in ("shell", "exec") and ("v2" not in options or phone.profile.shell_v2):
        return partial(_shell, phone, argument, "v2" in options)
    if name == "sync":
        return partial(_sync, phone)
    if name == "tcp" and argument == str(phone.helper_port):
        return partial(serve_http, phone)
    if name == "tcpip" and argument.isdigit():
        return partial(_tcpip, phone, argument)
    return None
