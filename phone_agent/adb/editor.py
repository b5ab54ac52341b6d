"""The text field that has the focus: as the input method service and a UI tree show it."""

import re
from dataclasses import dataclass

from phone_agent.config.files import device_data
from phone_agent.core.screen import Element

DOT = "[•●*]"
_MULTI_LINE = 0x20000
_PASSWORDS = (0x81, 0x91, 0xE1, 0x12)  # hidden, visible, on a web page, and a PIN
_FORMATTING = r"\s().,\-"  # what fields add to a number, or make of a line break
_MANGLED = r"\x00-\x1f\x7f-\x9f\ufdd0-\ufddf\ufffd-\U0010ffff"  # a UI dump may show these as ? or .


@dataclass(frozen=True)
class Editor:
    """What `dumpsys input_method` says. That takes 50 ms, and works where an app hides its tree."""

    served: bool | None = None
    """Whether a field takes keys. None if the dump does not say."""
    keyboard: str = ""
    keyboard_shown: bool = False
    input_type: int = 0
    cursor: int | None = None
    """How many characters stand before it. None while text is selected or being composed."""

    @classmethod
    def read(cls, dump: str) -> "Editor":
        """Earlier fields and clients are listed too, before the focused one."""

        def last(pattern: str) -> str:
            return str(["", *re.findall(pattern, dump)][-1])

        shown, kind = "mInputShown=true" in dump, last(r"\binputType=0x([0-9a-f]+)")
        input_type, served = int(kind or "0", 16), None
        if connection := last(r"mServedInputConnection(?:Wrapper)?=(.+)"):
            served = not re.search(r"^null|\bfinished=true", connection)
        elif last(r"mServedView=(\w+)") == "null":
            served = False
        elif shown or kind:  # the app's own part of the dump is missing if it is slow to answer
            served = shown or input_type != 0
        at = re.search(r"mCursorSelStart=(\d{1,9}) mCursorSelEnd=\1 mCursorCandStart=-1", dump)
        cursor = int(at[1]) if at and served else None
        return cls(served, last(r"\bmCurMethodId=(\S+)"), shown, input_type, cursor)

    @property
    def takes_numbers(self) -> bool:
        """Whether it is for a number, a phone number or a date."""
        return self.input_type & 0xF in (2, 3, 4)

    @property
    def is_password(self) -> bool:
        return self.input_type & 0xFFF in _PASSWORDS

    @property
    def is_pinyin(self) -> bool:
        """Whether the keyboard is one that is known to turn letters into Chinese."""
        return bool(re.search(device_data("quirks")["typing"]["pinyin"], self.keyboard))

    def can_convert(self, text: str) -> bool:
        """Whether any keyboard could do so to this text. None does in a password."""
        return bool(re.search("[A-Za-z]", text)) and not (self.is_password or self.takes_numbers)

    def proves(self, text: str, selected_all: bool) -> bool:
        """Whether the cursor shows that these keys have replaced the field's text.

        Unless all was selected first, a field of several lines may have old ones left below.
        """
        if self.cursor != units(text) or (self.input_type & _MULTI_LINE and not selected_all):
            return False
        return not (self.can_convert(text) and is_spelt_out(text))


def is_spelt_out(text: str) -> bool:
    """Whether its letters stand alone, so that as Chinese it could be just as long."""
    return bool(re.search("[a-z]", text)) and not re.search("[a-z][a-z ]", text)


def focused(tree: list[Element]) -> Element | None:
    return next((node for node in tree if node.focused and node.editable), None)


def holds(field: Element | None, text: str) -> bool | None:
    """Whether the field holds the text, in any case and format. None if that cannot be known."""
    if field is None:
        return None
    if field.text == text:
        return True
    if field.password:
        lengths = len(text), units(text)
        return len(field.text) in lengths if re.fullmatch(f"{DOT}+", field.text) else None
    ignored = f"[{_FORMATTING}{_MANGLED + '?' if re.search(f'[{_MANGLED}]', text) else ''}]"
    shown, wanted = (re.sub(ignored, "", each).casefold() for each in (field.text, text))
    return bool(field.text) and shown == wanted


def units(text: str) -> int:
    """Its length as Android counts, in which an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
