"""What all the readers share. Nothing in a reply is ever evaluated."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from phone_agent.actions import GRID, Action, Point, Swipe
from phone_agent.language import joined, tr
from phone_agent.model.messages import Size, clip, whole_characters

Problem = Literal[
    "no_action", "cut_off", "several", "unknown_action", "bad_argument", "off_screen", "bad_shape",
    "bad_syntax",
]  # fmt: skip
_THINK = r"(?:seed:)?th?ink(?:ing)?|thought"
TAG = re.compile(
    rf"</?(?:{_THINK}|answer|conclusion)>|<\|\w{{1,20}}\|>|```[a-z]{{0,10}}", re.IGNORECASE
)
_THINK_START = re.compile(rf"\s*<(?:{_THINK})>", re.IGNORECASE)
_THINK_END = re.compile(rf"</(?:{_THINK})>", re.IGNORECASE)
_NUMBER = r"-?\d{1,9}(?:\.\d{1,20})?"
_SECONDS = {"ms": 0.001, "milli": 0.001, "毫秒": 0.001, "min": 60, "分": 60}
_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_Choice = TypeVar("_Choice")
_PROBLEMS: dict[Problem, str] = {
    "no_action": tr("no action"),
    "cut_off": tr("cut off"),
    "several": tr("several"),
    "unknown_action": tr("unknown action"),
    "bad_argument": tr("bad argument"),
    "bad_syntax": tr("bad syntax"),
    "off_screen": tr("off screen"),
    "bad_shape": tr("bad shape"),
}


class Unreadable(ValueError):
    """The reply holds no action that is safe to take. `problem` is a block of prompts/reask."""

    def __init__(self, problem: Problem, detail: str = "") -> None:
        self.problem, self.detail = problem, clip(detail, 400)
        super().__init__(joined(": ", filter(None, [_PROBLEMS[problem], self.detail])))


@dataclass(frozen=True)
class Reading:
    """What a dialect made of a reply: its thinking and its actions."""

    thinking: str
    actions: Sequence[Action]
    """Mostly one. A second is taken only if the first went well."""
    reply: str = ""
    """How history shows the reply, if not exactly as it came."""


@dataclass(frozen=True)
class Arguments:
    """A call's arguments, each checked as it is taken."""

    values: Mapping[str, object]
    space: Size = (GRID, GRID)

    def __contains__(self, name: str) -> bool:
        return self.values.get(name) is not None

    def text(self, name: str, default: str | None = None) -> str:
        value = self.values[name] if name in self else default
        if type(value) not in (str, int):
            raise Unreadable("bad_argument", name)
        return whole_characters(str(value))

    def name(self, name: str) -> str:
        """A text that cannot be blank."""
        if not self.text(name).strip():
            raise Unreadable("bad_argument", name)
        return self.text(name).strip()

    def choice(self, name: str, choices: Mapping[str, _Choice]) -> _Choice:
        if self.name(name).lower() not in choices:
            raise Unreadable("bad_argument", name)
        return choices[self.name(name).lower()]

    def seconds(self, name: str, default: float = 1.0) -> float:
        text = str(self.values.get(name))
        if not (found := re.search(rf"({_NUMBER}) ?({'|'.join(_SECONDS)})?", text)):
            return default
        if float(found[1]) < 0:
            raise Unreadable("bad_argument", name)
        return float(found[1]) * _SECONDS.get(found[2], 1)

    def point(self, *names: str) -> Point:
        """On our grid, from a point, a box (its centre), or one argument for each axis.

        Decimals that are all within 0 to 1 are shares of the screen: nobody aims at its corner.
        """
        text = " ".join(str(self.values.get(name)) for name in names)
        text = re.sub(rf"""(["'])({_NUMBER})\1""", r"\2", text)
        words = re.sub(r"</?(?:point|bbox)>|<\|box_\w{3,5}\|>|[][()（）,，']", " ", text).split()
        if len(words) not in (2, 4) or not all(re.fullmatch(_NUMBER, word) for word in words):
            raise Unreadable("bad_argument", ", ".join(names))
        numbers = [float(word) for word in words]
        space = self.space
        if "." in text and all(0 <= number <= 1 for number in numbers):
            numbers, space = [number * GRID for number in numbers], (GRID, GRID)
        elif any(0 < number < 1 for number in numbers):  # a share on one axis alone
            raise Unreadable("off_screen")
        x, y = (self._on_grid(numbers[axis::2], space[axis]) for axis in (0, 1))
        return x, y

    def stroke(self, start: Point, reverse: bool = False) -> Swipe:
        """A swipe of 40% of the screen in the finger's `direction`, moved in from the edges."""
        way = self.choice("direction", _DIRECTIONS)
        dx, dy = (step * (-400 if reverse else 400) for step in way)
        x, y = (
            min(max(value, 50 - min(0, move)), 950 - max(0, move)) if move else value
            for value, move in zip(start, (dx, dy), strict=True)
        )
        return Swipe(start=(x, y), end=(x + dx, y + dy))

    @staticmethod
    def _on_grid(values: list[float], side: int) -> float:
        if not all(0 <= value <= (GRID if side == GRID - 1 else side) for value in values):
            raise Unreadable("off_screen")
        return min(GRID, round(sum(values) / len(values)) * GRID / side)


def untagged(text: str) -> str:
    return TAG.sub("", text).strip()


def split_thinking(reply: str, mark: str = "\0") -> tuple[str, str]:
    """The thinking in tags, and the rest. The opening tag may have been part of the prompt.

    `mark` starts a call. A closing tag after it, with no opening one, is text in an argument.
    Thinking that never closes may hold one call, at its very end.
    """
    opened, end = _THINK_START.match(reply), _THINK_END.search(reply)
    if opened and not end:
        ends_in_call = mark.strip("<") in reply.rstrip().rpartition("\n")[2]
        return ("", reply) if ends_in_call and reply.count(mark) == 1 else (untagged(reply), "")
    if not end or (mark in reply[: end.start()] and not opened):
        return "", reply
    return untagged(reply[: end.start()]), reply[end.end() :]


def mid_sentence(text: str, at: int) -> bool:
    """Whether a word or a comma comes just before this place, on the same line."""
    return bool(re.search(r"[\w,，][ `]*\Z", text[max(0, at - 9) : at]))
