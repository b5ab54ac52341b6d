"""The names under the apps' icons. No stock command prints them, so they are read from the APKs."""

import io
import shlex
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from phone_agent.adb import apk, dumps
from phone_agent.adb.link import Link
from phone_agent.adb.server import DEADLINE, LINK_ERRORS
from phone_agent.adb.stored import Stored, load, phone_file, save

LEARNING = 20.0
"""How long one search may read APKs for. The next goes on where it stopped."""
_BLOCK = 32 * 1024
_SMALL = 1 << 20  # quicker fetched whole


class _Known(Stored):
    """The file that keeps the labels of one phone's apps."""

    labels: dict[str, list[str]] = {}


class Labels:
    """Each is read once for a phone, and kept."""

    def __init__(self, link: Link, home: Path) -> None:
        self._link, self._path = link, phone_file(home, link.identity, "labels")
        self._tried: set[str] = set()

    def of(self, package: str) -> list[str]:
        return self._known.labels.get(package, [])

    def learn(self, packages: Iterable[str], *, afresh: bool = False) -> bool:
        """True if any label is new. `afresh` reads known ones again, however long it takes."""
        known, deadline = self._known.labels, time.monotonic() + LEARNING
        wanted = [p for p in packages if afresh or (p not in known and p not in self._tried)]
        if not wanted:
            return False
        language = self._link.shell("getprop persist.sys.locale")[:2]

        def read(package: str) -> list[str]:
            return self._read(package, language) if afresh or time.monotonic() < deadline else []

        with ThreadPoolExecutor(6, "phone-agent-labels") as pool:
            read_now = zip(wanted, pool.map(read, wanted), strict=True)
            found = {package: labels for package, labels in read_now if labels}
        if found:
            known.update(found)
            save(self._path, self._known)
        return bool(found)

    @cached_property
    def _known(self) -> _Known:
        return load(self._path, _Known)

    def _read(self, package: str, language: str) -> list[str]:
        """A store may put each language in an APK of its own."""
        self._tried.add(package)
        paths = dumps.packages(self._link.shell(f"pm path {package}"))
        spoken = tuple(f"config.{each}.apk" for each in ("zh", "en", language))
        wanted = paths[:1] + [path for path in paths[1:] if path.endswith(spoken)]
        try:
            return apk.labels(map(self._open, wanted), language)
        except LINK_ERRORS:
            return []

    def _open(self, path: str) -> io.BytesIO | io.BufferedReader:
        sync = self._link.device.sync
        if (size := sync.stat(path).size) < _SMALL:
            return io.BytesIO(sync.read_bytes(path))
        return io.BufferedReader(_OnPhone(self._link, path, size), 64)


class _OnPhone(io.RawIOBase):
    """A file of which only the blocks that are read cross the link."""

    def __init__(self, link: Link, path: str, size: int) -> None:
        self._link, self._path, self._size, self._at = link, path, size, 0
        self._blocks: dict[int, bytes] = {}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        first, inside = divmod(self._at, _BLOCK)
        if first not in self._blocks and self._at < self._size:
            count = (inside + len(buffer) - 1) // _BLOCK + 1
            command = f"dd if={shlex.quote(self._path)} bs={_BLOCK} skip={first} count={count}"
            data = b"".join(self._link.read(f"{command} 2>/dev/null", DEADLINE))
            self._blocks |= {first + i: data[i * _BLOCK : (i + 1) * _BLOCK] for i in range(count)}
        piece = self._blocks.get(first, b"")[inside : inside + len(buffer)]
        buffer[: len(piece)] = piece
        self._at += len(piece)
        return len(piece)
