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
_OTHER_SCRIPT = re.compile(r"[^\W\0-\u024f\u3400-\u9fff\uff00-\uff5f]")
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
    return _is_in_known_words(old) and _frame(old) == _frame(new)


def names_people(task: str) -> bool:
    return bool(intent.ADDRESSES.search(intent.QUOTED.sub("", task)))


def refers_back(task: str) -> bool:
    return bool(intent.REFERS.search(intent.QUOTED.sub("", task)))


def changes(
    old: str, new: str, typed: Sequence[str], chosen: Sequence[str] = (), apps: Iterable[str] = ()
) -> Changes | None:
    """The values that turn the old task into the new one, or None if none do."""
    if is_same(old, new):  # a text that is typed is still typed as it is written today
        found = _fit(_tidy(old), _tidy(new), typed) or {}
        is_lost = any(text in old and text not in new and text not in found for text in typed)
        return None if is_lost else found
    if not may_vary(old, new):
        return None
    old, new = _tidy(old), _tidy(new)
    if names_people(" ".join([old, *apps])):  # any name may be a person's
        found = _fit(old, new, typed) or {}
        fits = all(_is_message(old, then) and not _is_among(then, chosen) for then in found)
    else:
        found = _fit(old, new, typed) or _fit(old, new, [*typed, *chosen]) or {}
        fits = all(_is_a_thing(old, then, now, typed) for then, now in found.items())
    rests = {now: wording.mention(then).sub(" ", old) for then, now in found.items()}
    is_swapped = any(wording.mentions(rest, now) for now, rest in rests.items())
    has_an_amount = any(map(_is_an_amount, [*found, *found.values()]))
    return found if found and fits and not is_swapped and not has_an_amount else None


def may_describe(old: str, found: Changes, chosen: Sequence[str]) -> bool:
    """Whether a new value may only describe what to type, as in "set my status to blank".

    One that chose a thing is no risk, since the screen will have to show a thing of that name.
    """
    if intent.SEARCHES.search(old) and not intent.CHANGES.search(old):
        return False
    return not all(
        _is_among(then, [now, *_quotes(old)])
        or intent.BEFORE_A_TITLE.search(_before(old, then))
        or any(wording.mentions(text, then) for text in chosen)
        for then, now in found.items()
    )


def _is_in_known_words(task: str) -> bool:
    """Whether it is English or Chinese. In another language a "not" would be missed."""
    said = intent.QUOTED.sub("", task)
    verbs = intent.ASKS, intent.LOOKS_UP, intent.CHANGES, intent.ACTS, intent.ADDRESSES
    is_chinese = _size(said)[1] > 0
    is_english = "the" in said.split() or any(kind.search(said) for kind in verbs)
    return (is_chinese or is_english) and not _OTHER_SCRIPT.search(said)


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


def _is_a_thing(task: str, then: str, now: str, typed: Sequence[str]) -> bool:
    """Whether the value is a text or a thing's name, and no person, state or menu's verb."""
    before, after = wording.mention(then).split(task)[:2]
    if intent.AFTER_A_PERSON.search(after):
        return False
    was_typed = _is_among(then, typed)
    if was_typed and then in _quotes(task):
        return True
    is_verb = not was_typed and intent.BEGINS_A_CLAUSE.search(before)
    return not (is_verb or intent.BEFORE_NO_THING.search(before)) and _is_a_name_like(now, then)


def _is_a_name_like(now: str, then: str) -> bool:
    """Whether it is a bare name, as the old one was, with no word about it and no other number."""
    sizes = zip(_size(now), _size(then), LONGEST_NAME, strict=True)
    is_short = all(size <= max(old_size, limit) for size, old_size, limit in sizes)
    has_a_tail = wording.plain(now).startswith(wording.plain(then))
    has_a_remark = _mixes_cases(now) and not _mixes_cases(then)
    is_bare = _frame(now) == _frame(then) and wording.figures(now) == wording.figures(then)
    return is_short and is_bare and not has_a_tail and not has_a_remark


def _mixes_cases(name: str) -> bool:
    """As "Mocha perhaps" does, where the word in small letters is no part of the name."""
    words = name.split()
    return any(word[0].isupper() for word in words) and any(map(str.islower, words))


def _is_an_amount(value: str) -> bool:
    rest, in_words = intent.AMOUNT.subn("", value)
    return bool(in_words or wording.figures(value)) and not any(map(str.isalpha, rest))


def _is_among(value: str, others: Iterable[str]) -> bool:
    return wording.plain(value) in map(wording.plain, others)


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
