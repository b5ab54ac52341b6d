"""Typing any text, with nothing installed. `type` replaces the field, so it never types twice."""

import re
import shlex
import time
from collections.abc import Callable
from contextlib import suppress

from phone_agent.adb import dumps
from phone_agent.adb.adb_keyboard import AdbKeyboard
from phone_agent.adb.clipboard import Clipboard
from phone_agent.adb.editor import DOT, Editor, focused, holds, is_spelt_out, units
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
from phone_agent.language import relayed, tr

LONGEST_TEXT = 20_000
CODE = re.compile("[0-9]{4,8}")
"""A PIN or a one-time code. Its last digit may submit it, and wrong tries lock an account."""
_ASCII = re.compile("[ -~]*")
_LONGEST_KEYED = 300  # longer text is quicker through the helper
_BLIND_DELETES = 60
_LAG = 0.5  # seconds by which a field may be late to take the focus, or to show its text
_CTRL_A, _END, _DELETE, _FORWARD_DELETE, _PASTE = "113 29", 123, 67, 112, 279


class Keyboard:
    """Types by ADB Keyboard, by `input text` or through the helper: the first that works.

    No key is sent unless a field has the focus. Without one, End focuses the page's first button
    and a space presses it, unseen by the gate; and Delete may delete a message or a file.
    """

    def __init__(self, link: Link, screens: ScreenSource, undo: Undo, settings: Settings) -> None:
        self._link, self._screens, self._settings = link, screens, settings
        self.adb, self.helper = AdbKeyboard(link, undo, settings), Helper(link, screens.tree)
        self.clipboard = Clipboard(link, self.helper, undo)
        self._found: Element | None = None
        self._delivered = False
        """Whether the helper has sent the text, which no keyboard can then have altered."""
        self._letters_failed = False
        """Whether letters sent as keys have been in doubt. Later ones go through the helper."""

    def type(self, text: str, secret: bool = False, seen: Callable[[], bool] = bool) -> None:
        """Replace the focused field's text. `seen` says whether the screen shows a change.

        A line break is never sent as the Enter key, which could submit. A field that cannot be
        read back, as in apps that hide their tree, is taken to hold what the helper sent.
        """
        own = self._link.workers.submit(self.adb.active) if self.adb.installed() else None
        editor = self._require_field(text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        self._found, self._delivered = None, False
        trouble: str = tr("the field did not take it")
        if own:
            with suppress(Rejected):
                self.adb.type(text, own.result(), replace=True)
                if seen() or self._holds(text, self._screens.tree()):
                    return
        can_key = len(text) <= _LONGEST_KEYED and bool(_ASCII.fullmatch(text))
        keys_first = can_key and not self._would_convert(editor, text)
        arrived = self._key_in(text, seen) if keys_first else False
        if arrived:
            return
        try:
            with self.helper.running():
                if self._set(text) or self._paste(text, secret):
                    return
        except HelperFailed as failure:
            trouble = str(failure)
            if can_key and not keys_first:  # the keyboard may be in its English mode
                arrived = self._key_in(text, seen)
            if arrived or (arrived is None and not editor.is_pinyin):
                return
        except CutOff:
            self.restore()
            raise
        if self._delivered and self._tree_lies(text) and seen():
            return
        self._blame_field(text)
        raise self._cannot_type(trouble)

    def append(self, text: str, secret: bool = False) -> None:
        """Add text at the cursor. It is sent once, and then only mended by replacing it."""
        editor = self._require_field(text)
        try:
            if self.adb.installed():
                self.adb.type(text, self.adb.active(), replace=False)
            elif _ASCII.fullmatch(text) and (secret or not self._would_convert(editor, text)):
                self._input_text(text)
                self._mend(text, secret, editor)
            else:
                self._paste_at_cursor(text, secret)
        except HelperFailed as failure:
            raise self._cannot_type(str(failure)) from None

    def erase(self, count: int) -> None:
        self._require_field()
        self._press([_DELETE] * count)

    def shown(self) -> bool:
        return self._editor().keyboard_shown

    def restore(self) -> None:
        """Put back the user's keyboard and clipboard, from this run or from one that crashed."""
        self.adb.restore()
        self.clipboard.restore()

    def _editor(self) -> Editor:
        return Editor.read(self._link.shell("dumpsys input_method"))

    def _require_field(self, text: str = "") -> Editor:
        if len(text) > LONGEST_TEXT:
            raise ActionFailed(render("phone#too_long", self._settings.lang, limit=LONGEST_TEXT))
        deadline = time.monotonic() + _LAG
        while (editor := self._editor()).served is False and time.monotonic() < deadline:
            time.sleep(0.1)
        if editor.served or (editor.served is None and focused(self._screens.tree())):
            return editor
        raise ActionFailed(render("phone#no_field", self._settings.lang))

    def _would_convert(self, editor: Editor, text: str) -> bool:
        """A pinyin keyboard also keeps letters back, and would add them to whatever comes next."""
        return editor.can_convert(text) and (self._letters_failed or editor.is_pinyin)

    def _key_in(self, text: str, seen: Callable[[], bool]) -> bool | None:
        """`input text`, and whether it arrived. None if a keyboard may have changed it unseen."""
        length = None
        for _ in range(2):
            try:
                selected_all = self._clear(length)
                self._input_text(text)
            except Rejected:
                return False
            editor = self._editor()
            if editor.served is False or editor.proves(text, selected_all):
                return True  # or the text has submitted itself, and its field is gone
            letters = editor.can_convert(text)
            if letters and editor.cursor is not None and editor.cursor < len(text):
                self._letters_failed = True
                return False
            if letters and length is None and (editor.cursor or 0) > len(text):
                length = editor.cursor  # some of the old text is left
                continue
            arrived = self._holds(text, self._screens.tree())
            if arrived is None and letters:
                self._letters_failed = True
                return None
            if arrived is not False or self._was_submitted(text, seen):
                return True
            length = len(self._found.text) if self._found else None
        return not text  # an empty field shows its hint as its text

    def _was_submitted(self, text: str, seen: Callable[[], bool]) -> bool:
        """Whether a code has left its field. One that the field did not take is not tried again."""
        shown = self._found.text if self._found else ""
        left_in = text in shown or re.fullmatch(f"{DOT}{{{len(text)},}}", shown)
        if not CODE.fullmatch(text) or left_in:
            return False
        if not (shown and text.startswith(shown)) and seen():
            return True
        self._blame_field(text)
        return False

    def _clear(self, length: int | None) -> bool:
        """True if it was by Ctrl+A, which before Android 13 types `a`. `length` is the text's."""
        keys = None
        if length is None and self._link.sdk >= 33:
            with suppress(Rejected):
                send(self._link, f"input keycombination {_CTRL_A}")
                keys = [_FORWARD_DELETE, _DELETE, _END]  # what is left then moves the cursor
        self._press(keys or [_END, *[_DELETE, _FORWARD_DELETE] * (length or _BLIND_DELETES)])
        time.sleep(self._settings.text_clear_delay or 0)
        return keys is not None

    def _input_text(self, text: str) -> None:
        for piece in filter(None, re.split("(?<=%)(?=s)", text)):  # %s would be a space
            send(self._link, f"input text {shlex.quote(piece)}", 30)

    def _press(self, keys: list[int]) -> None:
        for start in range(0, len(keys), 500):
            send(self._link, f"input keyevent {' '.join(map(str, keys[start : start + 500]))}", 30)

    def _mend(self, text: str, secret: bool, before: Editor) -> None:
        """Replace what a keyboard has made of letters that were added at the cursor."""
        if not before.can_convert(text):
            return
        start, end = before.cursor, self._editor().cursor
        added = None if start is None or end is None else end - start
        if added == len(text) and not is_spelt_out(text):
            return
        field = focused(self._screens.tree())
        # A field may format or cut a text, but only a keyboard makes Chinese of its letters.
        if field and (text.casefold() in field.text.casefold() or not _has_chinese(field.text)):
            return
        if added is not None and 0 <= added <= len(text):
            self._letters_failed = True
            self._press([_DELETE] * added)
            self._paste_at_cursor(text, secret)
        elif field:
            raise HelperFailed(tr("the keyboard changed it"))

    def _paste_at_cursor(self, text: str, secret: bool) -> None:
        if secret:
            raise HelperFailed(tr("the secret would have to be pasted"))
        with self.helper.running(), self.clipboard.holding(text, secret) as taken:
            if not taken:
                raise HelperFailed(tr("the clipboard did not take it"))
            send(self._link, f"input keyevent {_PASTE}")
            self._helper_tree()  # it waits until the app is idle, and so has read the clipboard

    def _set(self, text: str) -> bool:
        """The first choice, since it leaves the clipboard alone. It needs the app's UI tree."""
        before = self._editor()
        with suppress(HelperFailed):
            self.helper.call("setText", FOCUSED, text)
            return self._arrives(text, before)
        return False

    def _paste(self, text: str, secret: bool) -> bool:
        if (before := self._editor()).served is False:
            raise ActionFailed(render("phone#no_field", self._settings.lang))
        with suppress(HelperFailed, Rejected), self.clipboard.holding(text, secret) as taken:
            if taken:
                self.helper.call("clearInputText")
                time.sleep(self._settings.text_clear_delay or 0)
                send(self._link, f"input keyevent {_PASTE}")
                return self._arrives(text, before)
        return False

    def _arrives(self, text: str, before: Editor) -> bool:
        """A cursor that has moved to the text's end saves reading the tree."""
        self._delivered, deadline = True, time.monotonic() + _LAG
        if before.cursor != units(text) == self._editor().cursor:
            return True
        while self._holds(text, self._helper_tree()) is False:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    def _helper_tree(self) -> list[Element]:
        if not self._settings.ui_dumps:
            time.sleep(_LAG)
            return []
        with suppress(HelperFailed):
            dump = self.helper.call(
                "dumpWindowHierarchy", False, 50, seconds=self._settings.ui_dump_timeout
            )
            return dumps.elements(str(dump), self._screens.size()) or []
        return []

    def _holds(self, text: str, tree: list[Element]) -> bool | None:
        self._found = focused(tree)
        return holds(self._found, text)

    def _tree_lies(self, text: str) -> bool:
        """WeChat scrambles its tree. A field that only filters text shows no new characters."""
        shown = self._found.text if self._found else ""
        return not set(shown) <= set(text) and not self._editor().takes_numbers

    def _blame_field(self, text: str) -> None:
        if (field := self._found) and field.text and text.startswith(field.text):
            raise ActionFailed(render("phone#cut_short", self._settings.lang, kept=len(field.text)))
        if field and (text.isascii() or self._editor().takes_numbers):
            raise ActionFailed(render("phone#not_taken", self._settings.lang))

    def _cannot_type(self, trouble: str) -> PhoneUnavailable:
        self.adb.forget()
        fix = relayed(device_data("quirks")["typing"]["fix"])
        return PhoneUnavailable(
            tr("The text could not be typed: {trouble}. {fix}", trouble=trouble, fix=fix)
        )


def _has_chinese(text: str) -> bool:
    return bool(re.search("[\u4e00-\u9fff]", text))
