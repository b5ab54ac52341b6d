"""Runs a flow's steps in order, with their values, conditions, grants and teardown."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from phone_agent import actions
from phone_agent.config.settings import Settings
from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.core.errors import BadInput, Failed, Interrupted, Stop, Unavailable
from phone_agent.core.outcome import Answer
from phone_agent.core.protocols import Grant
from phone_agent.engine.session import RunSpec, Session
from phone_agent.flows.format import steps
from phone_agent.flows.format.fields import suggest
from phone_agent.flows.format.flow import (
    PLACEHOLDER,
    Flow,
    fill,
    filled,
    names_in,
    recordings_folder,
    texts,
)
from phone_agent.flows.format.steps import Step
from phone_agent.flows.runner.resume import EarlierSteps, was_done
from phone_agent.flows.runner.step_executor import SWIPES, StepExecutor
from phone_agent.guards.secrets import Secrets
from phone_agent.records import FlowStep, Notice, Record
from phone_agent.runs.store import history_of

TIMEOUT = 10.0
OPTIONAL_TIMEOUT = 3.0
SCROLL_TIMEOUT = 60.0
_BY_COMMAND = (
    steps.OpenLinkStep
    | steps.LaunchStep
    | steps.StopStep
    | steps.ClearStateStep
    | steps.InstallStep
    | steps.PermissionsStep
)


def prepare(flow: Flow, params: Mapping[str, str], secrets: Secrets) -> None:
    """Check what a flow needs beyond its own text, and allow its secrets. It needs no phone."""
    for name, value in params.items():
        if name not in flow.params:
            raise BadInput(f"{flow.path} has no parameter `{name}`. {suggest(name, flow.params)}")
        if value.encode(errors="replace").decode() != value:
            raise BadInput(f"The value of `{name}` is not UTF-8 text.")
        if SECRET.search(value):
            raise BadInput(f"`{name}` cannot be set to a secret. Name it in the flow's `params`.")
    for name, default in flow.params.items():
        if default is None and name not in params:
            raise BadInput(f"{flow.path} needs a value for `{name}`: add --set {name}=VALUE.")
    for part, step in flow.walk():
        values = {**part.defaults, **flow.defaults, **params}
        try:
            _refuse_secrets(step, values)
            for text in texts(step.written()):
                secrets.allow(text)
            for name in part.defaults.keys() - params.keys():
                secrets.allow(values[name])
        except BadInput as error:
            raise part.error(step, str(error)) from None
        if isinstance(step, steps.InstallStep):
            file = fill(step.install, values)
            if not PLACEHOLDER.search(file) and not part.has(file):
                raise part.error(step, f"there is no file {part.beside(file)} to install.")


def flow_spec(settings: Settings, flow: Flow, params: Mapping[str, str], heal: bool) -> RunSpec:
    """The run of one flow, once all that needs no phone has been checked."""
    prepare(flow, params, Secrets(settings))
    options = {"flow": str(flow.path.absolute()), "params": dict(params), "heal": heal}
    return RunSpec(settings, flow.title_with(params), "flow", options)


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
        from phone_agent.flows import replay  # heavy, and most flows need none of it

        replay.check(flow, session.secrets)
    earlier = session.earlier if earlier is None else earlier
    runner = Runner(session, heal=heal, earlier=earlier, resumable=resumable)
    scope = Scope.of(flow, params)
    runner.run(scope)
    runner.keep_mends()
    message = runner.message or f"{flow.title_with(params)}: passed"
    return Answer(message=message, data=dict(scope.read) or None)


@dataclass
class Scope:
    """What the steps of one file can use."""

    flow: Flow
    values: dict[str, str]
    grants: Sequence[Grant] = ()
    app: str = ""
    timeout: float | None = None
    read: dict[str, str] = field(default_factory=dict)
    tasks: Counter[str] = field(default_factory=Counter)
    """How often each `do` has come up, since each time has its own recording."""

    @classmethod
    def of(cls, flow: Flow, values: Mapping[str, str], outer: "Scope | None" = None) -> "Scope":
        outer = outer or cls(flow, {})
        values = {**flow.defaults, **outer.values, **values}
        timeout = flow.timeout if outer.timeout is None else outer.timeout
        return cls(flow, values, [*outer.grants, *flow.grant], flow.main_app or outer.app, timeout)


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
            if isinstance(stop, Failed) or not self.resumable:
                for failure in self._tear_down(scope, prefix):
                    self.session.emit(Notice(text=f"The teardown failed too: {failure}"))
            raise
        if failures := self._tear_down(scope, prefix):
            raise failures[0]

    def step(self, scope: Scope, step: Step, number: str) -> dict[str, str]:
        """Run one step, and give what it read. A failure names the step's file and line."""
        title = self.session.secrets.scrub(fill(str(step), scope.values))
        label = f"{number} {title}"
        if isinstance(step, steps.DoStep):
            scope.tasks[step.do] += 1
        try:
            read = self._earlier.values_of(label)
            if read is None:
                read = self._attempt(scope, step, number, label)
        except Failed as failure:
            failed = FlowStep(label=label, state="failed", detail=str(failure))
            if step.optional:
                self.session.emit(failed.model_copy(update={"state": "skipped"}))
                return {}
            self.session.emit(failed)
            raise Failed(f"{scope.flow.where(step)}{title}\n{failure}") from None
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
        _refuse_secrets(written, scope.values)  # one may have come in through an include
        step, emit = filled(written, scope.values), self.session.emit
        if unread := set(names_in(written.written())) - scope.values.keys():
            raise Failed(f"{{{{{min(unread)}}}}} has no value: no step has read it.")
        timeout = scope.timeout if step.timeout is None else step.timeout
        scope = replace(scope, grants=[*scope.grants, *step.grant], timeout=timeout)
        executor = StepExecutor(self.session, label, scope.grants, _patience(step, scope))
        cut_off = self._earlier.cut_off(label)
        if step.when and not cut_off and not executor.holds(step.when):
            emit(FlowStep(label=label, state="skipped", detail="Its `when` is not met."))
            return {}
        emit(FlowStep(label=label, state="started"))
        read: dict[str, str] = {}
        if isinstance(written, steps.DoStep):
            self._do(scope, written.do, cut_off)
        elif isinstance(step, steps.IncludeStep):
            inner = Scope.of(scope.flow.included(step), step.include.params, scope)
            self.run(inner, number)
            read = inner.read
        elif not was_done(step, cut_off, executor):
            read = _perform(executor, step, scope)
        emit(FlowStep(label=label, state="passed", values=dict(read)))
        return read

    def _do(self, scope: Scope, task: str, cut_off: Sequence[Record]) -> None:
        from phone_agent.flows import replay

        finish = replay.do(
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
            raise Failed(f"The model gave up: {finish.message}")
        self.message = finish.message


def _perform(executor: StepExecutor, step: Step, scope: Scope) -> dict[str, str]:
    match step:
        case steps.ReadStep():
            return executor.read(step.read)
        case steps.CheckStep():
            executor.check(step.check)
        case steps.SeeStep():
            executor.see(step.see)
        case steps.NotSeeStep():
            executor.not_see(step.not_see)
        case steps.ScrollUntilStep():
            executor.scroll_until(step.scroll_until)
        case steps.TapStep():
            executor.touch(step.tap, actions.Tap)
        case steps.LongPressStep():
            executor.touch(step.long_press, actions.LongPress)
        case steps.LaunchStep():
            executor.launch(step.launch or fill(scope.app, scope.values))
        case _:
            executor.act(_action(step, scope))
    return {}


def _action(step: Step, scope: Scope) -> actions.PhoneAction:
    app = fill(scope.app, scope.values)
    match step:
        case steps.TypeStep():
            return actions.Type(text=step.type)
        case steps.PressStep():
            return actions.Press(key=step.press)
        case steps.SwipeStep():
            return SWIPES[step.swipe]
        case steps.StopStep():
            return actions.StopApp(app=step.stop or app)
        case steps.ClearStateStep():
            return actions.ClearState(app=step.clear_state or app)
        case steps.InstallStep():
            return actions.Install(path=str(scope.flow.beside(step.install)))
        case steps.PermissionsStep(permissions=asked):
            return actions.SetPermissions(app=asked.app or app, permissions=asked.model_extra or {})
        case steps.OpenLinkStep():
            return actions.OpenLink(url=step.open_link)
    return actions.HideKeyboard()


def _patience(step: Step, scope: Scope) -> float:
    if step.timeout is not None:
        return step.timeout
    if isinstance(step, steps.CheckStep | steps.ReadStep):
        return 0  # each further try is a paid call
    if isinstance(step, steps.ScrollUntilStep):
        return max(SCROLL_TIMEOUT, scope.timeout or 0)
    usual = TIMEOUT if scope.timeout is None else scope.timeout
    return min(OPTIONAL_TIMEOUT, usual) if step.optional else usual


def _refuse_secrets(step: Step, values: Mapping[str, str]) -> None:
    """Android logs links and command lines, and any app may be the one that gets a link."""
    if isinstance(step, _BY_COMMAND):
        for text in texts(step.model_dump()[step.kind()]):
            if secret := SECRET.search(fill(text, values)):
                raise BadInput(f"`{step.kind()}` cannot hold {secret[0]}. A secret is only typed.")
