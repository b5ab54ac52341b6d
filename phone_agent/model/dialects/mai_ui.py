"""MAI-UI: `mobile_use` with its own arguments, past replies as turns, the last two with images."""

from functools import partial

from phone_agent.actions import Action
from phone_agent.config.prompts import render
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.mobile_use import from_action, to_action
from phone_agent.model.dialects.reading import Reading
from phone_agent.model.dialects.tool_calls import read_tool_call, tool_call
from phone_agent.model.messages import Message, Size, paragraphs, system, user


class MaiUI(Dialect):
    """The dialect of MAI-UI."""

    def prompt(self, lang: str, size: Size) -> str:
        return render("dialects/mai_ui", lang, chinese=lang == "cn")

    def messages(self, turn: Turn) -> list[Message]:
        return [system(turn.prompt), user(paragraphs(turn.task, turn.earlier)), *turn.exchanges()]

    def read(self, reply: str, size: Size) -> Reading:
        thinking, name, values = read_tool_call(reply)
        values = {"action": name, **values}
        return Reading(thinking, [to_action(self.arguments(values, size), thinking)])

    def write(self, action: Action, thinking: str, size: Size) -> str:
        values = from_action(action, partial(self.native, size=size))
        if "button" in values:
            values["button"] = str(values["button"]).lower()
        if "status" in values:
            values["status"] = "fail"
        return f"<thinking>\n{thinking}\n</thinking>\n{tool_call('mobile_use', values)}"


MAI_UI = MaiUI(
    "mai-ui",
    r"mai-?ui",
    grid=999,
    old_images=2,
    gui_only=True,
    sampling={"max_tokens": 2048, "temperature": 0.0, "top_p": 1.0},
)
