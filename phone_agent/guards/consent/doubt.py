"""What the gate does about a control whose words it does not know, in whatever language.

No list holds every way to say Pay. So the burden is turned round for a page's main button: beside
a prominent sum, or where the text cannot be read, it asks unless it is known to be harmless.
"""

from collections.abc import Sequence

from phone_agent.actions import Point
from phone_agent.core.screen import WHOLE, Box
from phone_agent.guards.consent import stakes, vocabulary
from phone_agent.perception import ink
from phone_agent.perception.controls import Control
from phone_agent.perception.geometry import SHORT_SIDE, TITLE_BAR
from phone_agent.perception.view import ScreenView

# In dp
WIDE = SHORT_SIDE / 3  # a narrower button belongs to one row, unless it stands at the bottom
LOWEST = 30  # a lower patch of colour is a tag
BACK_ARROW = 60  # from the left edge
# On the grid
BOTTOM = 850
EDGE_TO_EDGE = 985

MOSTLY = 0.4  # of a page's lines; where so many are unread, the rest may be misread


def is_main(view: ScreenView, control: Control) -> bool:
    """Whether it is a filled button that is wide, or stands at the bottom of the page.

    A search box in the header, a banner of several lines and a strip from edge to edge are not.
    """
    box = control.box
    width, height = view.layout.size(box)
    if not control.bold or height < LOWEST or view.layout.in_header(box.centre[1]):
        return False
    if sum(box.holds(line.centre) for line in view.page.boxes(box)) > 2:
        return False
    is_key = height > 1.3 * width
    return box.centre[1] > BOTTOM or is_key or (width >= WIDE and box.width < EDGE_TO_EDGE)


def is_harmless(names: Sequence[str]) -> bool:
    """Whether the fullest name of a control is one that is known to spend nothing."""
    return bool(names) and any(vocabulary.is_a(group, names[0]) for group in ("dismiss", "safe"))


def is_a_picker(view: ScreenView, area: Box) -> bool:
    """Whether the sheet, or the page by its title, is for choosing a size or a coupon."""
    is_page = area == WHOLE
    texts = view.titles() if is_page else view.texts(area)
    if not vocabulary.shows("choosing", " ".join(texts)):
        return False
    return is_page or not (stakes.totals(view, area) or any(map(vocabulary.risk_of_prose, texts)))


def sum_at_stake(view: ScreenView, control: Control, area: Box) -> stakes.Sum | None:
    """The page's large sum, its total, or the sum in the bar with its main button."""
    found = stakes.headline(view) or next(iter(stakes.totals(view, area)), None)
    if not found and control.lines and control.box.centre[1] > BOTTOM:
        found = next(
            (one for one in stakes.in_row(view, control) if not _is_on(control, one)), None
        )
    if not found:
        return None
    above = view.texts(area._replace(bottom=found.line.box.top))
    return None if any(vocabulary.shows("receipt", text, whole=True) for text in above) else found


def cannot_be_read(view: ScreenView, control: Control) -> bool:
    """Whether OCR made little of a main button's label, or of most of its page."""
    own = [box for box in view.page.boxes(control.box) if control.box.holds(box.centre)]
    if any(_is_unread(view, box) for box in own):
        return True
    lines = [box for box in view.page.boxes() if not view.layout.in_header(box.bottom)]
    return bool(own) and sum(_is_unread(view, box) for box in lines) > MOSTLY * len(lines)


def is_unread_answer(view: ScreenView, point: Point) -> bool:
    """Whether the touch is on unread words in the last row of a dialog, where its buttons are."""
    if not (box := _unread_at(view, point)) or not (dialog := view.dialog_around(box)):
        return False
    under = dialog._replace(top=view.layout.around(box, 0, 8).bottom)
    return not any(under.holds(other.centre) for other in view.page.boxes(under))


def is_doubtful(view: ScreenView, control: Control, point: Point) -> bool:
    """Whether a touch that needs no yes by the rules is still one that they cannot vouch for."""
    if is_harmless(control.names):
        return False
    if control.bold or _unread_at(view, point):
        return True
    if control.lines:
        return any(vocabulary.risk_of_label(one) or vocabulary.agrees(one) for one in control.names)
    return not view.layout.around((0, 0), BACK_ARROW, TITLE_BAR).holds(point)


def _is_on(control: Control, found: stakes.Sum) -> bool:
    return control.box.holds(found.line.box.centre)


def _unread_at(view: ScreenView, point: Point) -> Box | None:
    boxes = view.page.boxes(view.layout.around(point, 20, 14))
    return next((box for box in boxes if _is_unread(view, box)), None)


def _is_unread(view: ScreenView, box: Box) -> bool:
    return ink.is_unread(view.layout, box, "".join(line.text for line in view.page.read(box)))
