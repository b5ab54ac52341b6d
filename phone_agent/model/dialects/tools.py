"""Plain tool calling, for GPT, Claude, Gemini and the rest.

History is told as text, never as past tool calls. Those would have to carry each provider's
signed reasoning back to it, and could not come from a recording or another model.
"""

import math
from dataclasses import dataclass
from typing import Any

from phone_agent import actions as a
from phone_agent.config.prompts import render
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.mobile_use import KEYS
from phone_agent.model.dialects.reading import Arguments, Reading, Unreadable
from phone_agent.model.dialects.tool_calls import read_tool_call, tool_call
from phone_agent.model.messages import Message, Size, fit, paragraphs, system, user

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_POINT = {"x": _NUMBER, "y": _NUMBER}
_LINE = {**_POINT, "end_x": _NUMBER, "end_y": _NUMBER}
_TOOLS: dict[str, dict[str, Any]] = {
    "launch": {"app": _TEXT},
    "tap": {**_POINT, "warning": _TEXT},
    "double_tap": _POINT,
    "long_press": _POINT,
    "swipe": _LINE,
    "drag": _LINE,
    "type": {"text": _TEXT},
    "press": {"key": {"type": "string", "enum": list(KEYS)}},
    "wait": {"seconds": {"type": "number"}},
    "take_over": {"message": _TEXT},
    "ask": {"question": _TEXT},
    "note": {"message": _TEXT},
    "finish": {"message": _TEXT, "success": {"type": "boolean"}},
}


@dataclass(frozen=True)
class ToolCalling(Dialect):
    """The dialect of general models, which act through native tool calls."""

    y_first: bool = False
    """The axes are named, but a model aims best in the order that it was trained in."""

    def prompt(self, lang: str, size: Size) -> str:
        return render("dialects/tools#rules", lang, space=self.space(size), pixels=not self.grid)

    def tools(self, lang: str) -> list[dict[str, Any]]:
        tools = []
        for name, properties in _TOOLS.items():
            order = ["y", "x", "end_y", "end_x"] if self.y_first else []
            properties = {
                key: properties[key] for key in [*order, *properties] if key in properties
            }
            required = [key for key in properties if key != "warning"]
            function = {
                "name": name,
                "description": render(f"dialects/tools#{name}", lang),
                "parameters": {"type": "object", "properties": properties, "required": required},
            }
            tools.append({"type": "function", "function": function})
        return tools

    def messages(self, turn: Turn) -> list[Message]:
        story = render("dialects/tools#story", turn.lang, turn=turn)
        now = paragraphs(render("dialects/tools#now", turn.lang, turn=turn), turn.news)
        return [system(turn.prompt), user(story, turn.image, now)]

    def read(self, reply: str, size: Size) -> Reading:
        thinking, name, values = read_tool_call(reply)
        return Reading(
            thinking, [_action(name.removeprefix("functions."), self.arguments(values, size))]
        )

    def write(self, action: a.Action, thinking: str, size: Size) -> str:
        values: dict[str, object] = {}
        for key, value in action.model_dump(exclude={"kind"}, exclude_none=True).items():
            if isinstance(value, tuple):
                axes = ("end_x", "end_y") if key == "end" else ("x", "y")
                values |= zip(axes, self.native(value, size), strict=True)
            else:
                values[key] = value
        return f"{thinking}\n{tool_call(action.kind, values)}".strip()

    def gist(self, reply: str) -> str:
        """With the model's own coordinates, which are not ours."""
        try:
            thinking, name, values = read_tool_call(reply)
        except Unreadable:  # another model's thinking held our tags
            return ""
        return f"{name}({', '.join(f'{key}={value}' for key, value in values.items())}) {thinking}"

    def image_size(self, screen: Size, pixels: float = math.inf, side: float = math.inf) -> Size:
        """Claude shrinks an image past 1568 a side or 1.15 megapixels, GPT past 768 across."""
        longest = min(side, 1568, 768 * max(screen) / min(screen))
        return fit(screen, min(pixels, 1_150_000), longest)


def _action(name: str, given: Arguments) -> a.Action:
    match name:
        case "launch":
            return a.Launch(app=given.name("app"))
        case "tap":
            return a.Tap(point=given.point("x", "y"), warning=given.text("warning", "") or None)
        case "double_tap":
            return a.DoubleTap(point=given.point("x", "y"))
        case "long_press":
            return a.LongPress(point=given.point("x", "y"))
        case "swipe":
            return a.Swipe(start=given.point("x", "y"), end=given.point("end_x", "end_y"))
        case "drag":
            return a.Drag(start=given.point("x", "y"), end=given.point("end_x", "end_y"))
        case "type":
            return a.Type(text=given.text("text"))
        case "press":
            return a.Press(key=given.choice("key", KEYS))
        case "wait":
            return a.Wait(seconds=given.seconds("seconds"))
        case "take_over":
            return a.TakeOver(message=given.text("message"))
        case "ask":
            return a.Ask(question=given.text("question"))
        case "note":
            return a.Note(message=given.text("message"))
        case "finish":
            if (success := str(given.values.get("success")).strip().lower()) not in (
                "true",
                "false",
            ):
                raise Unreadable("bad_argument", "success")
            return a.Finish(message=given.text("message"), success=success == "true")
    raise Unreadable("unknown_action", name)


FAMILY = (
    ToolCalling(
        "tools",
        r"gpt(?!q)|(^|/)o\d\b|claude|sonnet|opus|haiku|grok|llama|[mp]i[sx]tral|gemma|nova-",
        grid=None,
    ),
    ToolCalling("tools-grid", r"doubao|seed-?\d|kimi|internvl"),
    ToolCalling("gemini", "gemini", y_first=True),
)
