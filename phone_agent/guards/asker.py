"""Puts a run's questions to its person, and records the answers."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from phone_agent.core.errors import NeedsPerson, Refused
from phone_agent.core.person import Person, Question, takeover_answer
from phone_agent.language import in_lang, tr
from phone_agent.records import Asked, Asking, Listener

_Answer = TypeVar("_Answer", bound=bool | str | None)


@dataclass
class Asker:
    """Asks on a run's behalf. It records each question, and no answer is a no, which ends it."""

    person: Person
    emit: Listener
    scrub: Callable[[str], str] = str
    lang: str = "en"
    before_asking: Callable[[], None] = lambda: None
    """It raises if the question is no longer wanted."""

    def confirm(
        self, question: str, picture: Path | None = None, advice: str = "", amount: str = ""
    ) -> None:
        """Return after a yes. A refusal's message ends with the `advice`.

        Only True is a yes: the text "no" and a coroutine that nobody awaited are truthy too.
        """
        if not self._ask("confirm", question, self._is_yes, picture, amount):
            why = tr("Not done, because nobody said yes: {question}", question=question)
            raise Refused(why + "\n" + advice if advice else why)

    def hand_over(self, request: str) -> str:
        """Give the person the phone. Return what they said on handing it back, if anything."""
        answer = self._ask("take_over", request, self._takeover_answer)
        if not answer:
            raise NeedsPerson(tr("A person must take over: {request}", request=request))
        return "" if answer is True else answer

    def take_over(self, request: str) -> None:
        """The same where no model is there to read the person's words, so they end the run."""
        if words := self.hand_over(request):
            raise unheard(words)

    def choose(self, question: str) -> str:
        answer = self._ask("choose", question, self._choice)
        if answer is None:
            raise NeedsPerson(tr("A person must answer: {question}", question=question))
        return answer

    def _choice(self, question: Question) -> str | None:
        answer = self.person.choose(question)
        return answer if isinstance(answer, str) else None

    def _is_yes(self, question: Question) -> bool:
        return self.person.confirm(question) is True

    def _takeover_answer(self, request: str) -> bool | str:
        answer = self.person.take_over(request)
        if isinstance(answer, str) and answer.strip():
            return takeover_answer(answer)
        return answer is True

    def _ask(
        self,
        form: Literal["confirm", "take_over", "choose"],
        text: str,
        ask: Callable[[Question], _Answer],
        picture: Path | None = None,
        amount: str = "",
    ) -> _Answer:
        text = in_lang(text, self.lang)
        self.before_asking()
        question = Question(self.scrub(text))
        question.picture = picture
        began, answer, path = time.monotonic(), None, str(picture or "")
        try:
            id = uuid.uuid4().hex
            self.emit(Asking(id=id, form=form, question=text, picture=path, amount=amount))
            answer = ask(question)
            return answer
        finally:  # after a Ctrl-C too, or the wait would count as the run's time
            waited = time.monotonic() - began
            self.emit(Asked(form=form, question=text, answer=answer, seconds=waited, picture=path))


def unheard(words: str) -> NeedsPerson:
    """The end of a run whose person said something that no model can take into account."""
    return NeedsPerson(
        tr("The run stopped at a takeover, where the person said: {words}", words=words)
    )
