"""The values of Maestro's commands: texts with `${NAME}` in them, numbers, flags and maps."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from phone_agent.config.files import device_data
from phone_agent.language import relayed, tr

COPIED = "copied_text"
"""Our name for `maestro.copiedText`."""
_SCRIPT = re.compile(r"(\\?)\$\{([^$]*?)\}")
_NAME = re.compile(r"[^\W\d]\w*")
_KNOWN = {"maestro.copiedText": f"{{{{{COPIED}}}}}", "maestro.platform": "android", "": ""}


class NotRunnable(ValueError):
    """A command that is wrong, or that we do not do. It may have several causes."""

    def __init__(self, *causes: str) -> None:
        super().__init__(*causes)
        self.causes = causes


def refusal(key: str, valid: Iterable[str], what: str) -> str:
    """Why a key cannot be used: it is one that we do not do, or one that nobody knows."""
    if reason := device_data("maestro")["refused"].get(key):
        return tr("`{key}` is not supported: {reason}", key=key, reason=relayed(reason))
    near = get_close_matches(key[:100], list(valid), 1)
    return tr("unknown {what} `{key}`.", what=what, key=key) + (
        tr(" Did you mean `{near}`?", near=near[0]) if near else ""
    )


def keyed(value: object, short: str, *others: str) -> dict[str, Any]:
    """A command's map, without its empty keys. A value alone stands for the key `short`."""
    given = value if isinstance(value, dict) else {} if value is None else {short: value}
    valid = [*filter(None, [short]), *others]
    if "" in given:
        raise NotRunnable(tr("this takes a map of options, not a single value."))
    if unknown := [key for key in given if key not in valid]:
        raise NotRunnable(*(refusal(key, valid, tr("option")) for key in unknown))
    return {key: item for key, item in given.items() if item is not None}


def text(value: object, key: str = "") -> str:
    """The text with `{{NAME}}` for each `${NAME}`. Any other script is refused."""
    if not isinstance(value, str):
        raise NotRunnable(
            tr("`{key}` needs a text.", key=key) if key else tr("a text is needed here.")
        )

    def ours(found: re.Match[str]) -> str:
        script = found[2].strip()
        if found[1]:
            return found[0][1:]
        if script in ("true", "false", "null", "undefined") or script.isdecimal():
            return script
        if _NAME.fullmatch(script):
            return f"{{{{{script}}}}}"
        if script not in _KNOWN:
            raise NotRunnable(
                tr(
                    "JavaScript is not supported, and `{script}` is more than a name.",
                    script=found[0][:60],
                )
            )
        return _KNOWN[script]

    return _SCRIPT.sub(ours, value)


def fixed(value: object, key: str, constants: Mapping[str, str]) -> str:
    """A number or a choice, which is checked before the run and so must be known by then."""
    written = re.sub(r"\{\{(\w+)\}\}", lambda it: constants.get(it[1], it[0]), text(value, key))
    if "{{" in written:
        raise NotRunnable(
            tr("a variable in `{key}` is not supported, unless this file's `env` has it.", key=key)
        )
    return written.strip()


def number(value: object, key: str, constants: Mapping[str, str]) -> float:
    written = fixed(value, key, constants).replace("_", "")
    if not re.fullmatch(r"-?\d{1,9}(\.\d+)?", written):
        raise NotRunnable(tr("`{key}` needs a number.", key=key))
    return float(written)


def flag(given: Mapping[str, Any], key: str, default: bool = False) -> bool:
    word = str(given.get(key, default)).lower()
    if word not in ("true", "false", "yes", "no", "on", "off"):
        raise NotRunnable(tr("`{key}` needs true or false.", key=key))
    return word in ("true", "yes", "on")


def texts_by_name(value: object, key: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise NotRunnable(tr("`{key}` needs a map of names and values.", key=key))
    return {name: text(item, name) for name, item in value.items()}
