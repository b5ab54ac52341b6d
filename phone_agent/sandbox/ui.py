"""What a page is made of. One list of views is drawn, touched and dumped as the UI tree."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from phone_agent.sandbox.fonts import text_width

Box = tuple[float, float, float, float]  # left, top, right, bottom, in density-independent units
Handler = Callable[[], object]
Kind = Literal["box", "text", "button", "field", "icon", "photo", "switch", "spinner", "paint"]

STATUS_BAR = 28
TITLE_BAR = STATUS_BAR + 52


@dataclass
class Field:
    """A text field's content and caret."""

    hint: str
    text: str = ""
    password: bool = False
    multiline: bool = False
    on_enter: Handler | None = None
    after_caret: int = 0
    selected: bool = False

    def set(self, text: str) -> None:
        self.text, self.after_caret, self.selected = text, 0, False

    def insert(self, text: str) -> None:
        if self.selected:
            self.set("")
        caret = len(self.text) - self.after_caret
        self.text = self.text[:caret] + text + self.text[caret:]

    def delete(self, forward: bool = False) -> None:
        caret = len(self.text) - self.after_caret
        if self.selected:
            self.set("")
        elif forward and self.after_caret:
            self.text = self.text[:caret] + self.text[caret + 1 :]
            self.after_caret -= 1
        elif not forward and caret:
            self.text = self.text[: caret - 1] + self.text[caret:]

    @property
    def shown(self) -> str:
        return "•" * len(self.text) if self.password else self.text


@dataclass(frozen=True)
class View:
    """A rectangle on a page. Equal views look the same, which is what lets frames be cached."""

    kind: Kind  # "paint" is decoration, and is not in the UI tree
    box: Box
    text: str = ""  # for an icon its shape, for a photo its seed
    id: str = ""
    desc: str = ""
    row: str = ""  # the title of the list row that holds it
    size: float = 15
    color: str = "ink"
    fill: str | None = None
    radius: float = 0
    checked: bool = False
    phase: float = 0  # of an animation
    clip: tuple[float, float] = (0, 1e6)
    entry: Field | None = field(default=None, compare=False)
    on_tap: Handler | None = field(default=None, compare=False)
    on_hold: Handler | None = field(default=None, compare=False)
    on_slide: Handler | None = field(default=None, compare=False)

    @property
    def label(self) -> str:
        return self.desc or (self.text if self.kind in ("text", "button", "field") else "")

    @property
    def visible(self) -> Box:
        left, top, right, bottom = self.box
        return left, max(top, self.clip[0]), right, min(bottom, self.clip[1])

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.visible
        return (left + right) / 2, (top + bottom) / 2

    def matches(self, label: str, row: str = "") -> bool:
        return label in (self.label, self.id) and row in ("", self.row)

    def holds(self, x: float, y: float) -> bool:
        left, top, right, bottom = self.visible
        return left <= x <= right and top <= y <= bottom


@dataclass
class PageBuilder:
    """A page being laid out, back to front."""

    width: float
    height: float
    scroll: float = 0
    views: list[View] = field(default_factory=list)
    list_area: tuple[float, float] = (0, 0)
    scroll_limit: float = 0
    on_turn: Callable[[int], object] | None = None  # of a pager: 1 for the next page, or -1
    window: slice = field(default_factory=lambda: slice(None))  # the views of the active window

    def add(self, kind: Kind, box: Box, text: str = "", **style: Any) -> None:
        self.views.append(View(kind, box, text, **style))

    def text(
        self, x: float, y: float, text: str, size: float = 15, anchor: float = 0, **style: Any
    ) -> None:
        """One line, centred on `y`. An `anchor` of 0.5 centres it on `x`, and 1 ends it there."""
        width = text_width(text, size)
        left = x - width * anchor
        box = (left, y - size * 0.7, left + width, y + size * 0.7)
        self.add("text", box, text, size=size, **style)

    def button(self, box: Box, text: str, on_tap: Handler, **style: Any) -> None:
        style = {"fill": "blue", "color": "white", "radius": (box[3] - box[1]) / 2, **style}
        self.add("button", box, text, on_tap=on_tap, **style)

    def icon(self, x: float, y: float, shape: str, radius: float = 16, **style: Any) -> None:
        box = (x - radius, y - radius, x + radius, y + radius)
        self.add("icon", box, shape, radius=radius, **style)

    @contextmanager
    def scrolling(self, top: float, bottom: float) -> Iterator[None]:
        """Views added inside are placed from y = 0, and scroll between `top` and `bottom`."""
        fixed, self.views = self.views, []
        yield
        length = max((view.box[3] for view in self.views), default=0) + 8
        self.list_area, self.scroll_limit = (top, bottom), max(0, length - (bottom - top))
        self.scroll = min(max(self.scroll, 0), self.scroll_limit)
        shift = top - self.scroll
        moved = [
            replace(
                v, box=(v.box[0], v.box[1] + shift, v.box[2], v.box[3] + shift), clip=(top, bottom)
            )
            for v in self.views
            if top < v.box[3] + shift and v.box[1] + shift < bottom
        ]
        self.views = [
            View("box", (0, top, self.width, bottom), id="list"),
            *moved,
            View("paint", (0, 0, self.width, top), fill="paper"),
            View("paint", (0, bottom, self.width, self.height), fill="paper"),
            *fixed,
        ]
