"""Runs a flow's steps in order, with their values, conditions, grants and teardown."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from phone_agent.core.errors import Failed, Interrupted, Stop, Unavailable
from phone_agent.core.outcome import Answer
from phone_agent.engine.session import Session
from phone_agent.flows.format import steps
from phone_agent.flows.format.fields import MOST_TIMES
from phone_agent.flows.format.flow import (
    Flow,
    fill,
    filled,
    names_in,
    recordings_folder,
)
from phone_agent.flows.format.steps import Step
from phone_agent.flows.format.targets import Condition
from phone_agent.flows.runner.dispatch import perform
from phone_agent.flows.runner.failure import keep_evidence
from phone_agent.flows.runner.preparing import prepare, refuse_secrets
from phone_agent.flows.runner.resume import EarlierSteps, was_done
from phone_agent.flows.runner.scope import Scope
from phone_agent.flows.runner.step_executor import StepExecutor
from phone_agent.language import edited, tr
from phone_agent.records import FlowStep, Notice, Record
from phone_agent.runs.store import history_of

TIMEOUT = 10.0
OPTIONAL_TIMEOUT = 3.0
SCROLL_TIMEOUT = 60.0
MAESTRO_OPTIONAL_TIMEOUT = 7.0  # also the wait for a condition, counted from the last action
FLAKY = tr("It passed only on a retry.")

_Step = TypeVar("_Step", bound=Step)


def run_flow(
    session: Session,
    flow: Flow,
    params: Mapping[str, str],
    *,
    heal: bool,
    earlier: Sequence[Record] | None = None,
    resumable: bool = True,
) -> Answer:
    """Run a flow on an open session, going on from `earlier` (by default the session's).

    If it is `resumable`, a limit or a refusal leaves the phone as it is, with no teardown.
    """
    prepare(flow, params, session.secrets)
    if any(isinstance(step, steps.DoStep) for _, step in flow.walk()):
        from phone_agent.flows.replay import do_step  # heavy, and most flows need none of it

        do_step.check(flow, session.secrets)
    earlier = session.earlier if earlier is None else earlier
    runner = Runner(session, heal=heal, earlier=earlier, resumable=resumable)
    scope = Scope.of(flow, params)
    for name in sorted(name for name in params if scope.values[name] != params[name]):
        replaced = tr("As in Maestro, the flow's own `env` has replaced -e {name}.", name=name)
        session.emit(Notice(text=replaced))
    with session.listening(session.dialogue.refuse_corrections):
        runner.run(scope)
    runner.keep_mends()
    message = runner.message or tr("{title}: passed", title=flow.title_with(params))
    return Answer(message=message, data=dict(scope.read) or None)


class Runner:
    """Runs the steps of a flow on an open session, and passes over those done before a resume."""

    def __init__(
        self,
        session: Session,
        *,
        heal: bool,
        earlier: Sequence[Record] = (),
        resumable: bool = False,
    ) -> None:
        self.session, self.heal, self.resumable = session, heal, resumable
        self.message = ""
        self._acted_at = self._began = time.monotonic()
        self._executor: StepExecutor | None = None
        self._earlier = EarlierSteps(earlier)
        self._mends: list[Callable[[], None]] = []

    def keep_mends(self) -> None:
        """For when all has passed: a later step may show that the model went wrong."""
        for save in self._mends:
            save()

    def run(self, scope: Scope, prefix: str = "") -> None:
        try:
            for section, some in (("setup ", scope.flow.setup), ("", scope.flow.steps)):
                for number, step in enumerate(some, 1):
                    self.step(scope, step, f"{prefix}{section}{number}.")
        except (Unavailable, Interrupted):
            raise
        except Stop as stop:
            if not prefix:
                self.keep_evidence(scope)
            if isinstance(stop, Failed) or not self.resumable:
                for failure in self._tear_down(scope, prefix):
                    self.session.emit(
                        Notice(text=tr("The teardown failed too: {failure}", failure=failure))
                    )
            raise
        if failures := self._tear_down(scope, prefix):
            if not prefix:
                self.keep_evidence(scope)
            raise failures[0]

    def keep_evidence(self, scope: Scope | None) -> None:
        """Keep the log of the flow's app and of each that it has shown, before any teardown."""
        app = fill(scope.app, scope.values) if scope else ""
        seen = self._executor.searched if self._executor else None
        keep_evidence(self.session, app, time.monotonic() - self._began, seen)

    def step(self, scope: Scope, step: Step, number: str) -> dict[str, str]:
        """Run one step, and give what it read. A failure names the step's file and line."""
        title = self.session.secrets.scrub(fill(str(step), scope.values))
        label = f"{number} {title}"
        if isinstance(step, steps.DoStep):
            scope.tasks[step.do] += 1
        try:
            read = self._earlier.values_of(
                label, isinstance(step, steps.IncludeStep | steps.BlockStep)
            )
            if read is None:
                read = self._attempt(scope, step, number, label)
        except Failed as failure:
            failed = FlowStep(label=label, state="failed", detail=str(failure))
            if step.optional:
                self.session.emit(failed.model_copy(update={"state": "skipped"}))
                return {}
            self.session.emit(failed)
            cause = str(failure)
            if step.inner_steps and cause.startswith(scope.flow.where(step) or "\0"):
                # The step within is on the same line.
                cause = edited(cause, lambda text: text.partition("\n")[2])
            raise Failed(f"{scope.flow.where(step)}{title}\n" + cause) from None
        scope.values.update(read)
        scope.read.update(read)
        return read

    def _tear_down(self, scope: Scope, prefix: str) -> list[Stop]:
        """One step that fails does not keep the others from cleaning up."""
        failures: list[Stop] = []
        for number, step in enumerate(scope.flow.teardown, 1):
            try:
                self.step(scope, step, f"{prefix}teardown {number}.")
            except Failed as failure:
                failures.append(failure)
            except Stop as stop:
                return [*failures, stop]
        return failures

    def _attempt(self, scope: Scope, written: Step, number: str, label: str) -> dict[str, str]:
        refuse_secrets(written, scope.values)  # one may have come in through an include
        step, emit = _with_values(written, scope), self.session.emit
        timeout = scope.timeout if step.timeout is None else step.timeout
        scope = replace(scope, grants=[*scope.grants, *step.grant], timeout=timeout)
        patience = _patience(step, scope)
        executor = StepExecutor(self.session, label, scope.grants, patience, scope.flow.is_maestro)
        self._executor, cut_off = executor, self._earlier.cut_off(label)
        if step.when and not cut_off and not self._holds(executor, step.when, scope):
            emit(FlowStep(label=label, state="skipped", detail=tr("Its `when` is not met.")))
            return {}
        emit(FlowStep(label=label, state="started"))
        read: dict[str, str] = {}
        detail = ""
        if isinstance(written, steps.DoStep):
            self._do(scope, written.do, cut_off)
        elif isinstance(step, steps.IncludeStep):
            inner = Scope.of(scope.flow.included(step), step.include.params, scope)
            self.run(inner, number)
            read = inner.read
        elif isinstance(step, steps.BlockStep):
            values = {**scope.values, **getattr(step, step.kind()).params}
            inner = replace(scope, values=values, read={})
            detail, read = self._block(inner, written, executor, number), inner.read
        elif not was_done(step, cut_off, executor):
            read = perform(executor, step, scope)
        if executor.loop.history or isinstance(step, steps.DoStep):
            self._acted_at = time.monotonic()
        emit(FlowStep(label=label, state="passed", detail=detail, values=dict(read)))
        return read

    def _holds(self, executor: StepExecutor, condition: Condition, scope: Scope) -> bool:
        longest = min(MAESTRO_OPTIONAL_TIMEOUT, scope.timeout or 0) if scope.flow.is_maestro else 0
        return executor.holds(condition, longest - (time.monotonic() - self._acted_at))

    def _block(self, scope: Scope, step: Step, executor: StepExecutor, number: str) -> str:
        """Run the steps inside a step, and give what there is to say of it."""

        def run(prefix: str) -> None:
            for place, inner in enumerate(step.inner_steps, 1):
                self.step(scope, inner, f"{prefix}{place}.")

        if isinstance(step, steps.RepeatStep):
            for turn in range(
                1, (MOST_TIMES + 1 if step.repeat.times is None else step.repeat.times) + 1
            ):
                condition = _with_values(step, scope).repeat.condition
                asks = condition and not self._earlier.began(f"{number}{turn}.")
                if condition and asks and not self._holds(executor, condition, scope):
                    break
                if turn > MOST_TIMES:
                    raise Failed(
                        tr("Its `while` still holds after {most:,} rounds.", most=MOST_TIMES)
                    )
                run(f"{number}{turn}.")
        elif isinstance(step, steps.RetryStep):
            for turn in range(1, step.retry.retries + 2):
                if self._earlier.began(f"{number}{turn + 1}."):
                    self._earlier.pass_over(f"{number}{turn}.")
                    continue
                try:
                    run(f"{number}{turn}.")
                    return FLAKY if turn > 1 else ""
                except Failed:
                    if turn > step.retry.retries:
                        raise
        else:
            run(number)
        return ""

    def _do(self, scope: Scope, task: str, cut_off: Sequence[Record]) -> None:
        from phone_agent.flows.replay import do_step

        finish = do_step.do(
            self.session,
            task,
            scope.values,
            recordings_folder(scope.flow.path),
            heal=self.heal,
            mends=self._mends,
            grants=scope.grants,
            nth=scope.tasks[task] - 1,
            timeout=scope.timeout,
            history=history_of(cut_off, self.session.settings.lang),
        )
        if not finish.success:
            raise Failed(tr("The model gave up: {message}", message=finish.message))
        self.message = finish.message


def _with_values(written: _Step, scope: Scope) -> _Step:
    head = written.head()
    if unread := set(names_in(head.written())) - scope.values.keys():
        raise Failed(tr("{{{{{name}}}}} has no value: no step has read it.", name=min(unread)))
    return cast(_Step, filled(head, scope.values, raw=scope.flow.is_maestro))


def _patience(step: Step, scope: Scope) -> float:
    if step.timeout is not None:
        return step.timeout
    if isinstance(step, steps.CheckStep | steps.ReadStep):
        return 0  # each further try is a paid call
    if isinstance(step, steps.ScrollUntilStep):
        return max(SCROLL_TIMEOUT, scope.timeout or 0)
    usual = TIMEOUT if scope.timeout is None else scope.timeout
    short = MAESTRO_OPTIONAL_TIMEOUT if scope.flow.is_maestro else OPTIONAL_TIMEOUT
    return min(short, usual) if step.optional else usual
