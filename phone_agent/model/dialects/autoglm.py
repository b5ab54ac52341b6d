"""AutoGLM-Phone: `do(action="Tap", element=[x,y])` on a grid of 1000, history as chat turns."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from phone_agent import actions as a
from phone_agent.config.prompts import render
from phone_agent.core.screen import HOME
from phone_agent.model.dialects.autoglm_reader import find_call
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.giving_up import finish, last_words
from phone_agent.model.dialects.mobile_use import KEYS
from phone_agent.model.dialects.reading import Arguments, Reading, Unreadable, untagged
from phone_agent.model.messages import Message, Size, assistant, paragraphs, system, user


class AutoGLM(Dialect):
    """The dialect of AutoGLM-Phone and GLM, whose actions are `do(...)` and `finish(...)` calls."""

    action_marks = ("<answer>", "do(action", "finish(message")

    def prompt(self, lang: str, size: Size) -> str:
        return system_prompt(lang)

    def messages(self, turn: Turn) -> list[Message]:
        def screen_info(app: str) -> str:
            return render("turn#screen_info", turn.lang, info=_current_app(app))

        messages = [system(turn.prompt)]
        apps = [past.step.app for past in turn.recent] + [turn.app]
        text = paragraphs(turn.task, _current_app(turn.first_app))
        if turn.older:
            text = paragraphs(text, turn.earlier, screen_info(apps[0]))
        for past, app in zip(turn.recent, apps[1:], strict=True):
            messages += [user(text), assistant(past.reply)]
            text = paragraphs(screen_info(app), past.outcome)
        return [*messages, user(turn.image, paragraphs(text, turn.news))]

    def read(self, reply: str, size: Size) -> Reading:
        call = find_call(reply)
        action = from_dict({**call.values, "_metadata": call.name})
        if call.damaged:
            thinking = untagged(re.sub(r"\[\{.{0,40}$", "", reply[: call.start]))
            return Reading(thinking, [action], self.write(action, thinking, size))
        thinking = untagged(reply[: call.start])
        return Reading(thinking, [action], _tagged(thinking, reply[call.start : call.end]))

    def write(self, action: a.Action, thinking: str, size: Size) -> str:
        values = as_dict(action)
        name = values.pop("_metadata")
        arguments = (
            f"{key}={json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
            for key, value in values.items()
        )
        return _tagged(thinking, f"{name}({', '.join(arguments)})")


def system_prompt(lang: str = "cn") -> str:
    return render("autoglm", "en" if lang == "en" else "cn", today=date.today())


def from_dict(values: Mapping[str, object]) -> a.Action:
    """Our action, from Open-AutoGLM's parsed form."""
    given = Arguments(values)
    if values.get("_metadata") == "finish":
        verdict = str(values.get("success", values.get("status"))).lower()
        if verdict in ("false", "fail", "failed", "failure"):
            return a.Finish(message=given.text("message"), success=False)
        return finish(given.text("message"))
    match name := re.sub("[ _]", "", given.name("action").lower()):
        case "launch":
            return a.Launch(app=given.name("app"))
        case "tap":
            warning = (given.text("message") or "?") if "message" in given else None
            return a.Tap(point=given.point("element"), warning=warning)
        case "doubletap":
            return a.DoubleTap(point=given.point("element"))
        case "longpress":
            return a.LongPress(point=given.point("element"))
        case "swipe":
            return a.Swipe(start=given.point("start"), end=given.point("end"))
        case "drag":
            return a.Drag(start=given.point("start"), end=given.point("end"))
        case "type" | "typename":
            return a.Type(text=given.text("text"))
        case "back" | "home" | "enter":
            return a.Press(key=KEYS[name])
        case "wait":
            return a.Wait(seconds=given.seconds("duration"))
        case "takeover":
            return a.TakeOver(message=given.text("message", ""))
        case "interact":
            return a.Ask(question=given.text("message", ""))
        case "note":
            return a.Note(message=given.text("message", ""))
        case "callapi":
            return a.Summarize(instruction=given.text("instruction"))
    raise Unreadable("unknown_action", given.name("action"))


def as_dict(action: a.Action) -> dict[str, Any]:
    """Open-AutoGLM's parsed form of our action."""
    values = {
        {"point": "element", "warning": "message", "question": "message"}.get(key, key): (
            [round(value[0]), round(value[1])] if isinstance(value, tuple) else value
        )
        for key, value in action.model_dump(exclude={"kind", "seconds", "key"}).items()
        if value or key not in ("warning", "question")
    }
    names = {
        "double_tap": "Double Tap",
        "long_press": "Long Press",
        "ask": "Interact",
        "summarize": "Call_API",
    }
    name = names.get(action.kind, action.kind.capitalize())
    match action:
        case a.Finish():
            return {"_metadata": "finish", "message": last_words(action)}
        case a.Press():
            name = action.key.capitalize()
        case a.Wait():
            values["duration"] = f"{action.seconds:g} seconds"
    return {"_metadata": "do", "action": name, **values}


def _current_app(app: str) -> str:
    return json.dumps({"current_app": app or HOME}, ensure_ascii=False)


def _tagged(thinking: str, call: str) -> str:
    return f"<think>{thinking}</think><answer>{call}</answer>"


AUTOGLM = AutoGLM(
    "autoglm",
    "auto-?glm",
    gui_only=True,
    whole_history=True,
    sampling={"max_tokens": 3000, "temperature": 0.0, "top_p": 0.85, "frequency_penalty": 0.2},
)
# Its general relatives
GLM = replace(AUTOGLM, name="glm", models=r"glm-?\d", gui_only=False, whole_history=False)
