"""Keeps a frame stream open for as long as captures bear it out. All times are in seconds."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from phone_agent.adb.dumps import Size
from phone_agent.adb.link import Link
from phone_agent.adb.screencap import Frame
from phone_agent.adb.stream import FrameStream, StreamLost
from phone_agent.perception import frames, resemblance

Fault = Literal["missing", "silent", "late", "wrong"]

READABLE, TINY = 720, 144
"""A frame's short side: one that a model can read, and one that only shows what moves."""
STARTING = 3.0  # by then `screenrecord` has sent its first frame
STRIKES = 3  # after so many faults, the run polls
_FORGIVEN = 0.1  # of a strike, for each capture that agrees
_DOUBTS = 3  # so many captures in a row that prove nothing are a fault
_TRAVEL = 0.15  # so long after a capture has begun to arrive, the stream has begun to show the same
_BRIEF = 0.5  # a stream that ends so soon after its first frame is not worth starting for ever
_LARGEST_MOTION = 0.6  # of the screen; what is left beside a larger one proves nothing
_PHONE_SHAPE = 1.7  # a squarer screen is a tablet's, whose text would be too small at 720


class _Proof(NamedTuple):
    """A capture, and the stream's frame from just before it, which shows the same."""

    captured: Frame
    streamed: Frame


class ProvenStream:
    """The run's frame stream. Nobody is given it until it has shown what a capture shows.

    Each later capture tests it again. One that fails is started afresh, and in the end given up.
    """

    def __init__(self, link: Link) -> None:
        self._link = link
        self.readable = False
        """Whether frames that a model can read are wanted, where the link allows them."""
        self.is_fitted = False
        """Whether the link's speed has been left to choose the size."""
        self.fault: Fault | None = None
        """The latest one."""
        self.followed = False
        """Whether it has kept up with a change. Until then, its silence proves nothing."""
        self._lock = threading.RLock()
        self._open = False
        self._stream: FrameStream | None = None
        self._readers: list[threading.Thread] = []
        self._shape: Size = (0, 0)
        self._proof: _Proof | None = None
        self._strikes, self._doubts = 0.0, 0

    @property
    def is_given_up(self) -> bool:
        return self._strikes >= STRIKES

    def open(self) -> None:
        """Let `tend` start a stream. Whoever calls this must call `close`."""
        self._open = True

    def close(self) -> None:
        with self._lock:
            self._open = False
            self._drop()
        for reader in self._readers:
            reader.join()

    def tend(self, latest: Frame | None, panel: str | None) -> FrameStream | None:
        """The stream, if it can be trusted. One that has ended or no longer fits is restarted."""
        with self._lock:
            if not (self._open and latest):
                return None
            if stream := self._stream:
                if stream.ended and stream.started and stream.lasted < _BRIEF:
                    self.reject(stream, "missing")
                elif stream.ended or (stream.panel, self._shape) != (panel, latest.image.size):
                    self._drop()
                elif stream.is_slow and min(stream.size) == READABLE:
                    self.readable = False
                    self._drop()
                elif not self._proof and (first := stream.newest()) and _agree(first, latest):
                    self._proof = _Proof(latest, first)
            if not self._stream and not self.is_given_up:
                self._start(latest.image.size, panel)
            return self._stream if self._proof else None

    def first(self, seconds: float = STARTING) -> Frame | None:
        """Wait for a frame, be it right or wrong."""
        return stream.first(seconds) if (stream := self._stream) else None

    def picture(self) -> Frame | None:
        """The newest frame, if it is trusted and large enough to read."""
        stream = self._stream
        if stream and self._proof and not stream.ended and min(stream.size) == READABLE:
            return stream.newest()
        return None

    def change_since(self, captured: Frame) -> float | None:
        """The share of the screen that has changed since a capture, or None if that is unknown."""
        stream, proof = self._stream, self._proof
        if not (stream and proof and self.followed and proof.captured.image is captured.image):
            return None
        try:
            change = frames.difference(proof.streamed.sketch, stream.sample(0).sketch)
        except StreamLost:
            return None
        return frames.area(change) if change else 0

    def witness(self, panel: str | None) -> Callable[[Frame, float], None]:
        """Call this as a capture begins, and what it returns when the capture has come."""
        stream, proof = self._stream, self._proof
        if not stream or stream.panel != panel:
            return lambda captured, answered: None
        return partial(self._test, stream, proof, stream.newest())

    def reject(self, stream: FrameStream, fault: Fault) -> None:
        with self._lock:
            if stream is self._stream:
                self.fault, self.followed, self._strikes = fault, False, self._strikes + 1
                self._drop()

    def _test(
        self,
        stream: FrameStream,
        earlier: _Proof | None,
        first: Frame | None,
        captured: Frame,
        answered: float,
    ) -> None:
        """`first` is what the stream showed as the capture began, which `answered` later."""
        if stream.ended or captured.image.size != self._shape:
            return None  # `tend` starts another
        if not first:
            if captured.at - stream.opened > STARTING:
                self._doubt(stream, "silent")
            return None
        moved = bool(earlier and resemblance.moved(earlier.captured.sketch, captured.sketch))
        stuck = bool(moved and earlier and earlier.streamed.image is first.image)
        if not stuck and _agree(first, captured):
            return self._accept(stream, _Proof(captured, first), moved)

        due = answered + _TRAVEL
        time.sleep(max(0, due - time.monotonic()))
        if not stream.stirred(first.at, due):
            return self.reject(stream, "late" if stuck else "wrong")

        # The screen was moving, so the capture may lie between two frames.
        last = stream.newest() or first
        motion = frames.difference(first.sketch, last.sketch)
        but = motion if motion and frames.area(motion) < _LARGEST_MOTION else None
        if resemblance.same(last.sketch, captured.sketch, but):
            return self._accept(stream, None, moved)
        return self._doubt(stream, "wrong")

    def _accept(self, stream: FrameStream, proof: _Proof | None, moved: bool) -> None:
        with self._lock:
            if stream is self._stream:
                self._proof = proof or self._proof
                self.followed |= moved
                self._strikes, self._doubts = max(0, self._strikes - _FORGIVEN * moved), 0

    def _doubt(self, stream: FrameStream, fault: Fault) -> None:
        with self._lock:
            self._doubts += stream is self._stream
            if self._doubts >= _DOUBTS:
                self.reject(stream, fault)

    def _start(self, shape: Size, panel: str | None) -> None:
        offered = sizes(shape, self.readable and self._strikes <= 1)
        self._stream, self.is_fitted = FrameStream(self._link, offered, panel), len(offered) > 1
        self._readers = [*filter(threading.Thread.is_alive, self._readers), self._stream.thread]
        self._shape = shape

    def _drop(self) -> None:
        if self._stream:
            self._stream.stop()
        self._stream, self._proof, self._doubts = None, None, 0


def sizes(shape: Size, readable: bool = True) -> list[Size]:
    """The sizes of frame to try on a screen, the best first.

    A screen no larger than a readable frame is captured as quickly as it is streamed. A busy
    computer can make a quick link look slow, so the readable size is tried twice.
    """
    gains = min(shape) > READABLE and max(shape) / min(shape) > _PHONE_SHAPE
    sides = [READABLE, READABLE, TINY] if readable and gains else [TINY]
    return [_scaled(shape, side) for side in sides]


def _agree(streamed: Frame, captured: Frame) -> bool:
    return resemblance.same(streamed.sketch, captured.sketch)


def _scaled(shape: Size, side: int) -> Size:
    """The same shape with this short side, or there would be black bars. Both sides are even."""
    width, height = (2 * round(length * side / min(shape) / 2) for length in shape)
    return width, height
