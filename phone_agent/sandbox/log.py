"""The phone's log, as `logcat` prints it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LogEntry:
    """One message of the phone's log."""

    at: float
    pid: int
    level: str
    tag: str
    text: str
    buffer: str = "main"
