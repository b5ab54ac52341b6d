"""Whoever a run can ask to confirm, to take over or to choose."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol


class Person(Protocol):
    """Anything that can answer the three kinds of question."""

    def confirm(self, question: str, /) -> bool:
        """True for a yes. No answer is a no."""

    def take_over(self, request: str, /) -> bool:
        """True once the person has done it and handed the phone back."""

    def choose(self, question: str, /) -> str | None:
        """The person's words, or None if nobody answers."""


@dataclass
class Callbacks:
    """A person made of functions. With none given, it is nobody."""

    confirm: Callable[[str], bool] = lambda question: False
    take_over: Callable[[str], bool] = lambda request: False
    choose: Callable[[str], str | None] = lambda question: None
