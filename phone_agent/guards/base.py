"""What the loop asks of every guard."""

from collections.abc import Sequence

from phone_agent.actions import Action
from phone_agent.core.protocols import Step
from phone_agent.core.screen import Screen
from phone_agent.perception.observation import Observation


class Guard:
    """Can warn the decider, turn one action down (`ActionFailed`) or end the run (`Stop`)."""

    def watch(self, screen: Screen, history: Sequence[Step]) -> str | None:
        """Sees each screen before the decider does, and may give a warning for it."""
        return None

    def prepare(self, seen: Observation) -> None:
        """May use the time that the decider is about to take. It must change no verdict."""

    def label(self, seen: Observation, action: Action) -> str:
        """The name of what the action touches, if `check` will have to read it anyway."""
        return ""

    def check(self, seen: Observation, action: Action) -> None:
        """Sees each action before it is done."""
