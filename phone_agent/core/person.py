"""Whoever a run can ask to confirm, to take over or to choose."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from phone_agent.language import tr

YES = {"y", "yes", "是", "好", "确认"}
_DONE = {"", "done", "ok", "好了", "完成", *YES}
_NO = {"n", "no", "q", "quit", "stop", "cancel", "否", "不", "不要", "不行", "取消", "停止", "退出"}
BLOCKED = {
    "locked": tr("The phone is locked. Please unlock it."),
    "secure": tr(
        "This page forbids screenshots, as password and payment pages do. "
        "Please finish it or leave it yourself."
    ),
}
"""What a person is asked to do about a screen that cannot be seen."""


class Question(str):
    """The text of a request for a yes, which also says where its picture is."""

    picture: Path | None = None
    """The screen with the control marked and secrets masked, in the run's folder."""


class Person(Protocol):
    """Anything that can answer the three kinds of question."""

    def confirm(self, question: Question, /) -> bool:
        """True for a yes. No answer is a no."""

    def take_over(self, request: str, /) -> bool | str:
        """True once the person has done it, False if they refuse, or their words for the model."""

    def choose(self, question: str, /) -> str | None:
        """The person's words, or None if nobody answers."""


@dataclass
class Callbacks:
    """A person made of functions. With none given, it is nobody."""

    confirm: Callable[[Question], bool] = lambda question: False
    take_over: Callable[[str], bool | str] = lambda request: False
    choose: Callable[[str], str | None] = lambda question: None


def where_marked(picture: Path) -> str:
    return tr("The screen, with the control marked: {path}", path=picture)


def takeover_answer(typed: str) -> bool | str:
    """What a line that is typed at a takeover means: done, a refusal, or words for the model."""
    word = typed.strip().rstrip(".!。！").lower()
    return word in _DONE if word in _DONE | _NO else typed.strip()
