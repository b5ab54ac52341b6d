"""GELab-Zero: tab-separated `key:value` fields. Its own running summary is its history."""

import re

from phone_agent import actions as a
from phone_agent.config.prompts import render
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.giving_up import finish
from phone_agent.model.dialects.mobile_use import KEYS
from phone_agent.model.dialects.reading import Arguments, Reading, Unreadable, split_thinking
from phone_agent.model.messages import Message, Size, clip, paragraphs, user

_FIELD = re.compile(r"(?:^|\t) ?(explain|action|point[12]?|value|return|summary) ?[:：]", re.M)
_KEPT = a.Ask, a.Note, a.Summarize  # which its summary may leave out


class GELab(Dialect):
    """The dialect of GELab-Zero."""

    action_marks = ("explain:", "action:")

    def prompt(self, lang: str, size: Size) -> str:
        return render("dialects/gelab#role", lang)

    def messages(self, turn: Turn) -> list[Message]:
        lines = turn.lines
        for at, past in enumerate(turn.recent, 1):
            if summary := clip(_fields(past.reply)[1].get("summary", ""), 1000):
                kept = [p.line for p in turn.recent[:at] if isinstance(p.step.action, _KEPT)]
                lines = [*turn.kept, *kept, summary, *(p.line for p in turn.recent[at:])]
        task = render("dialects/gelab#task", turn.lang, turn=turn, lines=lines)
        form = render("dialects/gelab#form", turn.lang)
        return [user(paragraphs(turn.prompt, task, turn.news), turn.image, form)]

    def read(self, reply: str, size: Size) -> Reading:
        thinking, fields = _fields(reply)
        if "action" not in fields:
            raise Unreadable("no_action")
        if "explain" in fields and "summary" not in fields:  # nothing else closes the last value
            raise Unreadable("bad_argument", "summary")
        actions = _actions(self.arguments(fields, size))
        return Reading(thinking or fields.get("explain", ""), actions)

    def write(self, action: a.Action, thinking: str, size: Size) -> str:
        def point(at: a.Point) -> str:
            return "{},{}".format(*self.native(at, size))

        match action:
            case a.Tap():
                call = f"CLICK\tpoint:{point(action.point)}"
            case a.LongPress():
                call = f"LONGPRESS\tpoint:{point(action.point)}"
            case a.Swipe() | a.Drag():
                call = f"SLIDE\tpoint1:{point(action.start)}\tpoint2:{point(action.end)}"
            case a.Type():
                call = f"TYPE\tvalue:{action.text}"
            case a.Launch():
                call = f"AWAKE\tvalue:{action.app}"
            case a.Wait():
                call = f"WAIT\tvalue:{action.seconds:g}"
            case a.Ask(question=words) | a.TakeOver(message=words):
                call = f"INFO\tvalue:{words}"
            case a.Finish():
                call = ("COMPLETE\treturn:" if action.success else "ABORT\tvalue:") + action.message
            case _:
                call = (action.key if isinstance(action, a.Press) else action.kind).upper()
        return f"<THINK> {thinking} </THINK>\nexplain:{clip(thinking, 40)}\taction:{call}\tsummary:"


def _fields(reply: str) -> tuple[str, dict[str, str]]:
    thinking, rest = split_thinking(reply, "\taction:")
    prose, *parts = _FIELD.split(rest.strip())
    fields: dict[str, str] = {}
    for name, value in zip(parts[::2], parts[1::2], strict=True):
        fields.setdefault(name, value.strip())
    return thinking or prose.strip(), fields


def _actions(given: Arguments) -> list[a.Action]:
    match name := given.name("action").lower():
        case "click":
            return [a.Tap(point=given.point("point"))]
        case "longpress":
            return [a.LongPress(point=given.point("point"))]
        case "slide":
            return [a.Swipe(start=given.point("point1"), end=given.point("point2"))]
        case "type":
            focus = [a.Tap(point=given.point("point"))] if "point" in given else []
            return [*focus, a.Type(text=given.text("value"))]
        case "awake":
            return [a.Launch(app=given.name("value"))]
        case "wait":
            return [a.Wait(seconds=given.seconds("value"))]
        case "info":
            return [a.Ask(question=given.text("value"))]
        case "abort":
            return [a.Finish(message=given.text("value", ""), success=False)]
        case "complete":
            return [finish(given.text("return", ""))]
        case "back" | "home" | "enter":
            return [a.Press(key=KEYS[name])]
    raise Unreadable("unknown_action", given.name("action"))


GELAB = GELab(
    "gelab",
    "ge-?lab|step-?gui",
    gui_only=True,
    sampling={"max_tokens": 4096, "temperature": 0.1, "top_p": 0.95},
)
