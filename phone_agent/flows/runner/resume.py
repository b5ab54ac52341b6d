"""How far a flow had come when its run was cut off, from the run's records."""

from collections.abc import Sequence

from phone_agent.core.errors import BadInput
from phone_agent.flows.format import device_steps, steps
from phone_agent.flows.format.targets import Condition, Target
from phone_agent.flows.runner.step_executor import StepExecutor
from phone_agent.language import tr
from phone_agent.records import FlowStep, Intent, Record, Result

_NEVER_TWICE = (
    *(steps.TapStep, steps.DoubleTapStep, steps.LongPressStep, steps.PressStep, steps.SwipeStep),
    *(steps.AppendStep, steps.AppendRandomStep, steps.EraseStep, device_steps.OpenLinkStep),
    *(device_steps.DarkModeStep, device_steps.AirplaneModeStep),
)


class EarlierSteps:
    """What a flow's steps had come to when its run was cut off.

    A step is known by its label: its number, such as `3.2.` inside an include, and its text.
    """

    def __init__(self, earlier: Sequence[Record]) -> None:
        self._over: dict[str, FlowStep] = {}
        self._since: dict[str, Sequence[Record]] = {}
        self._traces: set[str] = set()
        """The steps that ended or acted, and that this run has yet to come to."""
        label = ""
        for index, record in enumerate(earlier):
            if isinstance(record, Intent):
                self._traces.add(label)
            elif isinstance(record, FlowStep) and record.state == "started":
                self._since.setdefault(label := record.label, earlier[index:])
            elif isinstance(record, FlowStep) and record.state != "failed":
                self._over[record.label] = record
                self._traces.add(record.label)

    def values_of(self, label: str, holds_others: bool = False) -> dict[str, str] | None:
        """What the step read, or None if it is still to be done."""
        record, number = self._over.get(label), label.partition(". ")[0] + "."
        self._traces.discard(label)
        beyond = {trace for trace in self._traces if not trace.startswith(number)}
        if not record:
            if done := beyond if holds_others and label in self._since else self._traces:
                raise BadInput(
                    tr(
                        "This run cannot go on, as it has done `{step}`: the flow has changed, or "
                        "its teardown has run. Run it anew.",
                        step=min(done),
                    )
                )
            return None
        self._traces = beyond
        return {name: str(value) for name, value in record.values.items()}

    def began(self, number: str) -> bool:
        """Whether a round of a `repeat` or a `retry` had begun."""
        return any(label.startswith(number) for label in (*self._since, *self._over))

    def pass_over(self, number: str) -> None:
        """Forget a try that failed, since the next one had begun."""
        self._traces = {trace for trace in self._traces if not trace.startswith(number)}

    def cut_off(self, label: str) -> Sequence[Record]:
        """The records from the start of a step that failed or never ended."""
        return self._since.get(label, ())


def was_done(step: steps.Step, cut_off: Sequence[Record], executor: StepExecutor) -> bool:
    """Whether an action that must not happen twice was sent before the run was cut off."""
    intents = [record.step for record in cut_off if isinstance(record, Intent)]
    if not intents or not isinstance(step, _NEVER_TWICE):
        return False
    results = {record.step: record.ok for record in cut_off if isinstance(record, Result)}
    if (ok := results.get(intents[-1])) is not None:
        return ok
    target = getattr(step, step.kind())
    if not (
        isinstance(target, Target)
        and target.is_sought
        and executor.holds(Condition(not_see=target))
    ):
        request = tr(
            "`{step}` was cut off and may not have happened. If it has not, please do it.",
            step=step,
        )
        executor.session.ask.take_over(request)
    return True
