"""Carries a run's records to its budget, its journal and its listeners."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from phone_agent.core.errors import Stop
from phone_agent.guards.limits import Budget
from phone_agent.guards.secrets import Secrets
from phone_agent.records import (
    Corrected,
    Ended,
    Intent,
    Listener,
    Notice,
    Record,
    Started,
    Thinking,
)


class EventBus:
    """Gives each record, with its secrets scrubbed, to every listener, one record at a time.

    A listener ends the run by raising `Stop`. The others still hear that record, so that the
    journal and the plan stay whole. A notice may come from a worker or from the clean-up, so a
    `Stop` raised on one, on a correction or on the start takes effect at the next record or wait.
    """

    def __init__(self, secrets: Secrets, budget: Budget, listeners: Iterable[Listener]) -> None:
        self._secrets = secrets
        self._listeners: list[Listener] = [budget, *listeners]
        self._lock = threading.RLock()
        self._stop: Stop | None = None
        self._held_back = ""
        """The end of the streamed thinking, while it could be the start of a secret."""

    def emit(self, record: Record) -> None:
        with self._lock:
            if isinstance(record, Thinking):
                text, self._held_back = self._secrets.split(self._held_back + record.text)
                self._deliver(Thinking(text=text))
            else:
                if self._held_back:
                    text, self._held_back = self._held_back, ""
                    self._deliver(Thinking(text=text))
                self._deliver(self._secrets.scrub(record))
            if not isinstance(record, Started | Notice | Corrected | Ended):
                self.raise_stop()

    def raise_stop(self) -> None:
        """Raise the `Stop` that a listener has raised, if there is one."""
        stop, self._stop = self._stop, None
        if stop:
            raise stop

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        """Let one more listener hear the records that are emitted inside the block."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def _deliver(self, record: Record) -> None:
        """The journal hears of an intent last, and only if nobody stopped it; of the end, first."""
        for listener in self._listeners[:: -1 if isinstance(record, Ended) else 1]:
            if self._stop and isinstance(record, Intent):
                return
            try:
                listener(record)
            except Stop as stop:
                self._stop = self._stop or stop
