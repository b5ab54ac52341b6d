"""Borrows the phone's clipboard for a paste, and gives it back unseen."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from phone_agent.adb.helper import Helper, HelperFailed
from phone_agent.adb.link import CutOff, Link
from phone_agent.adb.stored import Undo

_OVERLAY_SINCE = 33
_CLOSE_OVERLAY = "am broadcast -a android.intent.action.CLOSE_SYSTEM_DIALOGS"


class Clipboard:
    """The user's clipboard.

    From Android 13, whatever is put on it shows in an overlay for 6 s. So while a run looks at the
    screen, the user's own text is not put back: a model would read it.
    """

    def __init__(self, link: Link, helper: Helper, undo: Undo) -> None:
        self._link, self._helper, self._undo = link, helper, undo
        self.watched = False
        """Whether a run is looking at the screen."""

    @contextmanager
    def holding(self, text: str, secret: bool) -> Iterator[bool]:
        """Put the text on it, and give whether it took it. The helper must be running."""
        now, owed = self._read(), self._undo.owed
        is_ours = owed.clipboard is not None and len(now) == owed.pasted
        self._undo.note(clipboard=owed.clipboard if is_ours else now, pasted=len(text))
        try:
            self._write(text)
            if not (taken := self._read() == text):
                self._undo.note(pasted=len(now))
            yield taken
        finally:
            if not self._would_be_seen():
                self._give_back()
            elif secret:
                self._write("")
                self._undo.note(pasted=0)

    def restore(self) -> None:
        """Put the user's text back, unless something else has been copied since."""
        if self._undo.owed.clipboard is None or self._would_be_seen():
            return
        with suppress(HelperFailed, CutOff), self._helper.running():
            if len(self._read()) == self._undo.owed.pasted:
                self._give_back()
            self._undo.note(clipboard=None, pasted=0)

    def _would_be_seen(self) -> bool:
        return self.watched and self._link.sdk >= _OVERLAY_SINCE

    def _give_back(self) -> None:
        self._write(self._undo.owed.clipboard)
        self._undo.note(clipboard=None, pasted=0)
        if self._link.sdk >= _OVERLAY_SINCE:  # or the next run's first look may show it
            self._link.shell(_CLOSE_OVERLAY)

    def _read(self) -> str:
        return str(self._helper.call("getClipboard") or "")

    def _write(self, text: str | None) -> None:
        self._helper.call("setClipboard", None, text)
