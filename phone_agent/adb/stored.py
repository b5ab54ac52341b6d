"""What is kept on disk about a phone, such as the changes that a crash must not leave behind."""

import re
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from phone_agent.core.errors import BadInput
from phone_agent.language import relayed, tr

FORMAT = 1


class Stored(BaseModel):
    """A file about a phone, with the version of its format."""

    version: int = FORMAT


class Owed(Stored):
    """The user's own values. None where nothing is to be put back."""

    screen_timeout: int | None = None
    keyboard: str | None = None
    disable_adb_keyboard: bool = False
    clipboard: str | None = None
    pasted: int = 0
    """The length of what replaced the clipboard. Text of another length is the user's again."""


class StreamNote(Stored):
    """Why the last run gave up the frame stream, which `doctor` cannot see on a still screen."""

    fault: str = ""


S = TypeVar("S", bound=Stored)


def phone_file(home: Path, identity: str, kind: str) -> Path:
    return home / "phones" / f"{re.sub(r'[^A-Za-z0-9_-]', '_', identity)}.{kind}.json"


def load(path: Path, kind: type[S]) -> S:
    try:
        text = path.read_bytes()
        if (version := Stored.model_validate_json(text).version) > FORMAT:
            raise BadInput(
                tr(
                    "{path} has version {version}: upgrade phone-agent, or delete it.",
                    path=path,
                    version=version,
                )
            )
        return kind.model_validate_json(text)
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        return kind()


def save(path: Path, value: Stored) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new")
        draft.touch(0o600)
        draft.write_text(value.model_dump_json(), encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise BadInput(
            tr(
                "Cannot write {path}: {why}. Set PHONE_AGENT_HOME.",
                path=path,
                why=relayed(error.strerror),
            )
        ) from error


class Undo:
    """Note a value before changing it, and note None once it is back."""

    def __init__(self, home: Path, identity: str) -> None:
        self._path = phone_file(home, identity, "undo")

    @property
    def owed(self) -> Owed:
        return load(self._path, Owed)

    def note(self, **values: int | str | None) -> None:
        owed = self.owed.model_copy(update=values)
        if owed == Owed():
            self._path.unlink(missing_ok=True)
        else:
            save(self._path, owed)
