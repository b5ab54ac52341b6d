"""Taps, presses and swipes, and whether the phone has ever heeded one."""

import math
import re
from functools import cached_property

from phone_agent.actions import DoubleTap, Drag, LongPress, Point, Swipe, Tap, TimedSwipe, Touch
from phone_agent.adb import dumps, swipes
from phone_agent.adb.link import Link
from phone_agent.adb.screen_source import ScreenSource
from phone_agent.adb.server import DEADLINE
from phone_agent.adb.touch import makers_fix, pixel, send
from phone_agent.config.files import device_data
from phone_agent.config.settings import Settings
from phone_agent.core.screen import Screen
from phone_agent.language import tr
from phone_agent.records import Notice

LONGEST_PRESS = 30
_SHORTEST_SCROLL = 0.3  # seconds
_QUICK_INPUT = 31  # before Android 12, `input` takes longer to start than a long press does
_SUSPICIOUS, _WORTH_SAYING = 2, 3  # touches without an effect
_LOW_DENSITY = 240  # for a phone that does not say; too low a guess only slows a swipe


class Touchscreen:
    """Sends touches to the display that is being looked at."""

    def __init__(self, link: Link, screens: ScreenSource, settings: Settings) -> None:
        self._link, self._screens, self._settings = link, screens, settings
        self._package = ""
        self._sent: Touch | None = None
        self._in_vain: Touch | None = None
        """The touch just before, if the screen was the same after it."""
        self._ignored, self._heeded = 0, False
        self.suspicion = ""
        """What to check, if no touch has had an effect: some phones drop them and say nothing."""

    @cached_property
    def dpi(self) -> int:
        return dumps.density(self._link.shell("wm density")) or _LOW_DENSITY

    def touch(self, action: Touch) -> None:
        held = 0.0
        match action:
            case Tap():
                command = self._input("tap", action.point)
            case DoubleTap():
                tap = self._input("tap", action.point)
                held = self._settings.double_tap_interval or 0.1
                overlap = 0 < self._link.sdk < _QUICK_INPUT
                command = f"{tap}{' &' if overlap else ';'} sleep {held:g}; {tap}"
            case LongPress():
                held = min(action.seconds, LONGEST_PRESS)
                command = self._stroke(action.point, action.point, held)
            case TimedSwipe():
                held = min(action.seconds, LONGEST_PRESS)
                command = self._stroke(action.start, action.end, held)
            case Swipe():
                command, held = self._swipe(action)
            case Drag():
                command = f"{self._input('draganddrop', action.start, action.end)} 1500"
        send(self._link, command, DEADLINE + held)
        self._sent = action

    def saw(self, screen: Screen) -> None:
        """Take note of the screen at rest, which tells what the last touch did."""
        sent, self._sent, self._package = self._sent, None, screen.package
        if screen.changed is None:
            return
        self._in_vain = None if screen.changed else sent
        if sent and screen.changed:
            self._heeded, self.suspicion = True, ""
        elif sent and not self._heeded:
            self._ignored += 1
            if self._ignored == _SUSPICIOUS:
                self.suspicion = tr(
                    "No touch has had any effect, so the phone may be ignoring touches from adb. "
                    "{fix}",
                    fix=makers_fix(self._link, "touch"),
                )
            elif self._ignored == _WORTH_SAYING:
                self._link.emit(Notice(text=self.suspicion))

    @property
    def has_a_switch(self) -> bool:
        """Whether this maker is known to keep touches from adb behind a switch."""
        return any(self._link.maker in maker["names"] for maker in device_data("quirks")["makers"])

    def _swipe(self, swipe: Swipe) -> tuple[str, float]:
        """The command, and the seconds that it holds the finger down."""
        size = self._screens.size()
        length = math.dist(pixel(swipe.start, size), pixel(swipe.end, size))
        dp = self.dpi / 160
        if length > swipes.SLOP * dp and self._must_fling(swipe):
            seconds = length / (swipes.FLING * dp)
        elif swipes.is_long(swipe) and swipes.is_upright(swipe) and self._link.sdk >= _QUICK_INPUT:
            return self._pull(swipe, swipes.SLOP * dp / length), 2 * swipes.PAUSE
        else:
            seconds = max(_SHORTEST_SCROLL, length / swipes.scrolling_speed(self.dpi))
        return self._stroke(swipe.start, swipe.end, seconds), seconds

    def _must_fling(self, swipe: Swipe) -> bool:
        """A swipe that is tried again may have met a pager, which fell back."""
        before = self._in_vain
        again = isinstance(before, Swipe) and swipes.direction(before) == swipes.direction(swipe)
        in_feed = re.fullmatch(device_data("apps")["short_videos"], self._package)
        if again or in_feed or swipes.is_from_edge(swipe):
            return True
        return not (swipes.is_upright(swipe) or swipes.is_long(swipe))

    def _pull(self, swipe: Swipe, first: float) -> str:
        """A quick drag that stops before it lifts. `first` is the share of its first move."""
        (x, y), (to_x, to_y) = swipe.start, swipe.end
        caught = x + (to_x - x) * first, y + (to_y - y) * first
        pause = f"sleep {swipes.PAUSE:g}"
        steps = [
            self._input("motionevent DOWN", swipe.start),
            self._input("motionevent MOVE", caught),
            pause,
            self._input("motionevent MOVE", swipe.end),
            pause,
            self._input("motionevent UP", swipe.end),
        ]
        return "; ".join(steps)

    def _stroke(self, start: Point, end: Point, seconds: float) -> str:
        return f"{self._input('swipe', start, end)} {seconds * 1000:.0f}"

    def _input(self, verb: str, *points: Point) -> str:
        display, size = self._screens.screencap.display, self._screens.size()
        places = " ".join("{} {}".format(*pixel(point, size)) for point in points)
        return f"input {f'-d {display} ' if display else ''}{verb} {places}"
