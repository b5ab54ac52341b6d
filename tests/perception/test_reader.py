"""Pictures are compared in strips, to save memory. Nothing may fall between them."""

from PIL import Image

from phone_agent.perception.reader import ScreenReader


def test_only_pictures_that_are_alike_to_the_last_pixel_share_their_text():
    reader, image = ScreenReader(), Image.new("RGB", (90, 200), "white")
    page, other = reader.view(image).page, image.copy()
    assert reader.view(image.copy()).page is page
    other.putpixel((89, 199), (254, 255, 255))
    assert reader.view(other).page is not page
