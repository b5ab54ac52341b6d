"""The entry that has the system's own scheduler run the dream each night. Nothing is installed."""

import plistlib
import shlex
import subprocess
import sys
from typing import NamedTuple

from phone_agent.config.settings import Settings
from phone_agent.memory.store import Store

HOUR, MINUTE = 3, 30


class Schedule(NamedTuple):
    """An entry for the system's scheduler, and how to install it."""

    entry: str
    how: str


def schedule(settings: Settings, platform: str = sys.platform) -> Schedule:
    agent, home = Store(settings).agent, str(settings.home.absolute())
    command = [sys.executable, "-m", "phone_agent", "dream", "--home", home, "--agent", agent]
    name = f"phone-agent.dream.{agent}"
    if platform == "win32":
        task = ["/SC", "DAILY", "/ST", f"{HOUR:02}:{MINUTE}", "/TN", name]
        line = ["schtasks", "/Create", *task, "/TR", subprocess.list2cmdline(command)]
        return Schedule(subprocess.list2cmdline(line), "Run this in a Command Prompt.")
    if platform == "darwin":
        when = {"Hour": HOUR, "Minute": MINUTE}
        job = {"Label": name, "ProgramArguments": command, "StartCalendarInterval": when}
        how = f"Save this as ~/Library/LaunchAgents/{name}.plist, and `launchctl load` that file."
        return Schedule(plistlib.dumps(job).decode().strip(), how)
    escaped = shlex.join(command).replace("%", r"\%")  # cron reads % as the end of the line
    return Schedule(f"{MINUTE} {HOUR} * * * {escaped}", "Add this line with `crontab -e`.")
