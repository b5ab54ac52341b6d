"""Touches and keys, through Android's `input`."""

import math
import re

from phone_agent.actions import (
    GRID,
    DoubleTap,
    Drag,
    Key,
    LongPress,
    Point,
    Swipe,
    Tap,
    TimedSwipe,
    Touch,
)
from phone_agent.adb import dumps
from phone_agent.adb.dumps import Size
from phone_agent.adb.link import Link
from phone_agent.adb.server import DEADLINE
from phone_agent.config.files import device_data
from phone_agent.core.errors import PhoneUnavailable

KEYS: dict[Key, int] = {
    "home": 3,
    "back": 4,
    "volume_up": 24,
    "volume_down": 25,
    "enter": 66,
    "menu": 82,
    "recents": 187,
}
FOCUS_KEYS = {"tab": 61, "escape": 111}
LONGEST_PRESS = 30


class Rejected(Exception):
    """The phone answered a command with this complaint."""


def pixel(point: Point, size: Size) -> tuple[int, int]:
    """The one place where the grid becomes pixels."""
    x, y = (
        min(int(value / GRID * side), side - 1) for value, side in zip(point, size, strict=True)
    )
    return x, y


def touch(link: Link, action: Touch, size: Size, display: int, interval: float | None) -> None:
    """`interval` is the pause within a double tap."""

    def at(*points: Point) -> str:
        return " ".join("{} {}".format(*pixel(point, size)) for point in points)

    program, held = f"input -d {display}" if display else "input", 0.0
    match action:
        case Tap():
            command = f"{program} tap {at(action.point)}"
        case DoubleTap():
            tap, held = f"{program} tap {at(action.point)}", interval or 0.1
            # Before Android 12 `input` is slower to start than a double tap lasts, so both overlap.
            command = f"{tap}{' &' if 0 < link.sdk < 31 else ';'} sleep {held:g}; {tap}"
        case LongPress():
            held = min(action.seconds, LONGEST_PRESS)
            command = f"{program} swipe {at(action.point, action.point)} {held * 1000:.0f}"
        case TimedSwipe():
            held = min(action.seconds, LONGEST_PRESS)
            command = f"{program} swipe {at(action.start, action.end)} {held * 1000:.0f}"
        case Swipe():  # slowly enough that a list is not flung past what the model has yet to see
            held = max(0.3, math.dist(action.start, action.end) / GRID)
            command = f"{program} swipe {at(action.start, action.end)} {held * 1000:.0f}"
        case Drag():
            command = f"{program} draganddrop {at(action.start, action.end)} 1500"
    send(link, command, DEADLINE + held)


def send(link: Link, command: str, seconds: float = DEADLINE) -> None:
    """Run a command once, and raise if the phone complains."""
    check(link, link.once(command, seconds))


def check(link: Link, output: str) -> None:
    stop_if_refused(link, output)
    if complaint := dumps.complaint(output):
        raise Rejected(complaint)


def stop_if_refused(link: Link, output: str) -> None:
    """A refusal that only the phone's owner can lift ends the run."""
    quirks = device_data("quirks")
    for refusal in quirks["refusals"]:
        if re.search(refusal["says"], output):
            makers = (maker for maker in quirks["makers"] if link.maker in maker["names"])
            known = next((maker for maker in makers if refusal["id"] in maker["lifts"]), refusal)
            raise PhoneUnavailable(f"{refusal['problem']} {known['fix']}")
