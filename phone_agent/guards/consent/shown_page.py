"""Whether a page is still the one that a yes was given for.

Every pixel that differs is a change, unless it is known to be one of these:

    a caret                                            perception/patches.py
    the status bar's clock and icons                   _is_status_bar
    a clock or a countdown that has ticked             _has_ticked
    a spinner, a bare countdown or a carousel          _moves_by_itself
    the dots of the payment code that is being entered payment_code.py

OCR can only excuse a difference. So a word that it misses or cannot read is a change too.
"""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from phone_agent.core.screen import Box, Element
from phone_agent.guards.consent import clocks
from phone_agent.guards.consent.assessment import Assessment
from phone_agent.perception import amounts, patches
from phone_agent.perception.patches import Patch
from phone_agent.perception.view import ScreenView
from phone_agent.perception.wording import Ignore, normalise

# In seconds
BETWEEN_LOOKS = 0.45  # longer than a transition, so that one change is not seen as two
ANIMATION = 2.0  # in which a spinner or a countdown moves again
CAROUSEL = 6.0  # in which a carousel turns again
# In dp
STATUS_BAR = 44  # with a camera's notch
SMALLEST_BANNER = 120, 40
TALLEST_DOT, DOTS_REACH = 8.5, 28  # a carousel's page dots, and how far from its banner they are
NEXT_DIGITS = 60  # from one box of a countdown to the others
WIDEST_DIGIT = 0.85  # of its height

_WORD = re.compile(r"[^\W\d_]{3,}|[\u4e00-\u9fff]{2}")  # more than OCR makes of an icon
_DIGITS = re.compile(r"[\d :：]+")

Excuse = Callable[[ScreenView, ScreenView, list[Patch]], list[Patch]]
"""Takes out of the differences between two views those that the caller expects."""


@dataclass(frozen=True)
class ShownPage:
    """A page as it was judged and shown, with the time of its capture."""

    view: ScreenView
    at: float
    assessment: Assessment

    def is_gone(self, now: ScreenView) -> bool:
        """Whether one look is enough to tell that it has changed."""
        if now.image.size != self.view.image.size:
            return True
        return not all(self._patience(now, patch) for patch in self._changes(now))

    def holds(
        self, now: ScreenView, look: Callable[[], ScreenView], excuse: Excuse | None = None
    ) -> bool:
        """Whether it is unchanged. What may be moving by itself is watched until it moves again."""
        began, earlier = time.monotonic(), list[ScreenView]()
        while now.image.size == self.view.image.size:
            changes = self._changes(now)
            changes = excuse(self.view, now, changes) if excuse else changes
            # The first look may have caught a transition, so it is no evidence.
            left = self._unexplained(changes, earlier[1:], now)
            if not left:
                return True
            waits = [self._patience(now, patch) for patch in left]
            if not all(waits) or (len(earlier) > 2 and time.monotonic() - began > max(waits)):
                break
            earlier.append(now)
            time.sleep(BETWEEN_LOOKS)
            now = look()
        return False

    def _changes(self, now: ScreenView) -> list[Patch]:
        return [
            patch
            for patch in patches.between(self.view.image, now.image)
            if not (self._is_status_bar(now, patch.box) or self._has_ticked(now, patch.box))
        ]

    def _is_status_bar(self, now: ScreenView, box: Box) -> bool:
        """An app may hide the bar and write there itself, so words and sums still count."""
        if box.bottom > now.layout.band(0, STATUS_BAR).bottom:
            return False
        old, new = text_in(self.view, box), text_in(now, box)
        return _WORD.findall(old) == _WORD.findall(new) and amounts.find(old) == amounts.find(new)

    def _has_ticked(self, now: ScreenView, box: Box, *, bare: bool = False) -> bool:
        """The text says that only a time has moved on, and no more pixels differ than it takes."""
        old, new = (_with_next_digits(view, box) for view in (self.view, now))
        count = clocks.ticked(_text(old), _text(new), time.monotonic() - self.at, bare=bare)
        if not count:
            return False
        lefts, tops, rights, bottoms = zip(box, *(line.box for line in old + new), strict=True)
        line = Box(min(lefts), min(tops), max(rights), max(bottoms))
        most = (count + 1) * WIDEST_DIGIT
        narrow = now.layout.size(box)[0] <= most * now.layout.size(box)[1]
        only_digits = narrow and all(_DIGITS.fullmatch(one.text) for one in old + new)
        return only_digits or patches.rewritten(self.view.image, now.image, line) <= most

    def _patience(self, now: ScreenView, patch: Patch) -> float:
        """For how long to watch a difference. It is 0 for one that no motion would excuse."""
        if self._may_be_a_banner(patch):
            return CAROUSEL
        may_move = (
            patches.is_bar(patch, now.layout)  # a caret that looks like a letter blinks back
            or _same_text(self.view, now, patch.box)
            or self._has_ticked(now, patch.box, bare=True)
        )
        return ANIMATION if may_move else 0

    def _unexplained(
        self, changes: list[Patch], earlier: list[ScreenView], now: ScreenView
    ) -> list[Patch]:
        """The changes that are neither moving by themselves nor the dots beside a carousel."""
        moving = [patch for patch in changes if self._moves_by_itself(patch, earlier, now)]
        banners = [
            now.layout.around(one.box, 0, DOTS_REACH)
            for one in moving
            if self._may_be_a_banner(one)
        ]
        return [
            patch
            for patch in changes
            if patch not in moving
            and not (_is_dot(patch, now) and any(area.contains(patch.box) for area in banners))
        ]

    def _moves_by_itself(self, patch: Patch, earlier: list[ScreenView], now: ScreenView) -> bool:
        """Whether it has changed twice, and each time in the same way."""
        if not earlier or not self._patience(now, patch):
            return False
        new_words = not _same_text(self.view, now, patch.box)
        repainted = new_words and self._may_be_a_banner(patch)

        def differ(one: ScreenView, other: ScreenView) -> bool:
            there = (
                it for it in patches.between(one.image, other.image) if it.box.overlaps(patch.box)
            )
            moved = any(not repainted or self._may_be_a_banner(it) for it in there)
            return moved and not (new_words and _same_text(one, other, patch.box))

        return any(differ(one, now) and differ(self.view, one) for one in earlier)

    def _may_be_a_banner(self, patch: Patch) -> bool:
        """A picture that is replaced whole, and that holds neither the control nor its sum."""
        width, height = self.view.layout.size(patch.box)
        if not patch.repainted or width < SMALLEST_BANNER[0] or height < SMALLEST_BANNER[1]:
            return False
        point, total = self.assessment.point, self.assessment.total
        at_stake = [total.text] if total else self.assessment.amounts
        sums = amounts.find(text_in(self.view, patch.box))
        return not (point and patch.box.holds(point)) and all(
            one.text not in at_stake for one in sums
        )


def text_in(view: ScreenView, box: Box) -> str:
    """The whole of each line that reaches into the box."""
    return _text(_lines_in(view, box))


def _lines_in(view: ScreenView, box: Box) -> list[Element]:
    """A line's box has a margin, so one that only grazes the box is left out."""
    return [
        line
        for line in view.lines(box)
        if min(line.box.bottom, box.bottom) - max(line.box.top, box.top)
        >= min(line.box.height, box.height) / 3
    ]


def _with_next_digits(view: ScreenView, box: Box) -> list[Element]:
    """The lines in the box. A countdown may have a box for each pair of digits, so those join."""
    lines = _lines_in(view, box)
    if not _DIGITS.fullmatch(_text(lines)):
        return lines
    row = _lines_in(view, view.layout.around(box, NEXT_DIGITS, 0))
    return [line for line in row if _DIGITS.fullmatch(line.text)]


def _text(lines: Sequence[Element]) -> str:
    return " ".join(line.text for line in lines)


def _same_text(one: ScreenView, other: ScreenView, box: Box) -> bool:
    return len({normalise(text_in(view, box), Ignore.SPACES) for view in (one, other)}) == 1


def _is_dot(patch: Patch, view: ScreenView) -> bool:
    """Whether it is a filled mark that is lower than any letter."""
    return patch.repainted and view.layout.size(patch.box)[1] <= TALLEST_DOT
