"""The panel: which frame shows at this moment, and which frames have been handed out."""

import io
import struct
import time
from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from queue import SimpleQueue
from threading import Event

import numpy as np
from PIL import Image, ImageChops, ImageStat

from phone_agent.sandbox.draw import DARK, LIGHT, draw
from phone_agent.sandbox.profiles import Profile
from phone_agent.sandbox.ui import View

Views = tuple[View, ...]
Size = tuple[int, int]
_STATUS_BAR = 0.035  # of the height
_LEGIBLE = 300  # pixels; no smaller frame is sent to a model


@dataclass(frozen=True)
class DisplayState:
    """Everything that decides a frame's pixels."""

    profile: Profile
    views: Views = ()
    bars: Views = ()
    dark: bool = True
    leaving: Views = ()  # the page that is sliding out
    offset: float = 0  # how much of the width it still takes
    settled: bool = True


@dataclass(frozen=True)
class Transition:
    """A change on screen: nothing yet, then a slide or a glide, then loading."""

    before: Views = ()
    moves_at: float = 0
    loads_at: float = 0
    ends_at: float = 0
    slides: bool = False
    glide: float = 0  # the distance that a list coasts

    def remaining(self) -> float:
        """The part of the movement still to come; never so small that it cannot be seen."""
        left = self.loads_at - time.monotonic()
        return min(1, max(0.04, left / (self.loads_at - self.moves_at or 1))) if left > 0 else 0


def _thumbnail(image: Image.Image) -> Image.Image:
    return image.convert("L").resize((96, 96), Image.Resampling.BOX)


def _distance(one: Image.Image, other: Image.Image) -> float:
    return ImageStat.Stat(ImageChops.difference(one, other)).rms[0]


def _painted(views: Views, size: Size, scene: DisplayState) -> Image.Image:
    return _over(Image.new("RGB", size, (DARK if scene.dark else LIGHT)["paper"]), views, scene)


def _over(image: Image.Image, views: Views, scene: DisplayState) -> Image.Image:
    scale = scene.profile.scale * image.width / scene.profile.pixels[0]
    return draw(image, views, scale, scene.dark)


def _slid(leaving: Image.Image, arriving: Image.Image, offset: float) -> Image.Image:
    image, edge = Image.new("RGB", arriving.size), round(offset * arriving.width)
    image.paste(leaving, (edge - image.width, 0))
    image.paste(arriving, (edge, 0))
    return image


def _drawn(scene: DisplayState, size: Size) -> Image.Image:
    image = _painted(scene.views, size, scene)
    if scene.offset:
        image = _slid(_painted(scene.leaving, size, scene), image, scene.offset)
    return _over(image, scene.bars, scene)


def sampled(image: Image.Image, size: Size) -> Image.Image:
    """Shrunk as a graphics chip does it: each pixel comes from the nearest four, and no others."""
    if min(image.size) < 2 * min(size):
        from phone_agent.perception.opencv import cv2  # Pillow takes longer than a refresh

        return Image.fromarray(cv2.resize(np.asarray(image), size))
    across, down = image.width / size[0], image.height / size[1]
    scaling = (across, 0, 0, 0, down, 0)
    return image.transform(size, Image.Transform.AFFINE, scaling, Image.Resampling.BILINEAR)


class DrawnFrame:
    """One picture, with each of its encodings made at most once."""

    def __init__(self, image: Image.Image, profile: Profile) -> None:
        self.image, self.profile = image, profile
        self.thumbnail = _thumbnail(image)

    @classmethod
    def of(cls, scene: DisplayState) -> "DrawnFrame":
        return cls(_drawn(scene, scene.profile.capture_pixels), scene.profile)

    @cached_property
    def raw(self) -> bytes:
        header = struct.pack("<3I", *self.image.size, 1)
        colour_space = struct.pack("<I", 1) if self.profile.android >= 9 else b""
        return header + colour_space + self.image.tobytes("raw", "RGBX")

    @cached_property
    def png(self) -> bytes:
        file = io.BytesIO()
        self.image.convert("RGBA").save(file, "PNG", compress_level=1)
        return file.getvalue()


class Display:
    """Draws scenes, and remembers the last few hundred well enough to recognise them."""

    def __init__(self) -> None:
        self.transition = Transition()
        self.compressed: deque[tuple[int, bytes, list[tuple[float, bytes]]]] = deque(maxlen=3)
        self._still = lru_cache(maxsize=4)(DrawnFrame.of)
        self.recorders: list[SimpleQueue[Event]] = []
        """For each `screenrecord`, the commands that wait for it to be up to date."""
        self.streamed = lru_cache(maxsize=2)(self._streamed)
        self._shrunk = lru_cache(maxsize=2)(lambda of, size: sampled(self._still(of).image, size))
        self._showing: dict[Size, Image.Image] = {}
        """The page that a stream last showed at rest, which is the next to slide out."""
        self._served: deque[tuple[Image.Image, bool]] = deque(maxlen=400)

    def frame(self, scene: DisplayState) -> DrawnFrame:
        frame = self._still(scene) if scene.settled else DrawnFrame.of(scene)
        if not self._served or self._served[-1][0] is not frame.thumbnail:
            self._served.append((frame.thumbnail, scene.settled))
        return frame

    def _streamed(self, scene: DisplayState, size: Size) -> Image.Image:
        """A moving page is not drawn in full for each frame, or the computer could not keep up."""
        if scene.settled:
            self.frame(scene)
            self._showing = {size: (image := self._shrunk(scene, size))}
            return image
        if scene.offset:
            arriving = self._shrunk(replace(scene, leaving=(), offset=0, settled=True), size)
            showing = self._showing.get(size) or _painted(scene.leaving, size, scene)
            image = _slid(showing, arriving, scene.offset)
            image.paste(arriving.crop((0, 0, size[0], round(size[1] * _STATUS_BAR))))
        else:
            image = _drawn(scene, size)
        if min(size) >= _LEGIBLE:
            self._served.append((_thumbnail(image), False))
        return image

    def compose(self) -> None:
        """Wait until each stream has sent the screen as it is."""
        for commands in list(self.recorders):
            commands.put(done := Event())
            done.wait(2)

    def was_unsettled(self, image: Image.Image) -> bool:
        """Whether the served frame most like `image`, at any size, was sliding or loading."""
        sought = _thumbnail(image)
        return not min(list(self._served), key=lambda seen: _distance(seen[0], sought))[1]
