"""The line to one phone. Every call has a deadline, and a dropped line is found again."""

import re
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from adbutils import AdbConnection, AdbDevice, AdbTimeout

from phone_agent.adb.server import DEADLINE, LINK_ERRORS, Attached, Server, full_address
from phone_agent.config.files import device_data
from phone_agent.core.errors import BadInput, PhoneUnavailable
from phone_agent.language import listed, relayed, sentences, tr
from phone_agent.records import Listener, Notice

RECONNECT = 15.0
_END = "X4EXIT:"
_NOT_UNIQUE = re.compile(r"|unknown|0123456789ABCDEF|EMULATOR.*|.*\s.*", re.S)
_CUT_SHORT = re.compile(r"[\w.-]*\s*(X\w*)?", re.A)  # the start of a serial number and of _END
T = TypeVar("T")


class CutOff(PhoneUnavailable):
    """The line dropped after a command had gone out, so it may have run."""

    def __init__(self) -> None:
        super().__init__(tr("The link to the phone dropped. Check the cable or the Wi-Fi."))


class Link:
    """The connection to one phone. Any thread may use it: each command has a socket of its own."""

    def __init__(self, server: Server, serial: str, emit: Listener = lambda record: None) -> None:
        self.server, self.serial, self.emit = server, serial, emit
        self.patient = False
        """Whether to look for a phone that has gone, which only a run does: it may start adb."""
        self.workers, self._hung_up = _new_workers(), False
        self._mending = threading.Lock()
        identity = _greet(server, serial) or _greet(server, serial, DEADLINE)
        if not identity:
            raise PhoneUnavailable(
                tr("The phone {serial} does not answer. Reconnect it.", serial=serial)
            )
        self.identity = identity

    @classmethod
    def find(cls, server: Server, wanted: str | None, emit: Listener = lambda r: None) -> "Link":
        """The phone asked for, or else the only one."""
        deadline = time.monotonic() + 3
        while True:
            lines = [line for line in server.attached() if _is(line, wanted)]
            arriving = any(line.state in ("connecting", "authorizing") for line in lines)
            if not arriving or time.monotonic() > deadline:
                break
            time.sleep(0.1)
        ready = [phone[0].serial for phone in phones(server, lines) if not phone[0].fix]
        if len(ready) == 1:
            return cls(server, ready[0], emit)
        if ready:
            raise PhoneUnavailable(
                tr(
                    "More than one phone is connected: {serials}. Choose one with --device-id.",
                    serials=listed(ready),
                )
            )
        if lines:
            raise PhoneUnavailable(sentences(*(line.trouble for line in lines)))
        fix = relayed(device_data("quirks")["states"]["absent"])
        if others := ", ".join(line.serial for line in server.attached()):
            fix = tr("Give --device-id one of: {others}.", others=others)
        raise PhoneUnavailable(
            tr(
                "No phone {wanted} is connected. {fix}"
                if wanted
                else "No phone is connected. {fix}",
                wanted=wanted,
                fix=fix,
            )
        )

    @property
    def device(self) -> AdbDevice:
        return AdbDevice(self.server, self.serial)

    @cached_property
    def sdk(self) -> int:
        level = self.shell("getprop ro.build.version.sdk")
        return int(level) if level.isdecimal() else 0

    @cached_property
    def maker(self) -> str:
        return self.shell("getprop ro.product.manufacturer").lower()

    def join_workers(self) -> None:
        """Wait for the workers to end. Any later work starts new ones."""
        self.workers.shutdown()
        self.workers, self._hung_up = _new_workers(), False

    def hang_up(self) -> None:
        """Make every command that is under way fail now, and every other until the join."""
        self.patient, self._hung_up = False, True
        self.server.cut_connections()

    def answers(self) -> bool:
        return _greet(self.server, self.serial) == self.identity

    def shell(self, command: str, seconds: float = DEADLINE) -> str:
        """What a command prints. It is run again if the line drops, so that must be harmless."""
        return self.retry(lambda: _finish(self.open(_marked(command)), seconds))

    def once(self, command: str, seconds: float = DEADLINE) -> str:
        """The same for a command that must never run twice. Raises `CutOff`."""
        stream = self.retry(lambda: _transport(self.server, self.serial))
        try:
            return _finish(_request(stream, _marked(command)), seconds)
        except LINK_ERRORS as error:
            raise CutOff from error

    def read(self, command: str, seconds: float) -> Generator[bytes, None, None]:
        """A command's exact bytes as they come. No retry: the caller must check they are whole."""
        return drain(self.open(f"exec:{command}"), seconds)

    def open(self, service: str) -> AdbConnection:
        stream = _transport(self.server, self.serial)
        if self._hung_up:  # it was connected too late to be cut
            stream.close()
            raise ConnectionAbortedError
        return _request(stream, service)

    def push(self, file: Path, to: str) -> None:
        def send() -> None:
            with file.open("rb") as source:
                self.device.sync.push(source, to, 0o644)

        self.retry(send)

    def retry(self, call: Callable[[], T]) -> T:
        """Up to three tries, but no third for a phone that hangs."""
        if self._hung_up:
            raise CutOff
        for attempt in range(3):
            try:
                return call()
            except LINK_ERRORS as error:
                failure = error
            if not self.patient or (attempt and isinstance(failure, AdbTimeout | TimeoutError)):
                break
            self._mend()
        if isinstance(failure, EOFError):
            self.answers()  # quotes a phone whose login has run out
        raise PhoneUnavailable(
            tr(
                "The phone {serial} does not answer ({failure}). Reconnect it, or restart it.",
                serial=self.serial,
                failure=failure,
            )
        ) from failure

    def _mend(self) -> None:
        """Find the same phone again: as it was, over another link, or on a new wireless port.

        It is known by its serial number, so a run never carries on with another phone.
        """
        deadline = time.monotonic() + RECONNECT  # for threads that wait their turn too
        with self._mending:
            if not self.patient or self.answers():
                return
            if time.monotonic() < deadline - 1:
                self.emit(
                    Notice(text=tr("Lost the phone {serial}. Reconnecting.", serial=self.serial))
                )
            while self.patient and time.monotonic() < deadline:
                self._dial()
                for line in self.server.attached():
                    if not line.fix and _identify(self.server, line.serial) == self.identity:
                        self.serial = line.serial
                        self.emit(Notice(text=tr("Reconnected to {serial}.", serial=self.serial)))
                        return
                time.sleep(0.25)
        raise PhoneUnavailable(
            tr(
                "The phone {serial} was lost and did not come back in {seconds:g} s. "
                "Check the cable or the Wi-Fi, then run `phone-agent resume`.",
                serial=self.serial,
                seconds=RECONNECT,
            )
        )

    def _dial(self) -> None:
        host = self.serial.rpartition(":")[0]
        addresses = [
            service.address
            for service in self.server.announced()
            if self.identity in service.name or service.address.startswith(f"{host}:")
            if not service.pairing
        ]
        if host and self.serial not in addresses:
            addresses.append(self.serial)
        stale = {line.serial for line in self.server.attached() if line.state == "offline"}
        for address in addresses:
            with suppress(PhoneUnavailable, BadInput):
                if address in stale:  # or adb says "already connected", and retries much later
                    self.server.detach(address)
                self.server.attach(address, 3)


def phones(server: Server, lines: list[Attached]) -> list[list[Attached]]:
    """The lines of `adb devices` grouped by the phone behind them, a cable before Wi-Fi."""
    groups: dict[str, list[Attached]] = {}
    for line in sorted(lines, key=lambda line: line.wireless):
        identity = len(lines) > 1 and not line.fix and _identify(server, line.serial)
        groups.setdefault(identity or line.serial, []).append(line)
    return [sorted(group, key=lambda line: bool(line.fix)) for group in groups.values()]


def drain(stream: AdbConnection, seconds: float) -> Generator[bytes, None, None]:
    """Read to the end, within a deadline for the whole and not for each read."""
    deadline = time.monotonic() + seconds
    with closing(stream):
        while (left := deadline - time.monotonic()) > 0:
            stream.conn.settimeout(left)
            if not (chunk := stream.conn.recv(1 << 20)):
                return
            yield chunk
    raise TimeoutError(tr("no end after {seconds:g} s", seconds=seconds))


def _new_workers() -> ThreadPoolExecutor:
    """For the commands that overlap: a frame, a digest, the window, and one errand."""
    return ThreadPoolExecutor(4, "phone-agent-adb")


def _is(line: Attached, wanted: str | None) -> bool:
    with suppress(BadInput):
        return not wanted or line.serial == wanted or line.serial == full_address(wanted)
    return False


def _identify(server: Server, serial: str) -> str | None:
    """The same as `_greet`, for a phone that may not be ours, so that what it says is no error."""
    with suppress(PhoneUnavailable):
        return _greet(server, serial)
    return None


def _greet(server: Server, serial: str, seconds: float = 3) -> str | None:
    """The phone's own serial number, or else where it is attached. None if it does not answer.

    A phone that answers in words, as a cloud phone does before the login, is quoted in an error.
    """
    pieces = []
    with suppress(*LINK_ERRORS):
        stream = _request(_transport(server, serial, seconds), _marked("getprop ro.serialno"))
        for piece in drain(stream, seconds):  # a prompt is followed by silence
            pieces.append(piece)
    output = b"".join(pieces).decode(errors="replace")
    number, end, _ = output.rpartition(_END)
    if end:
        number = number.strip()
        return f"{serial}@{server.host}:{server.port}" if _NOT_UNIQUE.fullmatch(number) else number
    if _CUT_SHORT.fullmatch(output):
        return None
    raise PhoneUnavailable(
        tr(
            "The phone {serial} runs no command, and says: {words}. If it is a cloud phone, log in "
            "with `adb -s {serial} shell` as its provider describes, and try again.",
            serial=serial,
            words=repr(" ".join(output.split())[:300]),
        )
    )


def _transport(server: Server, serial: str, seconds: float = DEADLINE) -> AdbConnection:
    return _request(server.make_connection(seconds), f"host:transport:{serial}")


def _request(stream: AdbConnection, service: str) -> AdbConnection:
    try:
        stream.send_command(service)
        stream.check_okay()
    except BaseException:
        stream.close()
        raise
    return stream


def _marked(command: str) -> str:
    """A silent command and a cut line look alike, unless something is printed last."""
    return f"shell:{command}; echo {_END}$?"


def _finish(stream: AdbConnection, seconds: float) -> str:
    output, end, _ = b"".join(drain(stream, seconds)).decode(errors="replace").rpartition(_END)
    if not end:
        raise EOFError(tr("the link was cut"))
    return output.replace("\r\n", "\n").strip()
