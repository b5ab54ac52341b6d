import json
import random

import pytest
from PIL import Image, ImageDraw

from phone_agent.actions import Tap
from phone_agent.core.screen import Screen
from phone_agent.perception import ocr
from phone_agent.sandbox.endpoint import image_of

TAP = Tap(point=(500, 320))
SMALL_PRINT = "Total 128.50 with 3 items"


def photo(size, grain, seed=0):
    """A screen that is all photograph, but for a strip with small red print."""
    rng = random.Random(seed)
    colours = Image.frombytes("RGB", (9, 20), rng.randbytes(540)).resize(size)
    noise = Image.frombytes("RGB", size, rng.randbytes(size[0] * size[1] * 3))
    image = Image.blend(colours, noise, grain)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 1000, size[0], 1100), "white")
    pen.text((60, 1035), SMALL_PRINT, "#e02020", font_size=size[0] * 10 // 400)  # 10 dp
    return image


@pytest.mark.parametrize(("size", "grain"), [((1080, 2400), 0.04), ((1440, 3200), 0.3)])
def test_a_photo_makes_a_small_request_that_can_still_be_read(start, size, grain):
    run = start([TAP])
    run.screen = Screen(photo(size, grain))
    run.step()
    sent = image_of(run.requests[0])
    assert len(json.dumps(run.requests[0])) < 600_000
    assert '"data:image/jpeg;base64,' in json.dumps(run.requests[0])
    assert (sent.format, sent.size) == ("JPEG", size)
    strip = sent.crop((0, 1000, size[0], 1100))
    assert [line.text for line in ocr.read(strip)] == [SMALL_PRINT]


def test_the_pictures_of_earlier_steps_get_less_room(start):
    run = start([TAP] * 3, dialect="mai-ui")
    for seed in range(3):
        run.screen = Screen(photo((1080, 2400), 0.1, seed))
        run.step()
    sizes = [len(json.dumps(m)) for m in run.requests[-1]["messages"] if ";base64," in str(m)]
    assert len(sizes) == 3 and max(sizes[:2]) < 165_000 < sizes[2]


def test_lossless_images_sends_every_pixel_as_it_is(start):
    run = start([TAP], lossless_images=True)
    run.screen = Screen(photo((540, 1200), 0.1))
    run.step()
    assert image_of(run.requests[0]).tobytes() == run.screen.image.tobytes()
