"""The rules that say whether a touch, a swipe or Enter needs a person's yes.

They read the picture, so they hold where an app hides its UI tree, and no text on a screen can
turn them off. The tree can add a risk, and never takes one away.

A touch is risky for one of six reasons, each with its own function or file:

    its label says so: Pay, Delete                  _of_label, _of_link
    it agrees to a risky dialog or page: OK         _of_agreement
    it shows a price                                prices.py
    it is a key of a payment keypad                 _of_keypad
    it is a waste bin, or a tick beside a sum       _of_icon
    it is a main button that nothing vouches for    _of_unknown

To add a word, edit devices/risky.toml. After a change here, run scripts/measure_gate.py.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from phone_agent.actions import Drag, Point, Swipe
from phone_agent.core.screen import WHOLE, Box, Element
from phone_agent.guards.consent import doubt, excuses, keyboard, prices, stakes, vocabulary
from phone_agent.perception import amounts, ink
from phone_agent.perception.controls import Control, named_in_tree
from phone_agent.perception.geometry import HEADER, STATUS_BAR
from phone_agent.perception.icons import Icon
from phone_agent.perception.view import ScreenView

# In dp
TAP_SLOP = 24  # a finger that moves less may still count as a tap
SEARCH_BAR = HEADER + 36  # where a search box under the title ends
SLIDER_REACH = 56  # from a slider's handle to its "Slide to pay", above or below
QUESTION_REACH = 160  # from an OK up to the text that it answers, where no dialog is drawn

_DIGIT_KEY = re.compile(r"(\d ?){1,3}[A-Z]{0,4}")  # "2 ABC", or a row of keys read as one line
_QUESTION = re.compile("[?？]|是否")
_LAST_CLAUSE = re.compile(r".*([.!?] |[。！？，] ?)(.+)")


@dataclass(frozen=True)
class Risk:
    """Why an action needs a person's yes."""

    kind: str
    """A key of `labels` in devices/risky.toml, `code` for a payment code, or `unread`."""
    label: str = ""
    """The control's words; none for an icon or a key."""
    reason: str = ""
    """The line of its dialog or page that makes a neutral control risky."""


def control_at(view: ScreenView, point: Point) -> Control:
    """The control at the point. Add to cart is its own, though it shares one pill with Buy now."""
    control, surface = view.control_at(point), view.layout.surface_at(point)
    # A filled button may have an icon, or words that OCR cannot read.
    filled = surface.box if surface and surface.bold and surface.low else None
    if filled and not any(filled.overlaps(line.box) for line in control.lines):
        return Control([], filled, bold=True)
    for line in control.lines if control.button else ():
        is_touched = view.layout.around(line.box, 12, 12).holds(point)
        if is_touched and vocabulary.shows("to_cart", line.text, whole=True):
            return control._replace(lines=[line], box=line.box)
    return control


def of_touch(view: ScreenView, point: Point, tree: Sequence[Element] = ()) -> Risk | None:
    """The risk of a tap, a double tap or a long press."""
    control = control_at(view, point)
    tree_names = named_in_tree(tree, point, control)
    icon, is_worded = None, control.labelled(point) and not control.text.isdigit()
    if not (control.button and is_worded):  # a stepper has a number, and may have a bin
        icon = view.icon_at(point)
        if icon == "cross" and not control.labelled(point):
            control = Control([], control.box)  # the words beside it are a title
        elif any(vocabulary.shows("bin", name) for name in tree_names):
            icon = "bin"
    risks = [_of_label(view, name, control) for name in dict.fromkeys(control.names + tree_names)]
    risks += [_of_link(view, control, point), _of_icon(view, icon, control, point)]
    if not control.labelled(point) or _DIGIT_KEY.fullmatch(control.text):
        risks.append(_of_keypad(view, point))
    if price := prices.charged(view, control, point):
        risks.append(Risk("pay", price))
    found = _gravest(risks)
    if (found and found.kind != "send") or icon == "plus":
        return found
    return _gravest([found, _of_unknown(view, control, point, tree_names)])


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
    if not any(map(str.isalpha, query)) and stakes.headline(view, any_number=True):
        query = ""  # what stands at the top is the sum that was typed
    searching = any(
        vocabulary.shows("search", text) or (query and query in vocabulary.canonical(text))
        for text in view.texts(view.layout.band(STATUS_BAR, SEARCH_BAR))
    )
    risks = []
    for line in view.lines():
        if vocabulary.risk_of_label(line.text) or vocabulary.is_a("agree", line.text):
            control = view.control_at(line.box.centre)
            submits = (control.button and not searching) or view.dialog_around(control.box)
            if submits and not keyboard.is_named_enter(view, line.text, control):
                risks.append(_of_label(view, line.text, control))
    if stakes.money_title(view) or not searching:
        risks += [_of_page(view, WHOLE), Risk("send")]
    return _gravest(risks)


def of_code(view: ScreenView) -> Risk | None:
    """The risk of entering digits: the screen asks for a payment code, or any code beside money."""
    money = any(amounts.find(one) or vocabulary.risk_of_label(one) == "pay" for one in view.texts())
    signs = ("pay_code", "code") if money or stakes.money_title(view) else ("pay_code",)
    prompts = (text for text in view.texts() for sign in signs if vocabulary.shows(sign, text))
    return next((Risk("code", reason=text) for text in prompts), None)


def of_secret(view: ScreenView) -> Risk | None:
    """A secret that is entered under a large sum may pay it, whatever the page's language."""
    large = stakes.headline(view)
    return large and Risk("code", reason=_said(large))


def _of_label(view: ScreenView, label: str, control: Control) -> Risk | None:
    """The risk of a control by one of its names, which may be risky itself or agree to a risk."""
    if vocabulary.is_a("methods", label) and excuses.only_picks_a_method(view, control):
        return None
    # A chat bubble is filled too, but it is neither brief nor in the middle.
    is_centred = view.layout.is_centred(control.box)
    plainly_a_button = control.bold and (is_centred or vocabulary.is_brief(label))
    kind = vocabulary.risk_of_label(label, button=plainly_a_button)
    if kind and excuses.excuses(view, label, control, kind):
        return None
    if kind == "send" and (title := stakes.money_title(view)):
        return Risk("transfer", label, title)
    if kind == "send" and (large := stakes.headline(view, any_number=True)):
        return Risk("transfer", label, _said(large))
    if kind and kind != "send":
        return Risk(kind, label)
    is_enter = keyboard.is_named_enter(view, label, control)
    risk = of_enter(view) if is_enter else _of_agreement(view, label, control)
    risk = _gravest([risk, Risk(kind) if kind else None])
    return risk and replace(risk, label=label)


def _of_link(view: ScreenView, control: Control, point: Point) -> Risk | None:
    """What follows a sentence on its line may be a link, and so a label of its own."""
    if not (control.lines and (clause := _LAST_CLAUSE.match(control.lines[0].text))):
        return None
    link = ink.tail(control.lines[0], clause.start(1))
    if point[0] < link.left:
        return None
    again = [line.text for line in view.page.read(link)]  # an underlined link is easily misread
    kinds = {label: vocabulary.risk_of_label(label) for label in [clause[2], *again]}
    return next((Risk(kind, label) for label, kind in kinds.items() if kind), None)


def _of_agreement(view: ScreenView, label: str, control: Control) -> Risk | None:
    """A neutral OK, Continue or main button takes the risk of its dialog or its page."""
    agrees = vocabulary.agrees(label)
    if not agrees and (not control.bold or vocabulary.is_a("dismiss", label)):
        return None
    above = WHOLE._replace(bottom=control.box.top)
    if dialog := view.dialog_around(control.box):
        texts = view.texts(dialog._replace(bottom=above.bottom))
        risk = _of_dialog(texts) if agrees or _QUESTION.search(" ".join(texts)) else None
        if not risk and agrees and vocabulary.shows("code", " ".join(texts)):
            risk = of_code(view)
        if risk or not agrees or vocabulary.shows("sum_for_show", " ".join(texts)):
            return risk
        return _of_large_sum(view) if vocabulary.is_a("agree", label) else None
    if vocabulary.is_a("agree", label) and not doubt.is_a_picker(view, WHOLE):
        close = above._replace(top=view.layout.around(control.box, 0, QUESTION_REACH).top)
        questions = [text for text in view.texts(above) if _QUESTION.search(text)]
        return _gravest([_of_page(view, above), _of_dialog(questions + view.texts(close))])
    if agrees and control.button:
        return _of_plan(view, above)
    return None


def _of_icon(view: ScreenView, icon: Icon | None, control: Control, point: Point) -> Risk | None:
    """A bin deletes. A tick is an OK, unless it marks a row, and a keyboard's corner is Enter."""
    if icon == "bin":
        return Risk("delete")
    if control.labelled(point):
        return None
    if keyboard.is_bare_enter(view, point):
        return of_enter(view)
    if icon == "tick" and not control.lines and (risk := _of_page(view, WHOLE)):
        return replace(risk, label="✓")
    return None


def _of_unknown(
    view: ScreenView, control: Control, point: Point, tree_names: list[str]
) -> Risk | None:
    """A main button asks beside a sum or a plan, and where its words cannot be read.

    The tree may vouch for words that OCR cannot read, but not for a button beside a sum.
    """
    is_labelled = control.labelled(point)
    is_digit = _DIGIT_KEY.fullmatch(control.text) and not doubt.has_unread_label(view, control)
    if is_digit or (is_labelled and doubt.is_harmless(control.names)):
        return None
    label = next(iter(control.names if is_labelled else tree_names), "")
    is_unread = False
    if doubt.is_main(view, control):
        area = view.dialog_around(control.box) or WHOLE
        if doubt.is_a_picker(view, area):
            return None
        if found := doubt.sum_at_stake(view, control, area):
            return Risk("pay", label, _said(found))
        if price := doubt.price_in_its_bar(view, control):
            return Risk("pay", label, price)
        if control.bold and label and (risk := _of_plan(view, WHOLE)):
            return replace(risk, label=label)
        is_known = is_labelled and (vocabulary.agrees(label) or vocabulary.risk_of_label(label))
        is_unread = control.bold and not is_known and doubt.cannot_be_read(view, control)
    is_unread = is_unread or (not is_labelled and doubt.is_unread_action(view, control, point))
    return Risk("unread", label) if is_unread and not doubt.is_harmless(tree_names) else None


def _of_plan(view: ScreenView, area: Box) -> Risk | None:
    terms = (text for text in view.texts(area) if vocabulary.is_a_plan(text))
    return next((Risk("subscribe", reason=text) for text in terms), None)


def _of_large_sum(view: ScreenView) -> Risk | None:
    large = stakes.headline(view, any_number=True)
    return large and Risk("pay", reason=_said(large))


def _of_dialog(texts: Sequence[str]) -> Risk | None:
    """What a dialog asks for. A bare sum is a charge, except on a receipt or among options."""
    texts = [text for text in texts if not vocabulary.is_a("methods", text)]
    prose = " ".join(texts)  # a phrase may be wrapped over two lines
    kinds = {text: vocabulary.risk_of_prose(text) for text in [*texts, prose]}
    risks = [Risk(kind, reason=text) for text, kind in kinds.items() if kind]
    if _QUESTION.search(prose) or not vocabulary.shows("sum_for_show", prose):
        risks += [Risk("pay", reason=text) for text in texts if amounts.may_show(text)]
    return _gravest(risks)


def _of_page(view: ScreenView, area: Box) -> Risk | None:
    """What a whole page is about, by its title, a total in the area, or its large sum."""
    if title := stakes.money_title(view):
        return Risk("pay", reason=title)
    kinds = {title: vocabulary.risk_of_label(title) for title in view.titles()}
    risks = [Risk(kind, reason=title) for title, kind in kinds.items() if kind]
    risks += [Risk("pay", reason=_said(total)) for total in stakes.totals(view, area)]
    return _gravest([*risks, _of_large_sum(view)])


def _of_keypad(view: ScreenView, point: Point) -> Risk | None:
    """A key of a payment keypad. OCR misses some lone digits, so any three will do."""
    keys = list(filter(_DIGIT_KEY.fullmatch, view.texts_near(point, keyboard.KEYS_REACH)))
    return of_code(view) if len(keys) >= 3 else None


def _said(found: stakes.Sum) -> str:
    return f"{found.caption} {found.amount.text}".strip()


def _gravest(risks: Iterable[Risk | None]) -> Risk | None:
    """The first risk, but sending comes last: it asks only under `confirm_sending`."""
    return min(filter(None, risks), key=lambda risk: risk.kind == "send", default=None)
