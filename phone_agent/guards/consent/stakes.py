"""What money a page is about: its title, its totals, and the sums that a question names."""

from phone_agent.actions import Point
from phone_agent.core.screen import WHOLE, Box, Element
from phone_agent.guards.consent import vocabulary
from phone_agent.perception import amounts
from phone_agent.perception.controls import Control
from phone_agent.perception.view import ScreenView

SAME_SIZE = 4  # dp; sums whose heights differ by less are equally prominent


def money_title(view: ScreenView) -> str | None:
    """The page's title, if it is one such as Checkout or Transfer."""
    titles = (text for text in view.titles() if vocabulary.shows("money_page", text, whole=True))
    return next(titles, None)


def totals(view: ScreenView, area: Box = WHOLE) -> list[Element]:
    """The lines with a sum whose row calls it a total."""
    return [line for line in view.lines(area) if _sums_in(view, line) and _is_total(view, line)]


def sums_at_stake(view: ScreenView, near: Point, area: Box = WHOLE) -> list[str]:
    """The control's own sum and the totals, the nearest first; or else the most prominent sum."""
    lines = sorted(view.lines(area), key=lambda line: view.layout.gap(near, line.box)[1])
    priced = [line for line in lines if _sums_in(view, line)]
    own = view.control_at(near).lines
    chosen = [line for line in priced if line in own or _is_total(view, line)]
    if priced and not chosen:
        chosen = [max(priced, key=lambda line: view.layout.size(line.box)[1] // SAME_SIZE)]
    return [amount.text for line in chosen for amount in _sums_in(view, line)]


def sure_total(view: ScreenView, control: Control | None) -> amounts.Amount | None:
    """The sum on which the control and every total of the page agree."""
    lines = [*(control.lines if control else ()), *totals(view)]
    sums = [amount for line in lines for amount in _sums_in(view, line)]
    return sums[0] if len({amount.value for amount in sums}) == 1 else None


def _sums_in(view: ScreenView, line: Element) -> list[amounts.Amount]:
    """Beside a total, a number such as 18.00 is a sum with no currency too."""
    found = view.amounts_in(line)
    if found or not (bare := amounts.find(line.text, bare=True)):
        return found
    return bare[-1:] if line.text.endswith(bare[-1].text) and _is_total(view, line) else []


def _is_total(view: ScreenView, line: Element) -> bool:
    return vocabulary.shows("total", " ".join(view.row(line)))
