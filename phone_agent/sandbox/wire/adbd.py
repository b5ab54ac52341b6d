"""The phone's end of ADB over TCP, so that the real adb server can attach it with `adb connect`."""

import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from phone_agent.sandbox.link import hang_up
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.wire.listener import Listener, receive
from phone_agent.sandbox.wire.services import Service, features, find_service

HEADER = struct.Struct("<4s5I")
VERSION, MAX_PAYLOAD = 0x01000001, 1 << 20


@dataclass
class _Stream:
    """One service's channel within a connection."""

    end: socket.socket  # its pair belongs to the service
    may_write: threading.Semaphore = field(default_factory=threading.Semaphore)

    def close(self) -> None:
        hang_up(self.end)
        self.may_write.release()


class _Session:
    """One TCP connection, which carries many streams. Each takes the id that the server gave it."""

    def __init__(self, phone: SimPhone, connection: socket.socket) -> None:
        self.phone, self.connection = phone, connection
        self.streams: dict[int, _Stream] = {}
        self.sending = threading.Lock()

    def send(self, command: bytes, first: int, second: int, payload: bytes = b"") -> None:
        checksum = sum(payload) if command == b"CNXN" else 0
        magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
        with self.sending:
            self.connection.sendall(
                HEADER.pack(command, first, second, len(payload), checksum, magic) + payload
            )

    def run(self) -> None:
        while True:
            command, number, _, size, _, _ = HEADER.unpack(receive(self.connection, HEADER.size))
            payload, stream = receive(self.connection, size), self.streams.get(number)
            if command == b"CNXN":
                names = f"ro.product.name=sandbox;ro.product.model={self.phone.profile.model}"
                banner = (
                    f"device::{names};ro.product.device=sandbox;features={features(self.phone)}"
                )
                self.send(b"CNXN", VERSION, MAX_PAYLOAD, banner.encode())
            elif command == b"OPEN":
                self.open(number, payload.rstrip(b"\0").decode(errors="replace"))
            elif stream and command == b"WRTE":
                with suppress(OSError):  # the service has ended
                    stream.end.sendall(payload)
                self.send(b"OKAY", number, number)
            elif stream and command == b"OKAY":
                stream.may_write.release()
            elif stream and command == b"CLSE":
                stream.close()

    def open(self, number: int, request: str) -> None:
        service = find_service(self.phone, request)
        if service is None:
            self.send(b"CLSE", 0, number)
            return
        ours, theirs = socket.socketpair()
        self.streams[number] = _Stream(ours)
        self.send(b"OKAY", number, number)
        threading.Thread(target=self.serve, args=(service, theirs), daemon=True).start()
        threading.Thread(target=self.forward, args=(number,), daemon=True).start()

    @staticmethod
    def serve(service: Service, end: socket.socket) -> None:
        with end:
            with suppress(OSError):
                service(end)
            hang_up(end)

    def forward(self, number: int) -> None:
        stream = self.streams[number]
        with stream.end, suppress(OSError):
            while stream.may_write.acquire() and (data := stream.end.recv(MAX_PAYLOAD)):
                self.send(b"WRTE", number, number, data)
        del self.streams[number]
        with suppress(OSError):
            self.send(b"CLSE", number, number)


class Adbd:
    """The phone's end of ADB over TCP. It listens on `address` until its `with` block ends."""

    def __init__(self, phone: SimPhone) -> None:
        self.phone = phone

    def __enter__(self) -> "Adbd":
        self._listener = Listener(self._handle)
        self.address = f"127.0.0.1:{self._listener.port}"
        return self

    def __exit__(self, *exception: object) -> None:
        self._listener.close()

    def _handle(self, connection: socket.socket) -> None:
        link, session = self.phone.link, _Session(self.phone, connection)
        if not link.up:
            return
        link.streams.add(connection)
        try:
            session.run()
        finally:
            link.streams.discard(connection)
            for stream in list(session.streams.values()):
                stream.close()
