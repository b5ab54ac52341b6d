"""Open-AutoGLM's names for reading an action and carrying it out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from phone_agent.actions import Action, Finish
from phone_agent.compat.config import script_settings
from phone_agent.core.errors import Refused, Stop
from phone_agent.core.protocols import Decision, Step
from phone_agent.model.dialects.autoglm import AUTOGLM, as_dict, from_dict
from phone_agent.model.dialects.reading import Unreadable


def parse_action(response: str) -> dict[str, Any]:
    """Raises `ValueError` if the reply has no usable action."""
    (action,) = AUTOGLM.read(response, (0, 0)).actions
    return as_dict(action)


def do(**arguments: Any) -> dict[str, Any]:
    return {"_metadata": "do", **arguments}


def finish(**arguments: Any) -> dict[str, Any]:
    return {"_metadata": "finish", **arguments}


@dataclass
class ActionResult:
    """What came of one action, and whether a script's loop should end."""

    success: bool
    should_finish: bool
    message: str | None = None
    requires_confirmation: bool = False


@dataclass
class ActionHandler:
    """Carries out parsed actions. Each is a run of one step, so that it passes the guards."""

    device_id: str | None = None
    confirmation_callback: Callable[[str], object] | None = None
    takeover_callback: Callable[[str], object] | None = None

    def execute(
        self, action: dict[str, Any], screen_width: int, screen_height: int
    ) -> ActionResult:
        """The screen's size is not needed: the phone knows it."""
        try:
            typed = from_dict({"message": "", **action} if "action" not in action else action)
            if isinstance(typed, Finish):
                return ActionResult(typed.success, True, action.get("message"))
            step = self._perform(typed)
        except Unreadable as error:
            return ActionResult(False, False, f"Not a usable action: {error}")
        except Refused:
            return ActionResult(False, True, "User cancelled sensitive operation")
        except Stop as stop:
            return ActionResult(False, True, str(stop))
        return ActionResult(bool(step.ok), False, step.feedback or None)

    def _perform(self, action: Action) -> Step:
        from phone_agent.compat.person import person_of
        from phone_agent.engine.session import RunSpec, Session

        settings = script_settings(device_id=self.device_id)
        person = person_of(settings.lang, self.confirmation_callback, self.takeover_callback)
        session = Session(RunSpec(settings, str(action), "client", person=person))
        try:
            loop = session.loop(session.task)
            step = loop.perform(loop.observe(), Decision(action=action, source="client"))
        except BaseException as error:
            session.close(error)
            raise
        session.close(Finish(message=step.feedback, success=bool(step.ok)))
        return step
