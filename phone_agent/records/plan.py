"""The records of a planned run. They are the whole state of its plan, so it can be resumed.

A subtask is `SubtaskStarted`, the records of its steps, `SubtaskEnded`, `Reflected`.
"""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from phone_agent.core.prose import Prose
from phone_agent.language import tr
from phone_agent.records.base import Stamped

Confidence = Literal["high", "medium", "low"]
_TRUST = {
    "high": tr("high confidence"),
    "medium": tr("medium confidence"),
    "low": tr("low confidence"),
}


class Subtask(BaseModel):
    """One part of a goal, which the acting model or a saved flow does."""

    task: str
    app: str = ""
    success: str = ""
    """The sign by which to tell that it worked."""
    flow: str = ""
    """The name of a saved flow that does it."""
    params: dict[str, str] = {}
    number: int = 0

    def __str__(self) -> str:
        where = tr("flow {name}", name=self.flow) if self.flow else self.app
        return self.task + " (" + where + ")" if where else self.task


class Finding(BaseModel):
    """A fact that the run has learned, which the answer can cite."""

    number: int
    text: str
    confidence: Confidence
    origin: str
    """An app, a file, a URL or a tool. It comes from the run's records, not the model's word."""
    step: int | None = None

    @property
    def trust(self) -> str:
        """The confidence, for people."""
        return _TRUST[self.confidence]


class Planned(Stamped):
    """All the subtasks that are waiting now. None at all: the goal is simple, and runs as it is."""

    kind: Literal["planned"] = "planned"
    subtasks: list[Subtask]
    reason: Prose = ""


class SubtaskStarted(Stamped):
    """A subtask begins. The records up to its end are its own."""

    kind: Literal["subtask_started"] = "subtask_started"
    subtask: Subtask


class SubtaskEnded(Stamped):
    """What the subtask says of itself, before it is judged."""

    kind: Literal["subtask_ended"] = "subtask_ended"
    ok: bool
    message: Prose


class Reflected(Stamped):
    """The judgement of a subtask, from its steps and its last screen."""

    kind: Literal["reflected"] = "reflected"
    subtask: Subtask
    worked: bool
    reason: Prose
    findings: list[Finding] = Field(default=[])
    progress: int = 0
    """How near the goal is, in percent."""
    goal_met: bool = False
    waiting: list[Subtask] = Field(default=[])
    """The plan from here on, with any follow-up."""


class RepeatRefused(Stamped):
    """A subtask was not run, because it repeats the one with the number `repeats`."""

    kind: Literal["repeat_refused"] = "repeat_refused"
    subtask: Subtask
    repeats: int
    waiting: list[Subtask] = Field(default=[])


class ToolUsed(Stamped):
    """The planner used a tool, and got this."""

    kind: Literal["tool_used"] = "tool_used"
    tool: str
    arguments: dict[str, JsonValue]
    ok: bool
    output: Prose
    origin: str = ""
    cached: bool = False


class Learned(Stamped):
    """What the planner took from its tools."""

    kind: Literal["learned"] = "learned"
    findings: list[Finding]


class Concluded(Stamped):
    """A verdict on the goal. `verified` and `doubted` are those of `--verify`."""

    kind: Literal["concluded"] = "concluded"
    verdict: Literal["met", "verified", "doubted", "impossible"]
    reason: Prose = ""


_SubtaskRecord = SubtaskStarted | SubtaskEnded | Reflected | RepeatRefused
PlanRecord = Planned | _SubtaskRecord | ToolUsed | Learned | Concluded
