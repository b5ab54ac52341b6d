"""`input`, `ime`, and the broadcasts that ADB Keyboard listens for."""

import base64
import re
import time

from phone_agent.sandbox.apps.system import ADB_KEYBOARD, GBOARD
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell.call import Call, CommandFailed, Program
from phone_agent.sandbox.shell.dumpsys import focused_display
from phone_agent.sandbox.touchscreen import Finger

KEYS = {3: "HOME", 4: "BACK", 26: "POWER", 29: "A", 62: "SPACE", 66: "ENTER", 67: "DEL"}
KEYS |= {111: "ESCAPE", 112: "FORWARD_DEL", 113: "CTRL_LEFT", 122: "MOVE_HOME", 123: "MOVE_END"}
KEYS |= {61: "TAB", 223: "SLEEP", 224: "WAKEUP", 279: "PASTE"}
TOUCHES = ("tap", "swipe", "draganddrop", "motionevent")
REFUSAL = (
    "java.lang.SecurityException: Injecting input events requires the caller (or the source of the "
    "instrumentation, if any) to have the INJECT_EVENTS permission."
)
IME_REFUSAL = (
    "java.lang.SecurityException: uid 2000 does not have android.permission.WRITE_SECURE_SETTINGS."
)


def _key(code: str) -> str:
    return KEYS.get(int(code), code) if code.isdigit() else code.removeprefix("KEYCODE_")


def press(phone: SimPhone, code: str) -> None:
    key, app = _key(code), phone.front
    if key in ("WAKEUP", "SLEEP", "POWER"):
        phone.awake = not phone.awake if key == "POWER" else key == "WAKEUP"
    elif not phone.awake or phone.locked:
        return
    elif key == "HOME":
        phone.go_home()
    elif key in ("BACK", "ESCAPE") and app.keyboard and not app.dialog:
        app.keyboard = False
    elif key == "BACK":
        app.back()
    elif key == "TAB":
        entries = [view.entry for view in phone.page().views if view.entry]
        later = [i + 1 for i, entry in enumerate(entries) if entry is app.focus]
        if entries and not app.dialog:
            app.focus_on(entries[next(iter(later), 0) % len(entries)])
    elif key == "PASTE":
        phone.paste(phone.clipboard if phone.profile.clipboard else "")
    elif key in ("ENTER", "SPACE", "A"):
        phone.type({"ENTER": "\n", "SPACE": " ", "A": "a"}[key])
    elif app.focus and key in ("DEL", "FORWARD_DEL"):
        app.focus.delete(forward=key != "DEL")
    elif app.focus and key in ("MOVE_HOME", "MOVE_END"):
        app.focus.after_caret = len(app.focus.text) if key == "MOVE_HOME" else 0
        app.focus.selected = False
    elif key in ("MOVE_HOME", "MOVE_END"):  # leaving touch mode focuses the first control
        page = phone.page()
        phone.key_focus = next((view for view in page.views[page.window] if view.on_tap), None)


def _touch(phone: SimPhone, points: list[str], seconds: float, drags: bool = False) -> None:
    x, y, *rest = map(float, points)
    target, drop = phone.view_at(x, y), phone.profile.drop
    drops = drop and target and target.id == "add" and "add" not in phone.traps
    if phone.profile.input:
        time.sleep(seconds)
    if not (drops and drop == "before"):
        move = phone.drag if drags else phone.touch
        move((x, y), (rest[0], rest[1]) if rest else (x, y), seconds)
    if drops:
        phone.change(drop=None)
        phone.link.drop(new_port=phone.profile.new_port)
        raise ConnectionAbortedError


def _exception(phone: SimPhone, verb: str, text: str) -> CommandFailed:
    if phone.profile.android < 12:
        return CommandFailed("Killed", 137) if "Null" in text else CommandFailed(text, 1)
    return CommandFailed(f"\nException occurred while executing '{verb}':\n{text}", 255)


def input_(call: Call) -> None:
    phone, args = call.phone, list(call.args)
    while args[0] in ("touchscreen", "keyboard", "-d"):
        del args[: 2 if args[0] == "-d" else 1]
    call.costs(phone.profile.input)
    if phone.profile.refuses_touch:
        raise _exception(phone, args[0], REFUSAL)
    if args[0] in TOUCHES:  # keys go to the display that has the focus, and touches do not
        elsewhere = int(call.option("-d", "0")) != focused_display(phone)
        if phone.profile.ignores_touch or elsewhere:
            return
    match args:
        case ["tap", x, y]:
            _touch(phone, [x, y], 0)
        case ["swipe" | "draganddrop" as verb, x, y, to_x, to_y, *duration]:
            seconds = int(duration[0]) / 1000 if duration else 0.3
            _touch(phone, [x, y, to_x, to_y], seconds, drags=verb == "draganddrop")
        case ["motionevent", action, x, y] if phone.profile.api >= 29:
            if action == "DOWN":
                phone.finger = Finger((float(x), float(y)))
            elif action == "MOVE" and phone.finger:
                phone.finger.move((float(x), float(y)))
            elif action == "UP" and phone.finger:
                phone.finger.lift(phone)
                phone.finger = None
        case ["keyevent", *codes]:
            with phone.reacting():
                for code in codes:
                    press(phone, code)
        case ["text", text, *_]:
            if not all(" " <= char <= "~" or char in "\t\n" for char in text):
                error = "java.lang.NullPointerException: Attempt to get length of null array"
                raise _exception(phone, "text", error)
            text = text.replace("%s", " ")
            with phone.reacting():
                phone.type(re.sub("[a-z]+ ?", "字", text) if phone.profile.pinyin else text)
        case ["keycombination", *codes] if phone.profile.api >= 31:
            if [_key(code) for code in codes[-2:]] == ["CTRL_LEFT", "A"] and phone.front.focus:
                if phone.profile.select_all:
                    phone.front.focus.selected = True
                else:
                    phone.type("a")
        case _:
            call.print(f"Unknown command: {args[0]}")


def broadcast(call: Call) -> None:
    phone, action = call.phone, call.option("-a")
    call.print(
        f"Broadcasting: Intent {{ act={action} flg=0x400000 }}", "Broadcast completed: result=0"
    )
    if action == "android.intent.action.CLOSE_SYSTEM_DIALOGS":
        phone.overlay_until = 0
    addressed = phone.profile.android < 15 or call.option("-p") == "com.android.adbkeyboard"
    if phone.ime != ADB_KEYBOARD or not addressed or not (entry := phone.front.focus):
        return
    with phone.reacting():
        if action == "ADB_INPUT_B64":
            phone.paste(base64.b64decode(call.option("msg")).decode(errors="replace"))
        elif action == "ADB_INPUT_TEXT":
            phone.paste(call.option("msg"))
        elif action == "ADB_CLEAR_TEXT":
            entry.set("")
        elif action == "ADB_INPUT_CODE":
            press(phone, call.option("code"))
        elif action == "ADB_EDITOR_CODE" and entry.on_enter:
            entry.on_enter()


def ime(call: Call) -> None:
    phone, enabled = call.phone, call.phone.enabled_imes
    installed = [GBOARD, ADB_KEYBOARD] if phone.profile.adb_keyboard else [GBOARD]
    call.costs(phone.profile.input)
    if phone.profile.refuses_ime:
        raise _exception(phone, "ime", IME_REFUSAL)
    match call.words:
        case ["list"]:
            names = installed if call.flag("a") else enabled
            call.print(*(name if call.flag("s") else f"{name}:\n  mId={name}" for name in names))
        case ["enable", name] if name in installed:
            when = "already" if name in enabled else "now"
            call.print(f"Input method {name}: {when} enabled for user #0")
            enabled[:] = dict.fromkeys([*enabled, name])
        case ["disable", name] if name in installed:
            when = "now" if name in enabled else "already"
            call.print(f"Input method {name}: {when} disabled for user #0")
            enabled[:] = [other for other in enabled if other != name]
            if phone.ime == name:
                phone.settings["secure/default_input_method"] = GBOARD
        case ["set", name] if name in enabled:
            phone.settings["secure/default_input_method"] = name
            call.print(f"Input method {name} selected for user #0")
        case [verb, name]:
            done = "selected" if verb == "set" else f"{verb}d"
            raise CommandFailed(f"Unknown input method {name} cannot be {done} for user #0", 255)
        case other:
            raise ValueError(other)


PROGRAMS: dict[str, Program] = {"input": input_, "ime": ime}
