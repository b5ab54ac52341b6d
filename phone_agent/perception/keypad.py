"""Finds the digit keys of a keypad that an app draws itself, as payment sheets do."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import median

from phone_agent.actions import Point

KEYPAD_TOP = 450  # on the grid
FEWEST_KEYS = 7  # OCR misses a few lone digits
ALIGNED = 25  # on the grid
_KEY = re.compile("[0-9]( ?[A-Z]{3,4})?")  # such as "2 ABC"
_PLACES = {digit: divmod(index, 3) for index, digit in enumerate("123456789 0") if digit != " "}


def keys(texts: Iterable[tuple[str, Point]]) -> dict[str, Point]:
    """Each digit's key, from a screen's texts and their places; none if it has no keypad.

    On a keypad in the usual order, a key that OCR missed is placed by its row and column. A
    shuffled one gives only the keys that were read.
    """
    digits = [(text[0], at) for text, at in texts if _KEY.fullmatch(text) and at[1] > KEYPAD_TOP]
    # OCR may read the dots of the code so far as digits. They stand above all the real keys.
    times = Counter(digit for digit, _ in digits)
    top = min((y for digit, (_, y) in digits if times[digit] == 1), default=0) - ALIGNED
    read = dict(digits := [(digit, at) for digit, at in digits if at[1] > top])
    if len(read) < max(FEWEST_KEYS, len(digits)):
        return {}
    placed = {}
    for digit, (row, column) in _PLACES.items():
        xs = [x for other, (x, _) in read.items() if _PLACES[other][1] == column]
        ys = [y for other, (_, y) in read.items() if _PLACES[other][0] == row]
        if any(side and max(side) - min(side) > ALIGNED for side in (xs, ys)):
            return read
        if xs and ys:
            placed[digit] = median(xs), median(ys)
    return placed | read
