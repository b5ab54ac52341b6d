"""Stops a run at its limits: before a paid call, and for time, before a look too."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from phone_agent.config.settings import Settings
from phone_agent.core.errors import LimitReached, OutOfSteps
from phone_agent.language import tr
from phone_agent.records import Record
from phone_agent.records.tally import Tally


class Quota(NamedTuple):
    """So much of each thing that a run has a limit on."""

    steps: float
    seconds: float
    cost: float
    unpriced_tokens: float


_NAMES = {
    "steps": tr("steps"),
    "seconds": tr("seconds"),
    "cost": tr("cost"),
    "unpriced_tokens": tr("unpriced tokens"),
}


class ShareSpent(LimitReached):
    """A part of the run has used up its share. The run itself has more."""


class Budget(Tally):
    """What a run has spent, against its limits. A wait for a person is not its time."""

    def __init__(self, settings: Settings, earlier: Iterable[Record] = ()) -> None:
        super().__init__(earlier)
        self.limits = self._share = Quota(
            settings.max_steps, settings.max_time, settings.max_cost, settings.max_total_tokens
        )

    @property
    def spent(self) -> Quota:
        seconds = max(0, self.seconds + time.time() - self.latest)
        return Quota(self.model_steps, seconds, self.known_cost, self.unpriced_tokens)

    def check(self, purpose: str) -> None:
        """Call before each paid call. The last step allowed may still be checked or reported."""
        spent, limits = self.spent, self.limits
        acting = purpose == "act"
        if acting and spent.steps >= limits.steps:
            raise OutOfSteps(_reached(tr("{n} steps", n=limits.steps), "--max-steps"))
        self.check_time()
        if spent.cost >= limits.cost:
            raise LimitReached(_reached(f"${limits.cost:g}", "--max-cost"))
        if spent.unpriced_tokens >= limits.unpriced_tokens:
            tokens = tr("{n:,} tokens at an unknown price", n=limits.unpriced_tokens)
            raise LimitReached(_reached(tokens, "--max-total-tokens"))
        for name, used, share in zip(Quota._fields, spent, self._share, strict=True):
            if acting and used >= share:
                raise ShareSpent(tr("It used up its share of the run's {what}.", what=_NAMES[name]))

    def check_time(self) -> None:
        """Call before each look, since a replay or a flow's wait may make no paid call at all."""
        if self.spent.seconds >= self.limits.seconds:
            raise LimitReached(
                _reached(tr("{seconds:g} s", seconds=self.limits.seconds), "--max-time")
            )

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Allow the work inside only this fraction of what is left."""
        pairs = zip(self.spent, self.limits, strict=True)
        self._share = Quota(*(used + (limit - used) * fraction for used, limit in pairs))
        try:
            yield
        finally:
            self._share = self.limits


def _reached(limit: str, flag: str) -> str:
    return tr(
        "The task is not finished: it reached the limit of {limit}. {flag} raises it.",
        limit=limit,
        flag=flag,
    )
