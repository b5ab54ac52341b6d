"""One page for a whole suite: each test's result, with links to the reports."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import pytest

from phone_agent.flows.testing.items import REPORT, printable
from phone_agent.language import in_lang, relayed, tr
from phone_agent.runs.journal import open_private
from phone_agent.runs.report import template

VERDICTS = {
    "failed": tr("failed"),
    "flaky": tr("flaky"),
    "skipped": tr("skipped"),
    "passed": tr("passed"),
}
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
    lang: str
    rows: dict[str, IndexRow] = field(default_factory=dict)
    closing_line: str = ""
    """Where the page is, or why it could not be written."""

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
            row.verdict, row.message = "failed", printable(report.longreprtext)
        elif report.skipped:
            row.verdict = "skipped"
        elif "flaky" in facts and row.verdict == "passed":
            row.verdict, row.message = "flaky", tr("It passed only on a retry.")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        rows = sorted(self.rows.values(), key=lambda row: list(VERDICTS).index(row.verdict))
        date = time.strftime("%Y-%m-%d %H:%M")
        page = template("suite.html", self.lang)
        html = page.render(rows=rows, verdicts=VERDICTS, date=date, brief=self._brief)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open_private(self.path, "wb") as file:
                file.write(html.encode())
        except OSError as error:  # the tests' results stand
            line = tr("Cannot write {path}: {why}.", path=self.path, why=relayed(error.strerror))
        else:
            line = tr("All results: {path}", path=self.path)
        self.closing_line = printable(line)
        terminalreporter.write_line(self.closing_line)

    def _brief(self, message: str) -> str:
        """Without the report's path, for which the page has a link."""
        told = in_lang(message, self.lang)
        return told.partition(in_lang(REPORT, self.lang))[0][:LONGEST_MESSAGE]

    def _link(self, report: Path) -> str:
        """Relative within the folder, which CI may upload as a whole."""
        return quote(report.name) if report.parent == self.path.parent else report.as_uri()
