"""The phones' live screens. Viewers pull them, so a slow one only sees fewer pictures.

A viewer gets the picture that the phone's run has: its frame stream's newest frame, or else its
last capture. With no such picture the phone is captured, once for all who are asking.
"""

import io
import secrets
import threading
import time
from collections.abc import Callable
from concurrent import futures
from typing import NamedTuple

from PIL.Image import Image

from phone_agent.adb.phone import Phone
from phone_agent.config.settings import Settings
from phone_agent.core.errors import Stop
from phone_agent.core.screen import Screen
from phone_agent.guards.secrets import Secrets
from phone_agent.perception.reader import ScreenReader

LONGEST_SIDE = 1600  # that of a stream's frame, which is then sent as it is
GAP = 0.15
"""The least time, in seconds, between two pictures of one phone, however many are watching."""
BRIEF_WAIT, TOO_OLD = 0.15, 3.0


class LivePicture(NamedTuple):
    """A screen, ready to send."""

    source: Image
    jpeg: bytes
    tag: str


class LiveScreen:
    """One phone's newest picture."""

    def __init__(
        self, settings: Callable[[], Settings], of_run: Callable[[], Image | None]
    ) -> None:
        self._settings, self._of_run = settings, of_run
        self._phone: Phone | None = None
        self._shown: LivePicture | None = None
        self._shown_at = self._asked_at = time.monotonic() - TOO_OLD
        self._coming: futures.Future[LivePicture] | None = None
        self._worker = futures.ThreadPoolExecutor(1, "phone-agent-viewer")
        self._lock = threading.Lock()

    def newest(self) -> LivePicture:
        """A browser has few connections, so a slow capture is waited for only if none is recent."""
        with self._lock:
            now = time.monotonic()
            if not self._coming or (self._coming.done() and now - self._asked_at >= GAP):
                self._coming, self._asked_at = self._worker.submit(self._take), now
            coming = self._coming
        shown = self._shown if now - self._shown_at < TOO_OLD else None
        if shown and not futures.wait([coming], BRIEF_WAIT).done:
            return shown
        return coming.result()

    def _take(self) -> LivePicture:
        held, shown = self._of_run(), self._shown
        image = held or self._capture()
        if not shown or shown.source is not image:
            jpeg = _encoded(held or self._masked(image))
            shown = self._shown = LivePicture(image, jpeg, f'"{secrets.token_hex(8)}"')
        self._shown_at = time.monotonic()
        return shown

    def _capture(self) -> Image:
        try:
            self._phone = self._phone or Phone.find(self._settings())
            return self._phone.screens.screencap.current().image
        except Stop:
            self._phone = self._shown = None
            raise

    def _masked(self, image: Image) -> Image:
        """The text is read only if the user has declared secrets."""
        reader = ScreenReader(list)
        hiding = Secrets(self._settings())
        return hiding.mask(Screen(image), lambda screen: reader.view(screen.image).lines()).image


def _encoded(image: Image) -> bytes:
    file = io.BytesIO()
    image.reduce(-(-max(image.size) // LONGEST_SIDE)).save(file, "JPEG", quality=75)
    return file.getvalue()
