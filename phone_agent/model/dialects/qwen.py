"""Qwen-VL and GUI-Owl: a `mobile_use` call in `<tool_call>` tags, with history as one line."""

import re
from datetime import date
from functools import partial

from phone_agent.actions import Action
from phone_agent.config.prompts import render
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.mobile_use import from_action, to_action
from phone_agent.model.dialects.reading import Reading
from phone_agent.model.dialects.tool_calls import read_tool_call, tool_call
from phone_agent.model.messages import Message, Size, assistant, clip, paragraphs, system, user

_REMARK = re.compile(r"<conclusion>([^<]*)<|^Action:(.*)", re.MULTILINE)


class Qwen(Dialect):
    """The dialect of Qwen's vision models and of GUI-Owl, which call `mobile_use` in text."""

    def prompt(self, lang: str, size: Size) -> str:
        return render(
            "dialects/qwen", lang, chinese=lang == "cn", name=self.name, space=self.space(size)
        )

    def messages(self, turn: Turn) -> list[Message]:
        lines = [" ".join(line.replace('"', "").split()) for line in turn.lines]
        text = render("dialects/qwen_turn#query", turn.lang, turn=turn, lines=lines, name=self.name)
        return [system(turn.prompt), user(paragraphs(text, turn.news), turn.image)]

    def read(self, reply: str, size: Size) -> Reading:
        thinking, name, values = read_tool_call(reply)
        values = {"action": name, **values}
        thinking = thinking.removeprefix("Thought:").strip()
        action = to_action(self.arguments(values, size), self._remark(reply) or thinking)
        return Reading(thinking, [action])

    def write(self, action: Action, thinking: str, size: Size) -> str:
        call = tool_call("mobile_use", from_action(action, partial(self.native, size=size)))
        return f"Action: {clip(thinking or str(action), 200)}\n{call}"

    def gist(self, reply: str) -> str:
        if self.name == "qwen2.5-vl":
            return reply.partition("<tool_call>")[2].partition("</tool_call>")[0].strip()
        return self._remark(reply)

    @staticmethod
    def _remark(reply: str) -> str:
        remarks = _REMARK.findall(reply)
        return "".join(remarks[-1]).strip() if remarks else ""


class GuiOwl15(Qwen):
    """The dialect of GUI-Owl 1.5, trained on its last steps as turns, each with its screenshot."""

    def messages(self, turn: Turn) -> list[Message]:
        shown = len(turn.recent)
        while shown and turn.recent[shown - 1].image:
            shown -= 1
        lines = [*turn.kept, *turn.older, *(past.line for past in turn.recent[:shown])]
        text = render(
            "dialects/qwen_turn#instruction", turn.lang, turn=turn, lines=lines, today=date.today()
        )
        messages = [system(turn.prompt)]
        for past in turn.recent[shown:]:
            messages += [user(text, past.image), assistant(past.reply)]
            text = past.outcome
        return [*messages, user(paragraphs(text, turn.news), turn.image)]


FAMILY = (
    Qwen("qwen3-vl", "qwen|qvq", grid=999),
    Qwen(
        "qwen2.5-vl",
        r"qwen-?2[-.p]?5",
        grid=None,
        cells=(4, 16384),
        sampling={"max_tokens": 2048},
    ),
    # Alibaba's hosted GUI-Plus gave pixels until its dated builds of 2026, which count to 1000.
    Qwen("gui-owl", r"gui-?(owl|plus)", grid=None, cells=(4, 12800), gui_only=True),
    GuiOwl15(
        "gui-owl-1.5", r"gui-?owl-?v?1[-.]?5|gui-?plus-(?!2025)\d{4}", old_images=4, gui_only=True
    ),
)
