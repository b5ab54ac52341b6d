"""The loop: look, decide, check, write the intent, act, write the result.

Live tasks, resumed tasks, replays, flow tests and MCP calls all pass through it, so none of
them can skip a guard or the journal. It prints nothing; it emits records.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from phone_agent.actions import Finish
from phone_agent.core.errors import ActionFailed, ActionUnsure, Unavailable
from phone_agent.core.protocols import Decision, Grant, Step
from phone_agent.core.screen import Screen
from phone_agent.engine.dialogue import Dialogue, Overtaken
from phone_agent.engine.executor import Executor
from phone_agent.guards.base import Guard
from phone_agent.guards.consent.naming import label_of
from phone_agent.guards.limits import Budget
from phone_agent.perception.observation import Observation
from phone_agent.records import Decided, Intent, Listener, Looked, Notice, Recalled, Result

Recall = Callable[[str, Screen | None], Sequence[str]]
"""Memory's notes for a task on a screen."""


class Decider(Protocol):
    """Whatever chooses the actions: a model, or a recording."""

    def decide(self, seen: Observation) -> Decision | None:
        """The next action, or None to look again first."""


@dataclass
class Loop:
    """One task's steps. `observe` and `perform` are the only ways to look at or act on a phone."""

    task: str
    executor: Executor
    dialogue: Dialogue
    budget: Budget
    emit: Listener
    numbers: Iterator[int]
    """Step numbers, shared by all the loops of a run."""
    guards: Sequence[Guard]
    recall: Recall
    history: list[Step] = field(default_factory=list)
    grants: Sequence[Grant] = ()
    _notes: Sequence[str] = ()

    def run(self, decider: Decider) -> Finish:
        """Take steps until the decider finishes. Every other end is a `Stop`."""
        while True:
            step = self.step(decider)
            if step.ok and isinstance(step.action, Finish):
                return step.action

    def step(self, decider: Decider) -> Step:
        while True:
            self.prepare(seen := self.observe())
            try:
                with self.dialogue.knowing(seen.corrections):
                    decision = decider.decide(seen)
            except Overtaken:
                continue
            if decision:
                return self.perform(seen, decision)

    def observe(self, screen: Screen | None = None) -> Observation:
        """The first half of a step. `screen` takes up a look that an earlier run made."""
        self.dialogue.hear()
        self.budget.check_time()
        began = time.monotonic()
        screen = screen or self.executor.look()
        self.emit(Looked.at_screen(screen, time.monotonic() - began))
        if self.history and screen.changed is not None:
            self.history[-1].changed = screen.changed

        warnings = [text for guard in self.guards if (text := guard.watch(screen, self.history))]
        for text in warnings:
            self.emit(Notice(text=text))
        notes = self.recall(self.task, screen)
        if notes and notes != self._notes:
            self.emit(Recalled(notes=list(notes)))
        self._notes = notes
        self.dialogue.hear()
        return Observation(
            self.task,
            screen,
            self.history,
            notes,
            warnings,
            self.grants,
            self.executor.reader,
            tuple(self.dialogue.corrections),
            self.dialogue.brief(self.task),
        )

    def prepare(self, seen: Observation) -> None:
        """Let the guards work ahead while a decider thinks. It only saves time."""
        for guard in self.guards:
            guard.prepare(seen)

    def perform(self, seen: Observation, decision: Decision) -> Step:
        """The second half of a step. An action that fails is feedback, not an end."""
        step = Step(number=next(self.numbers), app=seen.screen.app, **dict(decision))
        began = time.monotonic()
        label = "".join(guard.label(seen, step.action) for guard in self.guards)
        self.emit(Decided(step=step.number, decision=decision, label=label))
        try:
            with self.dialogue.knowing(seen.corrections):
                for guard in self.guards:
                    guard.check(seen, step.action)
            self.emit(Intent(step=step.number, action=step.action))
            step.feedback = self.executor.act(seen, decision)
        except ActionFailed as failure:
            step.ok = None if isinstance(failure, ActionUnsure) else False
            step.feedback = str(failure)
        seconds = time.monotonic() - began
        result = Result(step=step.number, ok=step.ok, feedback=step.feedback, seconds=seconds)
        if step.ok and not label:  # read now, while the phone reacts
            with suppress(Unavailable):  # with the gate off, a run needs no OCR
                result.label = label_of(seen, step.action)
        self.emit(result)
        self.history.append(step)
        return step
