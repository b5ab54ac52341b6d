"""What a screen says, read in the background and only as far as anybody asks."""

import threading
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

from phone_agent.core.screen import Element, Screen
from phone_agent.perception import ocr


class ScreenText:
    """Safe from any thread. What it knows of a screen goes when the `Screen` does."""

    def __init__(self) -> None:
        self._pages = WeakKeyDictionary[Screen, ocr.OcrPage]()
        self._latest: ocr.OcrPage | None = None
        self._wanted: Screen | None = None
        self._lock = threading.Lock()
        self._reader = ThreadPoolExecutor(1, "ocr")

    def __enter__(self) -> "ScreenText":
        ocr.require_opencv()
        self._reader.submit(ocr.load)
        return self

    def __exit__(self, *_: object) -> None:
        self.rest()
        self._reader.shutdown(cancel_futures=True)

    def read(self, screen: Screen) -> list[Element]:
        """Every line, in reading order."""
        return self.page(screen).lines()

    def page(self, screen: Screen) -> ocr.OcrPage:
        """For reading a part of the screen, which is quicker: `page.lines(box)`."""
        with self._lock:
            if screen not in self._pages:
                self._pages[screen] = self._latest = ocr.OcrPage(screen.image, self._latest)
            return self._pages[screen]

    def start(self, screen: Screen) -> None:
        """Begin reading this screen, in place of any other that is being read ahead."""
        self._wanted = screen
        self._reader.submit(self._read_ahead, screen)

    def rest(self) -> None:
        """Stop reading ahead."""
        self._wanted = None

    def _read_ahead(self, screen: Screen) -> None:
        """An error here is met again by whoever asks for the text."""
        if self._wanted is screen:
            page = self.page(screen)
            for box in sorted(page.boxes(), key=lambda box: box.right - box.left):
                if self._wanted is screen:
                    page.read(box)
