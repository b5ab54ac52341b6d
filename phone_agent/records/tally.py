"""Adds up a run from its records, live or stored."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable

from phone_agent.actions import Finish, PhoneAction, Wait
from phone_agent.core.outcome import Basis, Usage
from phone_agent.language import tr
from phone_agent.records import (
    Asked,
    Called,
    Decided,
    FlowStep,
    Intent,
    Record,
    Result,
    Started,
    Verified,
)
from phone_agent.records.plan import Concluded

ACTIONS_KEPT = 8
_DOUBTS = {
    True: "",
    None: tr(" (may have landed)"),
    False: tr(" (failed, but may have had an effect)"),
}


class Tally:
    """A listener that counts steps, time and cost, going on from a stored run's records."""

    def __init__(self, earlier: Iterable[Record] = ()) -> None:
        self.usage: dict[str, Usage] = defaultdict(Usage)
        self.steps = self.model_steps = self.replayed = self.unpriced_tokens = 0
        self.seconds = self.known_cost = 0.0
        self.latest = time.time()
        self.done: deque[str] = deque(maxlen=ACTIONS_KEPT)
        self.bases: dict[Basis, None] = {}
        """What speaks for success so far, in order."""
        self._doing, self._is_replayed = "", False
        self._claim: list[Basis] = []
        self._sent: dict[int, tuple[str, bool | None]] = {}
        for record in earlier:
            self(record)

    @property
    def total(self) -> Usage:
        return sum(self.usage.values(), Usage())

    @property
    def sent(self) -> list[str]:
        """Every action that left for the phone. One with no result may have landed."""
        return [f"{step}. " + action + _DOUBTS[ok] for step, (action, ok) in self._sent.items()]

    def __call__(self, record: Record) -> None:
        if not isinstance(record, Started):  # the gap before a resume is not the run's time
            self.seconds += record.at - self.latest
        self.latest = record.at
        self._note_sent(record)
        self._note_bases(record)
        match record:
            case Asked():
                self.seconds -= record.seconds
            case Decided(decision=decision):
                self.steps = record.step
                self.model_steps += decision.source == "model"
                self._is_replayed = decision.source == "recording"
                ends = isinstance(decision.action, Finish)
                self._doing = "" if ends else f"{record.step}. " + str(decision.action)
            case Result(ok=True) if self._doing:
                self.done.append(self._doing)
                self.replayed += self._is_replayed
            case Called(usage=usage):
                self.usage[record.purpose] += usage
                self.known_cost += usage.cost or 0
                self.unpriced_tokens += usage.tokens if usage.cost is None else 0

    def _note_sent(self, record: Record) -> None:
        match record:
            case Intent(action=action) if isinstance(action, PhoneAction):
                if not isinstance(action, Wait):
                    self._sent[record.step] = str(action), None
            case Result() if record.step in self._sent:
                self._sent[record.step] = self._sent[record.step][0], record.ok

    def _note_bases(self, record: Record) -> None:
        """A finish counts once it has passed the guards."""
        match record:
            case Decided(decision=decision):
                basis = "recording" if decision.source == "recording" else decision.basis
                claims = isinstance(decision.action, Finish) and decision.action.success
                self._claim = [basis] if claims and basis else []
            case Verified():
                self._claim.append("screen")
            case Result(ok=True):
                self.bases |= dict.fromkeys(self._claim)
            case FlowStep(state="passed"):
                self.bases["flow"] = None
            case Concluded(verdict="met" | "verified"):
                self.bases["plan" if record.verdict == "met" else "screen"] = None
