"""Does the gate's slow work while the model thinks, so that the gate seldom has to wait."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from phone_agent.adb.phone import Phone
from phone_agent.core.screen import Screen
from phone_agent.guards.consent.assessment import prepare
from phone_agent.perception import ocr
from phone_agent.perception.observation import Observation
from phone_agent.perception.reader import ScreenReader
from phone_agent.perception.view import ScreenView

# All in seconds.
HEAD_START = 0.1  # the model's request is encoded and sent first
BLIND_CAPTURE = 1.5  # when a screen that no stream shows is captured; few models answer sooner
GLANCE = 0.15  # between two looks at the stream

BANNER = 0.03  # of the screen; a smaller change, such as a countdown's, will soon come again


class Capture(NamedTuple):
    """A later frame of the screen."""

    screen: Screen
    view: ScreenView


@dataclass
class _Wait:
    """The time from when the decider is given a screen until its decision."""

    seen: Observation
    began: float = field(default_factory=time.monotonic)
    over: threading.Event = field(default_factory=threading.Event)
    latest: Capture | None = None


class Prefetcher:
    """Two threads that warm a view's text, and that of a screen that changes meanwhile.

    They judge nothing. What they have not done the gate does itself, and so it also meets any
    error that they met.
    """

    def __init__(self, phone: Phone, reader: ScreenReader) -> None:
        self._phone, self._reader = phone, reader
        self._wait: _Wait | None = None
        self._ocr, self._captures = (
            ThreadPoolExecutor(1, f"phone-agent-{name}") for name in ("ocr", "capture")
        )
        ocr.require_opencv()

    def load_reader(self) -> None:
        """For a run that begins by reading. Loading holds up Python, so a model is asked first."""
        self._ocr.submit(ocr.load)

    def close(self) -> None:
        """Join the threads. One that is inside OpenCV when Python exits aborts the process."""
        self.stop()
        for worker in self._captures, self._ocr:
            worker.shutdown()

    def start(self, seen: Observation) -> None:
        self.stop()
        self._wait = wait = _Wait(seen)
        self._ocr.submit(_read_text, wait)
        self._captures.submit(self._capture_change, wait)

    def stop(self) -> None:
        if self._wait:
            self._wait.over.set()

    def capture(self, watched: bool = False) -> Capture:
        """The screen as it is now. If `watched`, the frame stream may say that it is as it was."""
        latest = self._wait.latest if self._wait else None
        screen = self._phone.screens.capture(watched)
        view = self._reader.view(screen.image)
        if latest and latest.view.page is view.page:
            view = latest.view  # its layout may be worked out already
        return Capture(screen, view)

    def _capture_change(self, wait: _Wait) -> None:
        """Once at most, so that the gate finds a banner that has turned read already."""
        watcher, last = self._phone.screens.watcher, None
        while not wait.over.wait(GLANCE):
            change = watcher.change()
            has_turned = change and change > BANNER and change == last
            is_blind = not watcher.trusted() and time.monotonic() > wait.began + BLIND_CAPTURE
            if has_turned or is_blind:
                wait.latest = self.capture()
                self._ocr.submit(_prepare_latest, wait)
                return
            last = change


def _read_text(wait: _Wait) -> None:
    """Short lines first, since a button's label is short."""
    if not wait.over.wait(HEAD_START):
        prepare(view := wait.seen.unmasked_view)
        page = view.page
        for box in sorted(page.boxes(), key=lambda box: box.right - box.left):
            if not wait.over.is_set():
                page.read(box)


def _prepare_latest(wait: _Wait) -> None:
    shown = wait.seen.unmasked_view.page
    if wait.latest and wait.latest.view.page is not shown and not wait.over.is_set():
        prepare(wait.latest.view)
