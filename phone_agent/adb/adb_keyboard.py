"""ADB Keyboard, an input method that some users have installed, which types what is broadcast."""

import shlex
import time
from base64 import b64encode

from phone_agent.adb import dumps
from phone_agent.adb.link import Link
from phone_agent.adb.stored import Undo
from phone_agent.adb.touch import Rejected, send
from phone_agent.config.settings import Settings

ADB_KEYBOARD = "com.android.adbkeyboard/.AdbIME"
_BROADCAST = "am broadcast -p com.android.adbkeyboard -a"


class AdbKeyboard:
    """Switches to it for as long as a text takes, and then back to the user's own keyboard."""

    def __init__(self, link: Link, undo: Undo, settings: Settings) -> None:
        self._link, self._undo, self._settings = link, undo, settings
        self._installed: bool | None = None
        self._enabled = False
        """Whether the user had enabled it when `installed` asked."""

    def installed(self) -> bool:
        """OPPO forbids `ime list`, and Samsung's Secure Folder breaks `pm list`, so ask both."""
        if self._installed is None:
            package = ADB_KEYBOARD.partition("/")[0]
            listing = self._link.shell(f"pm list packages {package}; ime list -s")
            installed, enabled = dumps.packages(listing), dumps.keyboards(listing)
            self._enabled = ADB_KEYBOARD in enabled
            self._installed = package in installed or self._enabled
        return self._installed

    def forget(self) -> None:
        """Ask again next time: the user has been told to install it."""
        self._installed = None

    def type(self, text: str, own: str, *, replace: bool) -> None:
        """`own` is the keyboard that is active now, and will be again."""
        try:
            self._switch(own)
            if replace:
                send(self._link, f"{_BROADCAST} ADB_CLEAR_TEXT")
                time.sleep(self._settings.text_clear_delay or 0)
            self.insert(text)
        finally:
            self._switch_back()

    def insert(self, text: str) -> None:
        """Add text at the cursor. ADB Keyboard must be the active one."""
        for start in range(0, len(text), 500):
            piece = b64encode(text[start : start + 500].encode(errors="replace")).decode()
            send(self._link, f"{_BROADCAST} ADB_INPUT_B64 --es msg {piece}")

    def active(self) -> str:
        """The keyboard in use, whichever it is."""
        return self._link.shell("settings get secure default_input_method")

    def choose(self, keyboard: str, *, enable: bool = False) -> str:
        """Gives the phone's complaint, if it has one."""
        name = shlex.quote(keyboard)
        first = f"ime enable {name}; " if enable else ""
        return dumps.complaint(self._link.shell(f"{first}ime set {name}"))

    def restore(self) -> None:
        """Put back the user's keyboard after a run that crashed."""
        if self._undo.owed.keyboard is not None:
            self._switch_back(chosen_since=self.active() != ADB_KEYBOARD)

    def _switch(self, own: str) -> None:
        if own == ADB_KEYBOARD:
            return
        enabled = self._enabled or ADB_KEYBOARD in dumps.keyboards(self._link.shell("ime list -s"))
        self._undo.note(keyboard=own, disable_adb_keyboard=not enabled)
        if complaint := self.choose(ADB_KEYBOARD, enable=not enabled):
            raise Rejected(complaint)
        deadline = time.monotonic() + 2
        while "mBoundToMethod=false" in self._link.shell("dumpsys input_method"):
            if time.monotonic() > deadline:
                break
        time.sleep(self._settings.keyboard_switch_delay or 0)

    def _switch_back(self, chosen_since: bool = False) -> None:
        owed = self._undo.owed
        if owed.keyboard is None:
            return
        if not chosen_since:
            self.choose(owed.keyboard)
        if owed.disable_adb_keyboard:
            self._link.shell(f"ime disable {ADB_KEYBOARD}")
        self._undo.note(keyboard=None, disable_adb_keyboard=False)
        time.sleep(self._settings.keyboard_restore_delay or 0)
