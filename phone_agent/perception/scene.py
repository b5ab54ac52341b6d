"""A screen as replay knows it: a small picture, and the lines of text with their colours.

Everything is measured in that picture's pixels, which are about Android's density-independent
ones, so that a distance means the same on any phone.
"""

import io
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from phone_agent.actions import GRID, Action, Point, Type
from phone_agent.core.screen import Box, Element, Screen
from phone_agent.perception import wording

SHORT_SIDE = 360
STATUS_BAR, TITLE_BAR = 26, 84  # where each ends
_MASK = re.compile(r"\{\s*secret", re.IGNORECASE)
Colour = tuple[int, int, int]
Pixels = NDArray[np.uint8]


def apart(one: Colour, other: Colour) -> int:
    return max(abs(a - b) for a, b in zip(one, other, strict=True))


def strongest(pixels: NDArray[Any]) -> Pixels:
    """The highest of each pixel's three values. NumPy's `max(axis=2)` takes twenty times longer."""
    highest: Pixels = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return highest


@dataclass(frozen=True)
class Line:
    text: str
    box: Box
    ink: Colour
    paper: Colour

    @property
    def y(self) -> float:
        return self.box.centre[1]

    @property
    def height(self) -> float:
        return self.box.bottom - self.box.top

    @property
    def weight(self) -> float:
        """How much it stands out."""
        return float(self.height * apart(self.ink, self.paper) ** 0.5)

    @property
    def name(self) -> str:
        return wording.name(self.text)

    @property
    def words(self) -> str:
        return wording.words(self.text)

    def is_named_in(self, task: str) -> bool:
        return bool(self.words) and self.name in wording.plain(task) and self._is_whole_in(task)

    def _is_whole_in(self, task: str) -> bool:
        """`On` is not named by a task that says `phone`."""
        return len(self.name) > 5 or wording.mentions(task, self.text.strip(" <>›‹:：+"))

    def is_styled_like(self, other: "Line", scale: float = 1) -> bool:
        sized = 0.72 < self.height * scale / other.height < 1.39
        return sized and apart(self.ink, other.ink) < 60

    def is_in_column_with(self, other: "Line") -> bool:
        edges = self.box.left - other.box.left, self.box.right - other.box.right
        return min(map(abs, edges)) < 5 and self.is_styled_like(other)


@dataclass(frozen=True, eq=False)
class Scene:
    package: str
    picture: bytes
    """WebP."""
    lines: tuple[Line, ...]
    _columns: dict[Line, list[Line]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, screen: Screen, text: Sequence[Element], scrub: Callable[[str], str] = str
    ) -> "Scene":
        image = screen.image
        size = [round(side * SHORT_SIDE / min(image.size)) for side in image.size]
        small = image.resize((size[0], size[1]), Image.Resampling.BOX)
        lines = [
            Line(scrub(item.text), box, *_colours(image.crop(item.box.within(image))))
            for item in text
            if (box := Box(*item.box.within(small))).centre[1] > STATUS_BAR
            and min(box.right - box.left, box.bottom - box.top) > 1
            and not _MASK.search(item.text)
        ]
        letters = [line for line in lines if re.fullmatch("[a-zA-Z]", line.text)]
        keys = [line for line in lines if sum(abs(key.y - line.y) < 9 for key in letters) > 4]
        return cls(
            screen.package, _packed(small), tuple(line for line in lines if line not in keys)
        )

    def blank(self) -> "Scene":
        return Scene("", _packed(Image.new("RGB", (self.width, self.height))), ())

    def after_typing(self, action: Action | None) -> "Scene":
        """The cursor makes OCR add a letter to what was just typed, or misread the last one."""
        if not isinstance(action, Type) or len(typed := wording.plain(action.text)) < 2:
            return self
        for index, line in enumerate(self.lines):
            if re.fullmatch(f"{typed[:-1]}(.|{typed[-1]}.)", wording.plain(line.text)):
                mended = replace(line, text=action.text)
                return replace(self, lines=(*self.lines[:index], mended, *self.lines[index + 1 :]))
        return self

    @cached_property
    def pixels(self) -> Pixels:
        return np.asarray(Image.open(io.BytesIO(self.picture)).convert("RGB"))

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    def colour_at(self, point: Point) -> Colour:
        x, y = min(round(point[0]), self.width - 1), min(round(point[1]), self.height - 1)
        red, green, blue = self.pixels[y, x].tolist()
        return red, green, blue

    def from_grid(self, point: Point) -> Point:
        return point[0] * self.width / GRID, point[1] * self.height / GRID

    def to_grid(self, point: Point) -> Point:
        x, y = point[0] * GRID / self.width, point[1] * GRID / self.height
        return round(min(max(x, 0), GRID - 1)), round(min(max(y, 0), GRID - 1))

    @cached_property
    def worded(self) -> list[Line]:
        return [line for line in self.lines if line.words]

    @cached_property
    def paper(self) -> Colour:
        """The colour that most of the text stands on."""
        return statistics.mode([line.paper for line in self.lines] or [(255, 255, 255)])

    def called(self, name: str) -> list[Line]:
        return [line for line in self.lines if line.name == name]

    def column(self, line: Line) -> list[Line]:
        """The lines that stand as rows of one list with this one; none if it is in no list."""
        if line not in self._columns:
            rows = [other for other in self.worded if other.is_in_column_with(line)]
            self._columns[line] = rows if len(rows) >= 3 else []
        return self._columns[line]

    def is_in_long_list(self, line: Line) -> bool:
        """Whether its list runs on past the screen, so that other rows may come into view."""
        ys = sorted(row.y for row in self.column(line))
        if len(ys) < 3 or ys[-1] - ys[0] < 0.35 * self.height:
            return False
        pitch = statistics.median(below - above for above, below in pairwise(ys))
        return ys[-1] + 1.5 * pitch > self.height - 90

    @cached_property
    def dialog(self) -> list[Line]:
        """The bright lines in front of a dimmed page; none if the page is not dimmed."""
        if np.percentile(strongest(self.pixels[STATUS_BAR + 8 : self.height // 7]), 99.8) > 200:
            return []
        return [line for line in self.lines if max(*line.ink, *line.paper) > 210]

    def scale_to(self, other: "Scene") -> float:
        """How much larger the same text is drawn there."""
        ratios = [
            (twin.box.right - twin.box.left) / (line.box.right - line.box.left)
            for line in self.worded
            for twin in other.worded
            if twin.text == line.text and len(self.called(line.name)) == 1
        ]
        return statistics.median(ratios) if ratios else 1

    def with_values(self, changes: Mapping[str, str]) -> "Scene":
        """What the screen would say with each new value in place of the old one, and vice versa."""
        if not changes:
            return self
        lines = (replace(line, text=_changed(line.text, changes)) for line in self.lines)
        return replace(self, lines=tuple(lines))


def _packed(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "WEBP", quality=70, method=2)
    return file.getvalue()


def _changed(text: str, changes: Mapping[str, str]) -> str:
    for old in sorted(changes, key=len, reverse=True):
        if wording.plain(text) == wording.plain(old):
            return changes[old]
    for old, new in changes.items():
        if wording.name(text) == wording.name(new):
            return old  # the two rows have swapped roles
    for old in sorted(changes, key=len, reverse=True):
        if len(pieces := wording.mention(old).split(text)) > 1:
            return changes[old].join(pieces)
    return text


def _colours(crop: Image.Image) -> tuple[Colour, Colour]:
    """The ink and the paper of a line. The crop's edge may lie outside a small button."""
    step = 1 + crop.height // 32
    flat = np.asarray(crop.convert("RGB"), np.int16)[::step, ::step].reshape(-1, 3)
    paper = np.median(flat, axis=0)
    distance = np.abs(flat - paper).sum(axis=1)
    ink = np.median(flat[distance >= np.percentile(distance, 96)], axis=0)
    return (int(ink[0]), int(ink[1]), int(ink[2])), (int(paper[0]), int(paper[1]), int(paper[2]))
