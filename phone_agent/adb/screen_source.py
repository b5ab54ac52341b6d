"""What is on the screen: the frame at rest, the app in front, and why a frame may be black."""

import time
from concurrent.futures import Future
from dataclasses import replace

from PIL import Image

from phone_agent.adb import dumps
from phone_agent.adb.dumps import Size, Window
from phone_agent.adb.link import Link
from phone_agent.adb.screencap import Frame, NoPicture
from phone_agent.adb.settle import MOTION_CAP, REACTION, Rest, is_black
from phone_agent.adb.touch import stop_if_refused
from phone_agent.adb.ui_tree import UiTree
from phone_agent.adb.watcher import TRANSITION, Before, Watcher
from phone_agent.config.settings import Settings
from phone_agent.core.screen import Box, Screen
from phone_agent.perception import frames

WAKE_UP = 224
_FRESH = 0.1  # seconds for which a question that was put ahead will do


class ScreenSource:
    """Gives screens and UI trees. A worker may ask for `capture`, `newest` and the trees."""

    def __init__(self, link: Link, settings: Settings) -> None:
        self._link, self.watcher = link, Watcher(link, self.window)
        self.screencap = self.watcher.screencap
        self.tree = UiTree(link, settings, self.size)
        self._sizes: dict[Size, Size] = {}
        self._playing: Box | None = None
        self._package: str | None = None
        self._focus = 0
        self._asked: tuple[float, Future[Window]] | None = None
        self._uncapturable: set[int] = set()

    def wait_until_stable(
        self, before: Before | None, since: float, reaction: float = REACTION
    ) -> Screen:
        """The screen once it has reacted to what was done at `since`, and stopped moving."""
        try:
            return self._rest(before, since, reaction)
        except NoPicture:
            gone = self._follow(self.window().display)  # an app's display goes with the app
            if not (gone or self.wake() or self._find_display()):
                time.sleep(TRANSITION)  # a capture can fail while the screen turns
        try:
            return self._rest(before, time.monotonic(), reaction)
        except NoPicture as failure:
            return self._unseen(failure)

    def ask_ahead(self) -> None:
        """Ask for the app in front now, for a watched capture that is about to be wanted."""
        if self.watcher.stream.followed:
            self._asked = time.monotonic(), self._link.workers.submit(self.window)

    def capture(self, watched: bool = False) -> Screen:
        """The screen as it is. If `watched`, it is captured only if the stream shows a change."""
        asked, self._asked, now = self._asked, None, time.monotonic()
        if not (watched and asked and now - asked[0] < _FRESH):
            asked = now, self._link.workers.submit(self.window)
        began, coming = asked
        try:
            frame = self.watcher.current(coming, began, watched, self._playing)
        except NoPicture as failure:
            return self._unseen(failure)
        window = coming.result()
        secure = window.secure and frames.blackness(frame.sketch) > 0.1
        return _screen(frame.image, window, bool(secure))

    def newest(self) -> Image.Image | None:
        """The newest picture at hand, with no secret masked. The phone is asked nothing."""
        return self.watcher.newest()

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

    def _rest(self, before: Before | None, since: float, reaction: float) -> Screen:
        if self._package is None:
            self.screencap.find_lit_panel()
        rest, window = self._watch(before, since, reaction)
        if self._follow(window.display):
            rest, window = self._watch(before, time.monotonic(), 0)
        if rest.changed is False and self._package not in (None, window.package):
            rest, window = self._watch(before, since, MOTION_CAP)  # an app is slow to draw
        dark = window.locked or (is_black(rest.frame) and not window.secure)
        if dark and (self.wake() or self._find_display()):
            rest, window = self._watch(before, time.monotonic(), 0)
        self._playing, self._package = rest.playing, window.package
        screen = _screen(rest.frame.image, window, self._hidden(rest.frame, window))
        return replace(screen, changed=rest.changed)

    def _watch(self, before: Before | None, since: float, reaction: float) -> tuple[Rest, Window]:
        return self.watcher.wait(before, since, reaction, self._playing)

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

    def _find_display(self) -> bool:
        """Look for a better display than a black or broken one. True if there is one.

        An app's own display is kept, however dark its page, but it may have been made anew.
        """
        if not self._focus or self._focus in self._uncapturable:
            return self.screencap.find_lit_panel()
        before = self.screencap.panel
        return self.screencap.turn_to(self._focus) and self.screencap.panel != before

    def _hidden(self, frame: Frame, window: Window) -> bool:
        """A secure window is captured black. Unlike a dark page, it has a flag or unseen text."""
        if window.secure is not None:
            return window.secure and frames.blackness(frame.sketch) > 0.1
        if window.locked or not is_black(frame):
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


def _screen(image: Image.Image, window: Window, secure: bool) -> Screen:
    if window.locked:
        return Screen(image, window.package, blocked="locked")
    return Screen(image, window.package, blocked="secure" if secure else None)
