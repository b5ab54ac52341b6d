"""A screen as a recording keeps it: its app, its thumbnail, and its lines of text.

Every distance in this package is in the thumbnail's pixels, and every colour runs from 0 to 255.
"""

import io
import re
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from phone_agent.actions import GRID, Action, Point, Type
from phone_agent.perception import dialogs, wording
from phone_agent.perception.thumbnail import Colour, Line, Pixels, contrast
from phone_agent.perception.view import ScreenView

TAB_BAR = 90  # the height of the tabs and the navigation bar, under which a list runs on
KEYBOARD_TOP = 0.6  # of the screen's height
KEYBOARD_SIGNS = 8  # lone characters down there; a page has a few at most, and a keypad only digits
WEBP_NOISE = 20  # how far two stored pictures of the same pixels may differ
_MASK = re.compile(r"\{\s*secret", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Scene:
    """A recorded screen, or today's in the same form, so that the two can be compared."""

    package: str
    picture: bytes
    """WebP."""
    lines: tuple[Line, ...]
    rewritten: frozenset[Line] = frozenset()
    """The lines that have today's value in their text, while the picture has the recorded one."""
    _columns: dict[Line, list[Line]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, view: ScreenView, package: str, scrub: Callable[[str], str] = str) -> "Scene":
        """`scrub` takes the secrets out of a text. A line that is only a mask is left out."""
        picture, lines = view.thumbnail
        kept = (replace(one, text=scrub(one.text)) for one in lines if not _MASK.search(one.text))
        return cls(package, _packed(picture), tuple(kept))

    def blank(self) -> "Scene":
        return Scene("", _packed(Image.new("RGB", (self.width, self.height))), ())

    def after_typing(self, action: Action | None) -> "Scene":
        """The scene with what was typed put right.

        The caret makes OCR add a letter to what was just typed, or misread the last one.
        """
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
        return tuple(self.pixels[y, x].tolist())

    def from_grid(self, point: Point) -> Point:
        return point[0] * self.width / GRID, point[1] * self.height / GRID

    def to_grid(self, point: Point) -> Point:
        x, y = point[0] * GRID / self.width, point[1] * GRID / self.height
        return round(min(max(x, 0), GRID - 1)), round(min(max(y, 0), GRID - 1))

    @cached_property
    def worded(self) -> list[Line]:
        """The lines that have words, and are no mere number or misread icon."""
        return [line for line in self.lines if line.words]

    @cached_property
    def paper(self) -> Colour:
        """The colour that most of the text stands on."""
        return statistics.mode([line.paper for line in self.lines] or [(255, 255, 255)])

    def named(self, name: str) -> list[Line]:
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
        if not ys or ys[-1] - ys[0] < 0.35 * self.height:  # a shorter column is a form or a menu
            return False
        pitch = statistics.median(below - above for above, below in pairwise(ys))
        # The next row, with half a row to spare, would not fit above the tabs.
        return ys[-1] + 1.5 * pitch > self.height - TAB_BAR

    def is_on_keyboard(self, line: Line) -> bool:
        """Whether it is what OCR made of a keyboard's icons and the signs on its keys."""
        return line.y > KEYBOARD_TOP * self.height and self.has_keyboard

    @cached_property
    def has_keyboard(self) -> bool:
        low = [one.text for one in self.lines if one.y > KEYBOARD_TOP * self.height]
        signs = [text for text in low if len(text) == 1]
        return len(signs) >= KEYBOARD_SIGNS and sum(not sign.isdigit() for sign in signs) >= 4

    @cached_property
    def is_calendar(self) -> bool:
        """Whether it shows most of a month's days."""
        return len({one.name for one in self.lines} & set(map(str, range(1, 32)))) > 20

    def is_drawn_as_in(self, other: "Scene", line: Line) -> bool:
        """Whether the other scene has the line's very pixels in its place, whatever OCR read.

        OCR is not steady: it takes a back arrow for 八 or 1 in one frame, and not in the next.
        """
        if self.pixels.shape != other.pixels.shape or line in self.rewritten:
            return False
        left, top, right, bottom = map(round, line.box)
        left, right = max(0, left - (bottom - top)), right + bottom - top  # a word may be added
        own, theirs = (one.pixels[top:bottom, left:right].astype(int) for one in (self, other))
        faintest_stroke = max(WEBP_NOISE, contrast(line.ink, line.paper) / 5)
        return bool(own.size and np.abs(own - theirs).max() <= faintest_stroke)

    @cached_property
    def dialog(self) -> list[Line]:
        """The bright lines in front of a dimmed page; none if the page is not dimmed."""
        return dialogs.lines_in_front(self.pixels, self.lines)

    @lru_cache(16)  # noqa: B019  it keeps 16 small scenes alive at most
    def scale_to(self, other: "Scene") -> float:
        """How much larger the same text is drawn there."""
        ratios = [
            twin.box.width / line.box.width
            for line in self.worded
            for twin in other.worded
            if twin.text == line.text and len(self.named(line.name)) == 1
        ]
        return statistics.median(ratios) if ratios else 1

    def with_values(self, changes: Mapping[str, str]) -> "Scene":
        """What the screen would say with each new value in place of the old one, and vice versa."""
        lines = tuple(replace(line, text=_changed(line.text, changes)) for line in self.lines)
        return replace(self, lines=lines, rewritten=frozenset(lines) - {*self.lines})

    def without(self, secret: str) -> "Scene":
        """The scene with each line that shows the secret left out, and painted over."""
        shown = [line for line in self.lines if wording.mentions(line.text, secret)]
        picture = Image.fromarray(self.pixels)
        for line in shown:
            ImageDraw.Draw(picture).rectangle(line.box, line.paper)
        kept = tuple(line for line in self.lines if line not in shown)
        return Scene(self.package, _packed(picture), kept) if shown else self


def _packed(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "WEBP", quality=70, method=2)
    return file.getvalue()


def _changed(text: str, changes: Mapping[str, str]) -> str:
    """The text with today's value, whether the old one is all of it or a part."""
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
