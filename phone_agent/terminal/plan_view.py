"""A plan in the terminal: shown, ticked off as it goes, and edited before it starts."""

import json
import re
from collections.abc import Iterable

from phone_agent.language import sentences, tr
from phone_agent.records import Record
from phone_agent.records.plan import (
    Concluded,
    Finding,
    Learned,
    Planned,
    Reflected,
    RepeatRefused,
    Subtask,
    SubtaskStarted,
    ToolUsed,
)
from phone_agent.terminal.output import err
from phone_agent.terminal.person import discard_typed_ahead

TOOL_OUTPUT = 100
_INDENT = " " * 7
_CONCLUSIONS = {
    "met": (tr("The goal is met."), "green"),
    "verified": (tr("The check agrees."), "green"),
    "doubted": (tr("The check disagrees."), "red"),
    "impossible": (tr("The planner gives up."), "red"),
}
_HELP = tr("Enter runs it, 2 rewrites subtask 2, -2 removes it, + adds one, +2 before 2, q quits: ")


def show(record: Record) -> None:
    for line in lines(record):
        err.print(line)


def lines(record: Record) -> Iterable[tuple[str, str]]:
    match record:
        case Planned(subtasks=[]):
            yield tr("No plan is needed: the task runs as it is."), "dim"
        case Planned():
            yield "\n" + tr("Plan"), "bold"
            for subtask in record.subtasks:
                yield _item(" ", subtask), ""
                if subtask.success:
                    yield _INDENT + tr("done when: {sign}", sign=subtask.success), "dim"
        case SubtaskStarted():
            yield "\n" + _item(">", record.subtask), "bold"
        case Reflected():
            mark, style = ("x", "green") if record.worked else ("!", "red")
            yield (
                _item(mark, record.subtask) + ("" if record.worked else " - " + tr("failed")),
                style,
            )
            yield _INDENT + tr("{n}% of the goal. ", n=record.progress) + record.reason, "dim"
            yield from _findings(record.findings)
            yield from ((_item(" ", subtask), "dim") for subtask in record.waiting)
        case RepeatRefused():
            refused = tr("refused: it repeats {number}", number=record.repeats)
            yield _item("-", record.subtask) + " - " + refused, "yellow"
        case ToolUsed():
            arguments = json.dumps(record.arguments, ensure_ascii=False)
            output = " ".join(record.output.split())
            cached = tr(" (cached)") if record.cached else ""
            yield f"    {record.tool} {arguments}" + cached, "cyan"
            more = "..." * (len(output) > TOOL_OUTPUT)
            yield f"{_INDENT}{output[:TOOL_OUTPUT]}{more}", "dim" if record.ok else "yellow"
        case Learned():
            yield from _findings(record.findings)
        case Concluded():
            words, style = _CONCLUSIONS[record.verdict]
            yield sentences(words, record.reason), style


def _item(mark: str, subtask: Subtask) -> str:
    return f"[{mark}] {subtask.number}. " + str(subtask)


def _findings(findings: list[Finding]) -> Iterable[tuple[str, str]]:
    return ((f"{_INDENT}F{finding.number} {finding.text}", "magenta") for finding in findings)


def edit_plan(subtasks: list[Subtask]) -> list[Subtask] | None:
    """None if the person quits, or if there is nobody to answer."""
    discard_typed_ahead()
    try:
        while True:
            subtasks = [
                subtask.model_copy(update={"number": number})
                for number, subtask in enumerate(subtasks, 1)
            ]
            show(Planned(subtasks=subtasks))
            command = _ask(_HELP).lower()
            if command in ("", "y", "yes"):
                return subtasks
            if command in ("q", "n", "no"):
                return None
            _change(subtasks, command)
    except EOFError:
        err.print()
        return None


def _change(subtasks: list[Subtask], command: str) -> None:
    match = re.fullmatch(
        r"([+-]?) ?(\d{1,3})", f"+{len(subtasks) + 1}" if command == "+" else command
    )
    if not match or not 0 < int(match[2]) <= len(subtasks) + (match[1] == "+"):
        err.print(tr("That is not a command, or there is no such subtask."), style="yellow")
        return
    sign, place = match[1], int(match[2]) - 1
    if sign == "-":
        del subtasks[place]
    elif task := _ask(tr("Subtask (Enter cancels): ")):
        # The old app, sign and flow described the old task, so none of them is kept.
        subtask = Subtask(task=task, success=_ask(tr("Done when (optional): ")))
        subtasks[place : place + (sign != "+")] = [subtask]


def _ask(question: str) -> str:
    err.print(question, end="")
    return input().strip()
