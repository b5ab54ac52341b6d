"""Pictures are compared and searched in parts, to save memory. Nothing may fall between them."""

import pytest
from PIL import Image

from phone_agent.perception import ocr
from phone_agent.perception.reader import ScreenReader
from tests.gate.sketch import Sketch


@pytest.mark.parametrize("size", [(400, 880), (880, 400)])
def test_a_line_where_the_halves_meet_is_read_once_and_in_its_place(size):
    sketch, places = Sketch(size=size), {"Green tea": 100, "Total 42.50": 500, "Pay now": 900}
    for text, y in places.items():
        sketch.text(size[0] / 2, size[1] * y / 1000, text, size=24)
    found = ocr.read(sketch.image)
    assert [line.text for line in found] == list(places)
    assert [line.box.centre[1] for line in found] == pytest.approx(list(places.values()), abs=12)


def test_only_pictures_that_are_alike_to_the_last_pixel_share_their_text():
    reader, image = ScreenReader(), Image.new("RGB", (90, 200), "white")
    page, other = reader.view(image).page, image.copy()
    assert reader.view(image.copy()).page is page
    other.putpixel((89, 199), (254, 255, 255))
    assert reader.view(other).page is not page
