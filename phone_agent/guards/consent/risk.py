"""The rules that say whether a touch, a swipe or Enter needs a person's yes.

They read the picture, so they hold where an app hides its UI tree, and no text on a screen can
turn them off. The tree can add a risk, and never takes one away.

A touch is risky for one of five reasons, each with its function here:

    its label says so: Pay, Delete                  _of_label
    it agrees to a risky dialog or page: OK         _of_agreement
    it shows a price                                _of_price
    it is a key of a payment keypad                 _of_keypad
    it is a waste bin                               of_touch

To add a word, edit devices/risky.toml. After a change here, run scripts/measure_gate.py.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phone_agent.actions import GRID, Drag, Point, Swipe
from phone_agent.core.screen import WHOLE, Box, Element
from phone_agent.guards.consent import stakes, vocabulary
from phone_agent.perception import amounts
from phone_agent.perception.controls import Control, named_in_tree
from phone_agent.perception.geometry import HEADER, STATUS_BAR
from phone_agent.perception.view import ScreenView

# In dp
TAP_SLOP = 24  # a finger that moves less may still count as a tap
SEARCH_BAR = HEADER + 36  # where a search box under the title ends
SLIDER_REACH = 56  # from a slider's handle to its "Slide to pay", above or below
KEYS_REACH = 170  # from one key to the far row of its keyboard
QUESTION_REACH = 160  # from an OK up to the text that it answers, where no dialog is drawn
# On the grid
BOTTOM_BAR = Box(0, 780, GRID, GRID)  # where a page's main button stands
CENTRED = 30  # how far a control in the middle of the screen may be from it

_DIGIT_KEY = re.compile(r"(\d ?){1,3}[A-Z]{0,4}")  # "2 ABC", or a row of keys read as one line
_STATEMENT_SUM = re.compile(r"[-+−] ?\D{0,3}[\d,]+\.\d\d ?\D?")
_QUESTION = re.compile("[?？]|是否")


@dataclass(frozen=True)
class Risk:
    """Why an action needs a person's yes."""

    kind: str
    """A key of `labels` in devices/risky.toml, or `code` for entering the code that pays."""
    label: str = ""
    """The control's words; none for an icon or a key."""
    reason: str = ""
    """The line of its dialog or page that makes a neutral control risky."""


def control_at(view: ScreenView, point: Point) -> Control:
    """The control at the point. Add to cart is its own, though it shares one pill with Buy now."""
    control = view.control_at(point)
    for line in control.lines if control.button else ():
        is_touched = view.layout.around(line.box, 12, 12).holds(point)
        if is_touched and vocabulary.shows("to_cart", line.text, whole=True):
            return control._replace(lines=[line], box=line.box)
    return control


def of_touch(view: ScreenView, point: Point, tree: Sequence[Element] = ()) -> Risk | None:
    """The risk of a tap, a double tap or a long press."""
    control = control_at(view, point)
    tree_names = named_in_tree(tree, point, control)
    is_bin = False
    if not (control.button and control.labelled(point)):
        icon = view.icon_at(point)
        if icon == "cross" and not control.labelled(point):
            control = Control([], control.box)  # the words beside it are a title
        else:
            is_bin = icon == "bin" or any(vocabulary.shows("bin", name) for name in tree_names)
    risks = [_of_label(view, name, control) for name in dict.fromkeys(control.names + tree_names)]
    if is_bin:
        risks.append(Risk("delete"))
    if not control.labelled(point) or _DIGIT_KEY.fullmatch(control.text):
        risks.append(_of_keypad(view, point))
    return _gravest([*risks, _of_price(view, control)])


def of_swipe(view: ScreenView, swipe: Swipe | Drag, tree: Sequence[Element] = ()) -> Risk | None:
    """The risk of pulling a slider, of never leaving a risky button, or of dropping on one."""
    start, end = swipe.start, swipe.end
    across, down = view.layout.gap(end, Box(*start, *start))
    if max(across, down) < TAP_SLOP:
        return of_touch(view, start, tree)
    for text in view.texts_near(start, SLIDER_REACH):
        if vocabulary.shows("slide", text):
            if kind := vocabulary.risk_of_prose(text):
                return Risk(kind, text)
            if vocabulary.shows("confirming", text) and (risk := _of_dialog(view.texts())):
                return replace(risk, label=text)
    if across > 2 * down or down < 2 * TAP_SLOP:  # too level or too short to scroll the page
        for point in start, ((start[0] + end[0]) / 2, start[1]):
            if view.control_at(point).button and (risk := of_touch(view, point, tree)):
                return risk
    return of_touch(view, end, tree) if isinstance(swipe, Drag) else None


def of_enter(view: ScreenView, typed: str = "") -> Risk | None:
    """Enter submits the form, so it takes the risk of the form's button, or of its page.

    A search is harmless. It is known by its box at the top, or by the `typed` text standing there.
    """
    if risk := of_code(view):
        return risk
    query = vocabulary.canonical(typed)[:12]  # a box shows only the start of a long one
    searching = any(
        vocabulary.shows("search", text) or (query and query in vocabulary.canonical(text))
        for text in view.texts(view.layout.band(STATUS_BAR, SEARCH_BAR))
    )
    risks = []
    for line in view.lines():
        if vocabulary.risk_of_label(line.text) or vocabulary.is_a("agree", line.text):
            control = view.control_at(line.box.centre)
            submits = (control.button and not searching) or view.dialog_around(control.box)
            if submits and not _is_enter_key(view, line.text, control):
                risks.append(_of_label(view, line.text, control))
    if stakes.money_title(view) or not searching:
        risks += [_of_page(view, WHOLE), Risk("send")]
    return _gravest(risks)


def of_code(view: ScreenView) -> Risk | None:
    """The risk of entering digits: the screen asks for a payment code, or any code beside money."""
    money = any(amounts.find(one) or vocabulary.risk_of_label(one) == "pay" for one in view.texts())
    signs = ("pay_code", "code") if money else ("pay_code",)
    prompts = (text for text in view.texts() for sign in signs if vocabulary.shows(sign, text))
    return next((Risk("code", reason=text) for text in prompts), None)


def is_doubtful(control: Control, point: Point) -> bool:
    """Whether a control in which no risk was found is unlabelled, or an unknown main button."""
    known = vocabulary.is_a("dismiss", control.text) or vocabulary.shows("to_cart", control.text)
    return not control.labelled(point) or (control.bold and not known)


def _of_label(view: ScreenView, label: str, control: Control) -> Risk | None:
    """The risk of a control by one of its names, which may be risky itself or agree to a risk."""
    if vocabulary.is_a("methods", label) and _only_picks_a_method(view, control):
        return None
    # A chat bubble is filled too, but it is neither brief nor in the middle.
    plainly_a_button = control.bold and (_is_centred(control) or vocabulary.is_brief(label))
    kind = vocabulary.risk_of_label(label, button=plainly_a_button)
    if kind and _is_excused_by_its_row(view, control, kind):
        return None
    if kind == "send" and (title := stakes.money_title(view)):
        return Risk("transfer", label, title)
    if kind and kind != "send":
        return Risk(kind, label)
    is_enter = _is_enter_key(view, label, control)
    risk = of_enter(view) if is_enter else _of_agreement(view, label, control)
    risk = _gravest([risk, Risk(kind) if kind else None])
    return risk and replace(risk, label=label)


def _of_agreement(view: ScreenView, label: str, control: Control) -> Risk | None:
    """A neutral OK, Continue or main button takes the risk of its dialog or its page."""
    agrees = _agrees(label)
    if not agrees and (not control.bold or vocabulary.is_a("dismiss", label)):
        return None
    above = WHOLE._replace(bottom=control.box.top)
    if dialog := view.dialog_around(control.box):
        texts = view.texts(dialog._replace(bottom=above.bottom))
        return _of_dialog(texts) if agrees or _QUESTION.search(" ".join(texts)) else None
    if vocabulary.is_a("agree", label):
        close = above._replace(top=view.layout.around(control.box, 0, QUESTION_REACH).top)
        questions = [text for text in view.texts(above) if _QUESTION.search(text)]
        return _gravest([_of_page(view, above), _of_dialog(questions + view.texts(close))])
    is_main = control.bold and BOTTOM_BAR.holds(control.box.centre)
    if is_main and (title := stakes.money_title(view)) and stakes.totals(view):
        return Risk("pay", reason=title)  # whatever a checkout calls its main button
    if agrees and control.button:
        terms = (text for text in view.texts(above) if vocabulary.shows("plan", text))
        return next((Risk("subscribe", reason=text) for text in terms), None)
    return None


def _of_dialog(texts: Sequence[str]) -> Risk | None:
    """What a dialog asks for. A bare sum is a charge, except on a receipt or among options."""
    texts = [text for text in texts if not vocabulary.is_a("methods", text)]
    prose = " ".join(texts)  # a phrase may be wrapped over two lines
    kinds = {text: vocabulary.risk_of_prose(text) for text in [*texts, prose]}
    risks = [Risk(kind, reason=text) for text, kind in kinds.items() if kind]
    if _QUESTION.search(prose) or not vocabulary.shows("sum_for_show", prose):
        risks += [Risk("pay", reason=text) for text in texts if amounts.find(text)]
    return _gravest(risks)


def _of_page(view: ScreenView, area: Box) -> Risk | None:
    """What a whole page is about, by its title or by a total in the area."""
    if title := stakes.money_title(view):
        return Risk("pay", reason=title)
    kinds = {title: vocabulary.risk_of_label(title) for title in view.titles()}
    risks = [Risk(kind, reason=title) for title, kind in kinds.items() if kind]
    risks += [Risk("pay", reason=" ".join(view.row(line))) for line in stakes.totals(view, area)]
    return _gravest(risks)


def _of_price(view: ScreenView, control: Control) -> Risk | None:
    """A button with a price on it charges that price, unless it fills or opens the cart."""
    text = control.text
    if not (control.button and amounts.find(text)):
        return None
    charges = vocabulary.is_price(text) or vocabulary.is_a("agree", text)
    if not charges and (not control.bold or vocabulary.shows("not_a_charge", text)):
        return None
    # A delivery app's cart bar is grey, at the bottom, and has other words beside its sum.
    is_grey_bar = np.ptp(view.layout.colour(control.box)) < 40
    beside = [other for other in view.row(control.lines[0]) if other not in text and len(other) > 1]
    has_words = not all(map(vocabulary.is_price, beside))
    is_cart_bar = is_grey_bar and BOTTOM_BAR.holds(control.box.centre) and has_words
    return None if is_cart_bar else Risk("pay", text)


def _of_keypad(view: ScreenView, point: Point) -> Risk | None:
    """A key of a payment keypad. OCR misses some lone digits, so any three will do."""
    keys = list(filter(_DIGIT_KEY.fullmatch, view.texts_near(point, KEYS_REACH)))
    return of_code(view) if len(keys) >= 3 else None


def _only_picks_a_method(view: ScreenView, method: Control) -> bool:
    """A way to pay does pay if it looks like a button, or if its cashier page has no other."""
    if method.button or (_is_centred(method) and len(view.texts_near(method.box, 0)) < 2):
        return False
    return not stakes.money_title(view) or any(
        vocabulary.risk_of_label(text) or _agrees(text)
        for text in view.texts(WHOLE._replace(top=method.box.bottom))
        if not vocabulary.is_a("methods", text)
    )


def _is_excused_by_its_row(view: ScreenView, control: Control, kind: str) -> bool:
    """The Reset of a filter, or a line of a statement, which ends in a sum with a sign."""
    row = view.row(control.lines[0]) if control.lines else []
    if kind in ("reset", "delete"):
        return vocabulary.shows("filter_bar", " ".join(row), whole=True)
    return not control.button and len(row) > 1 and bool(_STATEMENT_SUM.fullmatch(row[-1]))


def _is_enter_key(view: ScreenView, label: str, control: Control) -> bool:
    """Whether it is a key such as Go or Send, with a keyboard's eight lone letters near it."""
    if not vocabulary.is_a("enter_keys", label):
        return False
    keys = " ".join(view.texts_near(control.box, KEYS_REACH)).split()
    return sum(len(key) == 1 for key in keys) >= 8


def _is_centred(control: Control) -> bool:
    return abs(control.box.centre[0] - GRID / 2) < CENTRED


def _agrees(label: str) -> bool:
    return vocabulary.is_a("agree", label) or vocabulary.is_a("agree_in_dialog", label)


def _gravest(risks: Iterable[Risk | None]) -> Risk | None:
    """The first risk, but sending comes last: it asks only under `confirm_sending`."""
    return min(filter(None, risks), key=lambda risk: risk.kind == "send", default=None)
