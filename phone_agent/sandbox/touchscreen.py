"""What a finger does: it taps, holds, slides, scrolls a list that then coasts, or turns a page."""

import math
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phone_agent.sandbox.phone import SimPhone

Pixel = tuple[float, float]

# From Android's ViewConfiguration, VelocityTracker and ViewPager. Lengths are in dp.
SLOP, LONG_PRESS = 8, 0.4
SLOWEST_FLING, FASTEST_FLING = 50, 8000
STOPPED = 0.04  # seconds without a move, after which a finger counts as still
PAGER_FLING, PAGER_FLING_LENGTH, PAGER_SHARE = 400, 25, 0.6


@dataclass(frozen=True)
class Touch:
    """A touch that the phone received, and what was under it."""

    kind: str  # tap, hold or swipe
    x: float  # in pixels, where it began
    y: float
    page: str
    target: str = ""  # the id, else the label, of the control that took it
    row: str = ""
    coast: float = 0  # the pixels by which a long list goes on after the finger has lifted


@dataclass
class Finger:
    """A finger that `input motionevent` has put down, and where it has been at what time."""

    start: Pixel
    since: float = field(default_factory=time.monotonic)
    moves: list[tuple[float, Pixel]] = field(default_factory=list)

    def move(self, to: Pixel) -> None:
        self.moves.append((time.monotonic(), to))

    def lift(self, phone: "SimPhone") -> None:
        """A list spends the first move on taking the touch from its row, and follows the rest."""
        now, moves = time.monotonic(), [(self.since, self.start), *self.moves]
        (then, before), (last, end) = [moves[0], *moves][-2:]
        is_still = max(now - last, last - then) >= STOPPED or last == then
        speed = 0 if is_still else math.dist(before, end) / (last - then)
        if len(moves) > 2:
            lost = moves[1][1]
            end = end[0] - lost[0] + self.start[0], end[1] - lost[1] + self.start[1]
        phone.touch(self.start, end, now - self.since, speed)


def coast(speed: float) -> float:
    """The dp that a list goes on for when let go at so many dp a second, as by OverScroller."""
    if speed < SLOWEST_FLING:
        return 0
    friction = 0.015 * 9.80665 * 39.37 * 160 * 0.84
    rate = math.log(0.78) / math.log(0.9)
    return friction * math.pow(0.35 * min(speed, FASTEST_FLING) / friction, rate / (rate - 1))


def land(phone: "SimPhone", start: Pixel, end: Pixel, seconds: float, speed: float | None) -> None:
    """One touch. With no `speed`, the finger lifts as fast as it moved, as with `input swipe`."""
    scale = phone.profile.scale
    dx, dy = ((b - a) / scale for a, b in zip(start, end, strict=True))
    length = math.hypot(dx, dy)
    kind = "swipe" if length > SLOP else "hold" if seconds >= LONG_PRESS else "tap"
    speed = length / max(seconds, 0.001) if speed is None else speed / scale
    upright_speed = speed * abs(dy) / length if kind == "swipe" else 0

    app, page = phone.front, phone.page()
    view = phone.view_at(*start, {"swipe": "on_slide", "hold": "on_hold", "tap": "on_tap"}[kind])
    target, row = (view.id or view.label, view.row) if view else ("", "")
    phone.touches.append(Touch(kind, *start, app.page, target, row, coast(upright_speed) * scale))
    top, bottom = page.list_area
    if kind != "swipe":
        if view and (handler := (kind == "hold" and view.on_hold) or view.on_tap):
            handler()
    elif view and view.on_slide and dx > page.width / 2:
        view.on_slide()
    elif not phone.awake or app.dialog:
        return
    elif page.on_turn:
        along, side = (dy, page.height) if abs(dy) > abs(dx) else (dx, page.width)
        is_flung = speed > PAGER_FLING and length > PAGER_FLING_LENGTH
        if is_flung or abs(along) - 2 * SLOP >= side * PAGER_SHARE:
            page.on_turn(1 if along < 0 else -1)
    elif top < start[1] / scale < bottom:
        moved = dy + math.copysign(coast(upright_speed), dy)
        app.scrolls[app.page] = min(max(page.scroll - moved, 0), page.scroll_limit)
