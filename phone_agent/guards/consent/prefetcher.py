"""Keeps an eye on the phone while the model thinks, so that the gate seldom has to wait."""

import math
import threading
import time
from collections import deque
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from phone_agent.adb.phone import Phone
from phone_agent.adb.screencap import background
from phone_agent.core.screen import Element, Screen
from phone_agent.guards.consent.assessment import prepare
from phone_agent.perception.reader import ScreenText
from phone_agent.perception.view import ScreenView

# All in seconds. A decider quicker than FIRST_GLANCE is checked after it has decided, and so is
# one slower than LAST_GLANCE, beside which one more capture is nothing.
HEAD_START, FIRST_GLANCE, LAST_GLANCE = 0.1, 1.5, 6.0
BETWEEN_GLANCES = 0.1
FRESH = 0.5
QUICK_TREE, SLOWEST_TREE = 1.5, 4.0


@dataclass
class _Watch:
    """From when the decider is given a screen until its decision."""

    screen: Screen
    began: float = field(default_factory=time.monotonic)
    over: threading.Event = field(default_factory=threading.Event)
    latest: tuple[float, Screen] | None = None
    tree: Future[list[Element]] | None = None


class Prefetcher:
    def __init__(self, phone: Phone, text: ScreenText) -> None:
        self._phone, self._text = phone, text
        self._watch: _Watch | None = None
        self._keeping: list[Future[None]] = []
        self._thinking = math.inf
        """What the last decision took."""
        self._dumping: dict[str, float] = {}
        """What the last UI tree of each app took; for ever, while one is awaited."""
        self._views = WeakKeyDictionary[Screen, ScreenView]()
        self._last_views = deque[ScreenView](maxlen=2)  # a caret blinks between two pictures
        self._viewing = threading.Lock()

    def start(self, screen: Screen) -> None:
        self.stop()
        self._watch = watch = _Watch(screen)
        self._keeping = [keeping for keeping in self._keeping if not keeping.done()]
        self._keeping.append(background(lambda: self._keep(watch)))

    def close(self) -> None:
        """A thread that is still inside OpenCV when Python exits makes the process abort."""
        self.stop()
        wait(self._keeping, SLOWEST_TREE)

    def stop(self) -> None:
        if self._watch and not self._watch.over.is_set():
            self._watch.over.set()
            self._text.rest()
            self._thinking = time.monotonic() - self._watch.began

    def view(self, screen: Screen) -> ScreenView:
        """The screen without its masks. Frames that look just alike share one view."""
        with self._viewing:
            if screen not in self._views:
                image = screen.unmasked or screen.image
                view = next((one for one in self._last_views if one.image == image), None)
                if not view:
                    bare = replace(screen, image=image) if screen.unmasked else screen
                    self._last_views.appendleft(view := ScreenView(self._text.page(bare)))
                self._views[screen] = view
            return self._views[screen]

    def recent(self) -> Screen | None:
        """A frame whose capture began a moment ago, if there is one."""
        latest = self._watch.latest if self._watch else None
        return latest[1] if latest and time.monotonic() - latest[0] < FRESH else None

    def tree(self, screen: Screen, *, needed: bool) -> list[Element]:
        """The screen's UI tree if it has come. One that is needed is waited for, if it is quick.

        A dump that failed is no tree. If the phone is gone, the next capture says so.
        """
        tree = self._watch.tree if self._watch and self._watch.screen is screen else None
        if needed and not tree and self._dumping.get(screen.package, 0) < QUICK_TREE:
            tree = self._dump(screen)
        if needed and tree:
            wait([tree], SLOWEST_TREE)
        return tree.result() if tree and tree.done() and not tree.exception() else []

    def _keep(self, watch: _Watch) -> None:
        """A failure here leaves no recent frame, so the gate captures one and meets it too."""
        if watch.over.wait(HEAD_START):
            return
        self._text.start(watch.screen)
        # A dump holds up typing, so it is begun only if it should end about when the model does.
        expected = self._dumping.get(watch.screen.package, 2.0)
        if expected < min(self._thinking + QUICK_TREE, SLOWEST_TREE):
            watch.tree = self._dump(watch.screen)
        prepare(self.view(watch.screen))
        due = watch.began + FIRST_GLANCE
        while due < watch.began + LAST_GLANCE and not watch.over.wait(due - time.monotonic()):
            began, glimpse = time.monotonic(), self._phone.capture()
            watch.latest = began, glimpse
            if not watch.over.is_set():
                prepare(self.view(glimpse))
            due = max(began + BETWEEN_GLANCES, time.monotonic())

    def _dump(self, screen: Screen) -> Future[list[Element]]:
        def timed() -> list[Element]:
            began, tree = time.monotonic(), self._phone.tree()
            self._dumping[screen.package] = time.monotonic() - began
            return tree

        self._dumping[screen.package] = math.inf
        return background(timed)
