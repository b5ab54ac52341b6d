"""Waiting on the frame stream for the screen to rest, with the capture begun during the wait."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

from phone_agent.adb.dumps import Window
from phone_agent.adb.screencap import Frame
from phone_agent.adb.settle import Rest, Settling, is_black, is_new_page
from phone_agent.adb.stream import FrameStream
from phone_agent.core.screen import WHOLE
from phone_agent.perception import frames

# In seconds
STILL = 0.08  # the shortest rest
_HEAD_START = 0.25  # how long before the end of the wait its capture may begin
_DIGEST = 0.2  # the same where nothing has changed, so that no picture has to travel
_WINDOW = 0.05  # the same where only the name of the app in front is waited for
_PROBE = 0.2  # after an action, when a stream that has yet to follow a change is tested
_STALL = 0.3  # a page that came in a jump or two may have stuck half way for so long
HITCHES = 1.5  # a rest that no capture confirms is so many times the longest hitch in a movement
_EARLY_ATTEMPTS = 2  # captures that may begin before the wait is over
_FLUENT = 3  # frames of one movement
_BLACKED_OUT = 0.1  # of the screen; so much more black may be a turned screen or a secure window


class Snapshot(NamedTuple):
    """What is asked of the phone once the screen seems to rest."""

    capture: Future[Frame]
    window: Future[Window]
    spoilt: Event
    """Is set if the screen moves again, which cuts the capture off."""


@dataclass
class StreamWait:
    """One wait. The stream says when, and a capture says what."""

    stream: FrameStream
    settling: Settling
    capture: Callable[[Event], Future[Frame]]
    window: Callable[[], Future[Window]]
    probe: Callable[[], object] | None
    """Takes a capture to catch a stream that is silent or late. None once it has kept up."""
    stand_in_after: float | None
    """After so long a rest the stream's frame can be handed on, before the capture has come."""

    def run(self) -> tuple[Rest, Snapshot] | None:
        """The stream's frame at rest and its capture. None for a black screen, which needs polling.

        The capture has come, unless the frame may stand in for it. Raises `StreamLost`.
        """
        settling, attempts, probe = self.settling, 0, self.probe
        attempt: Snapshot | None = None
        window: Future[Window] | None = None
        rest: Rest | None = None
        while True:
            has_come = attempt and attempt.capture.done()  # before the sample, which vouches for it
            motion = settling.see(frame := self.stream.sample())
            # What ticks or blinks after a rest would spoil every capture, so it spoils only one.
            ticks = rest and attempts >= _EARLY_ATTEMPTS and not is_new_page(motion)
            if motion and not (ticks or settling.is_overdue):
                if attempt:
                    attempt.spoilt.set()
                attempt = window = rest = None
            quiet = frame.at >= settling.moved_at + self.stream.lull
            if quiet and is_black(frame):
                return None
            if probe and not settling.change and frame.at >= settling.since + _PROBE:
                probe()
                probe = None
            is_due = frame.at >= settling.due
            is_near = quiet and frame.at >= settling.due - self._lead()
            if not attempt and (is_due or (is_near and attempts < _EARLY_ATTEMPTS)):
                window, spoilt = window or self.window(), Event()
                if not self._may_be_a_hitch(frame.at):
                    attempt = Snapshot(self.capture(spoilt), window, spoilt)
                    attempts, has_come = attempts + 1, False
            if attempt and is_due:
                rest = rest or settling.rest
            if attempt and rest:
                is_named = attempt.window.done()
                if has_come or (is_named and self._stands_in(rest, frame.at)):
                    return rest, attempt

    def _may_be_a_hitch(self, now: float) -> bool:
        """A capture that will not be waited for must not take the link from a movement's frames."""
        settling = self.settling
        if not (self.stand_in_after and settling.sweeping) or settling.is_overdue:
            return False
        return bool(settling.change) and now < settling.moved_at + self.stand_in_after

    def _stands_in(self, rest: Rest, now: float) -> bool:
        """Silence may be a fault and a video has moved on, so those wait for the capture."""
        before, settling = self.settling.before, self.settling
        if not (self.stand_in_after and before and settling.change):
            return False
        is_halting = self.stream.burst < _FLUENT and is_new_page(settling.change)
        if is_halting and self.probe:
            return False  # its pace is not known yet, so this silence may be within a movement
        silence = max(self.stand_in_after, HITCHES * settling.hitch, _STALL * is_halting)
        if now < settling.moved_at + silence:
            return False
        black, was_black = (frames.blackness(one.sketch, WHOLE) for one in (rest.frame, before))
        return not (rest.playing or settling.is_overdue or black - was_black > _BLACKED_OUT)

    def _lead(self) -> float:
        if not self.settling.change:
            return _DIGEST
        return _WINDOW if self.stand_in_after else _HEAD_START
