"""One run of `screenrecord`: the frames that the display composes, as they arrive.

With `--output-format=raw-frames` it writes width x height x 3 bytes of RGB for each frame, with no
header and no time, and nothing while the screen is still. If the link is slow it skips frames. It
keeps its size when the screen turns, and a secure window is black. All times are in seconds.
"""

import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from phone_agent.adb.dumps import Size
from phone_agent.adb.link import Link
from phone_agent.adb.screencap import GAP, Frame
from phone_agent.adb.server import LINK_ERRORS
from phone_agent.perception import frames

SLOWEST_FRAME = 0.2  # on a link that needs longer, a smaller frame and a capture are quicker
_SLOW_FRAMES = 3  # so many in a row, at half of that speed, show that the link has slowed down
STALLED = 1.0  # a frame that takes longer has stopped half way
_TICK = 0.01
_REFRESH = 1 / 60
_LONGEST_GAP = 0.25  # frames that are further apart are not of one movement
_SHORTEST_LULL = 0.04
_SWEEP = 0.03  # of the pixels; a caret or a typed word changes fewer than a page that moves


class StreamLost(Exception):
    """The stream has ended or stalled."""


class FrameStream:
    """Reads frames on a thread of its own, and keeps the newest. Any thread may ask for it.

    It takes the first of `sizes` that the link is quick enough for, or else the last. A frame is
    decoded only when it is asked for, since a reader that fell behind would show the past.
    """

    def __init__(self, link: Link, sizes: Sequence[Size], panel: str | None) -> None:
        self._link, self.size, self.panel = link, sizes[0], panel
        self.opened = time.monotonic()
        self.started = self.ended = False
        """It may end without having started, while the link is down."""
        self.delay = 0.0
        """How long its first frame was in coming."""
        self.lasted = 0.0
        """Once it has ended: how long it ran after that, if it gave a whole frame."""
        self._changed = threading.Condition()
        """Guards all that follows."""
        self._socket: socket.socket | None = None
        self._unread = selectors.DefaultSelector()
        self._receiving, self._slow_frames = False, 0
        self._pixels, self._arrived = bytearray(), 0.0
        self._decoded: tuple[bytearray, Frame] | None = None
        self._beginnings = deque[float](maxlen=256)
        self._gaps = deque([_REFRESH] * 3, maxlen=12)
        """The pauses between two frames that both moved much of the screen."""
        self._swept = False
        self.burst = 0
        """How many frames the latest large movement has had, with no long pause between them."""
        self.thread = threading.Thread(
            target=self._run, args=[sizes], name="phone-agent-stream", daemon=True
        )
        self.thread.start()

    def stop(self) -> None:
        """Hang up, which ends the program on the phone. It does not wait for `thread`."""
        with self._changed:
            if self._pixels and not self.ended:
                self.lasted = time.monotonic() - self.opened - self.delay
            self.ended = True
            self._changed.notify_all()
            with suppress(OSError):  # the phone was first
                if self._socket:
                    self._socket.shutdown(socket.SHUT_RDWR)

    def newest(self) -> Frame | None:
        """The last whole frame, with the time of its arrival. An unchanged image is not new."""
        with self._changed:
            pixels, at, size, known = self._pixels, self._arrived, self.size, self._decoded
        if not pixels:
            return None
        if known and (known[0] is pixels or known[0] == pixels):
            frame = replace(known[1], at=at)
        else:
            image = Image.frombytes("RGB", size, memoryview(pixels))
            frame = Frame(image, frames.sketch(image), "", at)
        with self._changed:
            self._decoded = pixels, frame
        return frame

    def first(self, seconds: float) -> Frame | None:
        """Wait that long for any frame."""
        with self._changed:
            self._changed.wait_for(lambda: self._pixels or self.ended, seconds)
        return self.newest()

    def sample(self, pause: float = _TICK) -> Frame:
        """The screen as the stream has it after a pause, which a frame ends. Raises `StreamLost`.

        Silence means that the newest frame still shows, but only if no other is on its way.
        """
        with self._changed:
            seen = self._arrived
            self._changed.wait(pause)
            flowing = self._changed.wait_for(
                lambda: self.ended or self._arrived != seen or not self._is_busy(), STALLED
            )
            if self.ended or not flowing:
                raise StreamLost
            silent_until = 0 if self._is_busy() else time.monotonic()
        if not (frame := self.newest()):
            raise StreamLost
        return replace(frame, at=max(frame.at, silent_until))

    @property
    def lull(self) -> float:
        """A silence that is too long for a pause between the frames of one movement."""
        with self._changed:
            gaps = sorted(self._gaps)
        return max(_SHORTEST_LULL, 1.5 * gaps[len(gaps) * 2 // 3] + _REFRESH)

    @property
    def is_slow(self) -> bool:
        return self._slow_frames >= _SLOW_FRAMES

    def stirred(self, after: float, by: float) -> bool:
        """Whether a frame began to arrive between these times."""
        with self._changed:
            return any(after < began <= by for began in self._beginnings)

    def _is_busy(self) -> bool:
        return self._receiving or bool(self._socket and self._unread.select(0))

    def _run(self, sizes: Sequence[Size]) -> None:
        try:
            with suppress(*LINK_ERRORS):
                for size in sizes:
                    self._record(size, on_trial=size != sizes[-1])
        finally:
            self.stop()
            self._unread.close()

    def _record(self, size: Size, on_trial: bool) -> None:
        """Read to the end, which raises. It returns only to say that the link is too slow."""
        options = "--size {}x{}".format(*size) + f" --display-id {self.panel}" * bool(self.panel)
        command = f"exec:screenrecord --output-format=raw-frames {options} - 2>/dev/null"
        self.opened, self.delay = time.monotonic(), 0
        with closing(self._link.open(command)) as connection:
            connection.conn.settimeout(None)
            with self._changed:
                self.size, self._socket, self.started = size, connection.conn, True
                self._unread.register(connection.conn, selectors.EVENT_READ)
            try:
                while self._receive(connection.conn, size[0] * size[1] * 3, on_trial):
                    on_trial = False
            finally:
                with self._changed:
                    self._unread.unregister(connection.conn)
                    self._socket = None

    def _receive(self, source: socket.socket, length: int, on_trial: bool) -> bool:
        # Peeking leaves no moment at which a byte is neither in the socket nor accounted for.
        if self.ended or not source.recv(1, socket.MSG_PEEK):
            raise EOFError
        with self._changed:
            self._receiving, began = True, time.monotonic()
            self.delay = self.delay or began - self.opened
            self._beginnings.append(began)
        missing, took = memoryview(pixels := bytearray(length)), 0.0
        while missing:
            now = time.monotonic()
            if not self._unread.select(0):  # bytes that wait for a busy Python are not the link's
                took = now - began
            if on_trial and took > SLOWEST_FRAME:
                return False
            if not (count := source.recv_into(missing)):
                raise EOFError
            missing = missing[count:]
        swept, self._swept = self._swept, _sweeps(self._pixels, pixels)
        with self._changed:
            gap = began - self._arrived
            if swept and self._swept and gap < _LONGEST_GAP:
                self._gaps.append(gap)
            if self._swept:
                self.burst = self.burst + 1 if gap < max(GAP, self.lull) else 1
            self._slow_frames = self._slow_frames + 1 if took > 2 * SLOWEST_FRAME else 0
            self._receiving, self._pixels, self._arrived = False, pixels, time.monotonic()
            self._changed.notify_all()
        return True


def _sweeps(before: bytearray, after: bytearray) -> bool:
    """Whether much has changed, by a sample of the bytes, which takes no time."""
    one, other = (np.frombuffer(pixels, np.uint8)[::101] for pixels in (before, after))
    return one.size == other.size and bool((one != other).mean() > _SWEEP)
