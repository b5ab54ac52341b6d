"""Tells by its place whether a cross, or another mark at the end of a row, removes something."""

from phone_agent.actions import Point
from phone_agent.guards.consent import stakes, vocabulary
from phone_agent.perception.controls import Control
from phone_agent.perception.geometry import FULL_WIDTH, TITLE_BAR
from phone_agent.perception.view import ScreenView

# In dp
ROW = 24  # two crosses that are closer than this are one
NEXT_ROW = 170  # from one row of a list to the next, at most
HEADING_REACH = 70  # from the first row of a list up to its heading
PRICE_REACH = 110  # from the corner of a cart's item to its price
# On the grid
ROW_END = 750


def removes_a_row(view: ScreenView, point: Point) -> bool:
    """Whether it is one of a column of crosses, or is on a past search or a cart's item."""
    is_placed = point[0] > ROW_END and not view.layout.band(0, TITLE_BAR).holds(point)
    if not (is_placed and view.texts_near(point, ROW)):
        return False
    return (
        _is_in_a_column(view, point) or _is_in_a_history(view, point) or _is_in_a_cart(view, point)
    )


def clears_a_history(view: ScreenView, control: Control, point: Point) -> bool:
    """Whether it is an icon at the end of a heading such as Recent searches, however faint."""
    ends_it = point[0] > ROW_END and vocabulary.shows("past_searches", control.text, whole=True)
    return ends_it and not view.layout.is_flat(view.layout.around(point, 10, 10))


def _is_in_a_column(view: ScreenView, point: Point) -> bool:
    near = view.layout.around(point, FULL_WIDTH, NEXT_ROW)
    own, title = view.layout.around(point, FULL_WIDTH, ROW), view.layout.band(0, TITLE_BAR)
    places = {(point[0], box.centre[1]) for box in view.page.boxes(near)}
    others = (place for place in places if not (own.holds(place) or title.holds(place)))
    return any(view.icon_at(place) == "cross" for place in others)


def _is_in_a_history(view: ScreenView, point: Point) -> bool:
    row = view.layout.around(point, FULL_WIDTH, ROW / 2)
    above = view.layout.around(point, FULL_WIDTH, HEADING_REACH)._replace(bottom=row.top)
    return any(vocabulary.shows("history", text, whole=True) for text in view.texts(above))


def _is_in_a_cart(view: ScreenView, point: Point) -> bool:
    """A strip of news with a cross, and a sheet over the cart, are not its items."""
    is_cart = any(vocabulary.shows("cart_page", text, whole=True) for text in view.titles())
    surface = view.layout.surface_at(point)
    is_a_strip = surface and surface.low and surface.bold
    if not (is_cart or stakes.money_title(view)) or is_a_strip:
        return False
    item = view.layout.around(point, FULL_WIDTH, PRICE_REACH)
    is_on_a_sheet = view.dialog_around(view.layout.around((point[0], item.bottom), 12, 12))
    return not is_on_a_sheet and bool(stakes.sums(view, view.lines(item)))
