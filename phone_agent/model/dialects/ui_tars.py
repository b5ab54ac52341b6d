"""UI-TARS: `Thought: ...` and `Action: click(start_box='(x,y)')`, with its last five screens."""

import re

from phone_agent import actions as a
from phone_agent.config.prompts import render
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.giving_up import finish, last_words
from phone_agent.model.dialects.mobile_use import CENTRE
from phone_agent.model.dialects.reading import (
    Arguments,
    Reading,
    Unreadable,
    split_thinking,
    untagged,
)
from phone_agent.model.dialects.scanner import Scanner
from phone_agent.model.messages import Message, Size, paragraphs, user

_HEAD = re.compile(r"^ {0,9}Action[:：]\s{0,9}(?:```\w{0,9}\s)?(\w{1,30})\(", re.MULTILINE)
_ALIASES = {"start_box": "point", "start_point": "point", "end_box": "end", "end_point": "end"}
_KEYS: dict[str, a.Key] = {"press_home": "home", "press_back": "back", "press_enter": "enter"}


class UITars(Dialect):
    """The dialect of UI-TARS."""

    action_marks = ("Action:",)

    def prompt(self, lang: str, size: Size) -> str:
        return render("dialects/ui_tars#rules", lang, chinese=lang == "cn")

    def messages(self, turn: Turn) -> list[Message]:
        opening = render("dialects/ui_tars#opening", turn.lang, turn=turn)
        return [user(paragraphs(opening, turn.earlier)), *turn.exchanges()]

    def read(self, reply: str, size: Size) -> Reading:
        thought, rest = split_thinking(reply, "Action:")
        if not (head := _HEAD.search(rest)):
            raise Unreadable("no_action")
        scanner, written = Scanner(rest), dict[str, object]()
        scanner.at = head.end()
        scanner.arguments(written)
        values = {_ALIASES.get(key, key): value for key, value in written.items()}
        thinking = paragraphs(thought, untagged(rest[: head.start()]).removeprefix("Thought:"))
        actions = _actions(head[1], self.arguments(values, size), thinking.strip())
        return Reading(thinking.strip(), actions, self.write(actions[0], thinking.strip(), size))

    def write(self, action: a.Action, thinking: str, size: Size) -> str:
        def box(point: a.Point) -> str:
            return "'<|box_start|>({},{})<|box_end|>'".format(*self.native(point, size))

        match action:
            case a.Tap() | a.DoubleTap() | a.LongPress():
                name = {"tap": "click", "double_tap": "left_double"}.get(action.kind, action.kind)
                call = f"{name}(start_box={box(action.point)})"
            case a.Swipe() | a.Drag():
                call = f"drag(start_box={box(action.start)}, end_box={box(action.end)})"
            case a.Type():
                call = f"type(content={_quoted(action.text)})"
            case a.Press(key="enter"):
                call = r"type(content='\n')"
            case a.Press():
                call = f"press_{action.key}()"
            case a.Launch():
                call = f"open_app(app_name={_quoted(action.app)})"
            case a.TakeOver() | a.Ask():
                call = "call_user()"
            case a.Finish():
                call = f"finished(content={_quoted(last_words(action))})"
            case _:
                call = f"{action.kind}()"
        return f"Thought: {thinking}\nAction: {call}"


def _actions(name: str, given: Arguments, thinking: str) -> list[a.Action]:
    match name:
        case "click":
            return [a.Tap(point=given.point("point"))]
        case "left_double":
            return [a.DoubleTap(point=given.point("point"))]
        case "long_press":
            return [a.LongPress(point=given.point("point"))]
        case "scroll" if "end" not in given:  # it names the side to reveal
            return [given.stroke(given.point("point") if "point" in given else CENTRE, True)]
        case "scroll" | "drag":
            return [a.Swipe(start=given.point("point"), end=given.point("end"))]
        case "type" if (text := given.text("content")).endswith("\n"):
            typed = [a.Type(text=text[:-1])] if text[:-1] else []
            return [*typed, a.Press(key="enter")]
        case "type":
            return [a.Type(text=given.text("content"))]
        case "open_app":
            return [a.Launch(app=given.name("app_name"))]
        case "press_home" | "press_back" | "press_enter":
            return [a.Press(key=_KEYS[name])]
        case "wait":
            return [a.Wait()]
        case "call_user":
            return [a.TakeOver(message=thinking)]
        case "finished":
            return [finish(given.text("content", thinking))]
    raise Unreadable("unknown_action", name)


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("\\", r"\\").replace("'", r"\'").replace("\n", r"\n"))


_SAMPLING = {"max_tokens": 1000, "temperature": 0.0}
FAMILY = (
    UITars(
        "ui-tars",
        r"ui[-.]?tars",
        grid=None,
        cells=(100, 16384),
        old_images=4,
        gui_only=True,
        sampling=_SAMPLING,
    ),
    # Version 1, and the builds that Doubao hosts, count to 1000.
    UITars(
        "ui-tars-grid",
        r"doubao.*ui-?tars|ui[-.]?tars-(2|7|72)b(?!-v?1[-.]5)",
        old_images=4,
        gui_only=True,
        sampling=_SAMPLING,
    ),
)
