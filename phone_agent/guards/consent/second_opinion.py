"""A general model's opinion of a touch that the rules cannot vouch for.

It can only add a question.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL.Image import Image
from pydantic import BaseModel, StrictBool

from phone_agent.config.prompts import render
from phone_agent.core.errors import ModelUnavailable, NoUsableReply
from phone_agent.guards.consent.assessment import Assessment
from phone_agent.guards.consent.marking import marked
from phone_agent.language import tr
from phone_agent.model.models import Models
from phone_agent.perception.observation import Observation
from phone_agent.records import Listener, Notice

LONGEST_REASON = 200


class Opinion(BaseModel):
    """The model's answer to whether the marked control is harmless."""

    reason: str = ""
    harmless: StrictBool


@dataclass
class SecondOpinion:
    """Shows the general model the marked screen, and nothing of the task or the history."""

    models: Models
    keep: Callable[[Image], Path]
    emit: Listener

    def doubt(self, seen: Observation, assessment: Assessment) -> str:
        """Why to ask the person, as a sentence of the question. It is empty if there is no cause.

        A model that fails or cannot be understood is a cause. A limit ends the run as usual.
        """
        if not (assessment.doubtful and self.models.general):
            return ""
        lang, picture = self.models.settings.lang, marked(seen, assessment)
        asking = tr("Asking the general model for a second opinion on this touch.")
        self.emit(Notice(text=asking, picture=str(self.keep(picture))))
        try:
            opinion = self.models.ask_for(
                "consent", render("consent#opinion", lang), Opinion, picture
            )
        except (ModelUnavailable, NoUsableReply):
            return tr(
                " It is not known to be harmless, and the general model gave no usable opinion."
            )
        reason = " ".join(opinion.reason.split())[:LONGEST_REASON]
        doubt = tr(' The general model thinks that it may be risky: "{reason}"', reason=reason)
        return "" if opinion.harmless else doubt
