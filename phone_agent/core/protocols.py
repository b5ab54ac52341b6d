"""What passes between the loop, whatever decides, and the guards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel

from phone_agent.actions import Action
from phone_agent.core.screen import Screen


class Decision(BaseModel):
    action: Action
    thinking: str = ""
    source: str = "model"
    """Who decided: `model`, `recording`, `flow` or `client`."""
    dialect: str = ""
    reply: str = ""
    """The model's own words, which that dialect shows to it again as history."""


class Step(Decision):
    """A decision and what came of it. It holds no image, so a long history stays small."""

    number: int
    app: str = ""
    ok: bool | None = True
    """None when the action may or may not have landed."""
    feedback: str = ""
    """Why it failed, or what it gave: a person's answer, a note, a summary."""
    changed: bool | None = None
    """Whether the screen reacted; known from the next look on."""


@dataclass(frozen=True)
class Observation:
    task: str
    screen: Screen
    history: Sequence[Step] = ()
    notes: Sequence[str] = ()
    """From memory."""
    warnings: Sequence[str] = ()
    """From the guards: the run is going badly."""
    grants: Sequence[str] = ()
    """Labels of the risky controls that the user has allowed in writing."""


class Decider(Protocol):
    def decide(self, seen: Observation) -> Decision | None:
        """The next action, or None to look again first."""


class Guard:
    """Can warn the decider, turn one action down (`ActionFailed`) or end the run (`Stop`)."""

    def watch(self, screen: Screen, history: Sequence[Step]) -> str | None:
        """Sees each screen before the decider does, and may give a warning for it."""
        return None

    def check(self, seen: Observation, action: Action) -> None:
        """Sees each action before it is done."""
