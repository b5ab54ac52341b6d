"""Whom a payment goes to and what a deletion removes, in the screen's own words."""

import re

from phone_agent.core.screen import WHOLE, Box
from phone_agent.guards.consent import stakes, vocabulary
from phone_agent.perception import amounts
from phone_agent.perception.controls import Control
from phone_agent.perception.geometry import FULL_WIDTH, HEADER, STATUS_BAR
from phone_agent.perception.view import ScreenView

# In dp
CARD = 190  # from a card's buttons up to its first line
LINE_GAP = 26  # between the lines of one card
NAME_REACH = 130  # from a large sum up to the name over it

TOOL_BAR = 880  # on the grid; a control below this acts on what the page's title names


def payee(view: ScreenView, area: Box) -> str:
    """The name after To, Payee or 收款人, whether in that line, beside it or under it."""
    for line in view.lines(area):
        name = vocabulary.payee_in(amounts.masked(line.text))
        if name == "":
            after = view.layout.around(line.box, 0, LINE_GAP)._replace(top=line.box.top)
            others = view.texts(after._replace(right=WHOLE.right))
            name = next((text for text in others if text != line.text and _is_name(text)), None)
        if name:
            return name
    return ""


def over_the_sum(view: ScreenView) -> str:
    """The name at the head of a page with a large sum, which no caption says is the payee's."""
    large = stakes.headline(view, any_number=True)
    if not large or large.line.box.top > WHOLE.centre[1]:
        return ""
    above = view.layout.around(large.line.box, FULL_WIDTH, NAME_REACH)
    above = above._replace(top=max(above.top, _heading(view).top), bottom=large.line.box.top)
    names = [text for text in [*view.texts(above), *view.texts(_heading(view))] if _is_name(text)]
    names = [text for text in names if vocabulary.is_brief(text) and not re.search(r"\d:", text)]
    return next((text for text in names if not vocabulary.mentions_money(text)), "")


def to_be_deleted(view: ScreenView, control: Control, dialog: Box | None) -> str:
    """What the dialog says, or the name in the control's row, of its card, or of its page."""
    box = control.box
    if dialog:
        return " ".join(view.texts(dialog._replace(bottom=box.top))[:3])
    if box.top > TOOL_BAR:
        return max(filter(_is_name, view.texts(_heading(view))), key=len, default="")
    if not vocabulary.is_brief(control.text):
        return ""  # its label says it
    if beside := _names(view, view.layout.around(box, FULL_WIDTH, 0)._replace(right=box.left)):
        return beside[0]
    return _card_name(view, box) if control.button else ""


def _card_name(view: ScreenView, button: Box) -> str:
    """The first of the long lines in the block of text over a button."""
    names: list[str] = []
    top, above = button, view.layout.around(button, 0, CARD)._replace(bottom=button.top)
    for line in reversed(view.lines(above)):
        if view.layout.gap((top.left, top.top), line.box)[1] > LINE_GAP * (1 if names else 2):
            break
        names, top = _names(view, line.box) + names, line.box
    return next((name for name in names if 1.5 * len(name) > max(map(len, names))), "")


def _heading(view: ScreenView) -> Box:
    return view.layout.band(STATUS_BAR, HEADER)


def _names(view: ScreenView, area: Box) -> list[str]:
    """The lines there that name a thing, and are not the labels of other buttons."""
    lines = (one for one in view.lines(area) if area.holds(one.box.centre) and _is_name(one.text))
    return [line.text for line in lines if not view.control_at(line.box.centre).button]


def _is_name(text: str) -> bool:
    is_control = vocabulary.risk_of_label(text) or vocabulary.is_a("dismiss", text)
    return bool(re.search(r"[^\W\d].*[^\W\d]", amounts.removed(text))) and not is_control
