"""Tells a subtask that repeats an earlier one from a subtask that only resembles it."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from phone_agent.planning.state import FAILURES_PER_APPROACH, Attempt, Plan
from phone_agent.records.plan import Subtask

ALIKE = 0.8
_WORD = re.compile(r"[a-z]+|\d+|\w")  # Chinese has no spaces, so each character is a word


def repeated(
    subtask: Subtask, plan: Plan, package_of: Callable[[str], str | None]
) -> Attempt | None:
    """The attempt that it would repeat: one with nothing learned since, or one failed twice.

    After a correction a small difference matters, so only the very same work counts as a repeat.
    """

    def app(of: Subtask) -> str:
        return (of.app and package_of(of.app)) or of.app.casefold()

    same = [
        attempt
        for attempt in plan.attempts
        if app(attempt.subtask) == app(subtask) and alike(attempt.subtask, subtask, plan)
        if not attempt.outdated or (attempt.worked and attempt.subtask.task == subtask.task)
    ]
    if not same:
        return None
    last = same[-1]
    if len(same) >= FAILURES_PER_APPROACH and not any(attempt.worked for attempt in same):
        return last
    learned = len(plan.findings) > last.known
    cleared = not last.worked and plan.attempts[-1].worked  # by a login, say
    return None if learned or cleared else last


def alike(one: Subtask, other: Subtask, plan: Plan) -> bool:
    if one.flow or other.flow:
        return (one.flow, one.params) == (other.flow, other.params)
    if SequenceMatcher(None, one.task.casefold(), other.task.casefold(), False).ratio() <= ALIKE:
        return False
    # "Message Li" and "Message Wu" are two jobs if the goal or a finding names both people.
    named = _spaced(_words(" ".join([plan.brief, *(finding.text for finding in plan.findings)])))
    first, second = _words(one.task), _words(other.task)
    return not any(
        change == "replace" and _spaced(first[a:b]) in named and _spaced(second[c:d]) in named
        for change, a, b, c, d in SequenceMatcher(None, first, second, False).get_opcodes()
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "
