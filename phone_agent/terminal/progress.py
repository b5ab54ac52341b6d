"""Draws a run's records as they come: the thinking as it streams, then one line an action."""

from rich.console import RenderableType
from rich.text import Text

from phone_agent.records import (
    Decided,
    FlowStep,
    Looked,
    Notice,
    Recalled,
    Record,
    Result,
    Started,
    Thinking,
)
from phone_agent.terminal import plan_view
from phone_agent.terminal.output import err, safe

_FLOW_MARKS = {"started": ("> ", "bold"), "skipped": ("- ", "dim"), "failed": ("x ", "red")}


class Progress:
    """A listener."""

    def __init__(self) -> None:
        self._app = ""
        self._mid_line = False

    def __call__(self, record: Record) -> None:
        if isinstance(record, Thinking):
            self._stream(safe(record.text))
            return
        if isinstance(record, Looked):
            self._app = record.app
        if self._mid_line:
            err.print()
            self._mid_line = False
        if line := self._line(record):
            err.print(line)

    def _stream(self, text: str) -> None:
        text = text.replace("\n", " ")
        if not self._mid_line:
            text = text.strip() and "    " + text.lstrip()
        if text:
            err.print(text, style="dim", end="")
            self._mid_line = True

    def _line(self, record: Record) -> RenderableType | None:
        match record:
            case Started():
                return Text.assemble((safe(record.task), "bold"), (f"  on {record.serial}", "dim"))
            case Decided(decision=decision):
                where = self._app + ", recorded" * (decision.source == "recording")
                action = safe(str(decision.action))
                return Text.assemble(
                    f"{record.step:>3} ", (action, "cyan"), (f"  {safe(where)}", "dim")
                )
            case Result() if not record.ok:
                return Text(f"    ! {safe(record.feedback)}", "yellow")
            case Notice():
                return Text(f"    ! {safe(record.text)}", "yellow")
            case Recalled():
                return Text(safe("\n".join(f"    * {note}" for note in record.notes)), "magenta")
            case FlowStep() if record.state in _FLOW_MARKS:
                mark, style = _FLOW_MARKS[record.state]
                return Text(mark + safe(record.label), style)
        return plan_view.show(record)
