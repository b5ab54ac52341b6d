"""How fast to swipe, so that a list stops where it was put and a pager still turns.

`input swipe` lifts the finger at full speed, and a list then coasts past rows that nobody has
seen. But a pager falls back unless it is flung, or dragged by 60% of its size. The figures are
those of Android's OverScroller, VelocityTracker and ViewPager.
"""

import math

from phone_agent.actions import GRID, Point, Swipe

COAST = 90  # the pixels by which a list may overshoot
FLING = 520  # dp a second; a ViewPager turns from 400, and a notification is dismissed from 500
PAUSE = 0.05  # after 40 ms without a move, a finger counts as still
SLOP = 20  # dp; the first move of a drag, which a list spends on taking the touch from its row
# A pager is mostly as wide as the screen and less high, and ignores the start of a drag.
_TURNS_A_PAGE = 0.68 * GRID, 0.6 * GRID
_EDGE = 30  # on the grid; a swipe from there is a gesture of the system's, such as Home
_FRICTION = 0.015 * 9.80665 * 39.37 * 0.84  # for each dot per inch
_DECELERATION = math.log(0.78) / math.log(0.9)
_INFLEXION = 0.35


def scrolling_speed(dpi: int) -> float:
    """The pixels a second at which a list that is let go coasts by `COAST`."""
    friction = _FRICTION * dpi
    return friction / _INFLEXION * math.pow(COAST / friction, 1 - 1 / _DECELERATION)


def is_upright(swipe: Swipe) -> bool:
    across, down = _extent(swipe)
    return down >= across


def is_long(swipe: Swipe) -> bool:
    """Whether its length alone turns a pager."""
    axis = is_upright(swipe)
    return _extent(swipe)[axis] >= _TURNS_A_PAGE[axis]


def is_from_edge(swipe: Swipe) -> bool:
    return not _EDGE < swipe.start[is_upright(swipe)] < GRID - _EDGE


def direction(swipe: Swipe) -> tuple[bool, bool]:
    axis = is_upright(swipe)
    return axis, swipe.end[axis] > swipe.start[axis]


def _extent(swipe: Swipe) -> Point:
    return abs(swipe.end[0] - swipe.start[0]), abs(swipe.end[1] - swipe.start[1])
