"""The `phone` fixture: a flow's steps as methods. One test is one run."""

from dataclasses import replace
from itertools import count
from os import PathLike, fspath
from typing import Any

import pytest
from pydantic import ValidationError

from phone_agent.config.text import safe
from phone_agent.core.errors import BadInput, Failed, Stop
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.engine.session import RunSpec, Session
from phone_agent.flows.format.base_step import BaseStep
from phone_agent.flows.format.fields import explain
from phone_agent.flows.format.flow import Flow
from phone_agent.flows.format.loading import link
from phone_agent.flows.runner.runner import Runner, prepare
from phone_agent.flows.runner.scope import Scope
from phone_agent.flows.testing.items import conclude, report_path, settings_of
from phone_agent.language import tr

__tracebackhide__ = True  # pytest prints a frame's arguments, and one may be a secret
_PASSED = Answer(message=tr("The test passed."))


class StepFailed(Failed, AssertionError):
    """What a verb raises when the phone does not do or show what the test expects."""


class PhoneFixture:
    """Each verb takes a step's options as keywords: `optional`, `timeout`, `when` and `grant`.

    Those that look for something also take `id`, `index` and `exact`. `values` holds what
    `{{name}}` stands for: what `read` gave, and whatever the test puts there.
    """

    def __init__(self, item: pytest.Function) -> None:
        self.values: dict[str, str] = {}
        self._item, self._numbers = item, count(1)
        self._scope: Scope | None = None
        self._end: Answer | BaseException = KeyboardInterrupt()  # until pytest says otherwise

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

    def see(self, text: str | None = None, **options: Any) -> None:
        self._step("see", {"text": text, **options}, {})

    def not_see(self, text: str | None = None, **options: Any) -> None:
        self._step("not_see", {"text": text, **options}, {})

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

    def __enter__(self) -> "PhoneFixture":
        config = self._item.config
        try:
            self.session = Session(RunSpec(settings_of(config), self._item.nodeid, "client"))
        except Stop as stop:
            message = conclude(self._item, Outcome.of(stop))
            raise pytest.fail.Exception(message, pytrace=False) from None
        self._runner = Runner(self.session, heal=config.option.phone_heal)
        return self

    def __exit__(self, *_: object) -> None:
        if self._end is _PASSED:
            self._runner.keep_mends()
        elif isinstance(self._end, Exception):
            self._runner.keep_evidence(self._scope)
        conclude(self._item, self.session.close(self._end))

    def hear(self, report: pytest.TestReport, error: BaseException | None) -> None:
        """How the test went. The run stays open, for the fixtures that clean up with the phone."""
        if report.failed:
            self._end = error or Failed(report.longreprtext)
            path = report_path(self._item.config, self.session.journal.folder)
            report.sections.append(("phone-agent", f"Report: {path}"))
        elif report.when == "call" or report.skipped:
            self._end = _PASSED if report.passed else Answer(message=tr("The test was skipped."))

    def _step(self, kind: str, value: object, options: dict[str, Any]) -> dict[str, str]:
        try:
            flow = Flow.model_validate({"steps": [{kind: value, **options}]})
        except ValidationError as error:
            raise BadInput(f"phone.{kind}: {explain(error)[1]}") from None
        test = self._item.path
        link(flow.at(test.with_name(f"{test.stem}.{self._item.originalname}.py")), self.values)
        prepare(flow, {}, self.session.secrets)
        self._scope = replace(self._scope or Scope(flow, {}), flow=flow, values=self.values)
        try:
            return self._runner.step(self._scope, flow.steps[0], f"{next(self._numbers)}.")
        except Stop as stop:
            kind_of_error = StepFailed if isinstance(stop, Failed) else type(stop)
            message = safe(self.session.secrets.scrub(str(stop)))
        raise kind_of_error(message)  # with no chain, whose frames hold what was being typed
