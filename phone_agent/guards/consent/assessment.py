"""All that the gate makes of one action on one screen: its control, its risk and its sums."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from phone_agent.actions import (
    Action,
    DoubleTap,
    Drag,
    LongPress,
    Point,
    Press,
    Swipe,
    Tap,
    Touch,
    Type,
)
from phone_agent.core.screen import Box, Element
from phone_agent.guards.consent.risk import Risk, of_code, of_enter, of_stroke, of_touch
from phone_agent.perception.ocr import WHOLE
from phone_agent.perception.view import ScreenView

_Pressing = Tap | DoubleTap | LongPress
_CODE = re.compile(r"^\d+$|(\d\D{0,2}){4}|\{\{.*\}\}")  # a code's field drops all but digits


@dataclass
class Assessment:
    action: Action
    risk: Risk | None = None
    label: str = ""
    point: Point | None = None
    """Where the control is; none for a key, or a swipe that only scrolls."""
    dialog: Box | None = None
    amounts: list[str] = field(default_factory=list)
    """The sums at stake, likeliest first."""

    @property
    def serious(self) -> bool:
        """Risky by the gate's reading, or by the model's own warning."""
        return bool(self.risk) or (isinstance(self.action, Tap) and self.action.warning is not None)


def is_input(action: Action) -> bool:
    """Whether its effect depends on what the screen shows."""
    return isinstance(action, Touch | Type) or action == Press(key="enter")


def wants_tree(view: ScreenView, action: Action) -> bool:
    """Whether the picture alone leaves the control unnamed."""
    return isinstance(action, _Pressing) and not view.control_at(action.point).labelled(
        action.point
    )


def judge(
    view: ScreenView,
    action: Action,
    tree: Sequence[Element] = (),
    *,
    typed: str = "",
    sending: bool = False,
) -> Assessment:
    """`typed` is the text entered just before: it shows which field an Enter submits."""
    assessment = Assessment(action)
    if isinstance(action, _Pressing):
        assessment.risk, assessment.point = of_touch(view, action.point, tree), action.point
    elif isinstance(action, Swipe | Drag):
        assessment.risk = of_stroke(view, action, tree)
        assessment.point = action.start if assessment.risk or isinstance(action, Drag) else None
    elif isinstance(action, Press):
        assessment.risk = of_enter(view, typed)
    elif isinstance(action, Type) and _CODE.search(action.text.strip()):
        assessment.risk = of_code(view)  # the last digit pays
    if assessment.risk and assessment.risk.kind == "send" and not sending:
        assessment.risk = None

    control = view.control_at(assessment.point) if assessment.point else None
    assessment.label = assessment.risk.label if assessment.risk else control.text if control else ""
    if assessment.serious:
        assessment.dialog = view.layout.dialog_around(control.box) if control else None
        if not assessment.risk or assessment.risk.kind not in (
            "delete",
            "uninstall",
            "reset",
            "send",
        ):
            near = assessment.point or WHOLE.centre
            assessment.amounts = view.amounts(near, assessment.dialog or WHOLE) or view.amounts(
                near
            )
    return assessment
