"""The UI tree, through `uiautomator dump`. It is read only when a decision needs it.

While a dump runs, Android suspends the user's accessibility services, and apps see that one is on.
It takes about 2 s, and 11 s to fail on a page that never comes to rest.
"""

import math
import threading
import time
from collections.abc import Callable

from phone_agent.adb import dumps
from phone_agent.adb.dumps import Size
from phone_agent.adb.link import CutOff, Link
from phone_agent.config.settings import Settings
from phone_agent.core.screen import Element

_XML = "/data/local/tmp/phone-agent-ui.xml"
_DUMP = f"rm -f {_XML}; uiautomator dump {_XML}; cat {_XML}; rm -f {_XML}"
_LONGEST_DUMP = 12.0


class UiTree:
    """Call it for the nodes in document order. There are none if the app gives none in time."""

    def __init__(self, link: Link, settings: Settings, size: Callable[[], Size]) -> None:
        self._link, self._settings, self._size = link, settings, size
        self.lock = threading.RLock()
        """Android lets one program at a time read the UI tree."""
        self.may_run_until = -math.inf
        """When a dump that was given up has surely ended. Hanging up should end it at once."""

    def __call__(self) -> list[Element]:
        if not self._settings.ui_dumps:
            return []
        with self.lock:
            began = time.monotonic()
            try:
                dump = self._link.once(_DUMP, self._settings.ui_dump_timeout)
            except CutOff:
                self.may_run_until = began + _LONGEST_DUMP
                return []
        return dumps.elements(dump, self._size()) or []
