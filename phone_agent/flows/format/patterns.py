"""A target's regular expression. The `regex` library reads Java's syntax, and can time out."""

import re
from functools import lru_cache

import regex

from phone_agent.core.errors import Failed
from phone_agent.language import relayed, tr

LONGEST_MATCH = 2  # seconds
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|$)", re.DOTALL)


def fault(pattern: str) -> str:
    """Why it is no regular expression, if it is none."""
    try:
        _compiled(pattern)
    except (regex.error, RecursionError) as error:
        return relayed(error)
    return ""


def is_plain(pattern: str) -> bool:
    """Whether it stands for little more than its own letters."""
    return not re.search(r"[*+|^\\\[{]|\.\?|\(\?", pattern) or bool(fault(pattern))


def matches(pattern: str, text: str) -> bool:
    """Whether it matches the whole text, in any case, or is that text to the letter."""
    forms = {text, text.replace("\n", " ")}
    if fault(pattern):
        return pattern.casefold() in map(str.casefold, forms)
    try:
        test = _compiled(pattern).fullmatch
        return pattern in forms or any(test(form, timeout=LONGEST_MATCH) for form in forms)
    except TimeoutError:
        raise Failed(
            tr("The pattern took over {seconds} s on one text. Simplify it.", seconds=LONGEST_MATCH)
        ) from None


@lru_cache(256)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    source = _QUOTED.sub(lambda found: re.escape(found[1]), pattern)
    return regex.compile(source, regex.IGNORECASE | regex.DOTALL | regex.MULTILINE)
