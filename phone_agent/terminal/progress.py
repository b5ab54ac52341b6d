"""Draws a run's records as they come: the thinking as it streams, then one line an action."""

from dataclasses import dataclass

from phone_agent.actions import Touch
from phone_agent.core.screen import for_people
from phone_agent.language import joined, tr
from phone_agent.records import (
    Corrected,
    Decided,
    FlowStep,
    Intent,
    Looked,
    Notice,
    Recalled,
    Record,
    Result,
    Started,
    Thinking,
)
from phone_agent.terminal import plan_view
from phone_agent.terminal.output import Piece, err, speak

_FLOW_MARKS = {"started": ("> ", "bold"), "skipped": ("- ", "dim"), "failed": ("x ", "red")}


def prefix_for(serial: str) -> str:
    return f"[{serial}] " if serial else ""


@dataclass
class ProgressPrinter:
    """A listener that draws a run in the terminal."""

    whole_lines: bool = False
    """Whether the thinking waits until it is complete, since something else shares the terminal."""
    serial: str = ""
    """Which of several phones this is."""
    thinking: str = ""
    """What the model has thought so far about its next action."""
    _app: str = ""
    _unnamed: Decided | None = None
    """A touch whose line waits, since its `Result` may name the control."""

    def __call__(self, record: Record) -> None:
        if isinstance(record, Thinking):
            self._think(record.text.replace("\n", " "))
            return
        if isinstance(record, Started) and "lang" in record.settings:  # a resumed run keeps its own
            speak(str(record.settings["lang"]))
        if isinstance(record, Looked):
            self._app = for_people(record.app)
        if self.thinking:
            self._end_thinking()
        if self._unnamed and not isinstance(record, Intent):
            self._print(
                self._action(self._unnamed, record.label if record.kind == "result" else "")
            )
            self._unnamed = None
        if (
            record.kind == "decided"
            and isinstance(record.decision.action, Touch)
            and not record.label
        ):
            self._unnamed = record
        elif pieces := self._pieces(record):
            self._print(pieces)

    def _print(self, pieces: list[Piece]) -> None:
        err.print((prefix_for(self.serial), "dim"), *pieces)

    def _think(self, text: str) -> None:
        if not self.thinking:
            text = text.strip() and "    " + text.lstrip()
        self.thinking += text
        if text and not self.whole_lines:
            err.print(text, style="dim", end="")

    def _end_thinking(self) -> None:
        self._print([(self.thinking, "dim")] if self.whole_lines else [])
        self.thinking = ""

    def _action(self, decided: Decided, label: str) -> list[Piece]:
        decision, where = decided.decision, self._app
        if decision.source == "recording":
            where = tr("{app}, recorded", app=where)
        name = decision.action.named(label)
        return [f"{decided.step:>3} ", (name, "cyan"), ("  " + where, "dim")]

    def _pieces(self, record: Record) -> list[Piece]:
        match record:
            case Started():
                where = tr("on {serial}", serial=record.serial)
                return [(record.task, "bold"), ("  " + where, "dim")]
            case Decided():
                return self._action(record, record.label)
            case Corrected():
                return [("  » " + tr("You said: {words}", words=record.text), "bold")]
            case Result(ok=False | None, feedback=text) | Notice(text=text):
                return [("    ! " + text, "yellow")]
            case Recalled(notes=[_, *_]):
                return [(joined("\n", ("    * " + note for note in record.notes)), "magenta")]
            case FlowStep() if record.state in _FLOW_MARKS:
                mark, style = _FLOW_MARKS[record.state]
                return [(mark + record.label, style)]
        for line in plan_view.lines(record):
            self._print([line])
        return []
