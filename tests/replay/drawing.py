"""Screens of a made-up app, unlike the built-in ones, drawn with their text known: no OCR runs."""

from PIL import Image, ImageDraw, ImageFont

from phone_agent.core.screen import Box, Element
from phone_agent.flows.replay.scene import Scene
from phone_agent.perception.view import ScreenView
from tests.perception.views import KnownText

BOOKS = ["Moby Dick", "Middlemarch", "Dubliners", "Persuasion", "Walden", "Beowulf", "Ulysses"]
OTHER_BOOKS = ["Emma", "Ivanhoe", "Dracula", "Hamlet", "Candide", "Rebecca", "Kidnapped"]


class Page:
    """Laid out in units, of which a usual screen is 360 wide; drawn at twice that."""

    def __init__(self, title="", size=(360, 780), package="org.example.books"):
        self.width, self.height = size
        self.image = Image.new("RGB", (2 * self.width, 2 * self.height), "white")
        self.draw, self.package, self.lines = ImageDraw.Draw(self.image), package, []
        if title:
            self.text(56, 56, title, 20)

    def box(self, left, top, right, bottom, fill):
        self.draw.rounded_rectangle([2 * v for v in (left, top, right, bottom)], 12, fill)
        return self

    def text(self, x, y, text, size=15, ink="#111111"):
        font = ImageFont.load_default(2 * size)
        self.draw.text((2 * x, 2 * y), text, ink, font, "lm")
        right = x + font.getlength(text) / 2
        xs, ys = 1000 / self.width, 1000 / self.height
        box = Box((x - 2) * xs, (y - 0.7 * size) * ys, (right + 2) * xs, (y + 0.7 * size) * ys)
        self.lines.append(Element(text, box))
        return self

    def button(self, x, y, label, fill="#14663c"):
        return self.box(x - 36, y - 16, x + 36, y + 16, fill).text(x - 22, y, label, 13, "white")

    def plus(self, x, y):
        self.box(x - 12, y - 12, x + 12, y + 12, "#d0421b")
        self.draw.line([2 * x - 14, 2 * y, 2 * x + 14, 2 * y], "white", 4)
        self.draw.line([2 * x, 2 * y - 14, 2 * x, 2 * y + 14], "white", 4)
        return self

    def switch(self, y, label, on):
        right = self.width - 20
        self.text(20, y, label).box(right - 44, y - 12, right, y + 12, "#2a62d9" if on else "#999")
        knob = right - 20 if on else right - 40
        return self.box(knob, y - 8, knob + 16, y + 8, "white")

    def banner(self, text, top=90):
        return self.box(10, top, self.width - 10, top + 50, "#7b3fe4").text(
            24, top + 25, text, 16, "white"
        )

    def rows(self, names, top=160, control="button"):
        """The control is lower than the row's name, and nearer to the next row's."""
        for index, name in enumerate(names):
            y = top + 84 * index
            self.text(20, y, name, 17).text(20, y + 24, "Paperback", 12, "#777777")
            if control == "button":
                self.button(self.width - 50, y + 48, "Borrow")
            else:
                self.plus(self.width - 50, y + 48)
        return self

    def dialog(self, question, yes="OK"):
        self.image.paste(self.image.point(lambda value: value * 0.6))
        self.box(30, 320, 330, 450, "white").text(50, 355, question, 17)
        return self.text(190, 420, "Cancel", 14, "#14663c").text(270, 420, yes, 14, "#14663c")

    def scene(self):
        return Scene.of(ScreenView(KnownText(self.lines, self.image)), self.package)


def shelf(names=BOOKS, title="Library", **more):
    control = more.pop("control", "button")
    return Page(title, **more).rows(names, control=control)
