"""Typing any text, with nothing installed. `type` replaces the field, so it never types twice."""

import re
import shlex
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress

from phone_agent.adb import dumps
from phone_agent.adb.helper import FOCUSED, Helper, HelperFailed
from phone_agent.adb.link import CutOff, Link
from phone_agent.adb.screen_source import ScreenSource
from phone_agent.adb.stored import Undo
from phone_agent.adb.touch import Rejected, send
from phone_agent.config.files import device_data
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import ActionFailed, PhoneUnavailable
from phone_agent.core.screen import Element

ADB_KEYBOARD = "com.android.adbkeyboard/.AdbIME"
_BROADCAST = "am broadcast -p com.android.adbkeyboard -a"
LONGEST_TEXT = 20_000
CODE = re.compile("[0-9]{4,8}")
"""A PIN or a one-time code. Its last digit may submit it, and wrong tries lock an account."""
_LONGEST_KEYED = 300  # longer text is quicker pasted
_BLIND_DELETES = 60
_CTRL_A, _END, _DELETE, _FORWARD_DELETE, _PASTE = "113 29", 123, 67, 112, 279
_DOT = "[•●*]"
_FORMATTING = r"\s().,\-"  # what fields add to a number, or make of a line break
_MANGLED = r"\x00-\x1f\x7f-\x9f\ufdd0-\ufddf\ufffd-\U0010ffff"  # a UI dump may show these as ? or .


class Keyboard:
    """Types by ADB Keyboard, by `input text` or through the helper: the first that works."""

    def __init__(self, link: Link, screens: ScreenSource, undo: Undo, settings: Settings) -> None:
        self._link, self._screens, self._undo, self._settings = link, screens, undo, settings
        self.helper = Helper(link)
        self._found: Element | None = None
        self._delivered = False
        """Whether the helper has sent the text, which no keyboard can then have altered."""
        self._has_adb_keyboard: bool | None = None

    def type(self, text: str, secret: bool = False, seen: Callable[[], bool] = bool) -> None:
        """Replace the focused field's text. `seen` says whether the screen shows a change.

        A line break is never sent as the Enter key, which could submit. A secret is pasted only
        if the field cannot be set, since a keyboard may keep a history of the clipboard. A field
        that cannot be read back, as in apps that hide their tree, is taken to hold the text.
        """
        if len(text) > LONGEST_TEXT:
            raise ActionFailed(render("phone#too_long", self._settings.lang, limit=LONGEST_TEXT))
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        self._found, self._delivered, trouble = None, False, "the field did not take it"
        if self.has_adb_keyboard():
            with suppress(Rejected):
                self._broadcast(text)
                if seen() or self._holds(text, self._screens.tree()):
                    return
        if len(text) <= _LONGEST_KEYED and re.fullmatch("[ -~]*", text):
            with suppress(Rejected):
                if self._key_in(text, seen):
                    return
        try:
            with self._screens.tree.lock, self.helper.running():
                ways = (self._set, self._paste) if secret else (self._paste, self._set)
                for way in ways:
                    with suppress(HelperFailed, Rejected):
                        if way(text):
                            return
        except HelperFailed as failure:
            trouble = str(failure)
        except CutOff:
            self.restore()
            raise
        if self._delivered and self._tree_lies(text) and seen():
            return
        self._blame_field(text)
        self._has_adb_keyboard = None  # the user may now install it
        fix = device_data("quirks")["typing"]["fix"]
        raise PhoneUnavailable(f"The text could not be typed: {trouble}. {fix}")

    def append(self, text: str, secret: bool = False) -> None:
        """Add text at the cursor. It is sent once, and then only mended by replacing it."""
        if len(text) > LONGEST_TEXT:
            raise ActionFailed(render("phone#too_long", self._settings.lang, limit=LONGEST_TEXT))
        before, trouble = self._cursor_in_field(), "the keyboard changed it"
        try:
            self._add(text, secret)
            if before is not None and dumps.cursor(self._state()) == before + len(text):
                return
            # A field may format or cut a text, but only a keyboard makes Chinese of its letters.
            field = _focused(self._screens.tree())
            if not field or field.password or _kept(text, field.text):
                return
            if before is not None and dumps.cursor(self._state()) in (None, len(field.text)):
                self.type(field.text[:before] + text, secret)  # nothing stood after the cursor
                return
        except HelperFailed as failure:
            trouble = str(failure)
        fix = device_data("quirks")["typing"]["fix"]
        raise PhoneUnavailable(f"The text could not be typed: {trouble}. {fix}")

    def erase(self, count: int) -> None:
        """Outside a field the key may delete a message or a file, so it is not sent there."""
        self._cursor_in_field()
        self._press([_DELETE] * count)

    def _cursor_in_field(self) -> int | None:
        if not dumps.keyboard_shown(state := self._state()) and not _focused(self._screens.tree()):
            raise ActionFailed(render("phone#no_field", self._settings.lang))
        return dumps.cursor(state)

    def _add(self, text: str, secret: bool) -> None:
        if self.has_adb_keyboard():
            try:
                self._switch_keyboard()
                self.insert(text)
            finally:
                self._restore_keyboard()
        elif re.fullmatch("[ -~]*", text):
            self._input_text(text)
        elif secret:
            raise HelperFailed("a secret that is not ASCII would have to be pasted")
        else:
            with self._screens.tree.lock, self.helper.running():
                if not self._paste(text, replace=False):
                    raise HelperFailed("the clipboard did not take it")

    def _input_text(self, text: str) -> None:
        for piece in filter(None, re.split("(?<=%)(?=s)", text)):  # %s would be a space
            send(self._link, f"input text {shlex.quote(piece)}", 30)

    def _press(self, keys: list[int]) -> None:
        for start in range(0, len(keys), 500):
            send(self._link, f"input keyevent {' '.join(map(str, keys[start : start + 500]))}", 30)

    def has_adb_keyboard(self) -> bool:
        """OPPO forbids `ime list`, and Samsung's Secure Folder breaks `pm list`, so ask both."""
        if self._has_adb_keyboard is None:
            package = ADB_KEYBOARD.partition("/")[0]
            listing = self._link.shell(f"pm list packages {package}; ime list -s")
            installed, enabled = dumps.packages(listing), dumps.keyboards(listing)
            self._has_adb_keyboard = package in installed or ADB_KEYBOARD in enabled
        return self._has_adb_keyboard

    def shown(self) -> bool:
        return dumps.keyboard_shown(self._state())

    def active(self) -> str:
        return self._link.shell("settings get secure default_input_method")

    def choose(self, keyboard: str, *, enable: bool = False) -> str:
        """Gives the phone's complaint, if it has one."""
        name = shlex.quote(keyboard)
        first = f"ime enable {name}; " if enable else ""
        return dumps.complaint(self._link.shell(f"{first}ime set {name}"))

    def insert(self, text: str) -> None:
        """Add text at the cursor. ADB Keyboard must be the active one."""
        for start in range(0, len(text), 500):
            piece = b64encode(text[start : start + 500].encode(errors="replace")).decode()
            send(self._link, f"{_BROADCAST} ADB_INPUT_B64 --es msg {piece}")

    def restore(self) -> None:
        """Put back the user's keyboard and clipboard, from this run or from one that crashed."""
        if self._undo.owed.keyboard is not None:
            self._restore_keyboard(chosen_since=self.active() != ADB_KEYBOARD)
        if self._undo.owed.clipboard is not None:
            with suppress(HelperFailed, CutOff), self._screens.tree.lock, self.helper.running():
                if len(str(self.helper.call("getClipboard") or "")) == self._undo.owed.pasted:
                    self._restore_clipboard()
                self._undo.note(clipboard=None, pasted=0)

    def _blame_field(self, text: str) -> None:
        if (field := self._found) and field.text and text.startswith(field.text):
            raise ActionFailed(render("phone#cut_short", self._settings.lang, kept=len(field.text)))
        if field and (text.isascii() or dumps.takes_numbers(self._state())):
            raise ActionFailed(render("phone#not_taken", self._settings.lang))

    def _state(self) -> str:
        return self._link.shell("dumpsys input_method")

    def _broadcast(self, text: str) -> None:
        try:
            self._switch_keyboard()
            send(self._link, f"{_BROADCAST} ADB_CLEAR_TEXT")
            time.sleep(self._settings.text_clear_delay or 0)
            self.insert(text)
        finally:
            self._restore_keyboard()

    def _switch_keyboard(self) -> None:
        listing = self._link.workers.submit(lambda: self._link.shell("ime list -s"))
        if (own := self.active()) == ADB_KEYBOARD:
            return
        enabled = ADB_KEYBOARD in dumps.keyboards(listing.result())
        self._undo.note(keyboard=own, disable_adb_keyboard=not enabled)
        if complaint := self.choose(ADB_KEYBOARD, enable=not enabled):
            raise Rejected(complaint)
        deadline = time.monotonic() + 2
        while "mBoundToMethod=false" in self._state():
            if time.monotonic() > deadline:
                break
        time.sleep(self._settings.keyboard_switch_delay or 0)

    def _restore_keyboard(self, chosen_since: bool = False) -> None:
        owed = self._undo.owed
        if owed.keyboard is None:
            return
        if not chosen_since:
            self.choose(owed.keyboard)
        if owed.disable_adb_keyboard:
            self._link.shell(f"ime disable {ADB_KEYBOARD}")
        self._undo.note(keyboard=None, disable_adb_keyboard=False)
        time.sleep(self._settings.keyboard_restore_delay or 0)

    def _key_in(self, text: str, seen: Callable[[], bool]) -> bool:
        """`input text`. It is checked, because a pinyin keyboard turns letters into Chinese."""
        for _ in range(2):
            self._clear(len(self._found.text) if self._found else None)
            self._input_text(text)
            if dumps.cursor(self._state()) == len(text):  # 50 ms, where a UI dump takes 2 s
                return True
            tree = self._screens.tree()
            shown = field.text if (field := _focused(tree)) else ""
            left_in = text in shown or re.fullmatch(f"{_DOT}{{{len(text)},}}", shown)
            spent = CODE.fullmatch(text) and not left_in
            if spent and not (shown and text.startswith(shown)) and seen():
                return True
            if self._holds(text, tree) is not False:
                return True
            if spent:
                self._blame_field(text)
        return not text  # an empty field shows its hint as its text

    def _clear(self, length: int | None) -> None:
        """`length` is that of the field's text, if read. Before Android 13, Ctrl+A types `a`."""
        keys = None
        if length is None and self._link.sdk >= 33:
            with suppress(Rejected):
                send(self._link, f"input keycombination {_CTRL_A}")
                keys = [_FORWARD_DELETE, _DELETE, _END]  # what is left then moves the cursor
        keys = keys or [_END, *[_DELETE, _FORWARD_DELETE] * (length or _BLIND_DELETES)]
        self._press(keys)
        time.sleep(self._settings.text_clear_delay or 0)

    def _paste(self, text: str, replace: bool = True) -> bool:
        if (own := self._undo.owed.clipboard) is None:
            own = str(self.helper.call("getClipboard") or "")
        self._undo.note(clipboard=own, pasted=len(text))
        try:
            self.helper.call("setClipboard", None, text)
            if self.helper.call("getClipboard") != text:
                return False
            if replace:
                self.helper.call("clearInputText")
                time.sleep(self._settings.text_clear_delay or 0)
            send(self._link, f"input keyevent {_PASTE}")
            if not replace:
                self._helper_tree()  # it waits until the app is idle, and so has read the clipboard
            return not replace or self._arrives(text)
        finally:
            self._restore_clipboard()

    def _restore_clipboard(self) -> None:
        self.helper.call("setClipboard", None, self._undo.owed.clipboard)
        self._undo.note(clipboard=None, pasted=0)

    def _set(self, text: str) -> bool:
        try:
            self.helper.call("setText", FOCUSED, text)
        except HelperFailed:
            self._holds(text, self._helper_tree())  # names a missing field, if that is why
            raise
        return self._arrives(text)

    def _tree_lies(self, text: str) -> bool:
        """WeChat scrambles its tree. A field that only filters text shows no new characters."""
        shown = self._found.text if self._found else ""
        return not set(shown) <= set(text) and not dumps.takes_numbers(self._state())

    def _arrives(self, text: str) -> bool:
        self._delivered, deadline = True, time.monotonic() + 0.5
        while self._holds(text, self._helper_tree()) is False:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    def _helper_tree(self) -> list[Element]:
        with suppress(HelperFailed):
            dump = self.helper.call("dumpWindowHierarchy", False, 50)
            return dumps.elements(str(dump), self._screens.size()) or []
        return []

    def _holds(self, text: str, tree: list[Element]) -> bool | None:
        """Whether the focused field holds the text. None if that cannot be known."""
        field = self._found = _focused(tree)
        if field is None:
            if any(e.text for e in tree) and not self.shown():
                raise ActionFailed(render("phone#no_field", self._settings.lang))
            return None
        return _matches(field, text)


def _focused(tree: list[Element]) -> Element | None:
    return next((node for node in tree if node.focused and node.editable), None)


def _matches(field: Element, text: str) -> bool | None:
    if field.text == text:
        return True
    if field.password:
        lengths = len(text), len(text.encode("utf-16-le")) // 2
        return len(field.text) in lengths if re.fullmatch(f"{_DOT}+", field.text) else None
    ignored = f"[{_FORMATTING}{_MANGLED + '?' if re.search(f'[{_MANGLED}]', text) else ''}]"
    shown, wanted = (re.sub(ignored, "", each).casefold() for each in (field.text, text))
    return bool(field.text) and shown == wanted


def _kept(text: str, shown: str) -> bool:
    return text.casefold() in shown.casefold() or not re.search("[\u4e00-\u9fff]", shown)
