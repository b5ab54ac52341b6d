"""The cable or Wi-Fi between a phone and the adb server: its speed, and how it fails."""

import socket
import threading
import time
from contextlib import suppress

from phone_agent.sandbox.profiles import Profile


def sleep_until(moment: float) -> None:
    if (left := moment - time.monotonic()) > 0:
        time.sleep(left)


def hang_up(connection: socket.socket) -> None:
    with suppress(OSError):  # the other end was first
        connection.shutdown(socket.SHUT_RDWR)


class SimLink:
    """The phone's connection to the computer: its address, its pairing and whether it is up."""

    def __init__(self, profile: Profile) -> None:
        self.ip = "192.0.2.10"  # a range kept for examples; only the built-in server knows it
        self.port = 37001 if profile.wifi else None
        self.paired = profile.wifi != "unpaired"
        self.pairing_port, self.pairing_code = 41001, "482913"
        self.streams: set[socket.socket] = set()
        self.drops = 0
        self.down_until = 0.0
        self._busy_until = 0.0
        self._lock = threading.Lock()

    @property
    def address(self) -> str:
        return f"{self.ip}:{self.port}"

    @property
    def up(self) -> bool:
        return time.monotonic() >= self.down_until

    def drop(self, seconds: float = 0.3, new_port: bool = False) -> None:
        """Cut every open stream, and stay away for a while."""
        self.down_until = time.monotonic() + seconds
        self.drops += 1
        if new_port and self.port:
            self.port += 2
        for stream in list(self.streams):
            hang_up(stream)

    def reserve(self, seconds: float) -> tuple[float, float]:
        """When a transfer of that length starts and ends. All streams share the one link."""
        with self._lock:
            start = max(time.monotonic(), self._busy_until)
            self._busy_until = start + seconds
            return start, self._busy_until
