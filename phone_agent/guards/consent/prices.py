"""Controls that charge the price that they show, though no word on them says Pay."""

import re

import numpy as np

from phone_agent.actions import Point
from phone_agent.core.screen import WHOLE
from phone_agent.guards.consent import doubt, stakes, vocabulary
from phone_agent.perception import amounts, ink
from phone_agent.perception.controls import Control
from phone_agent.perception.geometry import BOTTOM_BAR, EDGE_TO_EDGE, FULL_WIDTH
from phone_agent.perception.view import ScreenView

# In dp
NARROWEST_TILE, TALLEST_TILE = 80, 200
NEXT_OPTION = 80  # from one of a set of options to the price of the next

_QUANTITY = re.compile(r"\D?\d[\d,]*( ?\+ ?\d+)? ?[^\d.:/月日点时-]{0,10}")  # not a date or a time


def charged(view: ScreenView, control: Control, point: Point) -> str | None:
    """The words with the price that a touch there would pay, if there are any."""
    return control.text if _is_a_price_button(view, control) else _price_of_tile(view, point)


def _is_a_price_button(view: ScreenView, control: Control) -> bool:
    """A button with a price on it charges that price, unless it fills or opens the cart."""
    text = control.text
    if not amounts.find(text):
        return False
    if not control.button:
        return vocabulary.is_price(text) and ink.is_on_a_pill(view.layout, control.box)
    is_price = vocabulary.is_price(text)
    if (is_price and _only_chooses(view, control)) or _is_chosen(view, control):
        return False
    charges = is_price or vocabulary.is_a("agree", text)
    charges = charges or (vocabulary.is_a_plan(text) and not doubt.has_a_main_button(view))
    if not charges and (not control.bold or vocabulary.shows("not_a_charge", text)):
        return False
    # A delivery app's cart bar is grey, at the bottom, and has other words beside its sum.
    is_grey_bar = np.ptp(view.layout.colour(control.box)) < 40
    beside = [other for other in view.row(control.lines[0]) if other not in text and len(other) > 1]
    has_words = not all(map(vocabulary.is_price, beside))
    return not (is_grey_bar and BOTTOM_BAR.holds(control.box.centre) and has_words)


def _only_chooses(view: ScreenView, control: Control) -> bool:
    """Whether it is one of a row of pale sums, over the main button that charges the chosen one."""
    is_in_a_row = sum(map(vocabulary.is_price, view.row(control.lines[0]))) > 1
    below = WHOLE._replace(top=control.box.bottom)
    return is_in_a_row and not control.bold and doubt.has_a_main_button(view, below)


def _is_chosen(view: ScreenView, control: Control) -> bool:
    """Whether it is the marked one of several priced options: a fare, a seat or a day."""
    if len(control.lines) < 2:
        return False
    near = view.layout.around(control.box, FULL_WIDTH, NEXT_OPTION)
    own = {one.value for one in amounts.find(control.text)}  # a row may repeat the button's price
    prices = [
        one.line for one in stakes.sums(view, view.lines(near)) if one.amount.value not in own
    ]
    others = [line for line in prices if not view.control_at(line.box.centre).bold]
    level = [line for line in others if control.box.top < line.box.centre[1] < control.box.bottom]
    is_a_day = len(level) > 3
    below = WHOLE._replace(top=control.box.bottom)
    return is_a_day or (bool(others) and doubt.has_a_main_button(view, below))


def _price_of_tile(view: ScreenView, point: Point) -> str | None:
    """A tile that sells so many coins, or a plan that renews, where no other button would buy."""
    if not (tile := view.layout.surface_at(point)):
        return None
    width, height = view.layout.size(tile.box)
    if width < NARROWEST_TILE or height > TALLEST_TILE or tile.box.width > EDGE_TO_EDGE:
        return None
    texts = [line.text for line in view.lines(tile.box) if tile.box.holds(line.box.centre)]
    prices = [text for text in texts if amounts.find(text)]
    if not prices or vocabulary.shows("sum_for_show", " ".join(texts)):
        return None
    is_a_pack = 2 <= len(texts) <= 3 and _QUANTITY.fullmatch(texts[0]) and texts[1] in prices
    renews = any(vocabulary.shows("renewal", text) for text in texts)
    sells = (is_a_pack or renews) and not vocabulary.shows("not_a_charge", " ".join(texts[:2]))
    return prices[-1 if is_a_pack else 0] if sells and not doubt.has_a_main_button(view) else None
