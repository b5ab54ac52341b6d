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
_FLAG_SECURE = 0x2000
_KEYBOARD = re.compile(r"\A.*(?i:InputMethod|keyboard)|\bty=(INPUT_METHOD|201[12]\b)")
_HIDDEN = re.compile(r"\b(isOnScreen|isVisible|mHasSurface)=false|mViewVisibility=0x[48]")


@dataclass(frozen=True)
class Window:
    """The window that has the focus."""

    package: str = ""
    locked: bool = False
    secure: bool | None = None
    """None when the dump does not show the window's flags."""
    display: int = 0


def window(dump: str, display: int | None = None) -> Window:
    """From `dumpsys window`, on the given display or else on the one that has the focus.

    A popup or the shade has no package: the app behind it counts.
    """
    before, _, rest = dump.partition("WINDOW MANAGER LAST ANR")
    if (end := rest.find("WINDOW MANAGER POLICY")) >= 0:
        dump = before + rest[end:]
    if display is None:
        top = re.search(r"mTopFocusedDisplayId=(\d{1,9})", dump)
        display = int(top[1]) if top else _display_with_a_focus(dump)
    section = re.search(rf"Display: mDisplayId={display}\b", dump)
    main = section.start() if section else 0
    focused = re.compile(r"mCurrentFocus=(Window\{\S{1,40}) (?:u\d+ )?(.{0,2000})\}")
    focus = focused.search(dump, main) or focused.search(dump)
    behind = re.compile(rf"mFocusedApp=.{{0,300}}? {_COMPONENT}")  # there is one for each display
    app = focus and (re.match(_COMPONENT, focus[2]) or behind.search(dump, focus.end()))
    app = app or behind.search(dump, main) or behind.search(dump)
    package = app[1] if app else ""
    secure = _secure(dump, focus[1] if focus else None, package)
    return Window(package, _locked(dump), secure, display)


def _display_with_a_focus(dump: str) -> int:
    """For a dump that does not name it. Display 0 is taken if it has a focused window too."""
    parts = re.split(r"Display: mDisplayId=(\d{1,9})", dump)
    sections = zip(parts[1::2], parts[2::2], strict=True)
    return min((int(n) for n, text in sections if "mCurrentFocus=Window" in text), default=0)


def _locked(dump: str) -> bool:
    if re.search(r"^[ \t]*occluded=true", dump, re.M):  # by a call, an alarm or the camera
        return False
    if monitor := re.search(r"KeyguardStateMonitor\s+mIsShowing=(\w+)(.{0,200})", dump, re.S):
        return monitor[1] == "true" and "mInputRestricted=false" not in monitor[2]
    older = "(mShowingLockscreen|mDreamingLockscreen|[ms]KeyguardShowing)=true"
    return bool(re.search(rf"{older}|showing=true\s+inputRestricted=true", dump))


def _secure(dump: str, focus: str | None, package: str) -> bool | None:
    """Of the focused window, the app's page behind a dialog, and a keyboard that is up.

    Many makers have a keyboard of their own for passwords, which blacks the capture out.
    """
    found = []
    for block in re.split(r"Window #\d+ (?=Window\{)", dump)[1:]:
        page = f" {package}/" in block.partition("\n")[0] and "isOnScreen=true" in block
        flags = re.search(r"\bfl=(.*)", block)
        if flags and (page or block.startswith(f"{focus} ")):
            found.append(_has_secure_flag(flags[1]))
        elif flags and _KEYBOARD.search(block) and not _HIDDEN.search(block):
            found += [True] * _has_secure_flag(flags[1])
    return any(found) if found else None


def _has_secure_flag(flags: str) -> bool:
    if number := re.match(r"(?:#|0x)?([0-9a-f]+)\b", flags):
        return bool(int(number[1], 16) & _FLAG_SECURE)
    return bool(re.search(r"\b(FLAG_)?SECURE\b", flags))


def resumed_package(dump: str) -> str:
    """From `dumpsys activity activities`."""
    resumed = rf"ResumedActivity[=:] ?ActivityRecord\{{\w+ u?\d+ {_COMPONENT}"
    found = re.search(f"top{resumed}", dump) or re.search(resumed, dump)
    return found[1] if found else ""


def asleep(dump: str) -> bool:
    """From `dumpsys power`."""
    state = re.search(r"(?:mWakefulness|getWakefulnessLocked\(\))=(\w+)", dump)
    return bool(state and state[1] not in ("Awake", "1"))


def keyboards(listing: str) -> list[str]:
    """From `ime list`, with or without `-s`."""
    return re.findall(r"^([\w.]+/[\w.$]+):?\s*$", listing, re.M)


def touch_size(wm_size: str, image: Size) -> Size:
    """The pixels that `input` counts in. `wm size` never rotates, and a capture always does."""
    told = re.findall(r"size: ([1-9]\d{0,4})x([1-9]\d{0,4})\b", wm_size)
    sizes = [sorted(map(int, size)) for size in told]
    if sorted(image) not in sizes:
        return image
    short, long = sizes[-1]
    return (long, short) if image[0] > image[1] else (short, long)


def density(wm_density: str) -> int:
    """The dots per inch that apps count with, from `wm density`; 0 if it does not say."""
    return int(["0", *re.findall(r"density: (\d{2,4})\b", wm_density)][-1])


def panels(listing: str) -> list[str]:
    """The ids for `screencap -d`, from `dumpsys SurfaceFlinger --display-id`."""
    return re.findall(r"^Display (\d+) \(HWC", listing, re.M)


def logical_displays(dump: str) -> dict[str, int]:
    """The id for `input -d` of each panel that is in use, from `dumpsys display`."""
    port = r"DisplayViewport\{([^{}]{0,300}?)displayId=(\d{1,9}),[^{}]{0,300}?'local:(\d+)'"
    ports = re.findall(port, dump)
    return {panel: int(number) for state, number, panel in ports if "isActive=false" not in state}


def capture_id(display: int, listing: str, dump: str) -> str | None:
    """A display's id for `screencap -d`, from SurfaceFlinger's listing and `dumpsys display`.

    A virtual display is known by its name, if no other has it.
    """
    physical = {number: panel for panel, number in logical_displays(dump).items()}
    if display in physical:
        return physical[display]
    named = r"[^}]{0,300}?'virtual:[^,']*,\d+,([^']*),\d+'"
    name = re.search(f"displayId={display},{named}", dump)
    virtual = re.findall(r'^Display (\d+) \(Virtual display\): displayName="(.*?)"', listing, re.M)
    found = [number for number, called in virtual if name and called == name[1]]
    return found[0] if len(found) == 1 else None


def activities(listing: str) -> dict[str, str]:
    """Each package's first activity, from `cmd package query-activities` or `resolve-activity`.

    LeakCanary gives a debug build a second icon, which may be listed before the app's own.
    """
    found = re.findall(rf"^[ \t]*({_COMPONENT})\s*$", listing, re.M)
    found.sort(key=lambda one: "leakcanary" in one[0].partition("/")[2].lower())
    return {package: name for name, package in reversed(found) if "ResolverActivity" not in name}


def packages(listing: str) -> list[str]:
    """From `pm list packages`; or the files, from `pm path`."""
    return re.findall(r"^package:(\S+)", listing, re.M)


def other_users(listing: str) -> list[int]:
    """From `pm list users`. Dual apps live under 95, 128 or near 999; a work profile is 10 up."""
    users = {int(number) for number in re.findall(r"UserInfo\{(\d{1,9}):", listing)} - {0}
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
    xml = re.sub(r"&#(\d{1,9});|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", _legal, dump[start:end])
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
    sides = [int(side) for side in re.findall(r"-?\d{1,10}", node.get("bounds", ""))]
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
