"""The results of a list of tasks: kept in a file as they come, and shown as a table."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, computed_field
from rich import progress
from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from gym.command import Attempt
from phone_agent.core.errors import BadInput

COLOURS = {"passed": "green", "false success": "bold red", "false failure": "yellow"}
out, err = (Console(markup=False, highlight=False, stderr=one) for one in (False, True))


class Results(BaseModel):
    version: Literal[1] = 1
    method: dict[str, Any]
    """All that must be the same for a later call to add to these results."""
    attempts: list[Attempt] = []
    skipped: dict[str, str] = {}

    @computed_field
    @property
    def totals(self) -> dict[str, dict[str, Any]]:
        """By variant. A live run has none, and is listed as `all`."""
        names = dict.fromkeys(one.variant for one in self.attempts)
        return {
            name or "all": _total([one for one in self.attempts if one.variant == name])
            for name in names
        }

    @classmethod
    def open(cls, folder: Path, method: dict[str, Any]) -> "Results":
        if not (path := folder / "results.json").exists():
            return cls(method=method)
        try:
            stored = cls.model_validate_json(path.read_text("utf-8-sig"))
        except (ValidationError, UnicodeDecodeError) as error:
            raise BadInput(
                f"{path} is not a results file of version 1. Use another --out."
            ) from error
        if stored.method != method:
            raise BadInput(f"{path} was made in another way, {stored.method}. Use another --out.")
        return stored

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (draft := folder / "results.new").write_text(self.model_dump_json(indent=1), "utf-8")
        draft.replace(folder / "results.json")

    async def complete(
        self,
        tasks: list[str],
        work: Callable[[str], AsyncIterator[Attempt]],
        jobs: int,
        folder: Path,
    ) -> None:
        """Do each task that has no result yet. One that is interrupted is done again next time."""
        done = {one.task for one in self.attempts}
        waiting = [task for task in tasks if task not in done and task not in self.skipped]
        columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
        bar = progress.Progress(*columns, console=err, transient=True, disable=not err.is_terminal)
        counter = bar.add_task("", total=len(tasks), completed=len(tasks) - len(waiting))

        async def worker() -> None:
            while waiting:
                attempts = [one async for one in work(waiting.pop(0))]
                self.attempts += attempts
                self.save(folder)
                bar.advance(counter)
                for one in attempts:
                    err.print(f"{_name(one)}: {one.result}", style="dim")

        with bar:
            await asyncio.gather(*(worker() for _ in range(jobs)))

    def show(self, as_json: bool) -> None:
        if as_json:
            return print(self.model_dump_json())
        numbers = (Column(name, justify="right") for name in ("Steps", "Calls", "Time", "Cost"))
        table = Table(
            Column("Task", overflow="fold"), "Result", *numbers, box=SIMPLE_HEAD, padding=0
        )
        for one in sorted(self.attempts, key=lambda one: one.task):
            result = Text(one.result, COLOURS.get(one.result, "red"))
            table.add_row(_name(one), result, *_figures(_total([one])))
        out.print(table)
        for one in self.attempts:
            if one.result != "passed":
                out.print(f"{_name(one)}: {(one.faults if one.claimed else [one.message])[0]!r}")
        for reason, count in Counter(self.skipped.values()).items():
            out.print(f"{count} skipped: {reason}")
        for name, total in self.totals.items():
            line = "{passed} of {tasks} passed; false successes {false_successes}, "
            line += "false failures {false_failures}"
            figures = "steps {}, calls {}, time {}, cost {}".format(*_figures(total))
            out.print(f"{name}: {line.format(**total)}; {figures}", style="bold", soft_wrap=True)
            line = "  captures {captures}; one frame stream lasted in {one_stream} of {tasks} runs"
            out.print(line.format(**total))
        return None


def _name(attempt: Attempt) -> str:
    return f"{attempt.task} ({attempt.variant})" if attempt.variant else attempt.task


def _total(attempts: list[Attempt]) -> dict[str, Any]:
    results, costs = Counter(one.result for one in attempts), [one.cost for one in attempts]
    calls = [None if one.calls is None else sum(one.calls.values()) for one in attempts]
    return {
        "tasks": len(attempts),
        "passed": results["passed"],
        "success_rate": round(results["passed"] / len(attempts), 3),
        "false_successes": results["false success"],
        "false_failures": results["false failure"],
        "steps": sum(one.steps for one in attempts),
        "captures": sum(one.captures for one in attempts),
        "one_stream": sum(one.streams == 1 for one in attempts),
        "calls": None if None in calls else sum(calls),
        "seconds": round(sum(one.seconds for one in attempts), 1),
        "cost": None if None in costs else sum(costs),
    }


def _figures(total: dict[str, Any]) -> list[str]:
    cost = "?" if total["cost"] is None else f"${total['cost']:.4f}"
    calls = "?" if total["calls"] is None else str(total["calls"])
    return [str(total["steps"]), calls, f"{total['seconds']:.0f} s", cost]
