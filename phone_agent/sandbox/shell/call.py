"""What a command is handed, and how it fails."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from phone_agent.sandbox.link import sleep_until
from phone_agent.sandbox.phone import SimPhone


class CommandFailed(Exception):
    """The command prints this on stderr, and ends."""

    def __init__(self, message: str = "", status: int = 1) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Streams:
    """A command's input and outputs."""

    read: Callable[[], bytes]  # all of stdin
    out: Callable[[bytes], object]
    err: Callable[[bytes], object]
    hung_up: Callable[[float], bool]  # waits that long for the computer to close the stream
    tty: bool = False


@dataclass(frozen=True)
class Call:
    """One run of a command: its arguments, its streams and the phone that it acts on."""

    phone: SimPhone
    args: list[str]
    streams: Streams
    env: dict[str, str]
    started: float = field(default_factory=time.monotonic)

    @property
    def words(self) -> list[str]:
        """The arguments that are not options."""
        return [arg for arg in self.args if not arg.startswith("-")]

    def flag(self, letter: str) -> bool:
        return any(arg[:1] == "-" and arg[:2] != "--" and letter in arg for arg in self.args)

    def option(self, name: str, default: str = "") -> str:
        return self.args[self.args.index(name) + 1] if name in self.args else default

    def print(self, *lines: str) -> None:
        self.streams.out("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def costs(self, seconds: float) -> None:
        """Return once the command has run that long. The simulator's own work counts toward it."""
        sleep_until(self.started + seconds)

    def file(self, path: str) -> bytes:
        if path not in self.phone.files:
            raise CommandFailed(f"{path}: No such file or directory")
        return self.phone.files[path]

    def input(self, paths: list[str]) -> bytes:
        return b"".join(map(self.file, paths)) if paths else self.streams.read()


Program = Callable[[Call], None]
