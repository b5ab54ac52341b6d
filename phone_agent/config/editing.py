"""Changes some settings in `config.toml`, and leaves its other lines and its comments alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from phone_agent.config.files import read_text, write_private
from phone_agent.config.settings import FORMAT


def store_settings(home: Path, changes: Mapping[str, Any]) -> None:
    """None removes a setting. The file may then hold a key, so only its owner can read it."""
    path = home / "config.toml"
    document = tomlkit.parse(read_text(path) if path.exists() else f"version = {FORMAT}\n")
    spellings = {key.lower().replace("-", "_"): key for key in document}
    for name, value in changes.items():
        if value is not None:
            document[spellings.get(name, name)] = value
        elif name in spellings:
            del document[spellings[name]]
    write_private(path, tomlkit.dumps(document))
