"""What the general model answers. The prompts explain the fields."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from phone_agent.records.plan import Confidence

PLAN_LENGTH = 3
Text = Annotated[str, Field(min_length=1)]


class PlanningReply(BaseModel):
    """A reply, read leniently: a null is an absent key, and a number may stand for text."""

    model_config = ConfigDict(
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        json_schema_extra=lambda schema: schema.pop("description"),  # docstrings are not prompts
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, reply: object) -> object:
        if isinstance(reply, dict):
            return {key: value for key, value in reply.items() if value is not None}
        return reply


class Proposal(PlanningReply):
    """A subtask as the model proposes it."""

    task: Text
    app: str = ""
    success: Text
    flow: str = ""
    params: dict[str, str] = {}


class StatedFact(PlanningReply):
    """Something that the model says that it has learned."""

    text: Text
    confidence: Confidence = "medium"

    @field_validator("confidence", mode="before")
    @classmethod
    def _in_words(cls, value: object) -> object:
        if isinstance(value, int | float):
            return "high" if value >= 0.8 else "medium" if value >= 0.5 else "low"
        return value.lower() if isinstance(value, str) else value


class ScreenFact(StatedFact):
    """A fact from a subtask's screens."""

    step: int | None = None


class ToolFact(StatedFact):
    """A fact from a tool's output."""

    lookup: int | None = None
    url: str = ""


class ToolCall(PlanningReply):
    """The use of a tool that the planner asks for."""

    name: Text
    arguments: dict[str, JsonValue] = {}


class PlannerTurn(PlanningReply):
    """The planner's turn: a tool to use, the next subtasks, or the end."""

    reason: str = ""
    findings: list[ToolFact] = []
    tool: ToolCall | None = None
    # A longer plan is cut, not refused: the planner is asked again when these are done.
    subtasks: Annotated[list[Proposal], AfterValidator(lambda plan: plan[:PLAN_LENGTH])] = []
    end: Literal["met", "impossible"] | None = None

    @model_validator(mode="after")
    def _is_a_turn(self) -> "PlannerTurn":
        """Any stray object would otherwise read as "this task is simple"."""
        if not self.model_fields_set & {"tool", "subtasks", "end"}:
            raise ValueError("tool | subtasks | end")
        return self


class Reflection(PlanningReply):
    """The judgement of one subtask, and of how near the goal is."""

    reason: str = ""
    worked: bool
    findings: list[ScreenFact] = []
    progress: float = Field(ge=0, le=100)
    goal_met: bool = False
    follow_up: Proposal | None = None
    replan: bool = False


class GoalCheck(PlanningReply):
    """Whether the whole goal is met."""

    reason: str = ""
    met: bool


class Report(PlanningReply):
    """The answer for the user."""

    answer: Text
    not_done: list[str] = []
