"""One page for a whole suite: each test's result, with links to the reports."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import pytest

from phone_agent.flows.testing.items import printable
from phone_agent.runs.journal import open_private
from phone_agent.runs.report import template

VERDICTS = ("failed", "flaky", "skipped", "passed")
LONGEST_MESSAGE = 500


@dataclass
class IndexRow:
    """One test on the page."""

    file: str
    name: str
    verdict: str = "passed"
    message: str = ""
    phone: str = ""
    seconds: float = 0
    links: list[str] = field(default_factory=list)


@dataclass(eq=False)
class SuiteIndex:
    """A pytest plugin that writes the page, from the results of all workers."""

    path: Path
    rows: dict[str, IndexRow] = field(default_factory=dict)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        file, _, name = printable(report.nodeid).partition("::")
        row = self.rows.setdefault(report.nodeid, IndexRow(file, name))
        facts = dict(report.user_properties)
        row.seconds += report.duration
        row.phone = str(facts.get("phone", ""))
        row.links = [
            self._link(Path(str(it))) for key, it in report.user_properties if key == "report"
        ]
        if report.failed:
            told = printable(report.longreprtext).partition("\nReport: ")[0]
            row.verdict, row.message = "failed", told[:LONGEST_MESSAGE]
        elif report.skipped:
            row.verdict = "skipped"
        elif "flaky" in facts and row.verdict == "passed":
            row.verdict, row.message = "flaky", "It passed only on a retry."

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        rows = sorted(self.rows.values(), key=lambda row: VERDICTS.index(row.verdict))
        date = time.strftime("%Y-%m-%d %H:%M")
        html = template("suite.html").render(rows=rows, verdicts=VERDICTS, date=date)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open_private(self.path, "wb") as file:
                file.write(html.encode())
        except OSError as error:  # the tests' results stand
            terminalreporter.write_line(printable(f"Cannot write {self.path}: {error.strerror}."))
        else:
            terminalreporter.write_line(printable(f"All results: {self.path}"))

    def _link(self, report: Path) -> str:
        """Relative within the folder, which CI may upload as a whole."""
        return quote(report.name) if report.parent == self.path.parent else report.as_uri()
