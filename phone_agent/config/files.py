"""The data that ships with the package, and the files that users hand to it."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import tomli

from phone_agent.core.errors import BadInput
from phone_agent.language import relayed, tr
from phone_agent.shipped import shipped

LARGEST_FILE = 1_000_000


@cache
def device_data(name: str) -> dict[str, Any]:
    """The contents of `devices/NAME.toml`."""
    return read_toml(shipped("devices") / f"{name}.toml")


def read_text(path: Path, limit: int = LARGEST_FILE) -> str:
    """A user's UTF-8 file, with or without a BOM, its line ends made `\\n`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise BadInput(
            tr("Cannot read {path}: {why}.", path=path, why=relayed(error.strerror))
        ) from error
    except UnicodeDecodeError as error:
        raise BadInput(tr("{path} is not UTF-8 text. Save it as UTF-8.", path=path)) from error
    if len(text) > limit:
        raise BadInput(
            tr("{path} is longer than the limit of {limit:,} characters.", path=path, limit=limit)
        )
    return text


def write_private(path: Path, text: str) -> None:
    """Replace a file whole or not at all, with one that only its owner can read."""
    path = path.resolve()  # a link to it stays a link
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.touch(0o600)
    with draft.open("w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomli.loads(read_text(path))
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise BadInput(tr("{path} is not valid TOML: {error}", path=path, error=error)) from error
