"""Whether a harmless touch chosen on one frame still has the same target on a later one.

If the control or the words in its row have changed by the time the model has decided, the gate does
not send the touch. A carousel, a countdown and a caret are no such change. A risky touch has the
stricter check of shown_page.py.
"""

import re

import numpy as np

from phone_agent.actions import Point
from phone_agent.core.screen import WHOLE, Box, Element
from phone_agent.guards.consent.vocabulary import canonical
from phone_agent.perception import amounts, wording
from phone_agent.perception.geometry import FULL_WIDTH, STATUS_BAR
from phone_agent.perception.layout import SCALE
from phone_agent.perception.view import ScreenView

REPAINTED = 24  # of 255; a background that changes by more is another picture
CARET = 4  # dp across, with its blurred edges
ROW_REACH = 36  # dp above and below a touch, in which words say what it is for
SAME_WORDS = 0.93  # a likeness that allows one misread letter in fifteen


def at_rest(before: ScreenView, after: ScreenView, area: Box = WHOLE) -> bool:
    """Whether nothing there has changed, but for a blinking caret, which OCR takes for a letter."""
    if before.image.size != after.image.size:
        return False
    differs = before.layout.crop(area) != after.layout.crop(area)
    columns = np.flatnonzero(differs.any(axis=0).any(axis=1))
    return bool(not columns.size or np.ptp(columns) < CARET * SCALE)


def target_changed(before: ScreenView, after: ScreenView, point: Point) -> bool:
    """Whether the control or the words in its row are now others.

    A countdown changes only digits, and a carousel changes its background with its words.
    """
    if before.image.size != after.image.size:
        return True
    area = before.layout.around(point, FULL_WIDTH, ROW_REACH)
    if at_rest(before, after, area):
        return False
    old, new = before.control_at(point), after.control_at(point)
    if not _alike(old.text, new.text) or (old.lines and _repainted(before, after, old.box)):
        return True
    if not old.lines and _replaced(before, after, point):
        return True
    was, now = before.lines(area), after.lines(area)
    status_bar = before.layout.band(0, STATUS_BAR)  # OCR reads its icons otherwise each time
    return any(
        not _among(line, others) and not _repainted(before, after, line.box)
        for lines, others in ((was, now), (now, was))
        for line in lines
        if len(line.text) > 1 and not status_bar.holds(line.box.centre)
    )


def _replaced(before: ScreenView, after: ScreenView, point: Point) -> bool:
    """Whether a target with no words looks different. A spot with no flat colour may be a video."""
    spot = before.layout.around(point, 20, 20)
    old, new = (view.layout.crop(spot).astype(int) for view in (before, after))
    flat = (np.abs(old - before.layout.colour(spot)).max(axis=2) < 4).mean() > 0.3
    return bool(flat and (np.abs(old - new).max(axis=2) > 2 * REPAINTED).mean() > 0.05)


def _repainted(before: ScreenView, after: ScreenView, box: Box) -> bool:
    return bool(np.abs(before.layout.colour(box) - after.layout.colour(box)).max() > REPAINTED)


def _among(line: Element, others: list[Element]) -> bool:
    level = [one for one in others if one.box.top <= line.box.centre[1] <= one.box.bottom]
    return any(_alike(line.text, other.text) for other in level)


def _alike(one: str, other: str) -> bool:
    """The same words and sums, give or take a counter and a misread letter in a long line."""
    words = (re.sub(r"[\d\s]", "", canonical(text)) for text in (one, other))
    return wording.likeness(*words) > SAME_WORDS and amounts.find(one) == amounts.find(other)
