"""`screenrecord`, in its two uncompressed formats, with the faults that it may have."""

import re
import struct
import time
from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event

from PIL import Image, ImageOps

from phone_agent.sandbox.shell.call import Call, CommandFailed, Program
from phone_agent.sandbox.shell.dumpsys import APPS, COVER, INNER, lit_display, other_display

REFRESH = 1 / 60
IDLE = 1 / 20  # how often a phone without costs looks for a change that no command made
LATENESS = 1.5  # seconds
RGB_888 = 3


def screenrecord(call: Call) -> None:
    """Like Android's, it skips the frames that are composed while it is still writing."""
    phone, recording = call.phone, _Recording(call)
    call.costs(phone.profile.stream_start)
    call.streams.out(phone.profile.noise.encode())
    commands = SimpleQueue[Event]()
    phone.display.recorders.append(commands)
    waiting = None
    try:
        while not call.streams.hung_up(0) and not recording.is_over():
            began = time.monotonic()
            recording.write_changes()
            if waiting:
                waiting.set()
            pace = REFRESH if phone.profile.bandwidth or not phone.at_rest else IDLE
            waiting = None
            with suppress(Empty):
                waiting = commands.get(timeout=max(0, began + pace - time.monotonic()))
    finally:
        phone.display.recorders.remove(commands)
        if waiting:
            waiting.set()
        while not commands.empty():
            commands.get().set()


class _Recording:
    """What one run of the program has been asked for, and what it has written."""

    def __init__(self, call: Call) -> None:
        self._call, profile = call, call.phone.profile
        given = dict(re.findall(r"(--[\w-]+)[ =]([^\s-]\S*)", " ".join(call.args)))
        self._format = given.get("--output-format", "mp4")
        if self._format not in ("frames", "raw-frames") or call.args[-1] != "-":
            raise CommandFailed("ERROR: unable to create video/avc codec instance")
        size = given.get("--size", "{}x{}".format(*profile.pixels))
        if not re.fullmatch(r"[1-9]\d{0,3}x[1-9]\d{0,3}", size):
            raise CommandFailed(f"Invalid size '{size}', must be width x height", 2)
        width, height = map(int, size.split("x"))
        self._size, self._pixels = (width, height), profile.pixels
        self._panel = given.get("--display-id", COVER if profile.foldable else INNER)
        if self._panel not in (INNER, COVER, APPS):
            raise CommandFailed("Invalid physical display ID", 2)
        self._shown: Image.Image | None = None
        self._queued = deque[tuple[float, Image.Image]]()

    def is_over(self) -> bool:
        limit = self._call.phone.profile.stream_limit
        return bool(limit) and time.monotonic() > self._call.started + limit

    def write_changes(self) -> None:
        profile, now = self._call.phone.profile, time.monotonic()
        fault = profile.stream
        if fault == "silent" or (fault == "frozen" and self._shown):
            return
        if (image := self._composed()) is not self._shown or profile.stream_repeats:
            self._shown = image
            self._queued.append((now + LATENESS * (fault == "late"), image))
        while self._queued and self._queued[0][0] <= now:
            self._write(self._queued.popleft()[1])

    def _composed(self) -> Image.Image:
        """The largest picture of the display's shape that fits. It is new only after a change."""
        phone, (width, height) = self._call.phone, self._call.phone.profile.pixels
        scale = min(self._size[0] / self._pixels[0], self._size[1] / self._pixels[1])
        size = max(1, round(width * scale)), max(1, round(height * scale))
        if self._panel != lit_display(phone):
            return phone.display.streamed(other_display(phone), size)
        return phone.streamed(size)

    def _write(self, image: Image.Image) -> None:
        profile, (width, height) = self._call.phone.profile, self._size
        if profile.stream == "wrong":
            image = ImageOps.flip(image)
        if profile.stream == "turned":
            image = ImageOps.contain(image.rotate(90, expand=True), self._size)
        if image.size != self._size:
            # The projection is set once, so a screen that has turned since is cut off.
            centred = (width - image.width) // 2, (height - image.height) // 2
            picture, image = image, Image.new("RGB", self._size)
            image.paste(picture, centred if profile.pixels == self._pixels else (0, 0))
        data = image.tobytes()
        if self._format == "frames":
            data = struct.pack("<5I", 16 + len(data), width, height, width * 3, RGB_888) + data
        self._call.streams.out(data)


PROGRAMS: dict[str, Program] = {"screenrecord": screenrecord}
