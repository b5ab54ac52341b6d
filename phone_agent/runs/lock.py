"""One run holds a phone at a time. The system frees the lock of a process that dies."""

import threading
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from phone_agent.core.errors import PhoneUnavailable, Unavailable
from phone_agent.language import relayed, tr

# To ask about a lock is to hold it for a moment, which another thread must not take for a run.
_turn = threading.RLock()


def try_lock(path: Path) -> FileLock | None:
    """The lock, now held, or None if another holds it. Any thread may release it."""
    lock = FileLock(path, timeout=0, mode=0o600, thread_local=False)
    try:
        with _turn:
            lock.acquire()
    except Timeout:
        return None
    return lock


def is_held(path: Path) -> bool:
    with _turn:
        if lock := try_lock(path):
            lock.release()
    return lock is None


class PhoneLock:
    """A run's claim on one phone, held for as long as it is entered."""

    def __init__(self, home: Path, identity: str) -> None:
        self._home, self._identity = home, identity
        self._held: FileLock | None = None

    def __enter__(self) -> "PhoneLock":
        self.take()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def take(self) -> None:
        path = self._home / "locks" / f"{quote(self._identity, safe='')}.lock"
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._held = self._held or try_lock(path)
        except OSError as error:
            raise cannot_store(self._home, error) from error
        if not self._held:
            raise PhoneUnavailable(
                tr(
                    "Another run is using the phone {phone}. "
                    "Wait for it to end or stop it; `phone-agent runs` shows it.",
                    phone=self._identity,
                )
            )

    def is_taken(self) -> bool:
        """Whether another run has the phone at this moment."""
        try:
            with _turn, self:
                return False
        except PhoneUnavailable:
            return True

    def release(self) -> None:
        if self._held:
            self._held.release()
            self._held = None


def cannot_store(folder: Path, error: OSError) -> Unavailable:
    return Unavailable(
        tr(
            "Cannot write in {folder}: {why}. "
            "Make room there, or point PHONE_AGENT_HOME at another folder.",
            folder=folder,
            why=relayed(error.strerror),
        )
    )
