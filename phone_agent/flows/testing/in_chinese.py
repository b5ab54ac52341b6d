"""A suite's progress and results in Chinese, since pytest's own reporter has only English."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass

from phone_agent.flows.testing.index import VERDICTS, SuiteIndex
from phone_agent.flows.testing.items import printable
from phone_agent.language import in_lang, listed, tr


@dataclass(eq=False)
class ChineseReporter:
    """A pytest plugin that prints what the suite's index has gathered."""

    index: SuiteIndex
    quiet: bool

    @contextmanager
    def instead_of_pytest(self) -> Iterator[None]:
        """Hold back what pytest prints. It is shown only if no test ran, as it then says why."""
        with redirect_stdout(io.StringIO()) as held:
            yield
        if not self.index.rows:
            print(held.getvalue(), end="")
            return
        rows = self.index.rows.values()
        for row in rows:
            if row.verdict == "failed":
                print(f"\n== {row.name} ==\n{row.message}")
        verdicts = [row.verdict for row in rows]
        counts = [
            tr("{n} {verdict}", n=verdicts.count(verdict), verdict=word)
            for verdict, word in VERDICTS.items()
            if verdict in verdicts
        ]
        print(in_lang("\n" + self.index.closing_line + "\n" + listed(counts), "cn"))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if not self.quiet and (row := self.index.rows.get(nodeid)):
            line = VERDICTS[row.verdict] + f"  {row.name}  {row.file}  {row.phone}".rstrip()
            print(in_lang(printable(line), "cn"), file=sys.stderr, flush=True)
