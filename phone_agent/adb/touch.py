"""Sending commands that act, such as Android's `input`, and reading their refusals."""

import re

from phone_agent.actions import GRID, Key, Point
from phone_agent.adb import dumps
from phone_agent.adb.dumps import Size
from phone_agent.adb.link import Link
from phone_agent.adb.server import DEADLINE
from phone_agent.config.files import device_data
from phone_agent.core.errors import PhoneUnavailable
from phone_agent.language import relayed, sentences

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


class Rejected(Exception):
    """The phone answered a command with this complaint."""


def pixel(point: Point, size: Size) -> tuple[int, int]:
    """The one place where the grid becomes pixels."""
    x, y = (
        min(int(value / GRID * side), side - 1) for value, side in zip(point, size, strict=True)
    )
    return x, y


def send(link: Link, command: str, seconds: float = DEADLINE) -> None:
    """Run a command once, and raise if the phone complains."""
    check(link, link.once(command, seconds))


def check(link: Link, output: str) -> None:
    stop_if_refused(link, output)
    if complaint := dumps.complaint(output):
        raise Rejected(complaint)


def stop_if_refused(link: Link, output: str) -> None:
    """A refusal that only the phone's owner can lift ends the run."""
    for refusal in device_data("quirks")["refusals"]:
        if re.search(refusal["says"], output):
            raise PhoneUnavailable(
                sentences(relayed(refusal["problem"]), makers_fix(link, refusal["id"]))
            )


def makers_fix(link: Link, refusal: str) -> str:
    """The switch that lifts a refusal on this maker's phones, or else the usual one."""
    quirks = device_data("quirks")
    makers = (one for one in quirks["makers"] if link.maker in one["names"])
    own = [one for one in makers if refusal in one["lifts"]]
    usual = [one for one in quirks["refusals"] if one["id"] == refusal]
    return relayed([*own, *usual][0]["fix"])
