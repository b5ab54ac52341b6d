"""One yes covers the entry of one payment code: up to seven keys, or typed digits and Enter."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from phone_agent.actions import Action, Press, Type
from phone_agent.guards.consent import vocabulary
from phone_agent.guards.consent.assessment import Assessment
from phone_agent.guards.consent.shown_page import ShownPage, text_in
from phone_agent.perception import amounts
from phone_agent.perception.layout import TALLEST_BUTTON
from phone_agent.perception.patches import Patch
from phone_agent.perception.view import ScreenView

CODE_KEYS = 7  # six digits and OK: too few to pay twice with a code of four
_DOTS = re.compile(r"[\W_oO0口〇]*")  # what OCR makes of a code's dots and empty boxes


@dataclass(frozen=True)
class CodeEntry:
    """The payment code that is being entered with a yes. The default is that none is."""

    package: str = ""
    page: ShownPage | None = None
    """The page that the yes was for."""
    keys_left: int = 0

    def covers(self, package: str, page: ShownPage, look: Callable[[], ScreenView]) -> bool:
        """Whether the action is one more key of this code, or its Enter, on the same page."""
        action, kind = page.assessment.action, _kind(page.assessment)
        goes_on = kind == "code" or (kind == "pay" and isinstance(action, Press))
        if not (self.page and goes_on and package == self.package):
            return False
        return _keys(action) <= self.keys_left and self.page.holds(page.view, look, _but_the_code)

    def after(self, package: str, page: ShownPage, *, covered: bool) -> "CodeEntry":
        """What is being entered once the gate has let the page's action through."""
        action = page.assessment.action
        if _kind(page.assessment) != "code" or isinstance(action, Press):
            return CodeEntry()
        entry = self if covered else CodeEntry(package, page, CODE_KEYS)
        return CodeEntry(package, entry.page, entry.keys_left - _keys(action))


def _kind(assessment: Assessment) -> str | None:
    return assessment.risk.kind if assessment.risk else None


def _keys(action: Action) -> int:
    """How many keys of a code the action presses. A secret is taken for a whole code."""
    return min(len(action.text), CODE_KEYS - 1) if isinstance(action, Type) else 1


def _but_the_code(before: ScreenView, after: ScreenView, changes: list[Patch]) -> list[Patch]:
    """The differences that entering a code does not explain.

    It fills one row, the code's field, and it may light up a key or a button.
    """
    left = [patch for patch in changes if not _is_lit_up(before, after, patch)]
    field = next((patch.box for patch in left if _is_field(before, after, patch)), None)
    return [
        patch
        for patch in left
        if not (field and patch.box.top <= field.centre[1] <= patch.box.bottom)
        or not _is_field(before, after, patch)
    ]


def _is_lit_up(before: ScreenView, after: ScreenView, patch: Patch) -> bool:
    width, height = before.layout.size(patch.box)
    is_key = patch.repainted and width > height > TALLEST_BUTTON / 3 and height <= TALLEST_BUTTON
    return is_key and text_in(before, patch.box) == text_in(after, patch.box)


def _is_field(before: ScreenView, after: ScreenView, patch: Patch) -> bool:
    """It was empty or asked for the code, and it now holds neither a word nor a sum."""
    old, new = text_in(before, patch.box), text_in(after, patch.box)
    asks = vocabulary.shows("pay_code", old) or vocabulary.shows("code", old)
    was_empty = _DOTS.fullmatch(old) or (asks and not amounts.find(old))
    is_code = _DOTS.fullmatch(re.sub(r"\d", "", new)) and not amounts.find(new)
    return bool(was_empty and is_code) and before.layout.size(patch.box)[1] <= TALLEST_BUTTON
