"""Makes the views of one run's screens."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from PIL.Image import Image

from phone_agent.core.screen import Element
from phone_agent.perception.ocr import OcrPage
from phone_agent.perception.view import ScreenView

PAGES_KEPT = 3  # a caret blinks between two pictures, and a mask makes a third
STRIP = 128  # rows


class ScreenReader:
    """Makes a view of each picture, so that its OCR builds on that of the pictures before it.

    Views of the same picture share their text. They do not share a UI tree, since a dump shows
    the screen of the moment when it was taken. Any thread may ask.
    """

    def __init__(
        self,
        read_tree: Callable[[], Sequence[Element]] = tuple,
        original: Callable[[Image], Image] = lambda image: image,
    ) -> None:
        self._read_tree, self._original = read_tree, original
        self._pages = deque[OcrPage](maxlen=PAGES_KEPT)
        self._lock = threading.Lock()

    def view(self, image: Image) -> ScreenView:
        """A frame of the stream is read in the capture taken behind it, once that has come."""
        image = self._original(image)
        with self._lock:
            same = (page for page in self._pages if _is_identical(page.image, image))
            if not (page := next(same, None)):
                page = OcrPage(image, self._pages[0] if self._pages else None)
                self._pages.appendleft(page)
        return ScreenView(page, self._read_tree)


def _is_identical(one: Image, other: Image) -> bool:
    """Strip by strip, since Pillow's own comparison first copies both pictures whole."""
    if one is other or one.size != other.size:
        return one is other
    strips = ((0, top, one.width, top + STRIP) for top in range(0, one.height, STRIP))
    return all(one.crop(strip) == other.crop(strip) for strip in strips)
