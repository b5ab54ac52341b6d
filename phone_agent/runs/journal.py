"""Appends a run's records, one JSON line each, and its frames to a folder of its own."""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from PIL.Image import Image

from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.records import Asking, Ended, Intent, Looked, Record, Thinking
from phone_agent.runs.lock import cannot_store, try_lock
from phone_agent.runs.store import JOURNAL, LOCK, StoredRun, new_run_id, prune

FRAME_SIDE = 1200


class Journal:
    """The listener that stores a run. If it cannot write, the run stops before its next action."""

    def __init__(
        self, settings: Settings, resumed: StoredRun | None = None, name: str = ""
    ) -> None:
        name = name or new_run_id()
        self.folder = resumed.folder if resumed else settings.home / "runs" / name
        try:
            with ExitStack() as stack:
                for folder in (self.folder.parent, self.folder):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not (lock := try_lock(self.folder / LOCK)):
                    raise BadInput(tr("Run {run} is still going.", run=self.folder.name))
                stack.callback(lock.release)
                prune(settings.home, settings.max_runs_mb)
                self._file = stack.enter_context(open_private(self.folder / JOURNAL, "ab"))
                self._frames = len(list(self.folder.glob("*.jpg")))
                self._kept = len(list(self.folder.glob("marked-*")))
                self._saved: Image | None = None
                self._torn = resumed is not None
                self.close = stack.pop_all().close
        except OSError as error:
            raise cannot_store(self.folder, error) from error

    def __call__(self, record: Record) -> None:
        if isinstance(record, Thinking | Asking):
            return
        try:
            if isinstance(record, Looked) and record.image:
                record = record.model_copy(update={"frame": self._save(record.image)})
            self._append(_line(record))
            if isinstance(record, Intent):
                os.fsync(self._file.fileno())
        except OSError as error:
            if not isinstance(record, Ended):  # by then the caller has an outcome to report
                raise cannot_store(self.folder, error) from error

    def keep(self, image: Image) -> Path:
        """Store a picture that is no look, such as a question's, and give its path."""
        self._kept += 1
        path = self.folder.absolute() / f"marked-{self._kept:03}.jpeg"
        try:
            _write(image, path, quality=85)
        except OSError as error:
            raise cannot_store(self.folder, error) from error
        return path

    def _append(self, line: str) -> None:
        """After a line that may be torn, start a new one, so that only the torn one is lost."""
        data = b"\n" * self._torn + line.encode(errors="replace") + b"\n"
        self._torn = True
        while data:
            data = data[self._file.write(data) :]
        self._torn = False

    def _save(self, image: Image) -> str:
        """A step that waits for something looks at one picture many times. It is stored once."""
        name = f"{self._frames + (image is not self._saved):04}.jpg"
        if image is not self._saved:
            _write(image, self.folder / name, quality=60)
            self._frames, self._saved = self._frames + 1, image
        return name


def _line(record: Record) -> str:
    """The record's own fields are English. The Chinese of those that have one is under `cn`."""
    chinese: dict[str, str] = {}
    fields = record.model_dump(mode="json", context=chinese)
    return json.dumps(fields | {"cn": chinese} if chinese else fields, ensure_ascii=False)


def _write(image: Image, path: Path, quality: int) -> None:
    with open_private(path, "wb") as file:
        image.reduce(-(-max(image.size) // FRAME_SIDE)).save(file, "JPEG", quality=quality)


def open_private(path: Path, mode: str) -> BinaryIO:
    """A binary file, unbuffered, that only its owner can read."""
    return open(path, mode, 0, opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[return-value]
