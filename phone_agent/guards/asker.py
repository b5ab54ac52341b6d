"""Puts a run's questions to its person, and records the answers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from phone_agent.core.errors import NeedsPerson, Refused
from phone_agent.core.person import Person
from phone_agent.records import Asked, Listener

_Answer = TypeVar("_Answer", bound=bool | str | None)


@dataclass
class Asker:
    """Asks on a run's behalf. It records each question, and no answer is a no, which ends it."""

    person: Person
    emit: Listener
    scrub: Callable[[str], str] = str

    def confirm(self, question: str) -> None:
        """Only True is a yes: the text "no" and a coroutine that nobody awaited are truthy too."""
        if not self._ask("confirm", question, lambda text: self.person.confirm(text) is True):
            raise Refused(f"Not done, because nobody said yes: {question}")

    def take_over(self, request: str) -> None:
        if not self._ask("take_over", request, lambda text: self.person.take_over(text) is True):
            raise NeedsPerson(f"A person must take over: {request}")

    def choose(self, question: str) -> str:
        answer = self._ask("choose", question, self.person.choose)
        if answer is None:
            raise NeedsPerson(f"A person must answer: {question}")
        return answer

    def _ask(
        self,
        form: Literal["confirm", "take_over", "choose"],
        question: str,
        ask: Callable[[str], _Answer],
    ) -> _Answer:
        began, answer = time.monotonic(), None
        try:
            answer = ask(self.scrub(question))
            return answer
        finally:  # after a Ctrl-C too, or the wait would count as the run's time
            waited = time.monotonic() - began
            self.emit(Asked(form=form, question=question, answer=answer, seconds=waited))
