"""`PhoneAgent`, as Open-AutoGLM's scripts know it."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from phone_agent.actions import Finish
from phone_agent.compat.config import get_system_prompt, script_settings
from phone_agent.compat.model import ModelConfig
from phone_agent.compat.person import person_of
from phone_agent.core.errors import (
    Interrupted,
    ModelUnavailable,
    NoUsableReply,
    OutOfSteps,
    Refused,
    Stop,
)
from phone_agent.core.outcome import Outcome
from phone_agent.engine.loop import Loop
from phone_agent.engine.session import RunSpec, Session
from phone_agent.language import tr
from phone_agent.model.decider import ModelDecider
from phone_agent.model.dialects.autoglm import as_dict
from phone_agent.records import Decided, Record
from phone_agent.terminal.progress import ProgressPrinter


@dataclass
class AgentConfig:
    """Open-AutoGLM's settings for an agent."""

    max_steps: int = 100
    device_id: str | None = None
    lang: str = "cn"
    system_prompt: str | None = None
    verbose: bool = True
    _stock_prompt: str = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._stock_prompt = get_system_prompt(self.lang)
        self.system_prompt = self.system_prompt or self._stock_prompt


@dataclass
class StepResult:
    """What `PhoneAgent.step` gives."""

    success: bool
    finished: bool
    action: dict[str, Any] | None
    thinking: str
    message: str | None = None


class PhoneAgent:
    """`run` gives a string, and `outcome` then has the typed result. New code can use `Agent`."""

    def __init__(
        self,
        model_config: ModelConfig | None = None,
        agent_config: AgentConfig | None = None,
        confirmation_callback: Callable[[str], object] | None = None,
        takeover_callback: Callable[[str], object] | None = None,
    ) -> None:
        self.model_config = model_config or ModelConfig()
        self.agent_config = agent_config or AgentConfig()
        self._confirm, self._take_over = confirmation_callback, takeover_callback
        self._task: _SteppedTask | None = None

    @property
    def context(self) -> list[dict[str, Any]]:
        return list(self._task.run.decider.messages) if self._task and self._task.run else []

    @property
    def step_count(self) -> int:
        return self._task.run.session.budget.steps if self._task and self._task.run else 0

    @property
    def outcome(self) -> Outcome | None:
        return self._task.outcome if self._task else None

    def reset(self) -> None:
        if self._task:
            self._abandon()
        self._task = None

    def run(self, task: str) -> str:
        running = self._begin(task)
        while not (result := running.step()).finished:
            pass
        return result.message or "Task completed"

    def step(self, task: str | None = None) -> StepResult:
        """One step. The phone is free between two, since a script may never take the next."""
        running = self._task
        if not running or (running.outcome and task):
            if not task:
                raise ValueError("The first step needs a task.")
            running = self._begin(task)
        result = running.step()
        if running.run and not result.finished:
            running.run.session.lock.release()
        return result

    def _begin(self, task: str) -> "_SteppedTask":
        self.reset()
        config = self.agent_config
        chosen = {"device_id": config.device_id, "lang": config.lang, "max_steps": config.max_steps}
        settings = script_settings(**self.model_config.as_settings() | chosen)
        own = config.system_prompt if config.system_prompt != config._stock_prompt else None
        spec = RunSpec(
            settings,
            task,
            person=person_of(config.lang, self._confirm, self._take_over),
            listeners=[ProgressPrinter()] if config.verbose else [],
            memory=settings.memory,
            system_prompt=own,
        )
        self._task = _SteppedTask(spec)
        self._abandon = weakref.finalize(self, self._task.abandon)
        return self._task


class _OpenRun(NamedTuple):
    """What a task has once its first step has opened the phone."""

    session: Session
    loop: Loop
    decider: ModelDecider


class _SteppedTask:
    """A run that a script drives a step at a time. The first step opens it."""

    def __init__(self, spec: RunSpec) -> None:
        self._spec = replace(spec, listeners=[*spec.listeners, self._hear])
        self.run: _OpenRun | None = None
        self.outcome: Outcome | None = None
        self._last = StepResult(False, False, None, "")

    def step(self) -> StepResult:
        if not self.outcome:
            self._last = StepResult(False, True, None, "")
            try:
                self._advance(self._last)
            except Stop as stop:
                self._last.message = _as_text(stop, self._end(stop))
            except BaseException as error:
                self._end(error)
                raise
        return self._last

    def abandon(self) -> None:
        self._end(Interrupted(tr("The script moved on.")))

    def _advance(self, result: StepResult) -> None:
        if not self.run:
            session = Session(self._spec)
            self.run = _OpenRun(session, session.loop(session.task), ModelDecider(session.models))
        self.run.session.lock.take()
        step = self.run.loop.step(self.run.decider)
        result.success, result.finished = bool(step.ok), False
        result.message = step.feedback or None
        if step.ok and isinstance(step.action, Finish):
            outcome = self._end(step.action)
            result.success, result.finished = outcome.ok, True
            result.message = outcome.message if outcome.ok else f"Task failed: {outcome.message}"

    def _hear(self, record: Record) -> None:
        if isinstance(record, Decided):
            self._last.action = as_dict(record.decision.action)
            self._last.thinking = record.decision.thinking

    def _end(self, end: Finish | BaseException) -> Outcome:
        if not self.outcome:
            self.outcome = self.run.session.close(end) if self.run else Outcome.of(end)
        return self.outcome


def _as_text(stop: Stop, outcome: Outcome) -> str:
    match stop:
        case OutOfSteps():
            return "Max steps reached"
        case Refused():
            return "User cancelled sensitive operation"
        case ModelUnavailable() | NoUsableReply():
            return f"Model error: {outcome.message}"
    return f"Task failed: {outcome.message}"
