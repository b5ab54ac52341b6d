"""Adds up a run from its records, live or stored."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable

from phone_agent.actions import Finish
from phone_agent.core.outcome import Usage
from phone_agent.records import Asked, Called, Decided, Record, Result, Started

ACTIONS_KEPT = 8


class Tally:
    """A listener that counts steps, time and cost, going on from a stored run's records."""

    def __init__(self, earlier: Iterable[Record] = ()) -> None:
        self.usage: dict[str, Usage] = defaultdict(Usage)
        self.steps = self.model_steps = self.unpriced_tokens = 0
        self.seconds = self.known_cost = 0.0
        self.latest = time.time()
        self.done: deque[str] = deque(maxlen=ACTIONS_KEPT)
        self._doing = ""
        for record in earlier:
            self(record)

    @property
    def total(self) -> Usage:
        return sum(self.usage.values(), Usage())

    def __call__(self, record: Record) -> None:
        if not isinstance(record, Started):  # the gap before a resume is not the run's time
            self.seconds += record.at - self.latest
        self.latest = record.at
        match record:
            case Asked():
                self.seconds -= record.seconds
            case Decided(decision=decision):
                self.steps = record.step
                self.model_steps += decision.source == "model"
                ends = isinstance(decision.action, Finish)
                self._doing = "" if ends else f"{record.step}. {decision.action}"
            case Result(ok=True) if self._doing:
                self.done.append(self._doing)
            case Called(usage=usage):
                self.usage[record.purpose] += usage
                self.known_cost += usage.cost or 0
                self.unpriced_tokens += usage.tokens if usage.cost is None else 0
