"""Checks that a phone can be used. They leave it as it was, asleep or awake."""

import time
from contextlib import suppress

from phone_agent.adb import dumps
from phone_agent.adb.helper import JAR, SCRATCH, HelperFailed
from phone_agent.adb.phone import Phone
from phone_agent.adb.server import Server
from phone_agent.adb.touch import Rejected, send
from phone_agent.config.files import device_data
from phone_agent.core.errors import PhoneUnavailable
from phone_agent.language import relayed, tr

_NO_KEY = 0  # KEYCODE_UNKNOWN needs the permission that a touch needs, and does nothing


class Doubt(Exception):
    """A check found something worth knowing that does not stop a run."""


def check_server(server: Server) -> str:
    version = int(server.ask("version"), 16)
    return tr(
        "server 1.0.{version} at {host}:{port}", version=version, host=server.host, port=server.port
    )


def check_phone(phone: Phone) -> str:
    names = ("product.manufacturer", "product.model", "build.version.release")
    maker, model, android = (phone.link.shell(f"getprop ro.{name}") for name in names)
    found = f"{phone.serial}: {maker} {model}, Android {android}"
    if 0 < phone.link.sdk < 26:
        raise Doubt(tr("{found}. Versions before Android 8 may not work.", found=found))
    return found


def check_capture(phone: Phone) -> str:
    if dumps.asleep(phone.link.shell("dumpsys power")):
        raise Doubt(tr("The screen is off. A run wakes it; turn it on to have this checked."))
    phone.screens.screencap.find_lit_panel()
    began = time.monotonic()
    screen = phone.capture()
    if screen.blocked == "locked":
        raise Doubt(tr("The phone is locked. Unlock it: a run would ask you to."))
    if screen.blocked:
        raise Doubt(tr("This page forbids screenshots. Leave it, and check again."))
    return tr(
        "{size} in {seconds:.2f} s",
        size="{}x{}".format(*screen.image.size),
        seconds=time.monotonic() - began,
    )


def check_touch(phone: Phone) -> str:
    try:
        send(phone.link, f"input keyevent {_NO_KEY}")
    except Rejected as complaint:
        raise PhoneUnavailable(
            tr("`input` fails: {complaint}. Restart the phone.", complaint=complaint)
        ) from None
    return tr("the phone accepts input from adb")


def check_typing(phone: Phone) -> str:
    may_switch = not dumps.complaint(phone.link.shell("ime list -s"))
    if phone.keyboard.adb.installed() and may_switch:
        return tr("any text, through ADB Keyboard")
    had_helper = phone.link.retry(lambda: phone.link.device.sync.exists(JAR))
    try:
        with phone.keyboard.helper.running():
            return tr("any text, through a pushed helper; nothing to install")
    except HelperFailed as failure:
        fix = relayed(device_data("quirks")["typing"]["fix"])
        raise PhoneUnavailable(
            tr("Only ASCII can be typed: {failure}. {fix}", failure=failure, fix=fix)
        ) from None
    finally:
        if not had_helper:
            with suppress(PhoneUnavailable):
                phone.link.shell(f"rm -f {JAR}; rmdir {SCRATCH}")
