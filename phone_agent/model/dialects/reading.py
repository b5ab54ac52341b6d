"""What all the readers share. Nothing in a reply is ever evaluated."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from phone_agent.actions import GRID, Action, Point, Swipe
from phone_agent.model.messages import Size, clip, whole_characters

Problem = Literal[
    "no_action", "cut_off", "several", "unknown_action", "bad_argument", "off_screen", "bad_shape"
]
TAG = re.compile(
    r"</?(?:th?ink(?:ing)?|thought|answer|conclusion)>|<\|\w{1,20}\|>|```[a-z]{0,10}", re.IGNORECASE
)
_THINK_START = re.compile(r"\s*<(?:th?ink(?:ing)?|thought)>", re.IGNORECASE)
_THINK_END = re.compile(r"</(?:th?ink(?:ing)?|thought)>", re.IGNORECASE)
_NUMBER = r"-?\d{1,9}(?:\.\d{1,20})?"
_SECONDS = {"ms": 0.001, "milli": 0.001, "毫秒": 0.001, "min": 60, "分": 60}
_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_Choice = TypeVar("_Choice")


class Unreadable(ValueError):
    """The reply holds no action that is safe to take. `problem` is a block of prompts/reask."""

    def __init__(self, problem: Problem, detail: str = "") -> None:
        self.problem, self.detail = problem, clip(detail, 400)
        super().__init__(f"{problem.replace('_', ' ')} {self.detail}".strip())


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
        """On our grid, from a point, a box (its centre), or one argument for each axis."""
        text = " ".join(str(self.values.get(name)) for name in names)
        words = re.sub(r"</?(?:point|bbox)>|<\|box_\w{3,5}\|>|[][()（）,，']", " ", text).split()
        if len(words) not in (2, 4) or not all(re.fullmatch(_NUMBER, word) for word in words):
            raise Unreadable("bad_argument", ", ".join(names))
        numbers = [float(word) for word in words]
        x, y = (self._on_grid(numbers[axis::2], self.space[axis]) for axis in (0, 1))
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


def unescape(text: str) -> str:
    escapes = {"n": "\n", "t": "\t"}
    return re.sub(r"""\\([nt"'\\])""", lambda found: escapes.get(found[1], found[1]), text)


def tool_call(name: str, arguments: Mapping[str, object]) -> str:
    call = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    return f"<tool_call>\n{call}\n</tool_call>"


def read_tool_call(reply: str) -> tuple[str, str, dict[str, Any]]:
    """The thinking, name and arguments of the first `<tool_call>` outside the thinking."""
    thinking, rest = split_thinking(reply, "<tool_call>")
    prose, found, rest = rest.partition("<tool_call>")
    if not found:
        raise Unreadable("no_action")
    try:
        call, _ = json.JSONDecoder(strict=False).raw_decode(rest.lstrip())
    except (ValueError, RecursionError):
        raise Unreadable("cut_off") from None
    match call:
        case {"name": str(name), "arguments": dict(arguments)}:
            return f"{thinking}\n{untagged(prose)}".strip(), name, arguments
    raise Unreadable("bad_argument", "arguments")
