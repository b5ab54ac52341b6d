"""Which language the user reads, found without loading the settings.

Help must not wait for pydantic, and an error in the settings must be told in some language.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Final

from platformdirs import user_data_path

from phone_agent.config.files import read_toml
from phone_agent.core.errors import BadInput

DEFAULT_LANG: Final = "cn"


def default_home() -> Path:
    return user_data_path("phone-agent", appauthor=False)


def as_lang(name: object) -> str:
    """`zh`, `zh-CN` and `zh_CN.UTF-8` mean `cn`, and `en-US` means `en`."""
    lang = re.split("[-_.]", str(name).strip().lower())[0]
    return "cn" if lang == "zh" else lang


def chosen_lang(flag: str = "", otherwise: str = DEFAULT_LANG) -> str:
    """The flag, or else the setting `lang`. A value that is no language is passed over."""
    variables = {name.upper(): value for name, value in os.environ.items()}
    given = [flag, variables.get("PHONE_AGENT_LANG")]
    with suppress(BadInput, RuntimeError):  # no such file, or ~nobody
        home = Path(variables.get("PHONE_AGENT_HOME") or default_home()).expanduser()
        stored = read_toml(home / "config.toml")
        given += [value for key, value in stored.items() if key.lower() == "lang"]
    return next((lang for lang in map(as_lang, given) if lang in ("cn", "en")), otherwise)
