"""An unreadable reply is asked for again, with the reason, a few times."""

from dataclasses import dataclass

from phone_agent.config.prompts import render
from phone_agent.core.errors import NoUsableReply
from phone_agent.language import sentences, tr
from phone_agent.model.dialects.reading import Unreadable
from phone_agent.model.reply import ModelReply
from phone_agent.records import Listener, Notice

REASKS = 3
SHOWN = 400


@dataclass
class Reasking:
    """Counts the unreadable replies to one question, and words the next request's correction."""

    lang: str
    emit: Listener
    count: int = 0
    correction: str = ""
    """For the next request. It differs each time, or a model at temperature 0 would not."""

    def failed(self, why: Unreadable, reply: ModelReply, advice: str = "") -> None:
        self.count += 1
        if self.count > REASKS:
            text = reply.text.strip() or reply.thinking or tr("(nothing)")
            shown = text if len(text) <= 2 * SHOWN else f"{text[:SHOWN]} … {text[-SHOWN:]}"
            advice = advice or tr("`phone-agent doctor` checks the model and its dialect.")
            raise NoUsableReply(
                tr(
                    "The model gave no usable reply in {n} tries ({why}). "
                    "{advice} Its last reply:\n{reply}",
                    n=self.count,
                    why=why,
                    advice=advice,
                    reply=shown,
                )
            )
        again = tr("The model's reply could not be read ({why}); asking again.", why=why)
        self.emit(Notice(text=sentences(again, advice) if advice and self.count == 1 else again))
        self.correction = render(
            "turn#reask", self.lang, attempt=self.count, problem=why.problem, detail=why.detail
        )
