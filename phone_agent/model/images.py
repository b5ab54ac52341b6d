"""A screenshot as a part of a request: lossless where that is small, and otherwise a JPEG.

A screen of photos takes megabytes as a PNG, which is seconds on a home uplink. The JPEG has the
same pixels across and down, so coordinates and the count of tokens do not change.
"""

import base64
import io
from dataclasses import dataclass, field

import numpy as np
from PIL.Image import Image, Resampling

from phone_agent.model.messages import Part, Size, image_part

# In bytes, before base64 adds a third
PLAIN = 150_000  # a screen of text on flat colours takes no more in either format
NEWEST = 400_000
OLDER = 120_000  # for the pictures of earlier steps, which a model need only recognise

_FLAT_COLOURS = 700  # of 8,192 pixels; the edges of letters make fewer
_STEPS = (85, "4:4:4"), *((quality, "4:2:0") for quality in (80, 65, 50, 35, 20))
"""Qualities, and how finely colour is kept. Small red print needs all of it, so that goes first."""


@dataclass
class EncodedImage:
    """A screenshot that is encoded once, however many requests it goes into."""

    image: Image
    lossless: bool = False
    _parts: dict[tuple[Size, int], Part] = field(default_factory=dict)

    def part(self, size: Size, room: int = NEWEST) -> Part:
        if (size, room) not in self._parts:
            image = self.image if size == self.image.size else self.image.resize(size)
            kind, data = ("png", _png(image)) if self.lossless else _within(image, room)
            self._parts[size, room] = image_part(base64.b64encode(data).decode(), kind)
        return self._parts[size, room]


def _within(image: Image, room: int) -> tuple[str, bytes]:
    """The best encoding that fits. Where none does, the last that can still be read."""
    for step in _STEPS:
        jpeg = _jpeg(image, *step)
        may_be_plain = step == _STEPS[0] and len(jpeg) <= PLAIN and not _has_photos(image)
        if may_be_plain and len(png := _png(image)) <= min(PLAIN, room):
            return "png", png
        if len(jpeg) <= room:
            break
    return "jpeg", jpeg


def _has_photos(image: Image) -> bool:
    """A guess from a few pixels, which spares writing a PNG that would be too large."""
    return image.resize((64, 128), Resampling.NEAREST).getcolors(_FLAT_COLOURS) is None


def _jpeg(image: Image, quality: int, subsampling: str) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=quality, subsampling=subsampling)
    return file.getvalue()


def _png(image: Image) -> bytes:
    from phone_agent.perception.opencv import cv2  # it writes a PNG twice as fast as Pillow

    return cv2.imencode(".png", cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR))[1].tobytes()
