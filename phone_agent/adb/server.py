"""The adb server on this computer: which phones it sees, and how new ones are attached."""

import re
import socket
import struct
import subprocess
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakValueDictionary

import adbutils
from adbutils import AdbConnection, AdbError

from phone_agent.config.files import device_data
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, PhoneUnavailable
from phone_agent.language import relayed, tr

DEADLINE = 10.0
LINK_ERRORS = (AdbError, OSError, EOFError, AssertionError, struct.error)
"""adbutils raises the last two when a file transfer is cut."""
_NAME = r"^(\S.*?)(?<!\s)[ \t]+"  # which may hold spaces
_ADDRESS = re.compile(r"(\[[\w:.%]+\]|[\w.-]+)(?::([0-9]{1,5}))?")


@dataclass(frozen=True)
class Attached:
    """One line of `adb devices`."""

    serial: str
    state: str
    model: str = ""

    @property
    def wireless(self) -> bool:
        return ":" in self.serial or "._tcp" in self.serial

    @property
    def fix(self) -> str:
        fixes: dict[str, str] = device_data("quirks")["states"]
        return "" if self.state == "device" else relayed(fixes.get(self.state, fixes["other"]))

    @property
    def trouble(self) -> str:
        """What is wrong with a phone that is not ready, and the fix."""
        state = relayed(self.state)
        return tr("{serial} is {state}. {fix}", serial=self.serial, state=state, fix=self.fix)


class Announced(NamedTuple):
    """A phone with wireless debugging on, as mDNS shows it."""

    name: str
    address: str
    pairing: bool


class _Connection(AdbConnection):  # type: ignore[misc]
    """adbutils' own starts a server on the wrong port when refused, and sleeps on closing."""

    def _safe_connect(self) -> socket.socket:
        connection: socket.socket = self._create_socket()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def send_command(self, cmd: str) -> None:
        """Past four hex digits of length, the server would obey only the request's start."""
        if len(request := cmd.encode(errors="replace")) > 0xFFFF:
            raise BadInput(tr("An address or a link is too long: adb takes 65,535 bytes at most."))
        self.conn.sendall(b"%04x%b" % (len(request), request))

    def close(self) -> None:
        self.conn.close()


class Server(adbutils.AdbClient):  # type: ignore[misc]
    """adbutils' client, with a deadline on every socket and failures that name their fix."""

    def __init__(self, settings: Settings, program: str | None = None) -> None:
        if settings.device_type != "adb":
            system = tr("HarmonyOS (hdc)") if settings.device_type == "hdc" else "iOS"
            raise BadInput(
                tr(
                    "{system} is not supported: phone-agent drives Android, over adb.",
                    system=system,
                )
            )
        super().__init__(settings.adb_host, settings.adb_port)
        self._program = program
        self._sockets = WeakValueDictionary[int, socket.socket]()

    def make_connection(self, timeout: float | None = None) -> AdbConnection:
        connection = _Connection(self.host, self.port)
        connection.conn.settimeout(min(timeout or DEADLINE, 300))
        self._sockets[id(connection.conn)] = connection.conn
        return connection

    def cut_connections(self) -> None:
        """Wake every thread that waits for the server or for a phone behind it."""
        for reference in self._sockets.valuerefs():  # a copy, as other threads may be adding
            with suppress(OSError):  # it is closed already
                if each := reference():
                    each.shutdown(socket.SHUT_RDWR)

    def ask(self, request: str, seconds: float = DEADLINE) -> str:
        """The answer to a `host:` request, or the words that it was refused with."""
        try:
            try:
                connection = self.make_connection(seconds)
            except AdbError:
                self._start()
                connection = self.make_connection(seconds)
            with closing(connection):
                connection.send_command(f"host:{request}")
                if connection.read_exact(4) not in (b"OKAY", b"FAIL"):
                    raise AdbError(tr("another program has that port"))
                return str(connection.read_string_block())
        except LINK_ERRORS as error:
            raise PhoneUnavailable(
                tr(
                    "The adb server at {host}:{port} does not answer ({error}). "
                    "Run `adb kill-server` and try again, or check ANDROID_ADB_SERVER_PORT.",
                    host=self.host,
                    port=self.port,
                    error=error,
                )
            ) from error

    def attached(self) -> list[Attached]:
        return parse_devices(self.ask("devices-l"))

    def announced(self) -> list[Announced]:
        return parse_services(self.ask("mdns:services"))

    def attach(self, address: str, seconds: float = DEADLINE * 2) -> str:
        """`adb connect`. Gives the new serial. adb reports a failure as an ordinary answer."""
        address = full_address(address)
        answer = self.ask(f"connect:{address}", seconds).strip()
        if re.match("(already )?connected to", answer):
            return address
        fix = "authenticate" if "authenticate" in answer else "connect"
        raise PhoneUnavailable(
            tr(
                "adb: {answer}. {fix}",
                answer=relayed(answer),
                fix=relayed(device_data("quirks")["wireless"][fix]),
            )
        )

    def detach(self, address: str | None = None) -> str:
        """`adb disconnect`, of one address or of all."""
        everything = address in (None, "", "all")
        answer = self.ask(f"disconnect:{'' if everything else address}").strip()
        if not answer.startswith("disconnected"):
            raise PhoneUnavailable(
                tr(
                    "adb: {answer}. `phone-agent devices` lists what is connected.",
                    answer=relayed(answer),
                )
            )
        return answer

    def pair(self, address: str, code: str) -> str:
        if not re.fullmatch("[0-9]{6}", code):
            raise BadInput(tr("A pairing code is the six digits that the phone shows."))
        answer = self.ask(f"pair:{code}:{full_address(address, None)}", DEADLINE * 3).strip()
        if not answer.startswith("Successfully paired"):
            fix = relayed(device_data("quirks")["wireless"]["pair"])
            raise PhoneUnavailable(
                tr("adb: {answer}. {fix}", answer=relayed(answer.rstrip(".")), fix=fix)
            )
        return answer

    def _start(self) -> None:
        if self.host not in ("127.0.0.1", "localhost"):
            return
        try:
            command = [self._program or adbutils.adb_path(), "-P", str(self.port), "start-server"]
            quiet = subprocess.DEVNULL
            subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, timeout=20)
        except (RuntimeError, OSError, subprocess.TimeoutExpired) as error:
            raise PhoneUnavailable(
                tr(
                    "adb could not be started ({error}). Install Android's platform-tools, and "
                    "put adb on the PATH or name it in ADBUTILS_ADB_PATH.",
                    error=error,
                )
            ) from error


def full_address(address: str, default_port: int | None = 5555) -> str:
    match = _ADDRESS.fullmatch(address.strip().replace("：", ":"))
    if match and "._tcp" in match[1]:
        return match[0]
    if not match or not 0 < (port := int(match[2] or default_port or 0)) < 65536:
        example = f"192.168.1.20:{default_port}" if default_port else tr("HOST:PORT, with its port")
        raise BadInput(
            tr("{address!r} is not an address such as {example}.", address=address, example=example)
        )
    return f"{match[1]}:{port}"


def parse_devices(listing: str) -> list[Attached]:
    """A serial can hold spaces, as in `adb-X-y (2)._adb-tls-connect._tcp`, and so can a state."""
    states = "|".join(["device", *device_data("quirks")["states"], "bootloader|recovery|sideload"])
    lines = re.findall(rf"{_NAME}({states})(?!\S)(?:.*? model:(\S+))?", listing, re.M)
    return [Attached(serial, state, model.replace("_", " ")) for serial, state, model in lines]


def parse_services(listing: str) -> list[Announced]:
    lines = re.findall(rf"{_NAME}(_adb\S{{0,40}}_tcp)\.?\s+(\S+:\d+)", listing, re.M)
    return [Announced(name, address, "pairing" in kind) for name, kind, address in lines]
