"""Readers of what a phone prints. Each takes the forms of Android 8 to 16, and never raises."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

from phone_agent.actions import GRID
from phone_agent.core.screen import Box, Element

Size = tuple[int, int]
_COMPONENT = r"([A-Za-z][\w.]*)/[\w.$]+"
_FAILURE = re.compile(
    r"(?!.*theme_compatibility)"  # MIUI's stack trace from any Java program, which then works
    r"(Error|Fail|Unknown |Killed|Aborted|cmd: |(Security e|\S*E)xception\b|\S*sh: .*not found$)"
)
_FLAG_SECURE, _MULTI_LINE = 0x2000, 0x20000


@dataclass(frozen=True)
class Window:
    """The window that has the focus."""

    package: str = ""
    locked: bool = False
    secure: bool | None = None
    """None when the dump does not show the window's flags."""


def window(dump: str) -> Window:
    """From `dumpsys window`. A popup or the shade has no package: the app behind it counts."""
    dump = re.sub(r"WINDOW MANAGER LAST ANR.*?(?=WINDOW MANAGER POLICY)", "", dump, flags=re.S)
    focused = re.compile(r"mCurrentFocus=(Window\{\S+) (?:u\d+ )?(.*)\}")
    main = max(0, dump.find("Display: mDisplayId=0"))  # a cast display may come before it
    focus = focused.search(dump, main) or focused.search(dump)
    behind = re.compile(rf"mFocusedApp=.*? {_COMPONENT}")  # there is one for each display
    app = focus and (re.match(_COMPONENT, focus[2]) or behind.search(dump, focus.end()))
    app = app or behind.search(dump, main) or behind.search(dump)
    package = app[1] if app else ""
    return Window(package, _locked(dump), _secure(dump, focus[1] if focus else None, package))


def _locked(dump: str) -> bool:
    if re.search(r"^\s*occluded=true", dump, re.M):  # by a call, an alarm or the camera
        return False
    if monitor := re.search(r"KeyguardStateMonitor\s+mIsShowing=(\w+)(.{0,200})", dump, re.S):
        return monitor[1] == "true" and "mInputRestricted=false" not in monitor[2]
    older = "(mShowingLockscreen|mDreamingLockscreen|[ms]KeyguardShowing)=true"
    return bool(re.search(rf"{older}|showing=true\s+inputRestricted=true", dump))


def _secure(dump: str, focus: str | None, package: str) -> bool | None:
    """Of the focused window, and of the app's page that may show behind a dialog."""
    found = []
    for block in re.split(r"Window #\d+ (?=Window\{)", dump)[1:]:
        page = f" {package}/" in block.partition("\n")[0] and "isOnScreen=true" in block
        flags = re.search(r"\bfl=(.*)", block)
        if flags and (page or block.startswith(f"{focus} ")):
            number = re.match(r"(?:#|0x)?([0-9a-f]+)\b", flags[1])
            named = re.search(r"\b(FLAG_)?SECURE\b", flags[1])
            found.append(bool(int(number[1], 16) & _FLAG_SECURE if number else named))
    return any(found) if found else None


def resumed_package(dump: str) -> str:
    """From `dumpsys activity activities`."""
    resumed = rf"ResumedActivity[=:] ?ActivityRecord\{{\w+ u?\d+ {_COMPONENT}"
    found = re.search(f"top{resumed}", dump) or re.search(resumed, dump)
    return found[1] if found else ""


def asleep(dump: str) -> bool:
    """From `dumpsys power`."""
    state = re.search(r"(?:mWakefulness|getWakefulnessLocked\(\))=(\w+)", dump)
    return bool(state and state[1] not in ("Awake", "1"))


def keyboard_shown(dump: str) -> bool:
    """From `dumpsys input_method`."""
    return "mInputShown=true" in dump


def takes_numbers(dump: str) -> bool:
    """Whether the focused field is for a number, a phone number or a date, from the same."""
    return _input_type(dump) & 0xF in (2, 3, 4)


def cursor(dump: str) -> int | None:
    """How many characters stand before the cursor in a field of one line, from the same.

    None if the dump does not say, text is selected, or the keyboard is still composing a word.
    """
    at = re.search(r"mCursorSelStart=(\d+) mCursorSelEnd=\1 mCursorCandStart=-1", dump)
    one_line = not _input_type(dump) & _MULTI_LINE
    return int(at[1]) if at and one_line and keyboard_shown(dump) else None


def _input_type(dump: str) -> int:
    """Earlier fields are listed too, before the focused one."""
    return int(["0", *re.findall(r"\binputType=0x([0-9a-f]+)", dump)][-1], 16)


def keyboards(listing: str) -> list[str]:
    """From `ime list`, with or without `-s`."""
    return re.findall(r"^([\w.]+/[\w.$]+):?\s*$", listing, re.M)


def touch_size(wm_size: str, image: Size) -> Size:
    """The pixels that `input` counts in. `wm size` never rotates, and a capture always does."""
    sizes = [sorted(map(int, size)) for size in re.findall(r"size: (\d+)x(\d+)", wm_size)]
    if sorted(image) not in sizes:
        return image
    short, long = sizes[-1]
    return (long, short) if image[0] > image[1] else (short, long)


def panels(listing: str) -> list[str]:
    """The ids for `screencap -d`, from `dumpsys SurfaceFlinger --display-id`."""
    return re.findall(r"^Display (\d+) \(HWC", listing, re.M)


def logical_displays(dump: str) -> dict[str, int]:
    """The id for `input -d` of each panel that is in use, from `dumpsys display`."""
    ports = re.findall(r"DisplayViewport\{([^}]*?)displayId=(\d+),[^}]*?'local:(\d+)'", dump)
    return {panel: int(number) for state, number, panel in ports if "isActive=false" not in state}


def activities(listing: str) -> dict[str, str]:
    """Each package's first activity, from `cmd package query-activities` or `resolve-activity`."""
    found = re.finditer(rf"^\s*({_COMPONENT})\s*$", listing, re.M)
    return {m[2]: m[1] for m in reversed(list(found)) if "ResolverActivity" not in m[1]}


def packages(listing: str) -> list[str]:
    """From `pm list packages`; or the files, from `pm path`."""
    return re.findall(r"^package:(\S+)", listing, re.M)


def other_users(listing: str) -> list[int]:
    """From `pm list users`. Dual apps live under 95, 128 or near 999; a work profile is 10 up."""
    users = {int(number) for number in re.findall(r"UserInfo\{(\d+):", listing)} - {0}
    return sorted(users, key=lambda user: (user not in (95, 128) and user < 900, -user))


def runtime_permissions(dump: str) -> list[str]:
    """Those that an app asks for, from `dumpsys package`, where they can be granted or not."""
    blocks = re.findall(r"(?:runtime|requested) permissions:\n((?:\s+\w+\.[\w.]+.*\n?)+)", dump)
    fixed = re.findall(r"install permissions:\n((?:\s+\w+\.[\w.]+.*\n?)+)", dump)
    asked, given = (re.findall(r"^\s+([\w.]+)", "".join(b), re.M) for b in (blocks, fixed))
    return sorted(set(asked) - set(given))


def complaint(output: str) -> str:
    """The line in which `am`, `pm`, `ime` or `input` says that it failed, if there is one."""
    lines = [line for line in map(str.strip, output.splitlines()) if _FAILURE.match(line)]
    told = [line for line in lines if not re.match(r"Error type|Exception occurred", line)]
    return (told or lines or [""])[0][:300]


def elements(dump: str, size: Size) -> list[Element] | None:
    """The nodes of a UI dump, which may have other text around it. None if it holds no tree."""
    start, end = dump.find("<hierarchy"), dump.rfind("</hierarchy>")
    if start < 0 or end < 0:
        return None
    # Android writes control characters and halves of emoji that XML does not allow.
    xml = re.sub(r"&#(\d+);|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", _legal, dump[start:end])
    try:
        root = ElementTree.fromstring(xml + "</hierarchy>")
    except ElementTree.ParseError:
        return None
    depths = {root: 0}
    for node in root.iter():
        depths |= dict.fromkeys(node, depths[node] + 1)
    return [found for node in root.iter() if (found := _element(node.attrib, size, depths[node]))]


def _legal(match: re.Match[str]) -> str:
    code = int(match[1] or 0)
    allowed = code in (9, 10, 13) or 32 <= code < 0xD800 or 0xE000 <= code < 0xFFFE
    return match[0] if allowed or 0xFFFF < code <= 0x10FFFF else "?"


def _element(node: dict[str, str], size: Size, depth: int) -> Element | None:
    sides = [int(side) for side in re.findall(r"-?\d+", node.get("bounds", ""))]
    if len(sides) != 4 or node.get("visible-to-user") == "false":
        return None
    box = Box(*(min(max(side * GRID / size[i % 2], 0), GRID) for i, side in enumerate(sides)))
    if box.right <= box.left or box.bottom <= box.top:
        return None
    return Element(
        text=node.get("text", ""),
        box=box,
        id=node.get("resource-id", ""),
        description=node.get("content-desc", ""),
        clickable=node.get("clickable") == "true",
        editable=bool(re.search("EditText|AutoComplete", node.get("class", ""))),
        focused=node.get("focused") == "true",
        password=node.get("password") == "true",
        checked=node.get("checked") == "true"
        or (False if node.get("checkable") == "true" else None),
        enabled=node.get("enabled") != "false",
        selected=node.get("selected") == "true",
        depth=depth,
    )
