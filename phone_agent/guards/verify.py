"""A fresh model call, which has not seen the history, checks a claim of success."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel

from phone_agent.actions import Action, Finish
from phone_agent.config.prompts import render
from phone_agent.core.errors import Failed
from phone_agent.guards.base import Guard
from phone_agent.language import tr
from phone_agent.model.models import Models
from phone_agent.perception.observation import Observation
from phone_agent.records import Verified


class DoneCheck(BaseModel):
    """The model's answer to whether the screen shows the task done."""

    reason: str = ""
    done: bool


@dataclass
class Verify(Guard):
    """Ends the run as failed if a finish claims a success that the screen does not show."""

    models: Models
    lang: str
    is_wanted: Callable[[], bool]

    def check(self, seen: Observation, action: Action) -> None:
        if isinstance(action, Finish) and action.success and self.is_wanted():
            prompt = render("loop#verify", self.lang, task=seen.brief, message=action.message)
            verdict = self.models.ask_for("check", prompt, DoneCheck, seen.screen.image)
            if not verdict.done:
                said = (
                    tr("\nThe model had said: {message}", message=action.message)
                    if action.message
                    else ""
                )
                raise Failed(
                    tr(
                        "The last screen does not show the task done: {reason}{said}",
                        reason=verdict.reason,
                        said=said,
                    )
                )
            self.models.emit(Verified(reason=verdict.reason))
