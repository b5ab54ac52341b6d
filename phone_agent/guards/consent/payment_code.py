"""One yes covers the entry of one payment code: up to seven keys, or typed digits and Enter."""

from dataclasses import dataclass

from phone_agent.actions import Action, DoubleTap, Press, Type
from phone_agent.guards.consent.assessment import Assessment

CODE_KEYS = 7  # six digits and OK: too few to pay twice with a code of four


@dataclass(frozen=True)
class CodeEntry:
    """The payment code that is being entered with a yes. The default is that none is."""

    stakes: object = None
    """The app and the sums that the yes was for."""
    keys_left: int = 0

    def covers(self, package: str, assessment: Assessment) -> bool:
        """Whether the action is one more key of this code, or the Enter that submits it."""
        action, kind = assessment.action, assessment.risk and assessment.risk.kind
        goes_on = kind == "code" or (kind == "pay" and isinstance(action, Press))
        same = self.stakes == (package, assessment.amounts)
        return goes_on and same and _keys(action) <= self.keys_left

    def after(self, package: str, assessment: Assessment) -> "CodeEntry":
        """What is being entered once the gate has let this action through."""
        action, kind = assessment.action, assessment.risk and assessment.risk.kind
        if kind != "code" or isinstance(action, Press):
            return CodeEntry()
        allowed = self.keys_left if self.covers(package, assessment) else CODE_KEYS
        return CodeEntry((package, assessment.amounts), allowed - _keys(action))


def _keys(action: Action) -> int:
    """How many keys of a code the action presses. A secret is taken for a whole code."""
    if isinstance(action, Type):
        return min(len(action.text), CODE_KEYS - 1)
    return 2 if isinstance(action, DoubleTap) else 1
