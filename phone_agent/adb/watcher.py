"""Watches the screen: on the frame stream while that can be trusted, and else by polling."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import NamedTuple

from PIL.Image import Image

from phone_agent.adb.dumps import Window
from phone_agent.adb.link import Link
from phone_agent.adb.screencap import GAP, GZIP, Frame, Screencap
from phone_agent.adb.settle import NEW_PAGE, Rest, Settling, is_black, settle
from phone_agent.adb.stream import FrameStream, StreamLost
from phone_agent.adb.stream_proof import READABLE, ProvenStream
from phone_agent.adb.stream_wait import HITCHES, STILL, StreamWait
from phone_agent.core.errors import PhoneUnavailable
from phone_agent.core.screen import Box
from phone_agent.perception import frames, resemblance

TRANSITION = 0.3
"""How long Android takes to slide a page in."""


class Before(NamedTuple):
    """The screen as an action is sent: the latest capture, and what a stream shows."""

    captured: Frame
    stream: FrameStream | None
    streamed: Frame | None


@dataclass
class _StandIn:
    """A frame of the stream that was handed on as the screen, and the capture taken behind it."""

    stream: FrameStream
    streamed: Frame
    capture: Future[Frame]
    original: Image | None = None

    def is_borne_out(self) -> bool:
        return resemblance.same(self.streamed.sketch, self.capture.result().sketch)


class Watcher:
    """Says when the screen has come to rest, and whether it has changed since."""

    def __init__(self, link: Link, window: Callable[[], Window]) -> None:
        self._link, self._window = link, window
        self.stream = ProvenStream(link)
        self.screencap = Screencap(link, self.stream.witness)
        self._stand_ins = deque[_StandIn](maxlen=2)
        self._hitches = deque([0.0], maxlen=4)

    def before(self) -> Before | None:
        if not (captured := self.screencap.latest):
            return None
        stream = self.trusted()
        return Before(captured, stream, stream.newest() if stream else None)

    def trusted(self) -> FrameStream | None:
        return self.stream.tend(self.screencap.latest, self.screencap.panel)

    def wait(
        self, before: Before | None, since: float, reaction: float, playing: Box | None
    ) -> tuple[Rest, Window]:
        """The screen at rest. Its frame is a capture, or a readable frame of the stream."""
        # Until then a large change may be only the pressed look of a large button.
        least = min(TRANSITION, self.screencap.seconds * 3) if before else 0
        stream, found = self.trusted(), None
        if stream and (not before or before.stream is stream):
            streamed = before.streamed if before else None
            settling = Settling(since, streamed, reaction, playing, max(STILL, stream.lull), least)
            try:
                found = self._on_stream(stream, settling, before)
            except StreamLost:
                if not stream.ended:
                    self.stream.reject(stream, "late")
        if not found:
            # A frame taken now would show only motion, and hold the link past the motion's end.
            time.sleep(max(0, since + least - time.monotonic()))
            found = self._by_polling(before.captured if before else None, since, reaction, playing)
        self.trusted()  # one that has ended starts again while the model thinks
        return found

    def change(self) -> float | None:
        """The share of the screen that differs from the latest capture, if the stream can tell."""
        if not all(one.capture.done() for one in list(self._stand_ins)):
            return None  # the latest capture is about to be replaced
        latest = self.screencap.latest
        return self.stream.change_since(latest) if latest and self.trusted() else None

    def current(
        self, window: Future[Window], began: float, watched: bool, playing: Box | None
    ) -> Frame:
        """A capture of the screen as it is. If `watched`, the stream may vouch for the latest.

        The `window` was asked for at `began`.
        """
        latest, stream = self.screencap.latest, self.trusted()
        change = self.change()
        if watched and latest and stream and change == 0:
            # A frame that was composed before `began` arrives with the phone's answer, or soon.
            window.result()
            time.sleep(max(0, began + stream.lull - time.monotonic()))
            if (change := self.stream.change_since(latest)) == 0:
                return latest
        frame = self.screencap.frame() if change else self.screencap.current()
        overtaken = not playing and (self.stream.change_since(frame) or 0) > NEW_PAGE
        return self.screencap.frame() if overtaken else frame

    def tune(self) -> None:
        """Find the quickest form of capture, unless the stream is fitted to the link."""
        if not (self.stream.is_fitted and self.screencap.form == GZIP):
            self.stream.first()  # the race would hold that frame up
            self.screencap.tune()

    def newest(self) -> Image | None:
        """The newest readable picture, for which the phone is asked nothing."""
        frame = self.stream.picture() or self.screencap.latest
        return frame.image if frame else None

    def original(self, image: Image) -> Image:
        """The capture that a stream's frame stood in for. Any other image is its own.

        If the screen had moved on by then, it is that frame at the capture's size, so that a
        comparison with a later capture finds the change.
        """
        with suppress(PhoneUnavailable):  # `has_misled` answers for this
            if one := self._stand_in(image):
                captured = one.capture.result().image
                if not one.original:
                    one.original = captured if one.is_borne_out() else image.resize(captured.size)
                return one.original
        return image

    def has_misled(self, image: Image) -> bool:
        """Whether it is a stream's frame that the capture behind it has shown to be false."""
        if not (one := self._stand_in(image)):
            return False
        if one.capture.exception():
            return True
        return not one.is_borne_out() and self.trusted() is not one.stream

    def _stand_in(self, image: Image) -> _StandIn | None:
        return next((one for one in list(self._stand_ins) if one.streamed.image is image), None)

    def _on_stream(
        self, stream: FrameStream, settling: Settling, before: Before | None
    ) -> tuple[Rest, Window] | None:
        submit, screencap, followed = (
            self._link.workers.submit,
            self.screencap,
            self.stream.followed,
        )

        def take(spoilt: Event) -> Future[Frame]:
            is_same = not (settling.change or self.change())
            return submit(screencap.current if is_same else screencap.frame, spoilt.is_set)

        readable = min(stream.size) == READABLE
        probe = partial(submit, screencap.frame) if before and not followed else None
        patience = max(GAP, HITCHES * max(self._hitches)) if readable else None
        wait = StreamWait(stream, settling, take, partial(submit, self._window), probe, patience)
        if not (found := wait.run()):
            return None
        self._hitches.append(settling.hitch)
        rest, (capture, coming, _) = found
        window, stand_in = coming.result(), _StandIn(stream, rest.frame, capture)
        is_open = not (window.locked or window.secure)
        if capture.done() or not is_open:
            captured = capture.result()
            if self.trusted() is not stream:
                return None
            if before and not rest.playing:  # a small stream can miss a thin mark
                change = frames.difference(before.captured.sketch, captured.sketch)
                rest = replace(rest, changed=bool(change))
            # Where it will do, the stream's frame keeps all of a run's pictures at one size.
            if not (readable and is_open and stand_in.is_borne_out()):
                return replace(rest, frame=captured), window
        self._stand_ins.appendleft(stand_in)
        return rest, window

    def _by_polling(
        self, before: Frame | None, since: float, reaction: float, playing: Box | None
    ) -> tuple[Rest, Window]:
        windows: list[Future[Window]] = []

        def ask_for_window() -> None:
            windows.append(self._link.workers.submit(self._window))

        def samples() -> Iterator[Frame]:
            for frame in self.screencap.watch(ask_for_window):
                yield frame
                if is_black(frame) and windows[-1].result().secure:
                    return  # it is not a blank page, and will not fill

        rest = settle(samples(), since, before, reaction, playing)
        return rest, windows[-1].result()
