"""A view whose text is given, so that no OCR runs."""

from PIL import Image

from phone_agent.core.screen import WHOLE
from phone_agent.perception.ocr import OcrPage


class KnownText(OcrPage):
    def __init__(self, lines, image=None):
        super().__init__(image or Image.new("RGB", (400, 800)))
        self.known = list(lines)

    def boxes(self, area=WHOLE):
        return [line.box for line in self.lines(area)]

    def lines(self, area=WHOLE):
        return [line for line in self.known if line.box.overlaps(area)]
