"""`settings`, `getprop`, `svc`, `date`, `ip`, the log and the phone's modes."""

import time

from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell.call import Call, CommandFailed, Program


def settings(call: Call) -> None:
    values = call.phone.settings
    call.costs(call.phone.profile.dumpsys)
    match call.args:
        case ["get", space, name]:
            call.print(values.get(f"{space}/{name}", "null"))
        case ["put", space, name, value]:
            call.phone.awake = call.phone.awake  # a longer timeout does not wake a sleeping phone
            values[f"{space}/{name}"] = value
            if name == "user_rotation" and values["system/accelerometer_rotation"] == "0":
                call.phone.change(landscape=value in ("1", "3"))
        case ["delete", space, name]:
            call.print(f"Deleted {int(values.pop(f'{space}/{name}', None) is not None)} rows")
        case ["list", space]:
            pairs = (f"{key}={value}" for key, value in values.items())
            call.print(*(pair[len(space) + 1 :] for pair in pairs if pair.startswith(space)))
        case other:
            raise ValueError(other)


def properties(phone: SimPhone) -> dict[str, str]:
    profile = phone.profile
    return {
        "persist.sys.locale": phone.t("en-US", "zh-CN"),
        "persist.sys.timezone": "UTC",
        "ro.boot.serialno": phone.serial,
        "ro.build.display.id": phone.build,
        "ro.build.version.release": str(profile.android),
        "ro.build.version.sdk": str(profile.api),
        "ro.product.brand": profile.maker,
        "ro.product.cpu.abi": "arm64-v8a",
        "ro.product.device": "sandbox",
        "ro.product.manufacturer": profile.maker,
        "ro.product.model": profile.model,
        "ro.product.name": "sandbox",
        "ro.serialno": phone.serial,
        "sys.boot_completed": "1",
    }


def getprop(call: Call) -> None:
    known = properties(call.phone)
    if call.args:
        call.print(known.get(call.args[0], "".join(call.args[1:2])))
    else:
        call.print(*(f"[{name}]: [{value}]" for name, value in known.items()))


def svc(call: Call) -> None:
    values = call.phone.settings
    match call.args:
        case ["power", "stayon", when]:
            values["global/stay_on_while_plugged_in"] = {"false": "0", "usb": "2"}.get(when, "7")
            call.phone.awake = call.phone.awake or when != "false"
        case ["wifi" | "bluetooth" as radio, state]:
            values[f"global/{radio}_on"] = str(int(state == "enable"))
        case other:
            raise ValueError(other)


def uimode(call: Call) -> None:
    values, modes = call.phone.settings, {"auto": "0", "no": "1", "yes": "2"}
    if call.args[1:]:
        values["secure/ui_night_mode"] = modes[call.args[1]]
    call.print(f"Night mode: {'yes' if values['secure/ui_night_mode'] == '2' else 'no'}")


def connectivity(call: Call) -> None:
    values, key = call.phone.settings, "global/airplane_mode_on"
    match call.args:
        case ["airplane-mode"]:
            call.print("enabled" if values.get(key) == "1" else "disabled")
        case ["airplane-mode", "enable" | "disable" as verb]:
            values[key] = str(int(verb == "enable"))
        case other:
            raise ValueError(other)


def logcat(call: Call) -> None:
    """Dumps a buffer. `-T` takes seconds since 1970, and `-v epoch` is the only format."""
    since, buffers = float(call.option("-T", "0")), call.option("-b", "main,system,crash")
    for entry in call.phone.log:
        if entry.at >= since and entry.buffer in buffers.split(","):
            head = f"{entry.at:19.3f} {entry.pid:5} {entry.pid:5} {entry.level} {entry.tag:8}"
            call.print(*(f"{head}: {line}" for line in entry.text.splitlines()))


def pidof(call: Call) -> None:
    if not (app := call.phone.apps.get(call.words[0])) or not app.running:
        raise CommandFailed
    call.print(str(call.phone.pid_of(app)))


def date(call: Call) -> None:
    now, form = call.phone.now(), "".join(call.words) or "+%a %b %d %H:%M:%S UTC %Y"
    call.print(now.strftime(form[1:].replace("%z", "+0000").replace("%s", str(int(time.time())))))


def ip(call: Call) -> None:
    address = call.phone.link.ip
    if "route" in call.args:
        call.print(f"192.0.2.0/24 dev wlan0 proto kernel scope link src {address} ")
    else:
        call.print("30: wlan0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc mq state UP")
        call.print(f"    inet {address}/24 brd 192.0.2.255 scope global wlan0")


PROGRAMS: dict[str, Program] = {
    f.__name__: f for f in (settings, getprop, svc, date, ip, logcat, pidof)
}
