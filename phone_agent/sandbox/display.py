"""The panel: which frame shows at this moment, and which frames have been handed out."""

import io
import struct
import time
from collections import deque
from dataclasses import dataclass
from functools import cached_property, lru_cache

from PIL import Image, ImageChops, ImageStat

from phone_agent.sandbox.draw import DARK, LIGHT, draw
from phone_agent.sandbox.profiles import Profile
from phone_agent.sandbox.ui import View

Views = tuple[View, ...]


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


class DrawnFrame:
    """One picture, with each of its encodings made at most once."""

    def __init__(self, image: Image.Image, profile: Profile) -> None:
        self.image, self.profile = image, profile
        self.thumbnail = _thumbnail(image)

    @classmethod
    def of(cls, scene: DisplayState) -> "DrawnFrame":
        profile, size = scene.profile, scene.profile.capture_pixels
        scale = profile.scale * size[0] / profile.pixels[0]

        def paint(views: Views) -> Image.Image:
            paper = Image.new("RGB", size, (DARK if scene.dark else LIGHT)["paper"])
            return draw(paper, views, scale, scene.dark)

        image = paint(scene.views)
        if scene.offset:
            arriving, image, edge = image, Image.new("RGB", size), round(scene.offset * size[0])
            image.paste(paint(scene.leaving), (edge - size[0], 0))
            image.paste(arriving, (edge, 0))
        return cls(draw(image, scene.bars, scale, scene.dark), profile)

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
        self._served: deque[tuple[Image.Image, bool]] = deque(maxlen=400)

    def frame(self, scene: DisplayState) -> DrawnFrame:
        frame = self._still(scene) if scene.settled else DrawnFrame.of(scene)
        if not self._served or self._served[-1][0] is not frame.thumbnail:
            self._served.append((frame.thumbnail, scene.settled))
        return frame

    def was_unsettled(self, image: Image.Image) -> bool:
        """Whether the served frame most like `image`, at any size, was sliding or loading."""
        sought = _thumbnail(image)
        return not min(list(self._served), key=lambda seen: _distance(seen[0], sought))[1]
