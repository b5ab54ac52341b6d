"""Everything that a run has to say. The terminal, the journal, the report and memory listen.

A step is `Looked`, `Decided`, `Intent`, `Result`. One that a guard turned down has no `Intent`.
"""

from collections.abc import Callable
from typing import Annotated, Literal

from PIL.Image import Image
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from phone_agent.actions import Action
from phone_agent.core.outcome import Outcome, Usage
from phone_agent.core.prose import Prose
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import Screen
from phone_agent.records.base import Stamped
from phone_agent.records.plan import PlanRecord

FORMAT = 1
Mode = Literal["task", "plan", "flow", "client"]


class Exchange(BaseModel):
    """An earlier task of a conversation, and what came of it."""

    task: str
    corrections: list[str] = []
    choices: list[str] = []
    """The run's questions, each with the person's answer."""
    done: bool
    answer: str = ""
    too_late: list[str] = []
    """Corrections that came once the task was finished."""


class Started(Stamped):
    """Opens a run, and again each time that it is resumed."""

    kind: Literal["started"] = "started"
    format: int = FORMAT
    run: str
    task: str
    mode: Mode = "task"
    serial: str = ""
    settings: dict[str, JsonValue] = {}
    """The settings that a resumed run keeps."""
    options: dict[str, JsonValue] = {}
    """Whatever else this mode needs to resume, such as a schema or a flow's path."""
    earlier: list[Exchange] = []
    """For a follow-up: what it knows of the tasks before it."""


class Looked(Stamped):
    """A look at the screen. Every picture that is sent to a model has one."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    kind: Literal["looked"] = "looked"
    app: str
    package: str
    changed: bool | None = None
    seconds: float = 0.0
    image: Image | None = Field(default=None, exclude=True)
    frame: str = ""
    """In a stored run: the name of the image's file."""

    @classmethod
    def at_screen(cls, screen: Screen, seconds: float = 0.0) -> "Looked":
        return cls(
            app=screen.app,
            package=screen.package,
            changed=screen.changed,
            image=screen.image,
            seconds=seconds,
        )


class Recalled(Stamped):
    """The notes from memory that the decider now gets."""

    kind: Literal["recalled"] = "recalled"
    notes: list[str]


class Thinking(Stamped):
    """A piece of the model's thinking as it streams. It is not stored."""

    kind: Literal["thinking"] = "thinking"
    text: str


class Called(Stamped):
    """One paid call, readable or not."""

    kind: Literal["called"] = "called"
    purpose: str
    """`act`, `plan`, `reflect`, `check`, `consent`, `read`, `answer` or `dream`."""
    model: str
    usage: Usage
    seconds: float = 0.0


class Decided(Stamped):
    """The next action, before any guard has seen it."""

    kind: Literal["decided"] = "decided"
    step: int
    decision: Decision
    label: str = ""
    """For a touch: the name of the control, if the gate has read it."""


class Corrected(Stamped):
    """The person's own words, said while the run was going on."""

    kind: Literal["corrected"] = "corrected"
    text: str
    step: int = 0
    """The last step that was decided before them."""


class Asking(Stamped):
    """A question that is now put to the person. It is not stored: `Asked` follows it."""

    kind: Literal["asking"] = "asking"
    id: str
    form: Literal["confirm", "take_over", "choose"]
    question: str
    picture: str = ""
    """The path of the screenshot on which the control is marked, if there is one."""
    amount: str = ""
    """The sum at stake as the page shows it, if the gate could tell which it is."""


class Asked(Stamped):
    """A question to the person, with the answer and how long it took."""

    kind: Literal["asked"] = "asked"
    form: Literal["confirm", "take_over", "choose"]
    question: str
    answer: bool | str | None
    seconds: float = 0.0
    picture: str = ""
    """The path of the screenshot on which the control is marked, if there is one."""


class Intent(Stamped):
    """On disk before the action starts. With no `Result` after it, the action may have landed."""

    kind: Literal["intent"] = "intent"
    step: int
    action: Action


class Result(Stamped):
    """What came of an action. `ok` is None if it may or may not have landed."""

    kind: Literal["result"] = "result"
    step: int
    ok: bool | None
    label: str = ""
    """For a touch that `Decided` did not name: the control's name, read once the touch was sent."""
    feedback: Prose = ""
    seconds: float = 0.0


class Verified(Stamped):
    """A separate check has found that the last screen shows the task done."""

    kind: Literal["verified"] = "verified"
    reason: str = ""


class FlowStep(Stamped):
    """A step of a flow has started or ended."""

    kind: Literal["flow_step"] = "flow_step"
    label: Prose
    state: Literal["started", "passed", "skipped", "failed"]
    detail: Prose = ""
    values: dict[str, JsonValue] = {}
    """What the step read."""


class Notice(Stamped):
    """Something for the user to know, such as a retry or a warning."""

    kind: Literal["notice"] = "notice"
    text: Prose
    picture: str = ""
    """The path of the picture that it is about, if there is one."""


class Ended(Stamped):
    """Closes a run, with its outcome."""

    kind: Literal["ended"] = "ended"
    outcome: Outcome


_StepRecord = Looked | Recalled | Thinking | Called | Decided | Intent | Result
_PersonRecord = Corrected | Asking | Asked
Record = Annotated[
    Started | _StepRecord | _PersonRecord | Verified | FlowStep | PlanRecord | Notice | Ended,
    Field(discriminator="kind"),
]
Listener = Callable[[Record], object]
