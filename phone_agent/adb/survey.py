"""What a phone answers to the commands that a run depends on, and how long each takes.

The result is meant to be made public, so it holds only what is listed here. Each question has a
pattern, and what matches is kept. A pattern may match fixed words, and the phone's make and sizes,
but never a name, an address or an app. Of a picture only the size is kept.
"""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from pydantic import BaseModel

from phone_agent.adb import dumps
from phone_agent.adb.dumps import Size
from phone_agent.adb.link import drain
from phone_agent.adb.phone import Phone
from phone_agent.adb.screencap import NoPicture, decode
from phone_agent.adb.server import DEADLINE, LINK_ERRORS, Attached
from phone_agent.adb.stored import StreamNote, load, phone_file
from phone_agent.adb.stream import FrameStream
from phone_agent.adb.stream_doctor import FAULTS, find_fault
from phone_agent.adb.stream_proof import STARTING, sizes

FORMAT = 1
TRIES = 3
PROGRAMS = ("app_process", "cmd", "gzip", "md5sum", "screenrecord", "uiautomator", "wm")


class TimedCommand(BaseModel):
    """One command, and what may be told of its answer."""

    command: str
    seconds: list[float] = []
    """Of each try that came to an end. None did, if the phone refused it or hung."""
    answer: list[str] = []
    size: int | None = None
    """The bytes that a picture took."""


class PhoneReport(BaseModel):
    """The file that `doctor --report` writes."""

    version: int
    release: str
    wireless: bool
    checks: dict[str, str]
    """The status of each of `doctor`'s checks."""
    stream_given_up: str = ""
    """The fault for which the last run fell back to polling."""
    readings: dict[str, TimedCommand]


class _Question(NamedTuple):
    """A request to the phone, and a pattern for the parts of its answer that may be kept."""

    command: str
    kept: str = ""


_TROUBLE = (
    r"not found|Permission denied|SecurityException|INJECT_EVENTS|Can't find service|Killed"
    r"|Capturing failed|Multiple displays were found"
)
_MAKE, _VERSION = r"\A[\w .+()-]{1,40}\Z", r"\A\d\d?(?:\.\d){0,2}\Z"
_WINDOW = (
    r"\b(?:mCurrentFocus|mFocusedApp|mTopFocusedDisplayId|isOnScreen)=|\bfl=#?|KeyguardStateMonitor"
    r"|\b(?:mIsShowing|mInputRestricted|mShowingLockscreen|mDreamingLockscreen|occluded"
    r"|[ms]KeyguardShowing)=(?:true|false)"
)
_EDITOR = (
    r"\bmInputShown=(?:true|false)"
    r"|\b(?:mServedInputConnection(?:Wrapper)?|mCursorSelStart|mCursorCandStart|inputType)="
)
_POWER = r"(?:mWakefulness|getWakefulnessLocked\(\))=(?:Awake|Asleep|Dozing|Dreaming|\d\b)"
_LAUNCHERS = "--brief -a android.intent.action.MAIN -c android.intent.category.LAUNCHER"

_WORDS = {
    "echo": _Question("shell:echo ready", r"\Aready\Z"),
    "shell_v2": _Question("shell,v2,raw:echo ready", "ready"),
    "maker": _Question("shell:getprop ro.product.manufacturer", _MAKE),
    "model": _Question("shell:getprop ro.product.model", _MAKE),
    "android": _Question("shell:getprop ro.build.version.release", _VERSION),
    "api": _Question("shell:getprop ro.build.version.sdk", _VERSION),
    "programs": _Question(
        f"shell:for name in {' '.join(PROGRAMS)}; do which $name; done",
        rf"(?m)(?<=/)(?:{'|'.join(PROGRAMS)})(?=\r?$)",
    ),
    "size": _Question("shell:wm size", r"(?:Physical|Override) size: \d{3,4}x\d{3,4}\b"),
    "density": _Question("shell:wm density", r"(?:Physical|Override) density: \d{2,3}\b"),
    "panels": _Question("shell:dumpsys SurfaceFlinger --display-id", r"HWC display \d\b"),
    "power": _Question("shell:dumpsys power", _POWER),
    "window": _Question("shell:dumpsys window", _WINDOW),
    "editor": _Question("shell:dumpsys input_method", _EDITOR),
    "keyboards": _Question("shell:ime list -s"),
    "packages": _Question("shell:pm list packages", "package:"),
    "launchers": _Question(f"shell:cmd package query-activities {_LAUNCHERS}", "activities found"),
    "input": _Question("shell:input keyevent 0"),  # KEYCODE_UNKNOWN, which does nothing
    "capture": _Question("exec:screencap >/dev/null"),
    "capture_png": _Question("exec:screencap -p >/dev/null"),
    "capture_gzip": _Question("exec:screencap | gzip -1 >/dev/null"),
    "capture_md5": _Question("exec:screencap | md5sum >/dev/null"),
}
_PICTURES = {
    "raw": "exec:screencap 2>/dev/null",
    "raw_v2": "shell,v2,raw:screencap 2>/dev/null",
    "gzip": "exec:screencap 2>/dev/null | gzip -1",
    "png": "exec:screencap -p",
}


def survey(phone: Phone, checks: Mapping[str, str]) -> PhoneReport:
    """Ask the phone everything. It is left as it was, asleep or awake."""
    link = phone.link

    def fetch(command: str) -> bytes:
        return b"".join(drain(link.open(command), DEADLINE))

    readings = {}
    for name, (command, kept) in _WORDS.items():
        seconds, output = _timed(partial(fetch, command))
        readings[name] = TimedCommand(
            command=command, seconds=seconds, answer=_allowed(output, kept)
        )
    for name, command in _PICTURES.items():
        seconds, output = _timed(partial(fetch, command))
        readings[name] = TimedCommand(
            command=command, seconds=seconds, answer=_described(output), size=len(output)
        )
    with suppress(NoPicture):  # the pictures above have told of that, and the rest needs one
        phone.screens.screencap.find_lit_panel()
        shape = phone.screens.screencap.frame().image.size
        if phone.settings.screen_stream and not dumps.asleep(link.shell("dumpsys power")):
            offered = sizes(shape)
            readings["stream"] = _stream(phone, offered[-1])
            if len(offered) > 1:
                readings["stream_readable"] = _stream(phone, offered[0])
        if phone.settings.ui_dumps:
            readings["tree"] = _tree(phone)
    note = load(phone_file(phone.settings.home, phone.identity, "stream"), StreamNote)
    return PhoneReport(
        version=FORMAT,
        release=version("phone-agent"),
        wireless=Attached(phone.serial, "device").wireless,
        checks=dict(checks),
        stream_given_up=note.fault if note.fault in FAULTS else "",
        readings=readings,
    )


def _timed(ask: Callable[[], bytes]) -> tuple[list[float], bytes]:
    """The time of each try until one fails, and the last answer."""
    seconds, output = list[float](), b""
    for _ in range(TRIES):
        began = time.monotonic()
        try:
            output = ask()
        except LINK_ERRORS:
            break
        seconds.append(round(time.monotonic() - began, 3))
    return seconds, output


def _allowed(output: bytes, kept: str = "") -> list[str]:
    text = output.decode(errors="replace").strip()
    found = (part for pattern in (kept, _TROUBLE) if pattern for part in re.findall(pattern, text))
    return list(dict.fromkeys(found))


def _described(output: bytes) -> list[str]:
    """A picture's size, and whether words come before it. A packed one is not looked into."""
    said = _allowed(output[:600])
    if image := decode(output):
        said.append("{}x{}".format(*image.size))
    if (start := output.find(b"\x89PNG", 0, 4096)) > 0:
        said.append(f"{start} bytes before the picture")
    return said


def _stream(phone: Phone, size: Size) -> TimedCommand:
    """Each time is until the first frame is whole. The answer is `ok`, or the stream's fault."""
    command = "exec:screenrecord --output-format=raw-frames --size {}x{} -".format(*size)
    reading = TimedCommand(command=command)
    for _ in range(TRIES):
        stream = FrameStream(phone.link, [size], phone.screens.screencap.panel)
        try:
            if frame := stream.first(STARTING):
                reading.seconds.append(round(frame.at - stream.opened, 3))
                reading.size = size[0] * size[1] * 3
                reading.answer.append(find_fault(phone, stream) or "ok")
            else:
                reading.answer.append("missing" if stream.ended else "silent")
                break
        finally:
            stream.stop()
            stream.thread.join()
    return reading


def _tree(phone: Phone) -> TimedCommand:
    """It is tried once, since each dump suspends the user's accessibility services."""
    began = time.monotonic()
    nodes = phone.screens.tree()
    seconds = round(time.monotonic() - began, 3)
    found = {"nodes": nodes, "text": any(node.text or node.description for node in nodes)}
    answer = [name for name, is_there in found.items() if is_there]
    return TimedCommand(command="shell:uiautomator dump", seconds=[seconds], answer=answer)
