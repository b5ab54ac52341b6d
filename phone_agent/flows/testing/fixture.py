"""The `phone` fixture: a flow's steps as methods. One test is one run."""

import pytest

from phone_agent.core.errors import Failed, Stop
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.engine.session import RunSpec
from phone_agent.flows.script import PhoneScript
from phone_agent.flows.testing.items import conclude, report_path, settings_of
from phone_agent.language import tr

__tracebackhide__ = True  # pytest prints a frame's arguments, and one may be a secret
_PASSED = Answer(message=tr("The test passed."))


class PhoneFixture(PhoneScript):
    """A script whose end is pytest's verdict on the test."""

    def __init__(self, item: pytest.Function) -> None:
        spec = RunSpec(settings_of(item.config), item.nodeid, "client")
        file = item.path.with_name(f"{item.path.stem}.{item.originalname}.py")
        super().__init__(spec, file, heal=item.config.option.phone_heal)
        self._item = item
        self._end: Answer | BaseException = KeyboardInterrupt()  # until pytest says otherwise

    @classmethod
    def opened(cls, item: pytest.Function) -> "PhoneFixture":
        """The fixture on its phone. A bad setting or an absent phone fails the test."""
        try:
            return cls(item).__enter__()
        except Stop as stop:
            raise pytest.fail.Exception(conclude(item, Outcome.of(stop)), pytrace=False) from None

    def close(self) -> None:
        conclude(self._item, self._close(self._end, passed=self._end is _PASSED))

    def hear(self, report: pytest.TestReport, error: BaseException | None) -> None:
        """How the test went. The run stays open, for the fixtures that clean up with the phone."""
        if report.failed:
            self._end = error or Failed(report.longreprtext)
            path = report_path(self._item.config, self.session.journal.folder)
            report.sections.append(("phone-agent", f"Report: {path}"))
        elif report.when == "call" or report.skipped:
            self._end = _PASSED if report.passed else Answer(message=tr("The test was skipped."))
