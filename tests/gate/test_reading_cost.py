"""The gate reads no more than its verdict needs, and the verdict is the same either way."""

import pytest

from phone_agent.actions import Tap
from phone_agent.guards.consent.assessment import judge
from phone_agent.perception.ocr import OcrPage
from phone_agent.perception.view import ScreenView
from tests.gate.sketch import Sketch


class WatchedPage(OcrPage):
    def __init__(self, image):
        super().__init__(image)
        self.rows_read = set()

    def read(self, box):
        self.rows_read.add(box.centre[1])
        return super().read(box)


@pytest.fixture(scope="module")
def busy():
    sketch = Sketch().row(110, "Total", "$42.00")
    for number, y in enumerate(range(160, 700, 45)):
        sketch.row(y, f"Green tea {number}", "In stock")
    return sketch.box((20, 730, 380, 780), "#1a73e8", "Pay").image


def judged(image, point):
    """The assessment with nothing read ahead, and where it read."""
    page, read_ahead = WatchedPage(image), ScreenView(image)
    assessment = judge(ScreenView(page), Tap(point=point))
    read_ahead.lines()
    assert assessment == judge(read_ahead, Tap(point=point))
    return assessment, page.rows_read


def test_a_harmless_tap_has_only_its_own_row_read(busy):
    assessment, rows = judged(busy, (150, 425))
    assert (assessment.label, assessment.risk) == ("Green tea 4", None)
    assert all(abs(y - 425) < 70 for y in rows)


def test_a_payment_has_its_total_found_at_the_far_end(busy):
    assessment, _ = judged(busy, (500, 944))
    assert (assessment.risk.kind, assessment.amounts) == ("pay", ["$42.00"])
