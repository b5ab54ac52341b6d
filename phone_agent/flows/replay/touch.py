"""What lay under the finger on a recorded screen."""

from dataclasses import dataclass
from functools import cached_property

from phone_agent.actions import Point
from phone_agent.flows.replay import image_match
from phone_agent.flows.replay.scene import Scene
from phone_agent.perception import amounts, wording
from phone_agent.perception.thumbnail import (
    ALIGNED,
    Line,
    PixelBox,
    contrast,
)

BUTTON_MARGIN = 8  # how far beside a label a touch still means it
FLOATING_BUTTON = 46  # no control in a row is as wide and as tall as this


@dataclass
class RecordedTouch:
    """A touch on a recorded screen: on a `label`, on an `icon`, or on neither."""

    scene: Scene
    point: Point
    """In the scene's pixels."""
    task: str = ""

    @cached_property
    def label(self) -> Line | None:
        """The text under the touch, or the text of the button that was touched."""
        lines = [line for line in self.scene.lines if line.words or line.name.isdigit()]
        line = min(lines, key=lambda line: line.box.distance(self.point), default=None)
        if not line or line.box.distance(self.point) > (0 if self._shape else BUTTON_MARGIN):
            return None
        return None if self._heading_over(line) else line

    def _heading_over(self, line: Line) -> Line | None:
        """A row's second line, such as a preview, changes; the row goes by its first."""
        above = (
            other
            for other in self._naming_lines
            if not is_price(other)
            and 0 < line.y - other.y < 1.4 * other.box.height
            and abs(other.box.left - line.box.left) < ALIGNED
            and contrast(other.paper, line.paper) < 8
            and other.prominence > 1.15 * line.prominence
        )
        return None if self._is_named(line) else next(above, None)

    @cached_property
    def icon(self) -> PixelBox | None:
        """The shape under the touch, if it meant no label."""
        return None if self.label else self._shape

    @cached_property
    def _shape(self) -> PixelBox | None:
        """An icon near the touch, or a sign such as + that OCR took for text."""
        signs = (line for line in self.scene.lines if not line.words and not line.name.isdigit())
        sign = next((line.box for line in signs if line.box.distance(self.point) <= 4), None)
        return image_match.icon_at(self.scene, self.point) or sign

    @property
    def _is_blank(self) -> bool:
        return not self.label and not self.icon

    @property
    def box(self) -> PixelBox:
        return self.label.box if self.label else self.icon or PixelBox(*self.point, *self.point)

    @property
    def _floats(self) -> bool:
        """Whether it is the round button that floats over a list's lower right corner."""
        x, y = self.scene.to_grid(self.box.centre)
        is_round = min(self.box.width, self.box.height) > FLOATING_BUTTON
        return bool(self.icon) and is_round and min(x, y) > 700

    @cached_property
    def _naming_lines(self) -> list[Line]:
        """The lines that can name a row. A lone digit is a count, or an icon that OCR misread."""
        return [one for one in self.scene.lines if one.words or (one.figures and len(one.text) > 1)]

    def _is_named(self, line: Line) -> bool:
        return line.is_named_in(self.task) or (not line.words and self._is_named_by_figures(line))

    def _is_named_by_figures(self, line: Line) -> bool:
        """As 06:20 is by "the 6:20 alarm". A small whole number in a task says how many."""
        return line.has_figures_of(self.task) and line.figures.split() != wording.counts(line.text)

    def _is_numbered(self, label: Line) -> bool:
        """The number is part of the name in `Room 12`; in `Cart 3` it is a badge."""
        named = any(wording.mentions(self.task, number) for number in wording.counts(label.text))
        series = sum(line.words == label.words for line in self.scene.worded) > 1
        return named or series or label.is_named_in(self.task) or bool(self.scene.column(label))


def is_price(line: Line) -> bool:
    return not line.words and bool(amounts.find(line.text, bare=True))
