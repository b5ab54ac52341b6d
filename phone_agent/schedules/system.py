"""Entries that have the operating system start a command of ours. Nothing is installed."""

import os
import plistlib
import shlex
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from phone_agent.config.settings import Settings
from phone_agent.language import tr
from phone_agent.memory.store import Store

HOUR, MINUTE = 3, 30
_UNIT = """\
[Unit]
Description=phone-agent serve

[Service]
ExecStart={command}
Environment={variables}
Restart=always
RestartSec=5

[Install]
WantedBy=default.target"""


class SystemEntry(NamedTuple):
    """An entry for the system's scheduler or service manager, and how to install it."""

    entry: str
    how: str


def dream_entry(settings: Settings, platform: str = sys.platform) -> SystemEntry:
    """Runs the dream each night, for a user who keeps no `serve` running."""
    agent, home = Store(settings).agent, str(settings.home.absolute())
    command = _command("dream", "--home", home, "--agent", agent)
    name = f"phone-agent.dream.{agent}"
    if platform == "win32":
        return _windows_task(name, command, "/SC", "DAILY", "/ST", f"{HOUR:02}:{MINUTE}")
    if platform == "darwin":
        return _launch_agent(name, command, StartCalendarInterval={"Hour": HOUR, "Minute": MINUTE})
    escaped = shlex.join(command).replace("%", r"\%")  # cron reads % as the end of the line
    return SystemEntry(f"{MINUTE} {HOUR} * * * {escaped}", tr("Add this line with `crontab -e`."))


def service_entry(
    settings: Settings, flags: Sequence[str] = (), platform: str = sys.platform
) -> SystemEntry:
    """Keeps `serve` running. A service's own PATH would not lead to adb, so it gets the user's."""
    command = _command("serve", "--home", str(settings.home.absolute()), *flags)
    name, path = "phone-agent.serve", os.environ.get("PATH", os.defpath)
    if platform == "win32":
        return _windows_task(name, command, "/SC", "ONLOGON")
    if platform == "darwin":
        return _launch_agent(name, command, KeepAlive=True, EnvironmentVariables={"PATH": path})
    words = " ".join(_for_systemd(word).replace("$", "$$") for word in command)
    return SystemEntry(
        _UNIT.format(command=words, variables=_for_systemd(f"PATH={path}")),
        tr(
            "Save this as ~/.config/systemd/user/phone-agent.service. Then run "
            "`systemctl --user enable --now phone-agent` and `loginctl enable-linger`."
        ),
    )


def _command(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "phone_agent", *arguments]


def _windows_task(name: str, command: list[str], *when: str) -> SystemEntry:
    line = ["schtasks", "/Create", *when, "/TN", name, "/TR", subprocess.list2cmdline(command)]
    return SystemEntry(subprocess.list2cmdline(line), tr("Run this in a Command Prompt."))


def _launch_agent(name: str, command: list[str], **keys: object) -> SystemEntry:
    job = {"Label": name, "ProgramArguments": command, **keys}
    how = tr(
        "Save this as ~/Library/LaunchAgents/{name}.plist, and `launchctl load` that file.",
        name=name,
    )
    return SystemEntry(plistlib.dumps(job).decode().strip(), how)


def _for_systemd(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return f'"{word.translate(str.maketrans(escapes))}"'
