"""Names the control that an action presses, for progress lines and reports."""

from phone_agent.actions import Action, DoubleTap, LongPress, Point, Tap
from phone_agent.core.screen import Element, Screen
from phone_agent.guards.consent.risk import control_at
from phone_agent.perception import amounts
from phone_agent.perception.observation import Observation
from phone_agent.perception.view import ScreenView

LONGEST_LABEL = 40
MASKED = "•••"
_SIGNS = {"plus": "+", "cross": "×", "tick": "√", "bin": "🗑"}


def label_of(seen: Observation, action: Action) -> str:
    """The control's words or its icon, from the gate's own reading. Empty if it has neither.

    A key with one digit gets no name, or a run's lines would spell out a PIN.
    """
    if not isinstance(action, Tap | DoubleTap | LongPress):
        return ""
    view, point = seen.unmasked_view, action.point
    control = control_at(view, point)
    if not control.labelled(point) and (icon := view.icon_at(point)):
        lines = view.control_at(point).lines  # OCR reads the icon too, as a character such as 十
        beside = [line for line in lines if len(line.text) > 1 and not amounts.find(line.text)]
        return f"{_SIGNS[icon]} {_words(seen.screen, beside)}".strip()
    words = _words(seen.screen, control.lines or _in_field(view, point))
    return "" if len(words) == 1 and words.isdigit() else words


def _words(screen: Screen, lines: list[Element]) -> str:
    """OCR reads a search bar's magnifying glass as a Q."""
    texts = (MASKED if _is_masked(screen, line) else line.text for line in lines)
    return " ".join(texts).removeprefix("Q ")[:LONGEST_LABEL]


def _in_field(view: ScreenView, point: Point) -> list[Element]:
    """The words of a field or a search bar that is touched beside them."""
    surface = view.layout.surface_at(point)
    if not (surface and surface.low):
        return []
    inside = (line for line in view.lines(surface.box) if surface.box.holds(line.box.centre))
    return [line for line in inside if len(line.text) > 1]


def _is_masked(screen: Screen, line: Element) -> bool:
    area = line.box.within(screen.image)
    return screen.unmasked is not None and screen.unmasked.crop(area) != screen.image.crop(area)
