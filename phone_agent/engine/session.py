"""One run: its phone, models, guards and journal, from the first check to the outcome."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from typing import Any

from phone_agent.actions import Finish
from phone_agent.adb.phone import Phone
from phone_agent.config.misplaced import doubts_about
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Interrupted, Status, Stop, WentInCircles
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.person import Callbacks, Person
from phone_agent.core.protocols import Grant, Step
from phone_agent.engine.callbacks import Caller, call_here
from phone_agent.engine.dialogue import Dialogue, Inbox
from phone_agent.engine.events import EventBus
from phone_agent.engine.executor import Executor
from phone_agent.engine.loop import Loop, Recall
from phone_agent.guards.apps import AppRules
from phone_agent.guards.asker import Asker
from phone_agent.guards.base import Guard
from phone_agent.guards.consent.gate import ConsentGate
from phone_agent.guards.consent.prefetcher import Prefetcher
from phone_agent.guards.consent.second_opinion import SecondOpinion
from phone_agent.guards.limits import Budget
from phone_agent.guards.repetition import RepetitionGuard
from phone_agent.guards.secrets import Secrets
from phone_agent.guards.verify import Verify
from phone_agent.language import tr
from phone_agent.memory import Memory
from phone_agent.model.decider import ModelDecider
from phone_agent.model.models import Models
from phone_agent.notify import Notifier
from phone_agent.perception.observation import Observation
from phone_agent.perception.reader import ScreenReader
from phone_agent.records import Ended, Exchange, Listener, Mode, Notice, Record, Started
from phone_agent.runs.journal import Journal
from phone_agent.runs.lock import PhoneLock
from phone_agent.runs.store import StoredRun, history_of, kept_settings

LONGEST_TASK = 10_000
End = Answer | Finish | BaseException
"""What a run can end with."""


@dataclass(frozen=True)
class RunSpec:
    """Everything that a run needs to know before it starts."""

    settings: Settings
    task: str
    mode: Mode = "task"
    options: dict[str, Any] = field(default_factory=dict)
    """What the journal must keep for this mode to be resumed, such as a flow's path."""
    person: Person | None = None
    listeners: Sequence[Listener] = ()
    memory: bool = False
    """Whether the run reads and writes the agent's memory. Tests and MCP actions do not."""
    resumed: StoredRun | None = None
    system_prompt: str | None = None
    id: str = ""
    """The run's id, where it must be known before the run starts."""
    follows: Sequence[Exchange] = ()
    grants: Sequence[Grant] = ()
    """The risky controls that the whole run may press without asking."""
    inbox: Inbox | None = None
    call: Caller = call_here
    notifier: Notifier | None = None
    """It also hears of a run that cannot start, which no record tells of."""


def run_session(
    spec: RunSpec, work: Callable[["Session"], Answer | Finish], *, catch_interrupt: bool = False
) -> Outcome:
    """Open a session, do the work and close it. A `Stop`, wherever raised, is the outcome.

    Any other error is raised again once the run is stored, and so is a Ctrl-C unless it is caught.
    """
    session = None
    try:
        end: End = work(session := Session(spec))
    except BaseException as error:  # noqa: BLE001 - raised again below
        end = error
    outcome = session.close(end) if session else Secrets(spec.settings).scrub(Outcome.of(end))
    notify_of_end(spec, outcome)
    caught = isinstance(end, Stop) or (catch_interrupt and isinstance(end, KeyboardInterrupt))
    if isinstance(end, BaseException) and not caught:
        raise end
    return outcome


def notify_of_end(spec: RunSpec, outcome: Outcome) -> None:
    """Send the last notification, and tell the listeners of any that could not be sent."""
    for problem in spec.notifier.close(outcome) if spec.notifier else ():
        for listener in spec.listeners:
            with suppress(Stop):  # the run is over
                listener(Notice(text=problem))


class Session:
    """An open run. It holds the phone, the journal and the worker threads until `close`.

    Making one checks all that can be checked for free, takes the phone and starts the journal.
    If any of that fails, it raises and holds nothing. Use `run_session` unless the run must stay
    open between calls, as for an MCP client.
    """

    def __init__(self, spec: RunSpec) -> None:
        self.settings = settings = spec.settings
        self.mode, self.call = spec.mode, spec.call
        self.earlier: Sequence[Record] = spec.resumed.records if spec.resumed else ()
        self.secrets = secrets = Secrets(settings)
        self.task = secrets.scrub(spec.task.encode(errors="replace").decode())
        if not 0 < len(self.task.strip()) <= LONGEST_TASK:
            raise BadInput(tr("A task is 1 to {most:,} characters long.", most=LONGEST_TASK))
        secrets.allow(self.task)

        self.budget = Budget(settings, self.earlier)
        self._numbers = itertools.count(self.budget.steps + 1)
        notifiers = [spec.notifier] if spec.notifier else []
        events = EventBus(secrets, self.budget, [*spec.listeners, *notifiers])
        self.emit, self.listening = events.emit, events.listening
        self._grants, inbox = spec.grants, spec.inbox or Inbox()
        self.dialogue = Dialogue(
            inbox, spec.follows, self.earlier, events, secrets, self.budget, settings.lang
        )
        person = spec.person or Callbacks()
        self.ask = Asker(person, self.emit, secrets.scrub, settings.lang, self.dialogue.attend)
        for doubt in doubts_about(settings.extra_body, settings.app_aliases, Settings.model_fields):
            self.emit(Notice(text=doubt))
        memory = Memory(settings, self.emit) if spec.memory else None
        self.recall: Recall = memory.recall if memory else _no_notes
        if memory and not spec.resumed and (handoff := memory.handoff()) and not spec.follows:
            self.emit(Notice(text=handoff))

        with ExitStack() as resources:
            keep = resources.enter_context
            self.phone: Phone = self.call(lambda: Phone.find(settings, self.emit))
            self.lock = keep(PhoneLock(settings.home, self.phone.identity))
            keep(self.phone)
            watcher = self.phone.screens.watcher
            # Only a model leaves time for the capture to follow, and only a capture can be masked.
            watcher.stream.readable = self.mode in ("task", "plan") and not secrets.are_declared
            self.reader = ScreenReader(self.phone.screens.tree, watcher.original)
            prefetcher = keep(closing(Prefetcher(self.phone, self.reader)))
            self.models = Models(
                settings,
                self.emit,
                self._before_call,
                secrets.scrub,
                spec.system_prompt,
                self._while_waiting,
            )
            resources.callback(self.models.close)
            if self.mode in ("task", "plan"):
                with self.phone.looking_ahead():
                    self.call(self.models.check)
            else:
                prefetcher.load_reader()
            self._executor = Executor(
                self.phone,
                self.reader,
                self.models,
                self.ask,
                self.dialogue,
                secrets,
                settings.lang,
            )
            self.journal = keep(closing(Journal(settings, spec.resumed, spec.id)))
            opinion = SecondOpinion(self.models, self.journal.keep, self.emit)
            in_flow = self.mode in ("flow", "client")
            gate = ConsentGate(
                settings, self.phone, prefetcher, self.ask, opinion, self.journal.keep, in_flow
            )
            self._guards = AppRules(settings, self.phone), gate
            if memory:
                keep(events.listening(memory))
            keep(events.listening(self.journal))
            self.emit(
                Started(
                    run=self.journal.folder.name,
                    task=self.task,
                    mode=self.mode,
                    serial=self.phone.serial,
                    settings=kept_settings(settings),
                    options=spec.options,
                    earlier=list(spec.follows),
                )
            )
            self._resources = resources.pop_all()

    def loop(
        self,
        task: str,
        *,
        history: Iterable[Step] = (),
        grants: Sequence[Grant] = (),
        is_checked: Callable[[], bool] = lambda: False,
    ) -> Loop:
        """A loop on this run's phone, behind every guard.

        `is_checked` tells whether the decider has checked its finish well enough by itself.
        """
        guards: list[Guard] = [RepetitionGuard(self.settings.lang), *self._guards]
        is_subtask = self.mode == "plan" and task != self.task  # the planner verifies the goal
        model_steps = self.budget.model_steps

        def is_wanted() -> bool:
            """A replay that needed no model stays free, unless the check was asked for."""
            needed_a_model = self.budget.model_steps > model_steps
            return self.settings.verify or (needed_a_model and not is_checked())

        if self.settings.checks_last_screen and not is_subtask:
            guards.append(Verify(self.models, self.settings.lang, is_wanted))
        grants = [*self._grants, *grants] if self.settings.flow_grants else []
        parts = self._executor, self.dialogue, self.budget, self.emit, self._numbers
        return Loop(task, *parts, guards, self.recall, list(history), grants)

    def look(self) -> Observation:
        """A look that no action follows, such as the planner's. It is journalled like any other."""
        parts = self._executor, self.dialogue, self.budget, self.emit, self._numbers
        return Loop(self.task, *parts, guards=(), recall=_no_notes).observe()

    def carry_out(self, task: str, earlier: Sequence[Record]) -> tuple[Finish, list[Step]]:
        """Have the model do a task, going on from the records of an earlier try."""
        history = history_of(earlier, self.settings.lang)
        match history:
            case [*_, Step(ok=True, action=Finish(success=True) as finish) as last]:
                if all(said.step < last.number for said in self.dialogue.corrections):
                    return finish, history  # the run was killed just after it
        loop = self.loop(task, history=history)
        return loop.run(ModelDecider(self.models)), loop.history

    def close(self, end: End) -> Outcome:
        """Record the end, join the workers, and give back the phone as it was."""
        answer = self._answer(end)
        succeeded = answer.status is Status.DONE
        outcome = Outcome(
            **dict(self.secrets.scrub(answer)),
            steps=self.budget.steps,
            seconds=round(self.budget.spent.seconds, 2),
            usage=self.budget.total,
            usage_by_purpose=dict(self.budget.usage),
            done=[] if succeeded else list(self.budget.done),
            sent=[] if succeeded else self.budget.sent,
            established_by=list(self.budget.bases) if succeeded else [],
            replayed=self.budget.replayed if self.mode == "task" else 0,
            run=self.journal.folder.name,
        )
        with self._resources:
            if isinstance(end, KeyboardInterrupt | Interrupted):  # or a slow worker is waited for
                self.phone.link.hang_up()
            self.dialogue.close(finished=succeeded)
            self.emit(Ended(outcome=outcome))
        return outcome

    def _before_call(self, purpose: str) -> None:
        """Raise if the run may not make another paid call."""
        self.dialogue.attend()
        self.budget.check(purpose)

    def _while_waiting(self) -> None:
        self.dialogue.attend()
        self.budget.check_time()

    def _answer(self, end: End) -> Answer:
        """If a run fails and no touch ever had an effect, suspect the phone before the model."""
        answer, touchscreen = Answer.of(end), self.phone.touchscreen
        if answer.status not in (Status.FAILED, Status.LIMIT) or not touchscreen.suspicion:
            return answer
        if isinstance(end, WentInCircles) and touchscreen.has_a_switch:
            return Answer(message=touchscreen.suspicion, status=Status.UNAVAILABLE)
        return answer.model_copy(update={"message": answer.message + "\n" + touchscreen.suspicion})


def _no_notes(*_: object) -> Sequence[str]:
    return ()
