"""How a run ended: the exit code, the `--json` output and the Python result."""

import re
from typing import Literal

from pydantic import BaseModel, JsonValue

from phone_agent.actions import Finish
from phone_agent.core.errors import Status, Stop
from phone_agent.core.prose import Prose
from phone_agent.language import edited, joined, relayed, tr

Basis = Literal["status", "words", "question", "screen", "recording", "flow", "plan"]
"""One way in which success is established."""
_BASES: dict[Basis, str] = {
    "status": tr("the model reported success"),
    "words": tr("the model said that it was done"),
    "question": tr("the model said yes when asked whether it was done"),
    "screen": tr("a separate check of the last screen agreed"),
    "recording": tr("the last screen matched the recording"),
    "flow": tr("the flow's steps passed"),
    "plan": tr("the planner judged the goal met"),
}
_NOT_DONE = re.compile(
    r"^\s*((task failed|任务失败|the task is not finished) ?[:：]|not done, because)\s*",
    re.IGNORECASE,
)


class Usage(BaseModel):
    """What some model calls took."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars, or None when the price of a call is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def calls_made(self) -> str:
        return tr("{n} call" if self.calls == 1 else "{n} calls", n=self.calls)

    @property
    def price(self) -> str:
        return tr("cost unknown") if self.cost is None else f"${self.cost:.4f}"

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


class Answer(BaseModel):
    """What a piece of work gives back when nothing cut it short."""

    message: Prose = ""
    data: JsonValue = None
    status: Status = Status.DONE

    @staticmethod
    def of(end: "Answer | Finish | BaseException") -> "Answer":
        match end:
            case Answer():
                return end
            case Finish():
                status = Status.DONE if end.success else Status.FAILED
                return Answer(message=end.message, status=status)
            case Stop() | KeyboardInterrupt():
                status = end.status if isinstance(end, Stop) else Status.INTERRUPTED
                return Answer(message=str(end) or tr("Interrupted before the end."), status=status)
        return Answer(message=f"{type(end).__name__}: " + relayed(end), status=Status.FAILED)


class Outcome(Answer):
    """How a run ended, and what it took."""

    steps: int = 0
    seconds: float = 0.0
    """Not counting the time spent waiting for a person."""
    usage: Usage = Usage()
    usage_by_purpose: dict[str, Usage] = {}
    done: list[Prose] = []
    """For a run that did not succeed: the last actions that were carried out."""
    sent: list[Prose] = []
    """For a run that did not succeed: every action sent to the phone, with any doubt about it."""
    established_by: list[Basis] = []
    """For a run that succeeded: what that rests on."""
    replayed: int = 0
    """The steps that a remembered route took, each in place of a model call."""
    run: str | None = None
    """The id for `report` and `resume`; None if the run never started."""

    @staticmethod
    def of(end: Answer | Finish | BaseException) -> "Outcome":
        """The outcome of a run that never started."""
        return Outcome(**dict(Answer.of(end)))

    @property
    def ok(self) -> bool:
        return self.status is Status.DONE

    @property
    def reason(self) -> str:
        """The message of a failure, to follow "Not done": less its own words to that effect."""
        reason = edited(self.message, lambda text: _NOT_DONE.sub("", text))
        return reason or tr("The model gave up.")

    @property
    def grounds(self) -> str:
        """`established_by` as a sentence."""
        reasons = joined(tr("; "), (_BASES[basis] for basis in self.established_by))
        return reasons and tr("How we know: {reasons}.", reasons=reasons)

    def account(self, most: int = 20) -> str:
        """`sent` in lines, for whoever must decide whether it is safe to try again."""
        if not self.sent:
            return tr("No action was sent to the phone.")
        earlier = [tr("({n} earlier ones are in the run's report)", n=len(self.sent) - most)]
        lines = earlier * (len(self.sent) > most) + self.sent[-most:]
        return joined("\n  ", [tr("Actions sent to the phone:"), *lines])

    @property
    def exit_code(self) -> int:
        return self.status.exit_code
