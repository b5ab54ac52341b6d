"""A flow's steps as Python methods, for a script and for the `phone` fixture."""

from dataclasses import replace
from itertools import count
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from phone_agent.config.text import safe
from phone_agent.core.errors import BadInput, Failed, Stop
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.engine.session import RunSpec, Session, notify_of_end
from phone_agent.flows.format.base_step import BaseStep
from phone_agent.flows.format.fields import explain
from phone_agent.flows.format.flow import Flow
from phone_agent.flows.format.loading import link
from phone_agent.flows.runner.preparing import prepare
from phone_agent.flows.runner.runner import Runner
from phone_agent.flows.runner.scope import Scope
from phone_agent.language import edited, tr
from phone_agent.records import FlowStep, Record

__tracebackhide__ = True  # pytest prints a frame's arguments, and one may be a secret
_Script = TypeVar("_Script", bound="PhoneScript")


class StepFailed(Failed, AssertionError):
    """What a verb raises when the phone does not do or show what was expected."""


class PhoneScript:
    """One run, driven a verb at a time. It holds the phone for as long as it is entered.

    Each verb takes a step's options as keywords: `optional`, `timeout`, `when` and `grant`.
    Those that look for something also take `id`, `index` and `exact`. `values` holds what
    `{{name}}` stands for: what `read` gave, and whatever the script puts there. Included flows
    and the recordings of `do` lie beside `file`.
    """

    def __init__(self, spec: RunSpec, file: Path, *, heal: bool) -> None:
        self.values: dict[str, str] = {}
        self.outcome: Outcome | None = None
        """None until the run is over."""
        self._spec, self._file, self._heal = spec, file, heal
        self._numbers = count(1)
        self._scope: Scope | None = None

    def launch(self, app: str, **options: Any) -> None:
        self._step("launch", app, options)

    def stop(self, app: str, **options: Any) -> None:
        self._step("stop", app, options)

    def clear_state(self, app: str, **options: Any) -> None:
        self._step("clear_state", app, options)

    def install(self, apk: str | PathLike[str], **options: Any) -> None:
        self._step("install", fspath(apk), options)

    def permissions(self, app: str, **permissions: Any) -> None:
        self._step("permissions", {"app": app, **permissions}, {})

    def open_link(self, url: str, **options: Any) -> None:
        self._step("open_link", url, options)

    def tap(self, text: str | None = None, **options: Any) -> None:
        self._step("tap", {"text": text, **options}, {})

    def long_press(self, text: str | None = None, **options: Any) -> None:
        self._step("long_press", {"text": text, **options}, {})

    def see(self, text: str | None = None, **options: Any) -> bool:
        """True if it shows. If not, the step fails; with `optional=True` it gives False."""
        return self._passes("see", {"text": text, **options})

    def not_see(self, text: str | None = None, **options: Any) -> bool:
        return self._passes("not_see", {"text": text, **options})

    def scroll_until(self, text: str | None = None, **options: Any) -> None:
        self._step("scroll_until", {"text": text, **options}, {})

    def type(self, text: str, **options: Any) -> None:
        self._step("type", text, options)

    def append(self, text: str, **options: Any) -> None:
        self._step("append", text, options)

    def erase(self, count: int = 50, **options: Any) -> None:
        self._step("erase", count, options)

    def double_tap(self, text: str | None = None, **options: Any) -> None:
        self._step("double_tap", {"text": text, **options}, {})

    def copy_text(self, text: str | None = None, **target: Any) -> str:
        """The whole text of a target, read with no model."""
        options = {key: target.pop(key) for key in BaseStep.model_fields if key in target}
        wanted = {"copied_text": {"text": text, **target}}
        return self._step("copy_text", wanted, options).get("copied_text", "")

    def step(self, kind: str, value: object = None, **options: Any) -> dict[str, str]:
        """Any step, as a flow has it: `phone.step("dark_mode", "on")`."""
        return self._step(kind, value, options)

    def press(self, key: str, **options: Any) -> None:
        self._step("press", key, options)

    def swipe(self, direction: str, **options: Any) -> None:
        self._step("swipe", direction, options)

    def hide_keyboard(self, **options: Any) -> None:
        self._step("hide_keyboard", None, options)

    def do(self, task: str, **options: Any) -> None:
        self._step("do", task, options)

    def check(self, claim: str, **options: Any) -> None:
        self._step("check", claim, options)

    def read(self, **wanted: Any) -> dict[str, str]:
        """`phone.read(price="The total")["price"]`"""
        options = {key: wanted.pop(key) for key in BaseStep.model_fields if key in wanted}
        return self._step("read", wanted, options)

    def include(self, file: str | PathLike[str], **options: Any) -> dict[str, str]:
        """Run a flow file, with `params`, and give what it read."""
        return self._step("include", {"file": fspath(file), **options}, {})

    def __enter__(self: _Script) -> _Script:
        if self.outcome or "session" in vars(self):
            raise BadInput(tr("A `with` block is one run. Call `phone()` again for another."))
        self.session = Session(self._spec)
        self._runner = Runner(self.session, heal=self._heal)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._close(error or Answer(message=tr("The script has finished.")), passed=not error)

    def _close(self, end: Answer | BaseException, *, passed: bool) -> Outcome:
        try:
            if passed:
                self._runner.keep_mends()
            elif isinstance(end, Exception):
                self._runner.keep_evidence(self._scope)
        finally:
            self.outcome = self.session.close(end)
            notify_of_end(self._spec, self.outcome)
        return self.outcome

    def _passes(self, kind: str, value: object) -> bool:
        records: list[Record] = []
        with self.session.listening(records.append):
            self._step(kind, value, {})
        return any(isinstance(record, FlowStep) and record.state == "passed" for record in records)

    def _step(self, kind: str, value: object, options: dict[str, Any]) -> dict[str, str]:
        if self.outcome or "session" not in vars(self):
            raise BadInput(tr("Use the phone inside its `with` block."))
        try:
            flow = Flow.model_validate({"steps": [{kind: value, **options}]})
        except ValidationError as error:
            raise BadInput(f"phone.{kind}: " + explain(error)[1]) from None
        link(flow.at(self._file), self.values)
        prepare(flow, {}, self.session.secrets)
        self._scope = replace(self._scope or Scope(flow, {}), flow=flow, values=self.values)
        try:
            return self._runner.step(self._scope, flow.steps[0], f"{next(self._numbers)}.")
        except Stop as stop:
            kind_of_error = StepFailed if isinstance(stop, Failed) else type(stop)
            message = edited(self.session.secrets.scrub(str(stop)), safe)
        raise kind_of_error(message)  # with no chain, whose frames hold what was being typed
