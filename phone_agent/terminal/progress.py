"""Draws a run's records as they come: the thinking as it streams, then one line an action."""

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
from phone_agent.terminal.output import Piece, err

_FLOW_MARKS = {"started": ("> ", "bold"), "skipped": ("- ", "dim"), "failed": ("x ", "red")}


class ProgressPrinter:
    """A listener that draws a run in the terminal."""

    def __init__(self) -> None:
        self._app = ""
        self._mid_line = False

    def __call__(self, record: Record) -> None:
        if isinstance(record, Thinking):
            self._stream(record.text)
            return
        if isinstance(record, Looked):
            self._app = record.app
        if self._mid_line:
            err.print()
            self._mid_line = False
        if pieces := self._pieces(record):
            err.print(*pieces)

    def _stream(self, text: str) -> None:
        text = text.replace("\n", " ")
        if not self._mid_line:
            text = text.strip() and "    " + text.lstrip()
        if text:
            err.print(text, style="dim", end="")
            self._mid_line = True

    def _pieces(self, record: Record) -> list[Piece]:
        match record:
            case Started():
                return [(record.task, "bold"), (f"  on {record.serial}", "dim")]
            case Decided(decision=decision):
                where = self._app + ", recorded" * (decision.source == "recording")
                return [f"{record.step:>3} ", (str(decision.action), "cyan"), (f"  {where}", "dim")]
            case Result(ok=False | None, feedback=text) | Notice(text=text):
                return [(f"    ! {text}", "yellow")]
            case Recalled(notes=[_, *_]):
                return [("\n".join(f"    * {note}" for note in record.notes), "magenta")]
            case FlowStep() if record.state in _FLOW_MARKS:
                mark, style = _FLOW_MARKS[record.state]
                return [(mark + record.label, style)]
        plan_view.show(record)
        return []
