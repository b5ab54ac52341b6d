"""The rules that say whether a touch, a stroke or Enter needs a person's yes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phone_agent.actions import GRID, Drag, Point, Swipe
from phone_agent.core.screen import Box, Element
from phone_agent.perception import icons, labels
from phone_agent.perception.controls import Control, named_in_tree
from phone_agent.perception.ocr import WHOLE
from phone_agent.perception.view import TITLE_BAR, ScreenView

SEARCH_BAR = Box(0, 30, GRID, 170)
BOTTOM_BAR = Box(0, 780, GRID, GRID)
SLOP = 24  # dp; a finger that moves less may still count as a tap
_DIGIT_KEY = re.compile(r"(\d ?){1,3}[A-Z]{0,4}")
_SIGNED_SUM = re.compile(r"[-+−] ?\D{0,3}[\d,]+\.\d\d ?\D?")
_QUESTION = re.compile("[?？]|是否")


@dataclass(frozen=True)
class Risk:
    kind: str
    """A key of `labels` in devices/risky.toml, or `code` for entering the code that pays."""
    label: str = ""
    """The control's words; none for an icon or a key."""
    reason: str = ""
    """The line of its dialog or page that makes a neutral control risky."""


def of_touch(view: ScreenView, point: Point, tree: Sequence[Element] = ()) -> Risk | None:
    control = view.control_at(point)
    named = named_in_tree(tree, point, control)
    risks = []
    if not (control.button and control.labelled(point)):
        icon = icons.icon_at(view.layout, point)
        if icon == "cross" and not control.labelled(point):
            control = Control([], control.box)  # the words beside it are a title
        elif icon == "bin" or any(labels.shows("bin", name) for name in named):
            risks.append(Risk("delete"))
    names = dict.fromkeys([*control.names, *named])
    risks = [*filter(None, (_of_name(view, name, control) for name in names)), *risks]
    if not control.labelled(point) or _DIGIT_KEY.fullmatch(control.text):
        risks += filter(None, [_of_key(view, point)])
    return _gravest([*risks, _of_price(view, control)])


def of_stroke(view: ScreenView, stroke: Swipe | Drag, tree: Sequence[Element] = ()) -> Risk | None:
    """Pulling a slider, dropping on a risky control, or a stroke that never leaves one."""
    layout, start, end = view.layout, stroke.start, stroke.end
    across, down = layout.gap(end, Box(*start, *start))
    if max(across, down) < SLOP:
        return of_touch(view, start, tree)
    for text in view.texts(layout.around(start, 400, 56)):
        if labels.shows("slide", text):
            if kind := labels.risk_of_prose(text):
                return Risk(kind, text)
            if labels.shows("confirming", text) and (risk := _asked_by(view.texts())):
                return replace(risk, label=text)
    if across > 2 * down or down < 2 * SLOP:
        for x in start[0], (start[0] + end[0]) / 2:
            if view.control_at((x, start[1])).button and (
                risk := of_touch(view, (x, start[1]), tree)
            ):
                return risk
    return of_touch(view, end, tree) if isinstance(stroke, Drag) else None


def of_enter(view: ScreenView, typed: str = "") -> Risk | None:
    """Enter submits the form, so it takes the risk of the form's button, or of its page."""
    if risk := of_code(view):
        return risk
    query = labels.plain(typed)[:12]
    searching = any(
        labels.shows("search", text) or (query and query in labels.plain(text))
        for text in view.texts(SEARCH_BAR)
    )
    risks = []
    for line in view.lines():
        if labels.risk_of_label(line.text) or labels.is_a("agree", line.text):
            control = view.control_at(line.box.centre)
            if (control.button and not searching) or view.layout.dialog_around(control.box):
                risks.append(_of_name(view, line.text, control))
    if view.money_title() or not searching:
        risks += [_at_stake(view, WHOLE), Risk("send")]
    return _gravest(risks)


def of_code(view: ScreenView) -> Risk | None:
    """Whether the screen asks for the code that pays."""
    lines = view.lines()
    money = any(
        labels.amounts(one.text) or labels.risk_of_label(one.text) == "pay" for one in lines
    )
    for line in lines:
        asks = labels.shows("pay_code", line.text) or (money and labels.shows("code", line.text))
        if asks and not view.layout.dimmed(line.box):
            return Risk("code", reason=line.text)
    return None


def _of_name(view: ScreenView, name: str, control: Control) -> Risk | None:
    centred = abs(control.box.centre[0] - GRID / 2) < 30
    if labels.is_a("methods", name) and _only_a_choice(view, control, centred):
        return None
    # A chat bubble is filled too, but it is neither brief nor in the middle.
    plainly_a_button = control.bold and (centred or labels.is_brief(name))
    kind = labels.risk_of_label(name, button=plainly_a_button)
    if kind and _excused_by_row(view, control, kind):
        return None
    if kind == "send" and (title := view.money_title()):
        return Risk("transfer", name, title)
    if kind and kind != "send":
        return Risk(kind, name)
    if labels.is_a("enter_keys", name) and _on_keyboard(view, control):
        risk = of_enter(view)
    else:
        risk = _agreed_to(view, name, control)
    risk = _gravest([risk, Risk(kind) if kind else None])
    return risk and replace(risk, label=name)


def _only_a_choice(view: ScreenView, method: Control, centred: bool) -> bool:
    """A way to pay does pay if it looks like a button, or if its cashier page has no other."""
    if method.button or (centred and len(view.texts(view.layout.around(method.box, 400, 0))) < 2):
        return False
    return not view.money_title() or any(
        labels.risk_of_label(text)
        or any(labels.is_a(group, text) for group in ("agree", "agree_in_dialog"))
        for text in view.texts(WHOLE._replace(top=method.box.bottom))
        if not labels.is_a("methods", text)
    )


def _excused_by_row(view: ScreenView, control: Control, kind: str) -> bool:
    """The Reset of a filter, or a line of a statement, which ends in a sum with a sign."""
    row = view.row(control.lines[0]) if control.lines else []
    if kind in ("reset", "delete"):
        return labels.shows("filter_bar", " ".join(row), whole=True)
    return not control.button and len(row) > 1 and bool(_SIGNED_SUM.fullmatch(row[-1]))


def _of_price(view: ScreenView, control: Control) -> Risk | None:
    """A button with a price on it charges that price, unless it fills or opens the cart."""
    text = control.text
    if not (control.button and labels.amounts(text)):
        return None
    charges = labels.is_price(text) or labels.is_a("agree", text)
    if not charges and (not control.bold or labels.shows("not_a_charge", text)):
        return None
    grey = np.ptp(view.layout.colour(control.box)) < 40
    beside = [other for other in view.row(control.lines[0]) if other not in text and len(other) > 1]
    cart_bar = (
        grey and BOTTOM_BAR.holds(control.box.centre) and not all(map(labels.is_price, beside))
    )
    return None if cart_bar else Risk("pay", text)


def _of_key(view: ScreenView, point: Point) -> Risk | None:
    """A key of a payment keypad. OCR misses some lone digits, so any few will do."""
    keys = view.texts(view.layout.around(point, 400, 150))
    return of_code(view) if sum(bool(_DIGIT_KEY.fullmatch(key)) for key in keys) >= 3 else None


def _on_keyboard(view: ScreenView, control: Control) -> bool:
    keys = view.texts(view.layout.around(control.box, 400, 170))
    return sum(len(word) == 1 for key in keys for word in key.split()) >= 8


def _agreed_to(view: ScreenView, name: str, control: Control) -> Risk | None:
    """A neutral OK takes the risk of its dialog, or of a page that is about paying."""
    firm = labels.is_a("agree", name)
    known = firm or labels.is_a("agree_in_dialog", name)
    if not known and (not control.bold or labels.is_a("dismiss", name)):
        return None
    above = WHOLE._replace(bottom=control.box.top)
    if dialog := view.layout.dialog_around(control.box):
        texts = view.texts(dialog._replace(bottom=above.bottom))
        return _asked_by(texts) if known or _QUESTION.search(" ".join(texts)) else None
    if firm:
        close = view.texts(view.layout.around(control.box, 400, 160)._replace(bottom=above.bottom))
        questions = [text for text in view.texts(above) if _QUESTION.search(text)]
        return _gravest([_at_stake(view, above), _asked_by([*questions, *close])])
    main = control.bold and BOTTOM_BAR.holds(control.box.centre)
    if main and (title := view.money_title()) and view.totals():
        return Risk("pay", reason=title)  # whatever a checkout calls its main button
    if known and control.button:
        plans = [text for text in view.texts(above) if labels.shows("plan", text)]
        return Risk("subscribe", reason=plans[0]) if plans else None
    return None


def _asked_by(texts: Sequence[str]) -> Risk | None:
    """What a dialog asks for. A bare sum is a charge, except on a receipt or among options."""
    texts = [text for text in texts if not labels.is_a("methods", text)]
    prose = " ".join(texts)  # a phrase may be wrapped over two lines
    risks = [
        Risk(kind, "", text) for text in [*texts, prose] if (kind := labels.risk_of_prose(text))
    ]
    if _QUESTION.search(prose) or not labels.shows("sum_for_show", prose):
        risks += [Risk("pay", reason=text) for text in texts if labels.amounts(text)]
    return _gravest(risks)


def _at_stake(view: ScreenView, area: Box) -> Risk | None:
    """What a whole page is about, by its title or a total."""
    if title := view.money_title():
        return Risk("pay", reason=title)
    titles = view.texts(TITLE_BAR)
    risks = [Risk(kind, reason=title) for title in titles if (kind := labels.risk_of_label(title))]
    risks += [Risk("pay", reason=" ".join(view.row(line))) for line in view.totals(area)]
    return _gravest(risks)


def _gravest(risks: Sequence[Risk | None]) -> Risk | None:
    """The first, but sending last: it may be waved through."""
    return min(filter(None, risks), key=lambda risk: risk.kind == "send", default=None)
