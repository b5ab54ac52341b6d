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
from phone_agent.perception.reader import ScreenReader
from phone_agent.perception.view import ScreenView

# All in seconds.
HEAD_START = 0.1  # the model's request is encoded and sent first
FIRST_CAPTURE = 1.5  # few models answer sooner
LAST_CAPTURE = 6.0  # beside a longer wait, the gate's own capture is nothing
BETWEEN_CAPTURES = 0.1


class Capture(NamedTuple):
    """A later frame of the screen, with the time at which its capture began."""

    at: float
    screen: Screen
    view: ScreenView


@dataclass
class _Wait:
    """The time from when the decider is given a screen until its decision."""

    view: ScreenView
    began: float = field(default_factory=time.monotonic)
    over: threading.Event = field(default_factory=threading.Event)
    latest: Capture | None = None


class Prefetcher:
    """Two threads that warm a view's text, and keep a fresh capture at hand.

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

    def start(self, view: ScreenView) -> None:
        self.stop()
        self._wait = wait = _Wait(view)
        self._ocr.submit(_read_text, wait)
        self._captures.submit(self._keep_capturing, wait)

    def stop(self) -> None:
        if self._wait:
            self._wait.over.set()

    def capture(self, since: ScreenView, max_age: float = 0) -> Capture:
        """A frame later than `since`, at most `max_age` seconds old. It is taken if need be."""
        latest = self._wait.latest if self._wait and self._wait.view is since else None
        if latest and time.monotonic() - latest.at < max_age:
            return latest
        at, screen = time.monotonic(), self._phone.screens.capture()
        view = self._reader.view(screen.image)
        if latest and latest.view.page is view.page:
            view = latest.view  # its layout may be worked out already
        return Capture(at, screen, view)

    def _keep_capturing(self, wait: _Wait) -> None:
        due = wait.began + FIRST_CAPTURE
        while due < wait.began + LAST_CAPTURE and not wait.over.wait(due - time.monotonic()):
            wait.latest = self.capture(wait.view)
            self._ocr.submit(_prepare_latest, wait)
            due = max(wait.latest.at + BETWEEN_CAPTURES, time.monotonic())


def _read_text(wait: _Wait) -> None:
    """Short lines first, since a button's label is short."""
    if not wait.over.wait(HEAD_START):
        page = wait.view.page
        prepare(wait.view)
        for box in sorted(page.boxes(), key=lambda box: box.right - box.left):
            if not wait.over.is_set():
                page.read(box)


def _prepare_latest(wait: _Wait) -> None:
    if wait.latest and wait.latest.view.page is not wait.view.page and not wait.over.is_set():
        prepare(wait.latest.view)
