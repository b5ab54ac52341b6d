"""When has the screen reacted to an action and come to rest? All times are in seconds."""

from collections.abc import Iterable
from dataclasses import dataclass

from phone_agent.adb.screencap import GAP, Frame
from phone_agent.core.screen import Box
from phone_agent.perception import frames

REACTION = 0.8
"""With no change by then, the action was dead."""
MOTION_CAP = 2.5
"""What still moves by then is a video."""
LOADING_CAP = 5.0
"""What is still blank or spinning by then is shown as it is."""
_PRESSED = 0.4  # a small change may be only the pressed look of a button, before the real one
_SPARSE_REST = 0.5  # a page with next to nothing on it must stay so for this long
_EMPTY_REST = 1.2  # so must one with only a header, such as a new note or an empty chat
_SPINNER_REST = 0.2  # some spinners turn in steps
_ABOVE_KEYBOARD = Box(0, 140, 1000, 550)
_MIDDLE = Box(350, 250, 650, 750)  # where a spinner stands
# Shares of the screen's area
_SPARSE = 0.04  # a page with less on it may be still loading
NEW_PAGE = 0.15  # a larger change is more than a button's pressed look
_LARGEST_VIDEO = 0.6  # within a larger one, a page could slide unseen


@dataclass(frozen=True)
class Rest:
    """The frame at which the screen came to rest, and whether the action changed it."""

    frame: Frame
    changed: bool | None = None
    playing: Box | None = None
    """Where motion would not stop. The next wait does not wait for it again."""


class Settling:
    """Is shown the screen from the time `since`, and says when the wait will be over.

    `before` is the screen before an action, if any. A rest lasts `still` or longer, and the wait
    for one lasts `least` or longer.
    """

    def __init__(
        self,
        since: float,
        before: Frame | None = None,
        reaction: float = REACTION,
        playing: Box | None = None,
        still: float = GAP / 2,
        least: float = 0,
    ) -> None:
        self.since, self.before, self._reaction, self._playing = since, before, reaction, playing
        self._still, self._least = still, least
        self._was_empty = before is not None and _empty(frames.content(before.sketch), before)
        self.change: Box | None = None
        """What differs from `before`."""
        self.moved_at = since
        """When something last moved that is waited for."""
        self.hitch = 0.0
        """The longest that a page stood still between two large movements."""
        self.sweeping = False
        """Whether the last movement was a large one."""
        self._frame: Frame | None = None
        self._held: Frame | None = None
        """The first frame of those that look like the latest."""
        self._drawn: Box | None = None
        self._restless: Box | None = None
        self._spinning = False

    def see(self, frame: Frame) -> Box | None:
        """Take the next sample. Gives what has moved since the last, apart from a known video."""
        last, held, self._frame = self._frame, self._held, frame
        if last and last.sketch is frame.sketch:
            return None
        self._drawn = frames.content(frame.sketch)
        if self.before:
            self.change = frames.difference(self.before.sketch, frame.sketch, but=self._playing)
        if not held:
            self._held, self.moved_at = frame, frame.at
            return None
        if not (motion := frames.difference(held.sketch, frame.sketch)):
            return None
        is_late = frame.at - self.since > MOTION_CAP / 2
        self._held, self._restless = frame, _around(motion, self._restless if is_late else None)
        fresh: Box | None = motion
        if self._playing:
            fresh = frames.difference(held.sketch, frame.sketch, but=self._playing)
        # From one frame to the next, only the ends of a spinner's arc move.
        shape = _around(motion, None) if self._spinning else motion
        spinning = _spinner(shape, frame) and bool(fresh or is_new_page(self.change))
        if not (fresh or spinning):
            return None
        if last and self.sweeping and is_new_page(motion):
            self.hitch = max(self.hitch, last.at - self.moved_at)
        self.sweeping = is_new_page(motion) and not _empty(self._drawn, frame)
        self.moved_at, self._spinning = frame.at, spinning
        return motion

    @property
    def due(self) -> float:
        """When the wait ends, if nothing more moves."""
        assert self._frame and self._held
        since, drawn = self.since, self._drawn
        if self.before and not self.change:
            return since + self._reaction - GAP / 2  # the nearest sample
        if _empty(drawn, self._frame) and not self._was_empty:
            if not self.before:
                return since + REACTION
            if not frames.has_header(self._frame.sketch):
                return since + LOADING_CAP
            return min(self._held.at + _EMPTY_REST, since + LOADING_CAP)
        if drawn is None or frames.area(drawn) < _SPARSE:
            due = min(self._held.at + _SPARSE_REST, since + MOTION_CAP)
        else:
            due = since + _PRESSED * bool(self.change and not is_new_page(self.change))
        pause = max(self._still, _SPINNER_REST * self._spinning)
        return max(due, since + self._least, min(self.moved_at + pause, self._cap))

    @property
    def is_overdue(self) -> bool:
        """Whether motion is no longer waited for."""
        return self._frame is not None and self._frame.at >= max(self._cap, self.due)

    @property
    def rest(self) -> Rest:
        assert self._frame and self._held
        moving = self._frame.at - self._held.at < self._still
        anew = self._frame.at - self.moved_at < self._still
        playing = (self._restless if anew else self._playing) if moving else None
        if playing and frames.area(playing) > _LARGEST_VIDEO:
            playing = None
        changed = bool(self.change or (self._playing and not moving))  # a video may have stopped
        return Rest(self._frame, changed if self.before else None, playing)

    @property
    def _cap(self) -> float:
        return self.since + (LOADING_CAP if self._spinning else MOTION_CAP)


def settle(
    samples: Iterable[Frame],
    since: float,
    before: Frame | None = None,
    reaction: float = REACTION,
    playing: Box | None = None,
) -> Rest:
    """The same for samples that are `GAP` or more apart. It takes two or more."""
    settling = Settling(since, before, reaction, playing)
    for count, frame in enumerate(samples):
        settling.see(frame)
        if count and frame.at >= settling.due:
            break
    return settling.rest


def is_new_page(change: Box | None) -> bool:
    return change is not None and frames.area(change) > NEW_PAGE


def is_black(frame: Frame) -> bool:
    """Whether it may be a secure window or a panel that is off."""
    return frames.blackness(frame.sketch, _ABOVE_KEYBOARD) == 1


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
