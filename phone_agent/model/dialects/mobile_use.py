"""The `mobile_use` call that Qwen-VL, GUI-Owl and MAI-UI share. Each one's words are accepted."""

from collections.abc import Callable
from typing import get_args

from phone_agent import actions as a
from phone_agent.model.dialects.giving_up import finish
from phone_agent.model.dialects.reading import Arguments, Unreadable

KEYS: dict[str, a.Key] = {key: key for key in get_args(a.Key)}
_STATUSES = {"success": True, "failure": False, "fail": False}
CENTRE = (500, 500)


def to_action(given: Arguments, remark: str) -> a.Action:
    """`terminate` has no message, so the model's `remark` beside the call stands in."""
    match given.name("action").lower():
        case "click" | "tap":
            return a.Tap(point=given.point("coordinate"))
        case "double_click":
            return a.DoubleTap(point=given.point("coordinate"))
        case "long_press":
            return a.LongPress(point=given.point("coordinate"), seconds=given.seconds("time", 0.8))
        case "swipe" | "scroll" if "direction" in given and "coordinate2" not in given:
            return given.stroke(given.point("coordinate") if "coordinate" in given else CENTRE)
        case "swipe" | "scroll":
            return a.Swipe(start=given.point("coordinate"), end=given.point("coordinate2"))
        case "drag":
            return a.Drag(start=given.point("start_coordinate"), end=given.point("end_coordinate"))
        case "type":
            return a.Type(text=given.text("text"))
        case "open" | "open_app":
            return a.Launch(app=given.name("text"))
        case "system_button":
            return a.Press(key=given.choice("button", KEYS))
        case "key":
            codes = {f"keycode_{name}": key for name, key in KEYS.items()}
            return a.Press(key=given.choice("text", KEYS | codes))
        case "wait":
            return a.Wait(seconds=given.seconds("time"))
        case "interact" | "call_user":
            return a.TakeOver(message=given.text("text", remark))
        case "ask_user":
            return a.Ask(question=given.text("text", remark))
        case "answer":
            return finish(given.text("text"))
        case "terminate":
            success = given.choice("status", _STATUSES)
            return a.Finish(message=given.text("text", remark), success=success)
    raise Unreadable("unknown_action", given.name("action"))


def from_action(action: a.Action, native: Callable[[a.Point], list[int]]) -> dict[str, object]:
    match action:
        case a.Tap():
            return {"action": "click", "coordinate": native(action.point)}
        case a.DoubleTap():
            return {"action": "double_click", "coordinate": native(action.point)}
        case a.LongPress(point=point):
            return {"action": "long_press", "coordinate": native(point), "time": action.seconds}
        case a.Swipe(start=start, end=end):
            return {"action": "swipe", "coordinate": native(start), "coordinate2": native(end)}
        case a.Drag():
            ends = {"start_coordinate": native(action.start), "end_coordinate": native(action.end)}
            return {"action": "drag", **ends}
        case a.Type():
            return {"action": "type", "text": action.text}
        case a.Launch():
            return {"action": "open", "text": action.app}
        case a.Press():
            return {"action": "system_button", "button": action.key.capitalize()}
        case a.Wait():
            return {"action": "wait", "time": action.seconds}
        case a.TakeOver():
            return {"action": "interact", "text": action.message}
        case a.Ask():
            return {"action": "ask_user", "text": action.question}
        case a.Finish(success=True):
            return {"action": "answer", "text": action.message}
        case a.Finish():
            return {"action": "terminate", "status": "failure", "text": action.message}
    return {"action": action.kind}
