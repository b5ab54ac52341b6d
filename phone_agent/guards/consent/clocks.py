"""Tells a clock or a countdown that has ticked from a number that has changed.

A time is not enough: a delivery at 18:30 that becomes 19:30 is a change.
"""

import re
from functools import cache
from itertools import takewhile

from phone_agent.config.files import device_data
from phone_agent.perception import amounts
from phone_agent.perception.wording import Ignore, normalise

SLACK = 3  # seconds by which a frame may be older than we know
_WITH_COLONS = r"\d+(?: ?: ?\d\d){1,2}(?:\.\d)?"
_BARE = r"\d\d(?: \d\d){1,2}|\d{1,3}"  # "(9)", or digits in boxes whose colons OCR has missed


def ticked(old: str, new: str, seconds: float, *, bare: bool = False) -> int:
    """How many characters a tick has rewritten, or 0 if the texts differ in any other way.

    `seconds` is the time between the two. With `bare`, a plain number may be a countdown.
    """
    was, now = (_times(bare).split(normalise(text)) for text in (old, new))
    if len(was) != len(now) or amounts.find(old) != amounts.find(new):
        return 0
    pairs = [
        tuple(normalise(one, Ignore.SPACES) for one in pair) for pair in zip(was, now, strict=True)
    ]
    changed = [index for index, pair in enumerate(pairs) if pair[0] != pair[1]]
    if len(changed) != 1 or changed[0] % 2 == 0:  # the times are every second piece
        return 0
    before, after = was[changed[0]], now[changed[0]]
    (start, step), (end, _) = _length(before), _length(after)
    captioned = not bare and re.search(device_data("countdowns")["caption"], normalise(old))
    counts_down = end < start and (captioned or start - end <= seconds + SLACK + step)
    is_clock = ":" in before and _is_later(before, end - start, seconds + SLACK)
    if not (counts_down or is_clock):
        return 0
    same = takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))
    return max(len(before), len(after)) - len(list(same))


def _is_later(time: str, ahead: float, seconds: float) -> bool:
    """Whether a time of day has gone on by no more than has passed. `10:41` counts in minutes."""
    unit = 1 if time.count(":") == 2 else 60
    return 0 < ahead % (12 * 3600 / unit) <= seconds / unit + 1


def _length(time: str) -> tuple[float, int]:
    """A time in seconds, and the seconds in its smallest unit."""
    with_units = [
        (float(number) * int(unit), int(unit))
        for unit, names in device_data("countdowns")["units"].items()
        for number in re.findall(rf"(\d+) ?(?:{names})(?![a-z])", time)
    ]
    if with_units:
        return sum(length for length, _ in with_units), min(unit for _, unit in with_units)
    parts = reversed(re.findall(r"[\d.]+", time))
    return sum(float(part) * 60**place for place, part in enumerate(parts)), 1


@cache
def _times(bare: bool) -> re.Pattern[str]:
    units = "|".join(device_data("countdowns")["units"].values())
    forms = [_WITH_COLONS, rf"(?:\d+ ?(?:{units})(?![a-z]) ?)+", *[_BARE] * bare]
    return re.compile(rf"(?<!\d)(?<!\d[.,])({'|'.join(forms)})(?![.,]?\d)")
