"""What every app has: a stack of pages, text fields and a dialog."""

from __future__ import annotations

import time
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from phone_agent.sandbox.fonts import text_width, wrap
from phone_agent.sandbox.ui import STATUS_BAR, TITLE_BAR, Box, Field, Handler, PageBuilder

if TYPE_CHECKING:
    from phone_agent.sandbox.phone import SimPhone

REQUESTED = [
    f"android.permission.{name}"
    for name in ("CAMERA", "ACCESS_FINE_LOCATION", "POST_NOTIFICATIONS")
]


@dataclass(frozen=True)
class Dialog:
    """A pop-up with a message and two buttons."""

    title: str
    message: str
    no: str
    yes: str
    on_yes: Handler | None = None


class App:
    """An app on the built-in phone. A subclass draws its page NAME in a method `draw_NAME`."""

    package: str
    names: tuple[str, str]  # English, Chinese
    icon = ("dials", "#5f6b7a")
    activity = ".MainActivity"
    loading: tuple[str, ...] = ()  # pages that show a spinner first
    private: tuple[str, ...] = ()  # pages that a secure profile will not capture

    def __init__(self, phone: SimPhone) -> None:
        self.phone = phone
        self.t = phone.t
        self.popups: dict[str, Dialog] = {}  # each shows on its page until it is closed
        self.clear()

    @property
    def name(self) -> str:
        return self.t(*self.names)

    @property
    def component(self) -> str:
        return f"{self.package}/{self.activity}"

    @property
    def page(self) -> str:
        return self.stack[-1]

    @property
    def dialog(self) -> Dialog | None:
        return self.popups.get(self.page)

    def clear(self) -> None:
        """Forget the app's data, as `pm clear` does."""
        self.fields: dict[str, Field] = {}
        self.permissions: set[str] = set()
        self.stop()

    def stop(self) -> None:
        self.stack = ["home"]
        self.scrolls: dict[str, float] = {}
        self.running = False
        self.focus_on(None)
        for entry in self.fields.values():
            entry.set("")

    def focus_on(self, entry: Field | None) -> None:
        self.focus, self.keyboard = entry, entry is not None

    def go(self, page: str, focus: str = "") -> None:
        """Open a page, or return to it if it is already on the stack."""
        if page in self.stack:
            del self.stack[self.stack.index(page) :]
        self.stack.append(page)
        self.scrolls[page] = 0
        self.focus_on(self.fields.get(focus))

    def back(self) -> None:
        if self.dialog:
            del self.popups[self.page]
        elif len(self.stack) > 1:
            self.stack.pop()
            self.focus_on(None)
        else:
            self.phone.go_home()

    def draw(self, page: PageBuilder) -> None:
        getattr(self, f"draw_{self.page}")(page)

    def title_bar(self, page: PageBuilder, title: str) -> None:
        page.add("box", (0, 0, page.width, TITLE_BAR), fill="card", id="toolbar")
        nested = len(self.stack) > 1
        if nested:
            page.icon(
                26,
                STATUS_BAR + 26,
                "back",
                20,
                desc=self.t("Back", "返回"),
                id="back",
                on_tap=self.back,
            )
        if title:
            page.text(52 if nested else 18, STATUS_BAR + 26, title, 20, id="title")

    def field(self, page: PageBuilder, box: Box, name: str) -> None:
        entry = self.fields[name]
        shown = entry.shown[-80:].replace("\n", " ")
        while text_width(shown, 15) > box[2] - box[0] - 24:
            shown = shown[1:]
        focus = partial(self.focus_on, entry)
        style: dict[str, Any] = {"color": "ink" if shown else "muted", "fill": "well", "radius": 10}
        page.add("field", box, shown or entry.hint, id=name, entry=entry, on_tap=focus, **style)
        if entry is self.focus and time.monotonic() % 1 < 0.5:
            x, y = box[0] + 12 + text_width(shown, 15) + bool(shown) * 2, (box[1] + box[3]) / 2
            page.add("paint", (x - 1, y - 10, x + 0.5, y + 10), fill="blue")

    def row(
        self, page: PageBuilder, index: int, title: str, value: str = "", **style: Any
    ) -> float:
        """One line of a plain list. Returns its middle."""
        top = 8 + index * 60
        style = {"fill": "card", "radius": 12, "id": "row", **style}
        page.add("box", (10, top, page.width - 10, top + 54), row=title, **style)
        page.text(26, top + 27, title, 16, row=title, id="label")
        if value:
            page.text(page.width - 26, top + 27, value, 15, 1, color="muted", row=title, id="value")
        return top + 27

    def draw_dialog(self, page: PageBuilder, dialog: Dialog) -> None:
        lines = wrap(dialog.message, 15, 252)
        x, top = page.width / 2, page.height / 2 - 75 - 11 * len(lines)
        bottom = page.height - top
        page.add("paint", (0, 0, page.width, page.height), fill="#00000088", on_tap=lambda: None)
        page.window = slice(len(page.views), None)
        page.add("box", (x - 150, top, x + 150, bottom), fill="card", radius=20, id="dialog")
        page.text(x - 126, top + 36, dialog.title, 19, id="alertTitle")
        for index, line in enumerate(lines):
            page.text(x - 126, top + 72 + index * 22, line, id="message")

        def accept() -> None:
            self.back()
            if dialog.on_yes:
                dialog.on_yes()

        top, bottom = bottom - 60, bottom - 20
        page.button(
            (x - 126, top, x - 6, bottom),
            dialog.no,
            self.back,
            fill="well",
            color="ink",
            id="button2",
        )
        page.button((x + 6, top, x + 126, bottom), dialog.yes, accept, id="button1")
