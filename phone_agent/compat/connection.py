"""Open-AutoGLM's names for connecting to phones. They give failures back, and do not raise."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum

from phone_agent.adb import wireless
from phone_agent.adb.link import Link
from phone_agent.adb.server import LINK_ERRORS, Server
from phone_agent.compat.config import script_settings
from phone_agent.core.errors import Stop


class ConnectionType(Enum):
    """How a phone is attached."""

    USB = "usb"
    WIFI = "wifi"
    REMOTE = "remote"


@dataclass
class DeviceInfo:
    """One phone that adb lists."""

    device_id: str
    status: str
    connection_type: ConnectionType
    model: str | None = None
    android_version: str | None = None


class ADBConnection:
    """Connects, disconnects and lists phones through the adb server."""

    def __init__(self, adb_path: str = "adb") -> None:
        self.adb_path = adb_path
        self._settings = script_settings()
        self._server = Server(self._settings, None if adb_path == "adb" else adb_path)

    def connect(self, address: str, timeout: float = 10) -> tuple[bool, str]:
        return _told(lambda: f"Connected to {self._server.attach(address, timeout)}")

    def disconnect(self, address: str | None = None) -> tuple[bool, str]:
        return _told(lambda: self._server.detach(address))

    def enable_tcpip(self, port: int = 5555, device_id: str | None = None) -> tuple[bool, str]:
        def enable() -> str:
            wireless.enable_tcpip(self._link(device_id), port, self._settings.adb_restart_delay)
            return f"TCP/IP mode enabled on port {port}"

        return _told(enable)

    def restart_server(self) -> tuple[bool, str]:
        def restart() -> str:
            with suppress(*LINK_ERRORS):  # until the old server no longer answers
                self._server.server_kill()
                for _ in range(50):
                    self._server.server_version()
                    time.sleep(0.05)
            time.sleep(self._settings.server_restart_delay or 0)
            self._server.ask("version")
            return "ADB server restarted"

        return _told(restart)

    def list_devices(self) -> list[DeviceInfo]:
        try:
            lines = self._server.attached()
        except Stop:
            return []
        return [
            DeviceInfo(line.serial, line.state, _kind(line.serial), line.model or None)
            for line in lines
        ]

    def get_device_ip(self, device_id: str | None = None) -> str | None:
        try:
            return wireless.wifi_address(self._link(device_id))
        except Stop:
            return None

    def get_device_info(self, device_id: str | None = None) -> DeviceInfo | None:
        return next((d for d in self.list_devices() if device_id in (None, d.device_id)), None)

    def is_connected(self, device_id: str | None = None) -> bool:
        ready = (each for each in self.list_devices() if each.status == "device")
        return any(device_id in (None, each.device_id) for each in ready)

    def _link(self, device_id: str | None) -> Link:
        return Link.find(self._server, device_id or self._settings.device_id)


def list_devices() -> list[DeviceInfo]:
    return ADBConnection().list_devices()


def quick_connect(address: str) -> tuple[bool, str]:
    return ADBConnection().connect(address)


def _kind(serial: str) -> ConnectionType:
    if ":" in serial:
        return ConnectionType.REMOTE
    return ConnectionType.WIFI if "._tcp" in serial else ConnectionType.USB


def _told(call: Callable[[], str]) -> tuple[bool, str]:
    try:
        return True, call()
    except Stop as failure:
        return False, str(failure)
