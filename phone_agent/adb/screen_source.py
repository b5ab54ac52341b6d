"""What is on the screen: the frame at rest, the app in front, and why a frame may be black."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace

from PIL import Image

from phone_agent.adb import dumps
from phone_agent.adb.dumps import Size, Window
from phone_agent.adb.link import Link
from phone_agent.adb.screencap import Frame, NoPicture, Screencap
from phone_agent.adb.settle import MOTION_CAP, REACTION, Rest, settle
from phone_agent.adb.touch import stop_if_refused
from phone_agent.adb.ui_tree import UiTree
from phone_agent.config.settings import Settings
from phone_agent.core.screen import Box, Screen
from phone_agent.perception import frames

TRANSITION = 0.3
"""How long Android takes to slide a page in."""
WAKE_UP = 224
_ABOVE_KEYBOARD = Box(0, 140, 1000, 550)


class ScreenSource:
    """Gives screens and UI trees. Only `capture` and the trees may be asked for by a worker."""

    def __init__(self, link: Link, settings: Settings) -> None:
        self._link, self.screencap = link, Screencap(link)
        self.tree = UiTree(link, settings, self.size)
        self._sizes: dict[Size, Size] = {}
        self._playing: Box | None = None
        self._package: str | None = None
        self._focus = 0
        self._uncapturable: set[int] = set()

    def wait_until_stable(
        self, before: Frame | None, since: float, reaction: float = REACTION
    ) -> Screen:
        """The screen once it has reacted to what was done at `since`, and stopped moving."""
        if before:
            # A frame taken now would show only motion, and hold the link past the motion's end.
            time.sleep(
                max(0, since + min(TRANSITION, self.screencap.seconds * 3) - time.monotonic())
            )
        try:
            return self._rest(before, since, reaction)
        except NoPicture:
            gone = self._follow(self.window().display)  # an app's display goes with the app
            if not (gone or self.wake() or self.screencap.find_lit_panel()):
                time.sleep(TRANSITION)  # a capture can fail while the screen turns
        try:
            return self._rest(before, time.monotonic(), reaction)
        except NoPicture as failure:
            return self._unseen(failure)

    def capture(self) -> Screen:
        coming = self._link.workers.submit(self.window)
        try:
            frame = self.screencap.current()
        except NoPicture as failure:
            return self._unseen(failure)
        window = coming.result()
        secure = window.secure and frames.blackness(frame.sketch) > 0.1
        return _screen(frame.image, window, bool(secure))

    def window(self) -> Window:
        window = dumps.window(dump := self._link.shell("dumpsys window"))
        if window.display in self._uncapturable:
            window = dumps.window(dump, self.screencap.display)
        if window.package or window.locked:
            return window
        activities = self._link.shell("dumpsys activity activities")
        return replace(window, package=dumps.resumed_package(activities))

    def wake(self) -> bool:
        """True if the phone was asleep."""
        if not dumps.asleep(self._link.shell("dumpsys power")):
            return False
        stop_if_refused(self._link, self._link.shell(f"input keyevent {WAKE_UP}"))
        self._link.shell("wm dismiss-keyguard")  # opens a swipe lock; any other asks for its code
        return True

    def size(self) -> Size:
        """The screen in the pixels that touches and the UI tree count in, as it is now turned."""
        image = (self.screencap.latest or self.screencap.frame()).image.size
        if image not in self._sizes:
            self._sizes[image] = dumps.touch_size(self._link.shell("wm size"), image)
        return self._sizes[image]

    def _rest(self, before: Frame | None, since: float, reaction: float) -> Screen:
        if self._package is None:
            self.screencap.find_lit_panel()
        rest, window = self._watch(before, since, reaction)
        if self._follow(window.display):
            rest, window = self._watch(before, time.monotonic(), 0)
        if rest.changed is False and self._package not in (None, window.package):
            rest, window = self._watch(before, since, MOTION_CAP)  # an app is slow to draw
        dark = window.locked or (_black(rest.frame) and not window.secure)
        if dark and (self.wake() or self.screencap.find_lit_panel()):
            rest, window = self._watch(before, time.monotonic(), 0)
        self._playing, self._package = rest.playing, window.package
        screen = _screen(rest.frame.image, window, self._hidden(rest.frame, window))
        return replace(screen, changed=rest.changed)

    def _watch(self, before: Frame | None, since: float, reaction: float) -> tuple[Rest, Window]:
        windows: list[Future[Window]] = []

        def ask_for_window() -> None:
            windows.append(self._link.workers.submit(self.window))

        def samples() -> Iterator[Frame]:
            for frame in self.screencap.watch(ask_for_window):
                yield frame
                if _black(frame) and windows[-1].result().secure:
                    return  # it is not a blank page, and will not fill

        rest = settle(samples(), since, before, reaction, self._playing)
        return rest, windows[-1].result()

    def _follow(self, display: int) -> bool:
        """Turn to the display that has the focus, if that has moved. True if it has.

        An emulator may open each app on a display of its own, while the home screen stays lit.
        """
        moved, self._focus = display != self._focus, display
        if not moved or display == self.screencap.display:
            return False
        if not self.screencap.turn_to(display):
            self._uncapturable.add(display)
        return True

    def _hidden(self, frame: Frame, window: Window) -> bool:
        """A secure window is captured black. Unlike a dark page, it has a flag or unseen text."""
        if window.secure is not None:
            return window.secure and frames.blackness(frame.sketch) > 0.1
        if window.locked or not _black(frame):
            return False
        words = [node.box for node in self.tree() if node.text.strip()]
        unseen = [box for box in words if frames.blackness(frame.sketch, box) == 1]
        return 2 * len(unseen) > len(words)

    def _unseen(self, failure: NoPicture) -> Screen:
        """Older Android gives no picture at all of a secure window, and says nothing."""
        window = self.window()
        secure = failure.silent if window.secure is None else window.secure
        if not secure and not window.locked:
            raise failure
        size = self.screencap.latest.image.size if self.screencap.latest else (1080, 2400)
        return _screen(Image.new("RGB", size), window, secure)


def _black(frame: Frame) -> bool:
    return frames.blackness(frame.sketch, _ABOVE_KEYBOARD) == 1


def _screen(image: Image.Image, window: Window, secure: bool) -> Screen:
    if window.locked:
        return Screen(image, window.package, blocked="locked")
    return Screen(image, window.package, blocked="secure" if secure else None)
