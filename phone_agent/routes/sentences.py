"""Whether a task is one that was done before, word for word or with other values.

A value is a text of the old task that its run typed or chose. All else must be the same, and so
must the words that carry the sentence's meaning, wherever they stand. The lists of those are in
devices/task_words.toml. A needless refusal costs only model calls.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from phone_agent.flows.replay import intent
from phone_agent.perception import wording

MOST_VALUES = 4
LONGEST_TASK = 500  # characters; a longer one must come word for word
LONGEST_NAME = 5, 10  # words, and Chinese characters
ALIKE = 0.3  # the share of its words that a task must have in common with another

Changes = dict[str, str]
"""Today's text for each value that is another."""

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_MARK = re.compile(r"\d+(?:[.:]\d+)*|(?<=\w)['’]t\b|(?<!\w)['’-]|[^\w\s'’-]", re.IGNORECASE)
_KINDS = (
    *(intent.GRAMMAR, intent.ASKS, intent.LOOKS_UP, intent.CHANGES, intent.ACTS),
    *(intent.WEIGHS, intent.FLIPS, intent.DATES, intent.ADDRESSES, intent.REFERS),
)


def is_same(old: str, new: str) -> bool:
    """Whether they differ at most in case, spacing and the closing full stop."""
    return _spelling(old) == _spelling(new)


def may_vary(old: str, new: str) -> bool:
    """Whether the two can differ by values alone. It needs no reading of the old run's screens."""
    if max(len(old), len(new)) > LONGEST_TASK:
        return False
    then, now = (_WORD.findall(intent.QUOTED.sub("", task).casefold()) for task in (old, new))
    if SequenceMatcher(None, then, now).ratio() < ALIKE:
        return False
    in_known_words = any(kind.search(old) for kind in _KINDS)
    return in_known_words and _frame(old) == _frame(new)


def names_people(task: str) -> bool:
    return bool(intent.ADDRESSES.search(intent.QUOTED.sub("", task)))


def refers_back(task: str) -> bool:
    return bool(intent.REFERS.search(intent.QUOTED.sub("", task)))


def changes(old: str, new: str, typed: Sequence[str], chosen: Iterable[str] = ()) -> Changes | None:
    """The values that turn the old task into the new one, or None if none do."""
    old, new = _tidy(old), _tidy(new)
    if is_same(old, new):  # a text that is typed is still typed as it is written today
        return _fit(old, new, typed) or {}
    if not may_vary(old, new):
        return None
    if names_people(old):  # any name may be a person's, so only the message may be another
        found = _fit(old, new, typed)
        return found if found and all(_is_message(old, value) for value in found) else None
    found = _fit(old, new, [*typed, *chosen]) or {}
    for then, now in found.items():
        was_typed = any(text.casefold() == then.casefold() for text in typed)
        if not was_typed and intent.BEGINS_A_CLAUSE.search(_before(old, then)):
            return None  # a menu's verb, such as Archive
        if not (was_typed and then in _quotes(old)) and not _is_a_name_like(now, then):
            return None
    return found or None


def _fit(old: str, new: str, values: Iterable[str]) -> Changes | None:
    """What stands in the new task where the values stood, if there is just one way to tell."""
    spans: list[tuple[int, int]] = []
    for value in sorted(dict.fromkeys(values), key=len, reverse=True):
        found = [match.span() for match in wording.mention(value).finditer(old)]
        if len(found) == 1 and all(found[0][1] <= a or b <= found[0][0] for a, b in spans):
            spans += found
    spans = sorted(spans[:MOST_VALUES])
    edges = [0, *(edge for span in spans for edge in span), len(old)]
    fixed = [_pattern(old[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    least, most = (re.fullmatch(gap.join(fixed), new, re.I | re.S) for gap in ("(.+?)", "(.+)"))
    if not least or not most:
        return None
    now = [text.strip() for text in least.groups()]
    if now != [text.strip() for text in most.groups()] or not all(now):
        return None
    pairs = zip((old[a:b] for a, b in spans), now, strict=True)
    return {then: today for then, today in pairs if then != today}


def _is_a_name_like(now: str, then: str) -> bool:
    sizes = zip(_size(now), _size(then), LONGEST_NAME, strict=True)
    is_short = all(size <= max(old_size, limit) for size, old_size, limit in sizes)
    return is_short and _frame(now) == _frame(then)


def _is_message(task: str, value: str) -> bool:
    before = _before(task, value)
    if _quotes(task)[-1:] == [value]:
        return not intent.BEFORE_A_NAME.search(before[:-1])
    return bool(intent.BEFORE_A_MESSAGE.search(before)) and task.endswith(value)


def _quotes(task: str) -> list[str]:
    return [quote[1:-1].strip() for quote in intent.QUOTED.findall(task)]


def _before(task: str, value: str) -> str:
    return wording.mention(value).split(task)[0]


def _size(text: str) -> tuple[int, int]:
    words = _WORD.findall(text)
    chinese = sum("\u3400" <= word <= "\u9fff" for word in words)
    return len(words) - chinese, chinese


@lru_cache(16)
def _frame(task: str) -> list[list[str]]:
    """A task's verbs, negations, conjunctions and punctuation, and how many numbers it has."""
    text = wording.normalise(intent.QUOTED.sub(' " ', _tidy(task)))
    text = re.sub(r"\ban\b", "a", text)
    marks = ["0" if mark[0].isdigit() else mark for mark in _MARK.findall(text)]
    return [marks, *([found[0] for found in kind.finditer(text)] for kind in _KINDS)]


def _tidy(task: str) -> str:
    return task.strip().rstrip(".。!！ ")


def _spelling(task: str) -> str:
    words = ("a" if word == "an" else word for word in _tidy(task).casefold().split())
    return re.sub(" ?[,，] ?", ",", " ".join(words))


def _pattern(text: str) -> str:
    """The text with any spacing, either width of comma, and `a` or `an`."""

    def loose(part: re.Match[str]) -> str:
        if part[0].isspace():
            return r"\s+"
        if part[0].strip() in (",", "，"):
            return r"\s*[,，]\s*"
        return "an?" if part[0].lower() in ("a", "an") else re.escape(part[0])

    return re.sub(r"(?is)\s*[,，]\s*|\s+|[a-z]+|.", loose, text)
