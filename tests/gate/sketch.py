"""Draws the screens on which the gate's rules are tested."""

import pytest
from PIL import Image, ImageDraw, ImageFont

from phone_agent.actions import Tap
from phone_agent.guards.consent.assessment import judge
from phone_agent.perception.view import ScreenView
from phone_agent.sandbox import languages
from phone_agent.sandbox.fonts import font_for

MAIN = (20, 700, 380, 750)  # where a page has its main button


class Sketch:
    """A screen of 400 by 800 dp, or of the size given."""

    def __init__(self, background="white", size=(400, 800)):
        self.size = size
        self.image = Image.new("RGB", (2 * size[0], 2 * size[1]), background)
        self.draw = ImageDraw.Draw(self.image)

    def box(self, box, fill, label="", ink="white", **more):
        self.draw.rounded_rectangle([2 * side for side in box], 8, fill, **more)
        return self.text((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, label, ink)

    def text(self, x, y, text, ink="black", anchor="mm", size=16):
        if not text.isascii() and "cn" not in languages():
            pytest.skip("no Chinese font")
        font = ImageFont.load_default(2 * size) if text.isascii() else font_for("字", 2 * size)
        self.draw.text((2 * x, 2 * y), text, ink, font, anchor)
        return self

    def row(self, y, name, value, ink="black"):
        return self.text(20, y, name, anchor="lm").text(380, y, value, ink, "rm")

    def line(self, *points, ink="black", width=4):
        self.draw.line([2 * side for side in points], ink, width)
        return self

    def bin(self, x, y, ink):
        for box in (-3, -10, 3, -8), (-8, -8, 8, -6.5), (-6, -4, 6, 9):
            self.draw.rectangle([2 * (a + b) for a, b in zip(box, (x, y, x, y), strict=True)], ink)
        return self

    def tick(self, x, y, ink="black"):
        return self.line(x - 9, y, x - 3, y + 6, x + 9, y - 7, ink=ink)

    def judge(self, action, tree=()):
        return judge(ScreenView(self.image), action, tree)

    def tap(self, x, y, tree=()):
        return self.judge(Tap(point=(x * 1000 / self.size[0], y * 1000 / self.size[1])), tree)

    def risk(self, x, y, tree=()):
        risk = self.tap(x, y, tree).risk
        return risk and risk.kind
