"""Places where a risky word does nothing risky: a title, a tab, a hint, a note, a photo.

Each excuse needs evidence from the layout, and none holds for a filled button.
"""

import re

from phone_agent.core.screen import WHOLE
from phone_agent.guards.consent import stakes, vocabulary
from phone_agent.perception import amounts, ink
from phone_agent.perception.controls import Control
from phone_agent.perception.geometry import ACTIONS, BOTTOM_BAR
from phone_agent.perception.view import ScreenView

_STATEMENT_SUM = re.compile(r"[-+−] ?\D{0,3}[\d,]+\.\d\d ?\D?")
_LEADS_ON = re.compile(r"[>›〉＞→]$|、")  # a row's arrow, or a list of what lies behind it


def excuses(view: ScreenView, label: str, control: Control, kind: str) -> bool:
    """Whether the place of a label shows that it does not do what it says."""
    if not control.lines:
        return False
    row = view.row(control.lines[0])
    if kind in ("reset", "delete") and vocabulary.shows("filter_bar", " ".join(row), whole=True):
        return True
    if vocabulary.shows("undo", label, whole=True) and _is_a_filter_sheet(view, control):
        return True
    if vocabulary.shows("stay", " ".join(row)) and not control.button:
        return True
    if control.bold or kind == "send":
        return False
    if _is_hint(view, label, control, row):
        return True
    if kind in vocabulary.DESTRUCTIVE:
        return False
    if _is_note(label, control, row):
        return True
    is_statement = len(row) > 1 and bool(_STATEMENT_SUM.fullmatch(row[-1]))
    is_title = view.layout.in_header(control.box.bottom) and control.box.centre[0] < ACTIONS
    is_title = is_title and not _LEADS_ON.search(label)
    return not control.button and (
        is_statement or is_title or _is_in_a_menu(view, label, row) or _is_in_a_photo(view, control)
    )


def names_a_folder(view: ScreenView, label: str) -> bool:
    """Whether it is the Trash of a list of folders, which opens, and not that of a menu."""
    if vocabulary.shows("bin_folder", label, whole=True):
        return True
    return vocabulary.shows("bin", label, whole=True) and any(
        vocabulary.shows("folder", text, whole=True) for text in view.texts()
    )


def only_picks_a_method(view: ScreenView, method: Control) -> bool:
    """A way to pay does pay if it looks like a button, or if its cashier page has no other."""
    is_alone = view.layout.is_centred(method.box) and len(view.texts_near(method.box, 0)) < 2
    if method.button or is_alone:
        return False
    return not stakes.money_title(view) or any(
        vocabulary.risk_of_label(text) or vocabulary.agrees(text)
        for text in view.texts(WHOLE._replace(top=method.box.bottom))
        if not vocabulary.is_a("methods", text)
    )


def _is_a_filter_sheet(view: ScreenView, control: Control) -> bool:
    """Whether a plain control heads a sheet that ends in Show results."""
    ends = view.texts(BOTTOM_BAR)
    return not control.bold and any(vocabulary.shows("results", end, whole=True) for end in ends)


def _is_hint(view: ScreenView, label: str, control: Control, row: list[str]) -> bool:
    """Grey words beside or under a row's harmless name. A brief grey Remove is a control."""
    line, *heads = control.lines
    if control.button or label != line.text:
        return False
    if not heads:
        y = line.box.centre[1]
        level = view.lines(WHOLE._replace(top=y, bottom=y, right=line.box.left))
        heads = [one for one in level if one != line and len(one.text) > 1][:1]
    describes = _LEADS_ON.search(label) or _LEADS_ON.search(row[-1])
    return bool(describes or not vocabulary.is_brief(label)) and any(
        ink.is_greyer(view.layout, line.box, head.box) and not vocabulary.risk_of_label(head.text)
        for head in heads
        if not amounts.find(head.text)  # under a price, Buy means it
    )


def _is_note(label: str, control: Control, row: list[str]) -> bool:
    """The text of a field whose caption, over it or before it, is Note or the like."""
    captions = [line.text for line in control.lines[1:]] + row[:1]
    is_named = vocabulary.is_a("entries", label)
    return is_named and any(vocabulary.shows("note", text, whole=True) for text in captions)


def _is_in_a_menu(view: ScreenView, label: str, row: list[str]) -> bool:
    """A tab, or an icon of a grid: the name of a page, in a row of three or more such names."""
    names = {text for text in row if sum(map(str.isalpha, text)) > 1}
    return (
        vocabulary.is_a("entries", label)
        and len(names) >= 3
        and not any(re.search(r"\d", text) for text in names)
        and not any(vocabulary.is_a("dismiss", text) for text in names)
        and (len(names) > 3 or not stakes.headline(view))
    )


def _is_in_a_photo(view: ScreenView, control: Control) -> bool:
    """Words of a picture. A page may lay its own over one, in a bar or beside a price."""
    box = control.lines[0].box
    in_a_bar = view.layout.in_header(box.top) or BOTTOM_BAR.holds(box.centre)
    if in_a_bar or not ink.is_on_a_photo(view.layout, box):
        return False
    return not (stakes.in_row(view, control) or stakes.headline(view) or stakes.totals(view))
