"""When has the screen reacted to an action and come to rest? All times are in seconds."""

from collections.abc import Iterable
from dataclasses import dataclass

from phone_agent.adb.screencap import GAP, Frame
from phone_agent.core.screen import Box
from phone_agent.perception import frames

REACTION = 0.8
"""With no change by then, the action was dead."""
LAUNCH_REACTION = 1.0
MOTION_CAP = 2.5
"""What still moves by then is a video."""
LOADING_CAP = 5.0
"""What is still blank or spinning by then is shown as it is."""
_PRESSED = 0.4  # a small change may be only the pressed look of a button, before the real one
_SPARSE_REST = 0.5  # a page with next to nothing on it must stay so for this long
_MIDDLE = Box(350, 250, 650, 750)  # where a spinner stands
# Shares of the screen's area
_SPARSE = 0.04  # a page with less on it may be still loading
_NEW_PAGE = 0.15  # a larger change is more than a button's pressed look
_LARGEST_VIDEO = 0.6  # within a larger one, a page could slide unseen


@dataclass(frozen=True)
class Rest:
    """The frame at which the screen came to rest, and whether the action changed it."""

    frame: Frame
    changed: bool | None = None
    playing: Box | None = None
    """Where motion would not stop. The next wait does not wait for it again."""


def settle(
    samples: Iterable[Frame],
    since: float,
    before: Frame | None = None,
    reaction: float = REACTION,
    playing: Box | None = None,
) -> Rest:
    """Watch `samples` from the time `since`. `before` is the screen before an action, if any."""
    stream = iter(samples)
    frame = still = next(stream)
    was_empty = before is not None and _empty(frames.content(before.sketch), before)
    restless, changed = None, True
    for frame in stream:
        age, drawn = frame.at - since, frames.content(frame.sketch)
        motion = frames.difference(still.sketch, frame.sketch)
        fresh_motion = motion and frames.difference(still.sketch, frame.sketch, but=playing)
        change = frames.difference(before.sketch, frame.sketch, but=playing) if before else None
        if motion:
            still, restless = frame, _around(motion, restless if age > MOTION_CAP / 2 else None)
        changed = bool(change or (playing and not motion))  # a video may have been stopped
        if before and not change:
            done = age >= reaction - GAP / 2  # the nearest sample
        elif _empty(drawn, frame) and not was_empty:
            done = age >= (LOADING_CAP if before else REACTION)
        elif motion and _spinner(motion, frame) and (fresh_motion or _new_page(change)):
            done = age >= LOADING_CAP
        elif fresh_motion:
            done = age >= MOTION_CAP
        elif drawn is None or frames.area(drawn) < _SPARSE:
            done = frame.at - still.at >= _SPARSE_REST or age >= MOTION_CAP
        else:
            done = not change or _new_page(change) or age >= _PRESSED
        if done:
            playing = (restless if fresh_motion else playing) if motion else None
            break
    if playing and frames.area(playing) > _LARGEST_VIDEO:
        playing = None
    return Rest(frame, changed if before else None, playing)


def _new_page(change: Box | None) -> bool:
    return change is not None and frames.area(change) > _NEW_PAGE


def _empty(drawn: Box | None, frame: Frame) -> bool:
    return drawn is None or _spinner(drawn, frame)


def _spinner(box: Box, frame: Frame) -> bool:
    """Small, roughly square and in the middle: a spinner, or the logo of an app that starts."""
    left, top, right, bottom = box.within(frame.image)
    width, height = right - left, bottom - top
    small = max(width, height) < 0.3 * min(frame.image.size)
    return small and _MIDDLE.holds(box.centre) and 0.25 < width / max(height, 1) < 4


def _around(box: Box, other: Box | None) -> Box:
    """Both, with a margin for the parts of a picture that happened not to move."""
    wide = Box(box.left - 15, box.top - 15, box.right + 15, box.bottom + 15)
    other = other or wide
    return Box(*map(min, wide[:2], other[:2]), *map(max, wide[2:], other[2:]))
