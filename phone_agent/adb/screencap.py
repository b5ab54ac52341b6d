"""Frames of the screen, streamed in the quickest form that the phone and the link allow."""

import hashlib
import io
import re
import struct
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from typing import NamedTuple

from PIL import Image

from phone_agent.adb import dumps
from phone_agent.adb.link import Link
from phone_agent.adb.server import DEADLINE, LINK_ERRORS
from phone_agent.core.errors import PhoneUnavailable
from phone_agent.core.screen import WHOLE
from phone_agent.language import tr
from phone_agent.perception import frames

GAP = 0.1
"""The least time between two samples of the screen, so that any motion shows."""
GZIP, RAW, PNG = "{} 2>/dev/null | gzip -1", "{} 2>/dev/null", "{} -p"
_QUICK = 0.2  # a phone cannot capture and compress a frame sooner
_PIXELS = {1: ("RGBX", 4), 2: ("RGBX", 4), 3: ("RGB", 3), 4: ("BGR;16", 2), 5: ("BGRX", 4)}
_LONGEST_SIDE, _NARROWEST = 8192, 16  # pixels, and the ratio of the sides
_PIECE = 1 << 20  # bytes; a plain screen would otherwise unpack in one piece
_HEADER = re.compile(rb"(?=..\0\0..\0\0[\1-\5]\0\0\0)", re.S)


@dataclass(frozen=True, eq=False)
class Frame:
    """One captured picture, with what is needed to compare it quickly."""

    image: Image.Image
    sketch: frames.Sketch
    digest: str
    at: float
    """The screen looked like this at this time, or a little later."""


class _Output(NamedTuple):
    """What `screencap` wrote."""

    data: bytes
    digest: str
    answered: float
    """When it began to arrive. The picture was taken before that."""


Witness = Callable[[str | None], Callable[[Frame, float], None]]
"""Is told the panel as a capture begins. What it returns is given the capture, and `answered`."""


class NoPicture(PhoneUnavailable):
    """`screencap` gave something other than a picture."""

    def __init__(self, output: bytes) -> None:
        self.silent = not re.sub(rb"\[Warning\] Multiple displays.*", b"", output, flags=re.S)
        words = output.decode(errors="replace").strip()
        readable = len(words) < 600 and "\ufffd" not in words and "\0" not in words
        gave = (
            repr(words) if readable else tr("{n:,} bytes that are not a whole image", n=len(output))
        )
        super().__init__(
            tr(
                "The screenshot failed: screencap gave {what}. Try another cable or restart the "
                "phone; on a work phone, a policy may forbid screenshots.",
                what=gave if output else tr("nothing"),
            )
        )


class Screencap:
    """Captures frames with Android's `screencap`, from several threads at once.

    Raw pixels through `gzip -1` are the quickest form on most links, and nothing is written on the
    phone. Later samples go through `md5sum`, so an unchanged screen costs 32 bytes.
    """

    def __init__(self, link: Link, witness: Witness) -> None:
        self._link, self._witness = link, witness
        self.form, self.deadline = GZIP, DEADLINE
        self.digests = True
        """Whether the phone can sum a frame up, which is far quicker than sending it."""
        self.panel: str | None = None
        self.display = 0
        self.latest: Frame | None = None
        self._earlier: Frame | None = None
        """The picture before the latest, to which a blinking caret goes back."""
        self.seconds = 0.0
        """What the latest frame took."""
        self._lock = threading.Lock()
        """Held to change `form`, `latest` and `seconds`, and never during a transfer."""

    def frame(self, is_spoilt: Callable[[], bool] = bool) -> Frame:
        """A fresh frame. A form is given up only once another works where it failed twice.

        Once it `is_spoilt`, the transfer is cut to free the link, which raises `CancelledError`.
        """
        for form in (self.form, self.form, RAW if self.form == GZIP else PNG, PNG):
            compare, began = self._witness(self.panel), time.monotonic()
            output, digest, answered = self._link.retry(partial(self._read, form, None, is_spoilt))
            if frame := _frame(output, digest, began, self.latest):
                is_broken = form != self.form and not self._works(self.form)
                with self._lock:
                    if is_broken:
                        self.form = form
                    if not self.latest or self.latest.at <= frame.at:  # they finish in any order
                        if self.latest and self.latest.image is not frame.image:
                            self._earlier = self.latest
                        self.latest, self.seconds = frame, time.monotonic() - began
                compare(frame, answered)
                return frame
        raise NoPicture(output)

    def current(self, is_spoilt: Callable[[], bool] = bool) -> Frame:
        """The same, without the transfer if nothing is new in it."""
        known = [frame for frame in (self.latest, self._earlier) if frame]
        compare, began = self._witness(self.panel), time.monotonic()
        digest = self._digest() if known else None
        if not (same := next((frame for frame in known if frame.digest == digest), None)):
            return self.frame(is_spoilt)
        frame = replace(same, at=began)
        with self._lock:
            if self._earlier is same:
                self.latest, self._earlier = frame, self.latest
        compare(frame, time.monotonic())
        return frame

    def watch(self, on_sample: Callable[[], None]) -> Iterator[Frame]:
        """Samples of the screen, `GAP` or more apart. The second is taken while the first travels.

        `on_sample` is called once the screen has been sampled, while its frame is on the way.
        """
        submit = self._link.workers.submit
        for round_ in count():
            coming = submit(self.frame)
            time.sleep(GAP)
            on_sample()
            at, summing = time.monotonic(), submit(self._digest)
            second = None if round_ or self._sums() else submit(self.frame)
            yield (frame := coming.result())
            if second:
                yield second.result()
            digest = summing.result()
            while digest == frame.digest:
                yield replace(frame, at=at)
                time.sleep(max(0, at + GAP - time.monotonic()))
                at, digest = time.monotonic(), self._digest()

    def tune(self) -> None:
        """Race another form: raw wins on USB 3 and emulators, and PNG on Wi-Fi without gzip."""
        rival, limit = (PNG, self.seconds / 2) if self.form == RAW else (RAW, _QUICK)
        with suppress(*LINK_ERRORS):
            if self.form != PNG and decode(self._read(rival, limit).data):
                with self._lock:
                    self.form = PNG if self.form == PNG else rival  # unless it has just fallen back

    def find_lit_panel(self) -> bool:
        """On a foldable, turn to the panel that is in use. True if that is another one."""
        panels = dumps.panels(self._link.shell("dumpsys SurfaceFlinger --display-id"))
        if len(panels) < 2:
            return False
        displays, before = dumps.logical_displays(self._link.shell("dumpsys display")), self.panel
        for self.panel in sorted(panels, key=lambda panel: displays.get(panel, 99)):
            with suppress(NoPicture):
                if frames.blackness(self.frame().sketch, WHOLE) < 1:
                    self.display = displays.get(self.panel, 0)
                    return self.panel != before
        self.panel = before
        return False

    def turn_to(self, display: int) -> bool:
        """Capture and touch this display from now on. False if it cannot be captured."""
        listing = self._link.shell("dumpsys SurfaceFlinger --display-id")
        panel = dumps.capture_id(display, listing, self._link.shell("dumpsys display"))
        if panel is None and display:
            return False
        before, self.panel = self.panel, panel
        try:
            self.frame()
        except NoPicture:
            if display:
                self.panel = before
                return False
        self.display = display
        return True

    def _command(self, form: str) -> str:
        return form.format(f"screencap -d {self.panel}" if self.panel else "screencap")

    def _read(
        self, form: str, seconds: float | None = None, is_spoilt: Callable[[], bool] = bool
    ) -> _Output:
        """It is unpacked and summed up while the rest is on its way."""
        if is_spoilt():
            raise CancelledError
        output, digest = io.BytesIO(), hashlib.md5(usedforsecurity=False)
        with closing(self._link.read(self._command(form), seconds or self.deadline)) as coming:
            pieces, answered = chain([next(coming, b"")], coming), time.monotonic()
            for piece in _unpacked(pieces) if form == GZIP else pieces:
                if is_spoilt():
                    raise CancelledError
                output.write(piece)
                digest.update(piece)
        return _Output(output.getvalue(), digest.hexdigest(), answered)

    def _works(self, form: str) -> bool:
        return decode(self._link.retry(partial(self._read, form)).data) is not None

    def _sums(self) -> bool:
        return self.digests and self.form != PNG

    def _digest(self) -> str | None:
        if not self._sums():
            return None
        digest = re.search(r"\b[0-9a-f]{32}\b", self._link.shell(self._command(f"{RAW} | md5sum")))
        self.digests = digest is not None
        return digest[0] if digest else None


def decode(output: bytes) -> Image.Image | None:
    """The picture in what `screencap` wrote, whatever warnings came first."""
    if (start := output.find(b"\x89PNG\r\n", 0, 4096)) >= 0:
        with suppress(OSError, SyntaxError, ValueError, struct.error):
            if _is_a_screen(*struct.unpack_from(">II", output, start + 16)):
                return Image.open(io.BytesIO(output[start:]), formats=["PNG"]).convert("RGB")
    for header in _HEADER.finditer(output, 0, 4096):
        width, height, kind = struct.unpack_from("<III", output, header.start())
        layout, depth = _PIXELS[kind]
        size = width * height * depth
        if _is_a_screen(width, height) and len(output) - header.start() - size in (12, 16):
            return Image.frombytes(
                "RGB", (width, height), memoryview(output)[-size:], "raw", layout
            )
    return None


def _is_a_screen(width: int, height: int) -> bool:
    """A damaged header may name a picture whose pixels, or whose layout, would take gigabytes."""
    short, long = sorted((width, height))
    return 0 < long <= min(_LONGEST_SIDE, _NARROWEST * short)


def _unpacked(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """What went into gzip, whatever warnings came first; or else what was said in its place."""
    head = b""
    for piece in pieces:
        head += piece
        if (start := head.find(b"\x1f\x8b\x08", 0, 1024)) >= 0:
            unpacker = zlib.decompressobj(31)
            with suppress(zlib.error):  # what is left is too short to pass for a picture
                for packed in chain([head[start:]], pieces):
                    yield unpacker.decompress(packed, _PIECE)
                    while more := unpacker.decompress(unpacker.unconsumed_tail, _PIECE):
                        yield more
            return
    yield head


def _frame(output: bytes, digest: str, at: float, latest: Frame | None) -> Frame | None:
    """An unchanged picture stays the same object, so nobody need encode or read it again."""
    if latest and latest.digest == digest:
        return replace(latest, at=at)
    image = decode(output)
    return Frame(image, frames.sketch(image), digest, at) if image else None
