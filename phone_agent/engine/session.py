"""One run: its phone, models, guards and journal, from the first check to the outcome."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

from pydantic import JsonValue

from phone_agent.actions import Finish
from phone_agent.adb.phone import Phone
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Status, Stop
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.person import Callbacks, Person
from phone_agent.core.protocols import Decider, Guard, Step
from phone_agent.engine.executor import Executor
from phone_agent.engine.loop import Loop, Recall
from phone_agent.guards.asker import Asker
from phone_agent.guards.consent.gate import Consent
from phone_agent.guards.limits import Budget
from phone_agent.guards.repetition import RepetitionGuard
from phone_agent.guards.secrets import Secrets
from phone_agent.guards.verify import Verify
from phone_agent.model.models import Models
from phone_agent.perception.reader import ScreenText
from phone_agent.records import Ended, Listener, Mode, Record, Started, Thinking
from phone_agent.runs.journal import Journal
from phone_agent.runs.lock import PhoneLock
from phone_agent.runs.store import StoredRun, history_of, kept_settings

LONGEST_TASK = 10_000


class Session:
    """Use `run`; or `open`, drive loops by hand, and `close`."""

    phone: Phone
    text: ScreenText
    executor: Executor
    journal: Journal
    lock: PhoneLock

    def __init__(
        self,
        settings: Settings,
        task: str,
        *,
        mode: Mode = "task",
        options: dict[str, JsonValue] | None = None,
        person: Person | None = None,
        listeners: Iterable[Listener] = (),
        recall: Recall = lambda task, screen: (),
        resumed: StoredRun | None = None,
        system_prompt: str | None = None,
    ) -> None:
        self.settings, self.mode, self.options = settings, mode, options or {}
        self.recall, self.resumed = recall, resumed
        self.earlier: Sequence[Record] = resumed.records if resumed else ()
        self.secrets = Secrets(settings)
        self.task = self.secrets.scrub(task.encode(errors="replace").decode())
        self.budget = Budget(settings, self.earlier)
        self.ask = Asker(person or Callbacks(), self.emit, self.secrets.scrub)
        self.models = Models(
            settings, self.emit, self.budget.check, self.secrets.scrub, system_prompt
        )
        self.listeners: list[Listener] = [self.budget, *listeners]
        self._numbers = itertools.count(self.budget.steps + 1)
        self._resources = ExitStack()
        self.end: Answer | Finish | BaseException | None = None
        self._run: str | None = None
        self._unsaid = ""

    def run(self, work: Callable[["Session"], Answer | Finish]) -> Outcome:
        """Open, do the work and close. Every way to end becomes the outcome."""
        try:
            self.open()
            end = work(self)
        except (Stop, KeyboardInterrupt) as stop:
            return self.close(stop)
        except BaseException as error:
            self.close(error)
            raise
        return self.close(end)

    def open(self) -> None:
        """Check all that can be checked for free, take the phone, and start the journal."""
        settings, keep = self.settings, self._resources.enter_context
        if not 0 < len(self.task.strip()) <= LONGEST_TASK:
            raise BadInput(f"A task is 1 to {LONGEST_TASK:,} characters long.")
        self.secrets.allow(self.task)
        self.phone = Phone.find(settings, self.emit)
        self.lock = PhoneLock(settings.home, self.phone.identity)
        self.lock.take()
        self._resources.callback(self.lock.release)
        keep(self.phone)
        self.text = keep(ScreenText())
        self._consent = keep(Consent(settings, self.phone, self.text, self.ask))
        self._resources.callback(self.models.close)
        if self.mode in ("task", "plan"):
            self.models.check()
        self.executor = Executor(
            self.phone, self.text, self.models, self.ask, self.secrets, settings.lang
        )
        self.journal = Journal(settings, self.resumed)
        self._resources.callback(self.journal.close)
        self.listeners.append(self.journal)
        self._run = self.journal.folder.name
        self.emit(
            Started(
                run=self._run,
                task=self.task,
                mode=self.mode,
                serial=self.phone.serial,
                settings=kept_settings(settings),
                options=self.options,
            )
        )

    def loop(
        self,
        task: str,
        decider: Decider | None = None,
        *,
        history: Iterable[Step] = (),
        grants: Sequence[str] = (),
    ) -> Loop:
        """A loop on this run's phone, behind every guard. The model decides, unless told."""
        guards: list[Guard] = [RepetitionGuard(self.settings.lang), self._consent]
        if self.settings.verify and task == self.task:
            guards.append(Verify(self.models, self.settings.lang))
        decider = decider or self.models.decider()
        parts = self.executor, decider, guards, self.recall, self.emit, self._numbers
        return Loop(task, *parts, list(history), grants if self.settings.flow_grants else ())

    def carry_out(self, task: str, earlier: Sequence[Record]) -> tuple[Finish, list[Step]]:
        """Have the model do a task, going on from the records of an earlier try."""
        history = history_of(earlier, self.settings.lang)
        match history:
            case [*_, Step(ok=True, action=Finish(success=True) as finish)]:  # killed just after it
                return finish, history
        loop = self.loop(task, history=history)
        return loop.run(), loop.history

    def emit(self, record: Record) -> None:
        if isinstance(record, Thinking):
            text, self._unsaid = self.secrets.split(self._unsaid + record.text)
            self._tell(Thinking(text=text))
            return
        if self._unsaid:
            text, self._unsaid = self._unsaid, ""
            self._tell(Thinking(text=text))
        self._tell(self.secrets.scrub(record))

    def _tell(self, record: Record) -> None:
        """The journal is last to hear of an intent, which a listener may stop; first of the end."""
        for listener in self.listeners[:: -1 if isinstance(record, Ended) else 1]:
            listener(record)

    def close(self, end: Answer | Finish | BaseException) -> Outcome:
        """Record the end, and give back the phone as it was."""
        self.end, answer = end, Answer.of(end)
        outcome = Outcome(
            **dict(self.secrets.scrub(answer)),
            steps=self.budget.steps,
            seconds=round(self.budget.spent.seconds, 2) if self._run else 0,
            usage=self.budget.total,
            usage_by_purpose=dict(self.budget.usage),
            done=[] if answer.status is Status.DONE else list(self.budget.done),
            run=self._run,
        )
        with self._resources:
            if self._run:
                self._run = None
                self.emit(Ended(outcome=outcome))
        return outcome
