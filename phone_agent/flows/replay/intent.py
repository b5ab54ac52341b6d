"""What the wording of a task says about how far one run of it holds for the next.

The words are in devices/task_words.toml. A task in another language shows none of them.
"""

import re

from phone_agent.config.files import device_data

_WORDS = device_data("task_words")


def _any_of(words: dict[str, str]) -> re.Pattern[str]:
    return re.compile(rf"\b({words['en']})\b|{words['cn']}", re.IGNORECASE)


def _context(kind: str) -> re.Pattern[str]:
    return re.compile("{en}|{cn}".format(**_WORDS[kind]), re.IGNORECASE)


ASKS, LOOKS_UP, CHANGES = (_any_of(_WORDS[kind]) for kind in ("asks", "looks_up", "changes"))
WEIGHS, WAITS, DATES = (_any_of(_WORDS[kind]) for kind in ("weighs", "waits", "dates"))
ACTS, FLIPS = _any_of(_WORDS["acts"]), _any_of(_WORDS["flips"])
GRAMMAR, ADDRESSES, REFERS = (_any_of(_WORDS[kind]) for kind in ("grammar", "addresses", "refers"))
FILLERS, SEARCHES = _any_of(_WORDS["fillers"]), _any_of(_WORDS["searches"])
SHOWS_A_CODE, AMOUNT = _any_of(_WORDS["shows_a_code"]), _any_of(_WORDS["amount"])
BEFORE_A_NAME, BEFORE_A_MESSAGE = _context("before_a_name"), _context("before_a_message")
BEFORE_NO_THING, AFTER_A_PERSON = _context("before_no_thing"), _context("after_a_person")
BEFORE_A_TITLE, BEGINS_A_CLAUSE = _context("before_a_title"), _context("begins_a_clause")
DAYS_AWAY = {_any_of(day): day["away"] for day in _WORDS["days"]}
QUOTED = re.compile(r"[“‘「《].*?[”’」》]|\".*?\"|(?<![a-z])'.*?'")


def weighs(task: str) -> bool:
    """Whether the task makes a choice. Words that it only quotes, such as a message, do not."""
    return bool(WEIGHS.search(QUOTED.sub("", task)))
