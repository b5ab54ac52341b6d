"""What a decider and the guards are given at each step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from phone_agent.core.protocols import Grant, Step
from phone_agent.core.screen import Screen
from phone_agent.perception.reader import ScreenReader
from phone_agent.perception.view import ScreenView
from phone_agent.records import Corrected


@dataclass(frozen=True)
class Observation:
    """One look at the phone, with the task and all that is known so far."""

    task: str
    screen: Screen
    history: Sequence[Step] = ()
    notes: Sequence[str] = ()
    """From memory."""
    warnings: Sequence[str] = ()
    """From the guards: the run is going badly."""
    grants: Sequence[Grant] = ()
    """The risky controls that the user has allowed in writing."""
    reader: ScreenReader = field(default_factory=ScreenReader)
    corrections: Sequence[Corrected] = ()
    """What the person has said since the task began."""
    framed: str = ""
    """The task amid its conversation, if it has one."""

    @property
    def brief(self) -> str:
        """All that was asked, as a model is told it."""
        return self.framed or self.task

    @cached_property
    def view(self) -> ScreenView:
        """What the screen shows, with its secrets masked. Nothing is read until it is asked for."""
        return self.reader.view(self.screen.image)

    @cached_property
    def unmasked_view(self) -> ScreenView:
        """The same without the masks: for judging and comparing, and never for quoting."""
        return self.reader.view(self.screen.unmasked) if self.screen.unmasked else self.view
