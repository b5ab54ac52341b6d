"""Where things on a screen stand to each other: beside, in one row, or inside."""

import math

from phone_agent.actions import GRID, Point
from phone_agent.core.errors import Failed
from phone_agent.core.screen import Box, Element
from phone_agent.flows.format.targets import SPOT
from phone_agent.language import tr
from phone_agent.perception.view import ScreenView

# In dp
TALLEST_ROW = 170
NARROWEST_ROW = 150  # a card in a grid of two columns
JITTER = 3  # between the edges of lines that OCR found, where the real edges are level


def is_beside(view: ScreenView, side: str, one: Element, other: Element) -> bool:
    """Whether `one` lies on that side of `other`. Left and right hold within a row alone."""
    (x, y), box = one.box.centre, other.box
    if side in ("below", "above"):
        return y > box.bottom if side == "below" else y < box.top
    on_side = {"left_of": x < box.left, "right_of": x > box.right}.get(side, not box.holds((x, y)))
    return on_side and _share_a_row(view, one, other)


def is_beside_by_corners(view: ScreenView, side: str, one: Element, other: Element) -> bool:
    """The same by Maestro's rule, which compares the top left corners and knows no rows."""
    corner = other.box.left, other.box.top
    near = view.layout.around(corner, JITTER, JITTER) if not (one.depth and other.depth) else None
    left, top, right, bottom = near or (*corner, *corner)
    return {
        "below": one.box.top > bottom,
        "above": one.box.top < top,
        "left_of": one.box.left < left,
        "right_of": one.box.left > right,
    }[side]


def is_inside(inner: Element, outer: Element) -> bool:
    """Whether a node of the UI tree is a descendant of another."""
    return inner.depth > outer.depth and outer.box.contains(inner.box)


def distance(view: ScreenView, one: Element, other: Element) -> float:
    return math.hypot(*view.layout.gap(one.box.centre, other.box))


def switch_of(view: ScreenView, node: Element) -> Element | None:
    """The node if it can be checked, or else the only such node in its row."""
    if node.checked is not None:
        return node
    found = [one for one in view.tree if one.checked is not None and _share_a_row(view, one, node)]
    return found[0] if len(found) == 1 else None


def _share_a_row(view: ScreenView, one: Element, other: Element) -> bool:
    level = other.box.top <= one.box.centre[1] <= other.box.bottom
    if level or one.box.top <= other.box.centre[1] <= one.box.bottom:
        return view.layout.size(one.box)[1] <= TALLEST_ROW
    card = _card(view, other)
    return card is not None and card.holds(one.box.centre)


def _card(view: ScreenView, element: Element) -> Box | None:
    """What a list draws around one item. A node that can be pressed says so best."""
    pressable = [node.box for node in view.tree if node.clickable] if element.depth else []
    for boxes in (pressable, view.layout.surfaces):
        for box in sorted(boxes, key=lambda box: box.height):
            width, height = view.layout.size(box)
            if box.holds(element.box.centre) and width >= NARROWEST_ROW and height <= TALLEST_ROW:
                return box
    return None


def point_in(box: Box, spot: str, size: tuple[int, int]) -> Point:
    """A point that is written in per cent of the box, or in pixels from its corner."""
    x, percent, y = SPOT.findall(spot)[0]
    across, down = (
        (box.width / 100, box.height / 100) if percent else (GRID / side for side in size)
    )
    point = box.left + float(x) * across, box.top + float(y) * down
    if max(point) > GRID + 1:
        raise Failed(
            tr(
                "The point {spot} is off the screen, which has {width} x {height} pixels.",
                spot=spot,
                width=size[0],
                height=size[1],
            )
        )
    return min(point[0], GRID), min(point[1], GRID)
