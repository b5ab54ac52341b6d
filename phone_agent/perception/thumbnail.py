"""A small picture of a screen, and its lines of text with their colours.

This is what replay compares and stores. Its short side is fixed by the recording's format, so a
distance in its pixels means the same on any phone: a pixel is 1.1 dp.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from phone_agent.core.screen import Element, Rectangle
from phone_agent.perception import geometry, wording

# All in the thumbnail's pixels
SHORT_SIDE = 360
STATUS_BAR = round(geometry.STATUS_BAR * SHORT_SIDE / geometry.SHORT_SIDE)
TITLE_BAR = round(geometry.TITLE_BAR * SHORT_SIDE / geometry.SHORT_SIDE)
ALIGNED = 5  # how far apart the edges of two rows of one list may be
SAME_PAPER = 16  # of 255: the contrast up to which two backgrounds are one

Colour = tuple[int, ...]  # red, green and blue
Pixels = NDArray[np.uint8]


class PixelBox(Rectangle):
    """A rectangle in a thumbnail's pixels."""


@dataclass(frozen=True)
class Line:
    """A line of text in a thumbnail: `ink` is its colour, and `paper` that of its background."""

    text: str
    box: PixelBox
    ink: Colour
    paper: Colour

    @property
    def y(self) -> float:
        return self.box.centre[1]

    @property
    def prominence(self) -> float:
        """How much it stands out, by its size and its contrast."""
        return float(self.box.height * contrast(self.ink, self.paper) ** 0.5)

    @property
    def name(self) -> str:
        return wording.name(self.text)

    @property
    def words(self) -> str:
        return wording.words(self.text)

    @property
    def figures(self) -> str:
        return wording.figures(self.text)

    def has_figures_of(self, task: str) -> bool:
        """Whether the task gives this line's time, date, sum or number, however it spells it."""
        said = wording.figures(task)
        own = [
            self.figures,
            *(wording.figures(word) for word in self.text.split() if len(word) > 3),
        ]
        return len(self.text) > 1 and any(one and one in said for one in own)

    def is_named_in(self, task: str) -> bool:
        """Whether the task has this text. A short one must stand alone: `phone` has no `On`."""
        if not self.words or self.name not in wording.plain(task):
            return False
        return len(self.name) > 5 or wording.mentions(task, self.text.strip(" <>›‹:：+"))

    def stands_on(self, paper: Colour) -> bool:
        return contrast(self.paper, paper) <= SAME_PAPER

    def is_styled_like(self, other: "Line", scale: float = 1) -> bool:
        """Whether it has about that size and colour. A descender makes a box a third taller."""
        sized = 0.72 < self.box.height * scale / other.box.height < 1.39
        return sized and contrast(self.ink, other.ink) < 60

    def is_in_column_with(self, other: "Line") -> bool:
        edges = self.box.left - other.box.left, self.box.right - other.box.right
        return min(map(abs, edges)) < ALIGNED and self.is_styled_like(other)


def shrink(image: Image, text: Sequence[Element]) -> tuple[Image, list[Line]]:
    """The thumbnail and its lines, without those of the status bar and of a keyboard."""
    width, height = (round(side * SHORT_SIDE / min(image.size)) for side in image.size)
    small = image.resize((width, height), Resampling.BOX)
    lines = [
        Line(item.text, box, *_ink_and_paper(image.crop(item.box.within(image))))
        for item in text
        if (box := PixelBox(*item.box.within(small))).centre[1] > STATUS_BAR
        and min(box.width, box.height) > 1
    ]
    # A row with five lone letters is a row of keys.
    keys = [line for line in lines if re.fullmatch("[a-zA-Z]", line.text)]
    return small, [line for line in lines if sum(abs(key.y - line.y) < 9 for key in keys) < 5]


def contrast(one: Colour, other: Colour) -> int:
    """From 0 to 255: the largest difference in red, green or blue."""
    return max(abs(a - b) for a, b in zip(one, other, strict=True))


def brightness(pixels: NDArray[Any]) -> Pixels:
    """The highest of each pixel's three values. NumPy's `max(axis=2)` takes twenty times longer."""
    return np.asarray(np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]))


def _ink_and_paper(crop: Image) -> tuple[Colour, Colour]:
    """The paper is the median colour, since the crop's edge may lie outside a small button."""
    step = 1 + crop.height // 32
    flat = np.asarray(crop.convert("RGB"), np.int16)[::step, ::step].reshape(-1, 3)
    paper = np.median(flat, axis=0)
    distance = np.abs(flat - paper).sum(axis=1)
    ink = np.median(flat[distance >= np.percentile(distance, 96)], axis=0)
    return tuple(map(int, ink)), tuple(map(int, paper))
