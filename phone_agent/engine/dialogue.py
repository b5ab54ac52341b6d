"""What a person says to a run: the tasks before it, corrections while it works, and stop."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from phone_agent.config.prompts import render
from phone_agent.core.errors import ActionFailed, BadInput, Interrupted, NeedsPerson
from phone_agent.engine.events import EventBus
from phone_agent.guards.limits import Budget
from phone_agent.guards.secrets import Secrets
from phone_agent.language import tr
from phone_agent.records import Corrected, Exchange, Notice, Record

POLL = 0.05  # seconds between two looks into the inbox, while a run waits

_Value = TypeVar("_Value")


class Overtaken(ActionFailed):
    """A correction has come since the work in hand began, so that work is dropped."""


class Unheeded(NeedsPerson):
    """A correction came while written steps were running, which cannot follow it."""


class Inbox:
    """Where any thread leaves word for a run. The run's own thread picks it up."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._texts: list[str] = []
        self._open = True

    def put(self, text: str) -> bool:
        """False if the run no longer listens."""
        with self._lock:
            if accepted := self._open and not self.stopped.is_set():
                self._texts.append(text)
            return accepted

    def take(self, *, last: bool = False) -> list[str]:
        with self._lock:
            texts, self._texts, self._open = self._texts, [], self._open and not last
            return texts


class Dialogue:
    """A run's side of the conversation. Only the run's own thread uses it.

    The run calls `attend` wherever it waits, and last of all just before an action leaves. So a
    correction or a stop takes effect at known places, however the threads are timed.
    """

    def __init__(
        self,
        inbox: Inbox,
        earlier: Sequence[Exchange],
        records: Iterable[Record],
        events: EventBus,
        secrets: Secrets,
        budget: Budget,
        lang: str,
    ) -> None:
        self.earlier = earlier
        """The tasks that this one follows up on, oldest first."""
        self.corrections = [record for record in records if isinstance(record, Corrected)]
        self._inbox, self._events, self._secrets, self._budget = inbox, events, secrets, budget
        self._lang = lang
        self._known: int | None = None
        """How many corrections the work in hand knows of, if one more would drop it."""
        self._heeded = len(self.corrections)
        """How many of them some finished piece of work knew of."""
        for correction in self.corrections:
            with suppress(BadInput):
                secrets.allow(correction.text)

    @property
    def stands_alone(self) -> bool:
        """Whether the task's sentence is all that was asked."""
        return not (self.earlier or self.corrections)

    def brief(self, task: str) -> str:
        """The task as a model is told it: after the tasks before it, and with its corrections."""
        if self.stands_alone:
            return task
        values = {"earlier": self.earlier, "corrections": self.corrections}
        return render("dialogue#brief", self._lang, task=task, **values)

    def hear(self) -> None:
        """Record the corrections that have come, and raise if the run was stopped."""
        self._record(self._inbox.take())
        self._events.raise_stop()
        # Once the main thread has ended, Python starts no worker, so the run could not go on.
        if self._inbox.stopped.is_set() or not threading.main_thread().is_alive():
            raise Interrupted

    def attend(self) -> None:
        """The same, and drop the work in hand if a correction has overtaken it."""
        self.hear()
        if self._known is not None and len(self.corrections) > self._known:
            raise Overtaken(render("dialogue#dropped", self._lang))

    @contextmanager
    def knowing(self, corrections: Sequence[Corrected]) -> Iterator[None]:
        """Work that rests on these corrections. Any later one raises `Overtaken` in it."""
        outer, self._known = self._known, len(corrections)
        try:
            self.attend()
            yield
            self.attend()
            self._heeded = len(corrections)
        finally:
            self._known = outer

    def think(self, ask: Callable[[], _Value]) -> _Value | None:
        """What a model answers, or None if a correction came meanwhile."""
        try:
            with self.knowing(self.corrections):
                return ask()
        except Overtaken:
            return None

    def pause(self, seconds: float) -> None:
        """Let time pass, until a correction or a stop."""
        until, known = time.monotonic() + seconds, len(self.corrections)
        while (left := until - time.monotonic()) > 0 and len(self.corrections) == known:
            if self._inbox.stopped.wait(min(left, POLL)):
                return
            self._record(self._inbox.take())

    def refuse_corrections(self, record: Record) -> None:
        """A listener for work that follows written steps: it stops at a correction."""
        if isinstance(record, Corrected):
            raise Unheeded(
                tr(
                    "The flow stopped, since its written steps cannot follow a correction: {words}",
                    words=record.text,
                )
            )

    def close(self, *, finished: bool) -> None:
        """Take no more. What came too late is still journalled, for a resume or a follow-up."""
        self._record(self._inbox.take(last=True))
        if finished and len(self.corrections) > self._heeded:
            text = tr("That came too late: the task had finished. A follow-up can put it right.")
            self._events.emit(Notice(text=text))

    def _record(self, texts: Sequence[str]) -> None:
        for text in texts:
            correction = Corrected(text=self._secrets.scrub(text), step=self._budget.steps)
            self.corrections.append(correction)
            try:
                self._secrets.allow(text)
            except BadInput as error:
                self._events.emit(Notice(text=str(error)))
            self._events.emit(correction)
