"""A screen as the gate sees it: its controls, its title and its sums."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from PIL.Image import Image

from phone_agent.actions import GRID, Point
from phone_agent.core.screen import Box, Element
from phone_agent.perception import labels
from phone_agent.perception.controls import Control, control_at
from phone_agent.perception.layout import Layout
from phone_agent.perception.ocr import WHOLE, OcrPage

TITLE_BAR = Box(0, 30, GRID, 130)


class ScreenView:
    """What one screen shows. Each part is read when it is first asked for, and only once.

    Give it a picture, or an `OcrPage` that reuses the reading of the frame before. `read_tree`
    fetches the UI tree, which takes a phone seconds; without it, the tree is empty.
    """

    def __init__(
        self, source: Image | OcrPage, read_tree: Callable[[], Sequence[Element]] = tuple
    ) -> None:
        self.page = source if isinstance(source, OcrPage) else OcrPage(source)
        self.image = self.page.image
        self._read_tree = read_tree
        self._tree: Sequence[Element] | None = None
        self._controls: dict[Point, Control] = {}

    def lines(self, area: Box = WHOLE) -> list[Element]:
        """The lines of text that reach into the area, in reading order."""
        return self.page.lines(area)

    @property
    def tree(self) -> Sequence[Element]:
        """The nodes of the UI tree, each parent before its children."""
        if self._tree is None:  # before Python 3.12, `cached_property` would block other views
            self._tree = self._read_tree()
        return self._tree

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.image)

    def prepare(self) -> None:
        """Do now what every touch will need, wherever it lands."""
        labels.prepare()
        _ = self.layout.surfaces

    def control_at(self, point: Point) -> Control:
        if point not in self._controls:
            self._controls[point] = control_at(self.page, self.layout, point)
        return self._controls[point]

    def texts(self, area: Box = WHOLE) -> list[str]:
        return [line.text for line in self.lines(area) if area.holds(line.box.centre)]

    def row(self, line: Element) -> list[str]:
        y = line.box.centre[1]
        return [other.text for other in self.lines(Box(0, y, GRID, y))]

    def money_title(self) -> str | None:
        """The title, if it is one such as Checkout or Transfer."""
        titles = self.texts(TITLE_BAR)
        return next((one for one in titles if labels.shows("money_page", one, whole=True)), None)

    def totals(self, area: Box = WHOLE) -> list[Element]:
        priced = [line for line in self.lines(area) if self._amounts_in(line)]
        return [line for line in priced if labels.shows("total", " ".join(self.row(line)))]

    def amounts(self, near: Point, area: Box = WHOLE) -> list[str]:
        """The sums at stake, likeliest first: the control's own and the totals, or the largest."""
        lines = sorted(self.lines(area), key=lambda line: self.layout.gap(near, line.box)[1])
        priced = [line for line in lines if self._amounts_in(line)]
        named = [*self.control_at(near).lines, *self.totals(area)]
        chosen = [line for line in priced if line in named]
        if priced and not chosen:
            chosen = [max(priced, key=lambda line: self.layout.size(line.box)[1] // 4)]
        return [amount for line in chosen for amount in self._amounts_in(line)]

    def _amounts_in(self, line: Element) -> list[str]:
        """A currency sign is often set apart from its number, or left out beside a total."""
        if found := labels.amounts(line.text):
            return found
        number = re.search(r"\d[\d,]*(\.\d\d?)?$", line.text)
        if not number:
            return []
        row = " ".join(self.row(line))
        joined = [amount for amount in labels.amounts(row) if amount.endswith(number[0])]
        return joined or ([number[0]] if number[1] and labels.shows("total", row) else [])
