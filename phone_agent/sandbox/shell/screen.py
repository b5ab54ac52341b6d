"""`screencap`, `wm` and `uiautomator dump`."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell.call import Call, CommandFailed, Program
from phone_agent.sandbox.shell.dumpsys import COVER, INNER, lit_display, other_display
from phone_agent.sandbox.ui import View

SEVERAL_DISPLAYS = """\
[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first \
display found, however this default is not guaranteed to be consistent across captures. A display \
id should be specified.
A display ID can be specified with the [-d display-id] option.
See "dumpsys SurfaceFlinger --display-id" for valid display IDs.
"""
IDLE_WAIT = 10  # seconds for which a dump waits for the page to come to rest
CLASSES = {"box": "FrameLayout", "text": "TextView", "button": "Button", "field": "EditText"}
CLASSES |= {"icon": "ImageView", "photo": "ImageView", "switch": "Switch"}


def screencap(call: Call) -> None:
    phone, profile, display = call.phone, call.phone.profile, call.option("-d")
    path = next((word for word in call.words if word != display), "")
    as_png = call.flag("p") or path.endswith(".png")
    if not (as_png or profile.raw):
        raise CommandFailed("usage: screencap [-hp] [-d display-id] [FILENAME]")
    if profile.foldable and not display:
        call.streams.err(SEVERAL_DISPLAYS.encode())
        display = COVER
    if display not in ("", INNER, COVER, lit_display(phone)):
        raise CommandFailed(f"Failed to take screenshot. Display Id '{display}' is not valid.")
    if profile.failed_captures:
        phone.change(failed_captures=profile.failed_captures - 1)
        raise CommandFailed("Capturing failed.")
    if phone.secure and profile.secure == "empty":
        raise CommandFailed
    lit = (display or INNER) == lit_display(phone)
    frame = phone.frame() if lit else phone.display.frame(other_display(phone))
    data = frame.png if as_png else frame.raw
    call.costs(profile.capture + profile.png * as_png)
    if profile.noise:
        call.streams.out(profile.noise.encode())
    if path:
        phone.files[path] = data
    else:
        call.streams.out(data)


def wm(call: Call) -> None:
    profile = call.phone.profile
    call.costs(profile.dumpsys)
    match call.args:
        case ["size"]:
            sizes = {"Physical": profile.size, "Override": profile.override}
            call.print(
                *(f"{name} size: {size[0]}x{size[1]}" for name, size in sizes.items() if size)
            )
        case ["density"]:
            call.print(f"Physical density: {profile.density}")
        case ["dismiss-keyguard"]:
            call.phone.locked &= profile.pin
        case other:
            raise ValueError(other)


def _attributes(phone: SimPhone, view: View, index: int) -> dict[str, str]:
    package, entry = phone.front.package, view.entry
    text = (entry and (entry.shown or entry.hint)) or ("" if view.desc else view.label)
    desc = view.desc
    if phone.profile.tree == "scrambled":
        text, desc = "".join(chr(97 + ord(char) * 7 % 26) for char in text), ""
    left, top, right, bottom = (round(edge * phone.profile.scale) for edge in view.visible)
    flags = {
        "checkable": view.kind == "switch",
        "checked": view.checked,
        "clickable": view.on_tap,
        "enabled": True,
        "focusable": view.on_tap,
        "focused": entry is not None and entry is phone.front.focus,
        "scrollable": view.id == "list",
        "long-clickable": view.on_hold,
        "password": entry and entry.password,
        "selected": view.id == f"tab_{phone.front.page}",
    }
    return {
        "index": str(index),
        "text": re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", ".", text),
        "resource-id": view.id and f"{package}:id/{view.id}",
        "class": f"android.widget.{CLASSES[view.kind]}",
        "package": package,
        "content-desc": desc,
        **{name: str(bool(value)).lower() for name, value in flags.items()},
        "bounds": f"[{left},{top}][{right},{bottom}]",
    }


def hierarchy(phone: SimPhone, hints: bool = False) -> str:
    """The active window as XML. A view's parent is the last box before it that surrounds it."""
    with phone.lock:
        page = phone.page()
        views = [view for view in page.views[page.window] if view.kind in CLASSES]
        if not phone.front.dialog:
            width, height = (side / phone.profile.scale for side in phone.profile.pixels)
            views.insert(0, View("box", (0, 0, width, height)))
        root = Element("hierarchy", rotation=str(int(phone.profile.landscape)))
        boxes: list[tuple[View, Element]] = []
        for view in views[:1] if phone.profile.tree == "hidden" else views:
            left, top, right, bottom = view.visible
            around = (
                e for box, e in reversed(boxes) if box.holds(left, top) and box.holds(right, bottom)
            )
            parent = next(around, root)
            node = SubElement(parent, "node", _attributes(phone, view, len(parent)))
            if hints:
                node.attrib |= {
                    "hint": view.entry.hint if view.entry else "",
                    "visible-to-user": "true",
                }
            if view.kind == "box":
                boxes.append((view, node))
    return "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>" + tostring(root, "unicode")


def uiautomator(call: Call) -> None:
    phone, (_, path, *_) = call.phone, [*call.words, "/sdcard/window_dump.xml"]
    if phone.helper_port or phone.dumping:
        raise CommandFailed("Killed", 137)
    profile, loading = phone.profile, phone.display.transition.ends_at - call.started
    seconds = profile.ui_dump + IDLE_WAIT * (profile.tree == "restless")
    phone.dumping = True
    try:
        if profile.dump_lingers:
            call.costs(max(seconds, loading))
        elif call.streams.hung_up(max(seconds, loading)):
            phone.dumps_given_up += 1
            raise CommandFailed("Hangup", 129)
    finally:
        phone.dumping = False
    if profile.tree in ("busy", "restless"):
        raise CommandFailed("ERROR: could not get idle state.", 0)
    if not phone.awake:
        raise CommandFailed("ERROR: null root node returned by UiTestAutomationBridge.", 0)
    xml = hierarchy(phone).encode()
    if path not in ("/dev/tty", "/dev/stdout"):
        phone.files[path] = xml
    elif call.streams.tty or path == "/dev/stdout":
        call.streams.out(xml)
    call.print(f"UI hierchary dumped to: {path}")


PROGRAMS: dict[str, Program] = {f.__name__: f for f in (screencap, wm, uiautomator)}
