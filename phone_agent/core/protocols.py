"""A decision, the step that it becomes, and a grant that may allow it."""

from typing import Protocol

from pydantic import BaseModel

from phone_agent.actions import Action
from phone_agent.core.outcome import Basis
from phone_agent.core.prose import Prose


class Decision(BaseModel):
    """The next action, and who chose it."""

    action: Action
    thinking: Prose = ""
    source: str = "model"
    """Who decided: `model`, `recording`, `flow` or `client`."""
    dialect: str = ""
    reply: str = ""
    """The model's own words, which that dialect shows to it again as history."""
    basis: Basis | None = None
    """For a model's finish: how its verdict was learnt."""


class Step(Decision):
    """A decision and what came of it. It holds no image, so a long history stays small."""

    number: int
    app: str = ""
    ok: bool | None = True
    """None when the action may or may not have landed."""
    feedback: Prose = ""
    """Why it failed, or what it gave: a person's answer, a note, a summary."""
    changed: bool | None = None
    """Whether the screen reacted; known from the next look on."""


class Grant(Protocol):
    """A user's written leave to press a risky control without being asked."""

    @property
    def text(self) -> str:
        """The control's label."""

    @property
    def max(self) -> str:
        """The most that the page's total may be, as the user wrote it; empty for any."""
