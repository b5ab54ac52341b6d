"""What apps have written to the phone's log, and whether they crashed or stopped answering."""

import re
import shlex
from collections.abc import Collection
from typing import NamedTuple

from phone_agent.adb.link import Link

_LINE = re.compile(r"^ *(\d+\.\d+) +(\d+) +\d+ (\w) (.*?) *: ?(.*)$", re.MULTILINE)
_MISHAP_TAGS = ("AndroidRuntime", "DEBUG", "ActivityManager")


class AppLog(NamedTuple):
    """The lines of some apps, each with its seconds since the start."""

    lines: str
    mishaps: str
    """The traces of crashes, and the reports of an app that did not respond (ANR)."""


def read(link: Link, packages: Collection[str], seconds: float) -> AppLog:
    """The last so many seconds, by the phone's own clock. Other apps' lines are left out."""
    now = link.shell("date +%s").strip()
    if not packages or not now.isdecimal():
        return AppLog("", "")
    since = int(now) - int(seconds) - 1
    log = link.shell(f"logcat -d -v epoch -b main,system,crash -T {since}.000", 20)
    running = link.shell("; ".join(f"pidof {shlex.quote(name)}" for name in packages))
    app = rf"(?:{'|'.join(map(re.escape, packages))})(?![\w.])"
    born = re.findall(rf"Start proc (\d+):{app}|Process: {app}\S* PID: (\d+)", log)
    pids = {*running.split(), *(started or crashed for started, crashed in born)}
    entries = _LINE.findall(log.replace("\r", ""))
    told = re.compile(rf"Process: {app}|>>> {app}|ANR in {app}")
    mishaps = [(pid, tag, float(at)) for at, pid, _, tag, text in entries if told.search(text)]
    lines, traces = [], []
    for at, pid, level, tag, text in entries:
        line = f"{float(at) - since:7.3f} {level} {tag}: {text}"
        if pid in pids:
            lines.append(line)
        near = (
            (pid, tag) == (by, under) and abs(float(at) - then) < 1 for by, under, then in mishaps
        )
        if tag in _MISHAP_TAGS and level in "EF" and any(near):
            traces.append(line)
    return AppLog("\n".join(lines), "\n".join(traces))
