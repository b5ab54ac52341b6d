"""Entries that have the operating system start a command of ours. Nothing is installed."""

import os
import plistlib
import re
import shlex
import sys
from collections.abc import Sequence
from subprocess import list2cmdline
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
KillMode=mixed

[Install]
WantedBy=default.target"""
"""With `KillMode=mixed`, adb outlives `serve`, which needs it to put the phones back."""
_LOGON_TASK = """\
$action = New-ScheduledTaskAction -Execute {program} -Argument {arguments}
$trigger = New-ScheduledTaskTrigger -AtLogOn -User $env:USERNAME
$settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit (New-TimeSpan) `
  -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries `
  -RestartCount 999 -RestartInterval (New-TimeSpan -Minutes 1)
Register-ScheduledTask -TaskName {name} -Action $action -Trigger $trigger -Settings $settings"""
"""A task that `schtasks` makes is ended after three days, and when a laptop is unplugged."""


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
        line = ["schtasks", "/Create", "/SC", "DAILY", "/ST", f"{HOUR:02}:{MINUTE}"]
        line += ["/TN", name, "/TR", list2cmdline(command)]
        return SystemEntry(list2cmdline(line), tr("Run this in a Command Prompt."))
    if platform == "darwin":
        return _launch_agent(name, command, StartCalendarInterval={"Hour": HOUR, "Minute": MINUTE})
    escaped = shlex.join(command).replace("%", r"\%")  # cron reads % as the end of the line
    return SystemEntry(f"{MINUTE} {HOUR} * * * {escaped}", tr("Add this line with `crontab -e`."))


def service_entry(
    settings: Settings, flags: Sequence[str] = (), platform: str = sys.platform
) -> SystemEntry:
    """Keeps `serve` running, on the same data folder."""
    command = _command("serve", "--home", str(settings.home.absolute()), *flags)
    entry, how = _service(command, platform)
    how = tr(
        "{how} It reads its settings and keys from config.toml, not from your shell or flags.",
        how=how,
    )
    return SystemEntry(entry, how)


def _service(command: list[str], platform: str) -> SystemEntry:
    """A service's own PATH would not lead to adb, so it gets the user's."""
    name, path = "phone-agent.serve", os.environ.get("PATH", os.defpath)
    if platform == "win32":
        program, arguments = map(_for_powershell, (command[0], list2cmdline(command[1:])))
        return SystemEntry(
            _LOGON_TASK.format(name=name, program=program, arguments=arguments),
            tr("Run this in PowerShell. It starts when you next log on."),
        )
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


def _for_powershell(word: str) -> str:
    """It takes a curly quote for a straight one, and any of them is escaped by doubling."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
