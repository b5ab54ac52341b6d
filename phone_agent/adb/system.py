"""The phone's own modes, its orientation and its gallery."""

import shlex
from pathlib import Path
from typing import get_args
from urllib.parse import quote

from phone_agent.actions import Orientation, PhoneMode
from phone_agent.adb.link import Link
from phone_agent.adb.touch import Rejected, send
from phone_agent.core.errors import Failed
from phone_agent.language import relayed, tr

# The command, the words that turn the mode off and on, and what it prints when off and on.
_MODES = {
    "dark_mode": ("cmd uimode night", ("no", "yes"), ("Night mode: no", "Night mode: yes")),
    "airplane_mode": (
        "cmd connectivity airplane-mode",
        ("disable", "enable"),
        ("disabled", "enabled"),
    ),
}
GALLERY = "/sdcard/DCIM"
_SCAN = "am broadcast -a android.intent.action.MEDIA_SCANNER_SCAN_FILE"


def is_on(link: Link, mode: PhoneMode) -> bool:
    command, _, states = _MODES[mode]
    if (state := link.shell(command).strip()) not in states:
        raise Failed(
            tr(
                "The phone does not say whether {mode} is on. It says: {state}",
                mode=relayed(mode),
                state=state[:100],
            )
        )
    return bool(states.index(state))


def set_mode(link: Link, mode: PhoneMode, on: bool) -> None:
    command, words, states = _MODES[mode]
    send(link, f"{command} {words[on]}")
    if (state := link.shell(command).strip()) != states[on]:
        raise Rejected(tr("{mode} did not change: {state}", mode=relayed(mode), state=state[:100]))


def rotate(link: Link, orientation: Orientation) -> None:
    quarters = get_args(Orientation).index(orientation)
    send(link, "settings put system accelerometer_rotation 0")
    send(link, f"settings put system user_rotation {quarters}")


def add_media(link: Link, file: Path) -> None:
    """The name gets a prefix, so that it cannot replace one of the owner's own pictures."""
    if not file.is_file():
        raise Rejected(tr("there is no file {path}", path=file))
    link.push(file, copy := f"{GALLERY}/phone-agent-{file.name}")
    send(link, f"{_SCAN} -d {shlex.quote('file://' + quote(copy))}")
