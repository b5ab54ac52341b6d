"""One screen, as the gate, the flows and replay all read it."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import cached_property

from PIL.Image import Image

from phone_agent.actions import GRID, Point
from phone_agent.core.screen import WHOLE, Box, Element
from phone_agent.perception import amounts, dialogs, icons
from phone_agent.perception.controls import Control, control_at
from phone_agent.perception.geometry import FULL_WIDTH, HEADER
from phone_agent.perception.layout import Layout
from phone_agent.perception.ocr import OcrPage
from phone_agent.perception.thumbnail import Line, shrink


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
        self._read_tree, self._tree_lock = read_tree, threading.Lock()
        self._tree: Sequence[Element] | None = None
        self._controls: dict[Point, Control] = {}

    def lines(self, area: Box = WHOLE) -> list[Element]:
        """The lines of text that reach into the area, in reading order."""
        return self.page.lines(area)

    @property
    def tree(self) -> Sequence[Element]:
        """The nodes of the UI tree, each parent before its children."""
        with self._tree_lock:  # a dump that another thread has begun is waited for, not repeated
            if self._tree is None:
                self._tree = self._read_tree()
        return self._tree

    @property
    def tree_if_read(self) -> Sequence[Element]:
        return self._tree or ()

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.image)

    def control_at(self, point: Point) -> Control:
        if point not in self._controls:
            self._controls[point] = control_at(self.page, self.layout, point)
        return self._controls[point]

    def texts(self, area: Box = WHOLE) -> list[str]:
        """The texts whose middle is in the area."""
        return [line.text for line in self.lines(area) if area.holds(line.box.centre)]

    def texts_near(self, place: Box | Point, reach: float) -> list[str]:
        """The texts in the rows that are within so many dp above and below."""
        return self.texts(self.layout.around(place, FULL_WIDTH, reach))

    def row(self, line: Element) -> list[str]:
        """The texts that are level with the line, its own among them."""
        y = line.box.centre[1]
        return [other.text for other in self.lines(Box(0, y, GRID, y))]

    def titles(self) -> list[str]:
        """The texts that may be the page's title. An app may hide the status bar."""
        return self.texts(self.layout.band(0, HEADER))

    def amounts_in(self, line: Element) -> list[amounts.Amount]:
        """The sums in a line. A currency sign is often set apart from its number."""
        found, number = amounts.find(line.text), re.search(r"\d[\d,]*(\.\d\d?)?$", line.text)
        if found or not number:
            return found
        in_row = amounts.find(" ".join(self.row(line)))
        return [amount for amount in in_row if amount.text.endswith(number[0])]

    def icon_at(self, point: Point) -> icons.Icon | None:
        return icons.icon_at(self.page, self.layout, point)

    def dialog_around(self, control: Box) -> Box | None:
        return dialogs.panel_around(self.layout, control)

    @cached_property
    def thumbnail(self) -> tuple[Image, list[Line]]:
        """A small picture, and the lines of text with their places and colours in it."""
        return shrink(self.image, self.lines())
