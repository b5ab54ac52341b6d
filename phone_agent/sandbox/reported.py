"""Turns what `doctor --report` wrote about a real phone into a profile of the built-in one."""

import re
import statistics
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from phone_agent.adb.stored import Stored
from phone_agent.adb.survey import FORMAT, PROGRAMS, PhoneReport, TimedCommand
from phone_agent.config.files import read_text
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.sandbox.profiles import API_LEVELS, PROFILES, Profile

_UNASKED = TimedCommand(command="")
_QUICKEST = 0.001  # seconds; a report is no finer


def profile_from_report(path: str | PathLike[str]) -> Profile:
    """What the report does not tell, such as how long a page slides, is as in `usb`."""
    said = _Said(_load(Path(path)))
    told = _make(said) | _screen(said) | _costs(said) | _habits(said)
    known = {name: value for name, value in told.items() if value is not None}
    return Profile(**vars(PROFILES["usb"]) | known)


def _load(path: Path) -> PhoneReport:
    text = read_text(path)
    try:
        if (version := Stored.model_validate_json(text).version) > FORMAT:
            newer = tr("{path} has version {n}. Upgrade phone-agent.", path=path, n=version)
            raise BadInput(newer)
        return PhoneReport.model_validate_json(text)
    except ValidationError:
        raise BadInput(tr("{path} is not a report from `doctor --report`.", path=path)) from None


class _Said:
    """Looks things up in a report. What is missing from it is None."""

    def __init__(self, report: PhoneReport) -> None:
        self.report = report

    def __getitem__(self, name: str) -> TimedCommand:
        return self.report.readings.get(name, _UNASKED)

    def find(self, name: str, pattern: str) -> re.Match[str] | None:
        """In the last part of the answer that has it, so an override wins over the default."""
        return next(filter(None, (re.search(pattern, it) for it in self[name].answer[::-1])), None)

    def text(self, name: str) -> str | None:
        return next(iter(self[name].answer), None)

    def number(self, name: str) -> int | None:
        found = self.find(name, r"[1-9]\d{0,3}")
        return int(found[0]) if found else None

    def size(self, name: str, caption: str = "") -> tuple[int, int] | None:
        found = self.find(name, rf"^{caption}\D*([1-9]\d{{2,3}})x([1-9]\d{{2,3}})$")
        return (int(found[1]), int(found[2])) if found else None

    def seconds(self, name: str, beyond: str = "") -> float | None:
        """How long it took, or how much longer than another."""
        if not (own := self[name].seconds):
            return None
        other = statistics.median(self[beyond].seconds or [0])
        return round(max(0, statistics.median(own) - other), 3)


def _make(said: _Said) -> dict[str, Any]:
    api = said.number("api")
    nearest = min(API_LEVELS, key=lambda android: abs(API_LEVELS[android] - api)) if api else None
    wireless = said.report.wireless
    return {
        "maker": said.text("maker"),
        "model": said.text("model"),
        "android": nearest,
        "usb": not wireless,
        "wifi": "connected" if wireless else None,
    }


def _screen(said: _Said) -> dict[str, Any]:
    captured, override = said.size("png") or said.size("raw"), said.size("size", "Override")
    upright = captured and (min(captured), max(captured))
    panel = said.size("size", "Physical") or upright
    return {
        "size": panel,
        "override": override,
        "density": said.number("density") or (panel and min(panel) * 160 // 360),
        "captures_panel": bool(override and override != panel == upright),
        # A tablet's panel may itself be wider than it is high.
        "landscape": bool(captured and panel and (captured == upright) != (panel[0] <= panel[1])),
        "foldable": bool(said.find("panels", "display 1")),
    }


def _costs(said: _Said) -> dict[str, Any]:
    frame = said["raw"].size if said.size("raw") else None
    picture, plain = ("raw", "capture") if frame else ("png", "capture_png")

    def rate(size: int | None, seconds: float | None) -> int | None:
        return round(size / max(seconds, _QUICKEST)) if size and seconds is not None else None

    return {
        "capture": said.seconds("capture"),
        "png": said.seconds("capture_png", beyond="capture"),
        "input": said.seconds("input"),
        "dumpsys": said.seconds("window"),
        "ui_dump": said.seconds("tree") if said["tree"].answer else None,
        "stream_start": None if said.find("stream", "late") else said.seconds("stream"),
        "bandwidth": rate(said[picture].size, said.seconds(picture, beyond=plain)),
        "gzip": rate(frame, said.seconds("capture_gzip", beyond="capture")),
    }


def _habits(said: _Said) -> dict[str, Any]:
    found = said["programs"].answer
    lacks = [name for name in PROGRAMS if name not in found] if set(found) & {*PROGRAMS} else []
    if said.find("stream", "missing") and "screenrecord" not in lacks:
        lacks.append("screenrecord")  # one that gives no raw frames is as good as none
    asleep = bool(said.find("power", "=(Asleep|Dozing|[03])$"))
    noise = said.find("png", r"^(\d{1,4}) bytes before") if not said.find("png", "Multi") else None
    tree = "shown" if said.find("tree", "text") else "hidden" if said["tree"].answer else "busy"
    return {
        "lacks": tuple(lacks),
        "raw": bool(said.size("raw") or not said.size("png")),
        "shell_v2": bool(said.find("shell_v2", "ready")),
        "noise": "\n".rjust(int(noise[1]), "?") if noise else None,
        "stream": _stream_fault(said),
        "window_flags": bool(said.find("window", "^fl=")),
        "input_client": bool(said.find("editor", "mServedInputConnection")),
        "tree": tree if said["tree"].seconds and not asleep else None,
        "asleep": asleep,
        "locked": bool(said.find("window", "^(mIsShowing|mShowingLockscreen)=true")),
        "refuses_touch": bool(said.find("input", "INJECT_EVENTS")),
        "refuses_ime": bool(said.find("keyboards", "SecurityException")),
        "secure_folder": bool(said.find("packages", "SecurityException")),
        "helper": said.report.checks.get("typing") != "fail",
    }


def _stream_fault(said: _Said) -> str | None:
    """A stream that freezes starts well, so only a run can have found it late."""
    if not said.find("stream", "ok"):
        found = said.find("stream", "silent|late|wrong")
        return found[0] if found else None
    return "frozen" if said.report.stream_given_up == "late" else None
