"""Set-up and diagnosis: `doctor`, `devices`, `connect`, `pair` and `apps`."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, prompt

from phone_agent.cli import options

if TYPE_CHECKING:
    from phone_agent.config.settings import Settings
    from phone_agent.model.models import Models

_STYLES = {"ok": "green", "warn": "yellow", "FAIL": "bold red", "skip": "dim"}


def doctor(
    device_id: options.DeviceId = None,
    provider: options.Provider = None,
    base_url: options.BaseUrl = None,
    model: options.Model = None,
    api_key: options.ApiKey = None,
    dialect: options.Dialect = None,
    lang: options.Lang = None,
    aim: Annotated[
        bool, Option("--aim/--no-aim", help="Try the model on one frame: one paid call.")
    ] = True,
    sandbox: options.UseSandbox = False,
    json: options.Json = False,
) -> None:
    """Check adb, the phone and the model, and name each fix. Nothing is changed."""
    flags = options.settings_among(locals())
    from phone_agent.cli.stage import sandboxed
    from phone_agent.config.settings import load_settings
    from phone_agent.core.errors import Status
    from phone_agent.terminal.output import print_json

    settings, checks = load_settings(**flags), _Checks(show=not json)
    with sandboxed(settings, sandbox) as staged:
        _check_phone(checks, staged)
    _check_model(checks, settings, aim)
    if json:
        print_json(checks.results)
    if any(result["status"] == "fail" for result in checks.results):
        raise Exit(Status.UNAVAILABLE.exit_code)


class _Checks:
    def __init__(self, show: bool) -> None:
        self.results: list[dict[str, str]] = []
        self._show = show

    def run(self, name: str, check: Callable[[], str]) -> bool:
        from phone_agent.adb.doctor import Doubt
        from phone_agent.core.errors import Unavailable

        try:
            self.note(name, "ok", check())
        except Doubt as doubt:
            self.note(name, "warn", str(doubt))
        except Unavailable as failure:
            self.note(name, "FAIL", str(failure))
            return False
        return True

    def note(self, name: str, status: str, detail: str) -> None:
        from rich.text import Text

        from phone_agent.terminal.output import out, safe

        self.results.append({"check": name, "status": status.lower(), "detail": detail})
        if self._show:
            out.print(Text.assemble((f"{status:5}", _STYLES[status]), f"{name:8}", safe(detail)))


def _check_phone(checks: _Checks, settings: "Settings") -> None:
    from phone_agent.adb import doctor
    from phone_agent.adb.phone import Phone
    from phone_agent.adb.server import Server
    from phone_agent.runs.lock import PhoneLock

    held: list[tuple[Phone, PhoneLock]] = []

    def find() -> str:
        phone = Phone.find(settings)
        (lock := PhoneLock(settings.home, phone.identity)).take()
        held.append((phone, lock))
        return doctor.check_phone(phone)

    if checks.run("adb", partial(doctor.check_server, Server(settings))):
        checks.run("phone", find)
    for check in (doctor.check_capture, doctor.check_touch, doctor.check_typing):
        name = check.__name__.removeprefix("check_")
        if held:
            checks.run(name, partial(check, held[0][0]))
        else:
            checks.note(name, "skip", "needs the phone")
    for _, lock in held:
        lock.release()


def _check_model(checks: _Checks, settings: "Settings", aim: bool) -> None:
    from phone_agent.model.models import Models
    from phone_agent.perception import ocr

    def reader() -> str:
        ocr.load()
        return "the text reader loads"

    def reach() -> str:
        models.check()
        return f"{models.name} at {models.url}, dialect {models.dialect.name}"

    checks.run("ocr", reader)
    with closing(Models(settings)) as models:
        if checks.run("model", reach) and aim:
            checks.run("aim", partial(_aim, models, settings.lang))


def _aim(models: "Models", lang: str) -> str:
    """Whether the model can tap a row on a frame of the built-in phone."""
    from phone_agent.actions import GRID
    from phone_agent.adb.doctor import Doubt
    from phone_agent.config.prompts import render
    from phone_agent.core.screen import Box, Screen
    from phone_agent.model.aim import try_aim
    from phone_agent.sandbox import SimPhone

    phone = SimPhone("instant", size=(1080, 2400), density=480)
    phone.open(phone.settings_app.package)
    (x, y), (width, height) = phone.point("Battery"), phone.profile.pixels
    row = phone.view_at(x * width / GRID, y * height / GRID)
    assert row
    target = Box(*phone.to_grid(*row.visible[:2]), *phone.to_grid(*row.visible[2:]))
    screen = Screen(phone.screenshot(), phone.front.package, "Settings")
    aim = try_aim(models, screen, render("phone#aim", lang, label="Battery"), target)
    if not aim.hit:
        raise Doubt(str(aim))
    return str(aim)


def devices(json: options.Json = False) -> None:
    """List the phones that adb sees. One on both USB and Wi-Fi is listed once."""
    from phone_agent.config.settings import load_settings

    list_devices(load_settings(), json)


def connect(
    address: Annotated[
        str | None, Argument(help="HOST or HOST:PORT. Without it, the network is searched.")
    ] = None,
) -> None:
    """Connect to a phone over Wi-Fi."""
    from phone_agent.config.settings import load_settings

    connect_to(load_settings(), address)


def pair(
    address: Annotated[
        str | None, Argument(help="HOST:PORT from the pairing dialog. It may be left out.")
    ] = None,
    code: Annotated[str | None, Argument(help="The six digits. Asked for if left out.")] = None,
) -> None:
    """Pair with a phone by its code (Android 11 and later), and connect to it."""
    from phone_agent.adb import wireless
    from phone_agent.adb.server import Server
    from phone_agent.config.settings import load_settings
    from phone_agent.terminal.output import out, safe

    if address and address.isdecimal():
        address, code = code, address
    code = code or prompt("Pairing code", err=True)
    if serial := wireless.pair(Server(load_settings()), "".join(str(code).split()), address):
        out.print(f"Paired, and connected to {safe(serial)}")
    else:
        out.print(
            "Paired. Now run `phone-agent connect ADDRESS`, with the address on the "
            "Wireless debugging page: its port is another one."
        )


def apps(
    device_id: options.DeviceId = None,
    sandbox: options.UseSandbox = False,
    json: options.Json = False,
) -> None:
    """List the phone's apps, and the names that open each."""
    from phone_agent.adb.phone import Phone
    from phone_agent.cli.stage import sandboxed
    from phone_agent.config.settings import load_settings
    from phone_agent.terminal.output import out, print_json, safe

    settings = load_settings(device_id=device_id)
    with sandboxed(settings, sandbox) as staged:
        found = Phone.find(staged).apps
        found.labels.learn(found.installed(), afresh=True)
        names = {package: found.names(package) for package in sorted(found.installed())}
    if json:
        print_json([{"package": package, "names": each} for package, each in names.items()])
        return
    width = min(40, max(map(len, names), default=0))
    for package, each in names.items():
        out.print(safe(f"{package:{width}}  {', '.join(each)}".rstrip()))


# What Open-AutoGLM's flags do


def list_devices(settings: "Settings", json: bool = False) -> None:
    from phone_agent.adb.link import phones
    from phone_agent.adb.server import Server
    from phone_agent.config.files import device_data
    from phone_agent.terminal.output import err, out, print_json, safe

    server = Server(settings)
    rows = [
        {
            "serial": first.serial,
            "state": first.state,
            "link": "+".join(
                dict.fromkeys("wifi" if x.wireless else "usb" for x in (first, *rest))
            ),
            "model": first.model,
            "also": ", ".join(line.serial for line in rest),
            "fix": first.fix,
        }
        for first, *rest in phones(server, server.attached())
    ]
    if json:
        print_json(rows)
        return
    if not rows:
        err.print(f"No phone is connected. {device_data('quirks')['states']['absent']}")
    for row in rows:
        line = "{serial:22} {state:13} {link:9} {model}".format(**row).rstrip()
        out.print(safe(line + (f" (also {row['also']})" if row["also"] else "")))
        if row["fix"]:
            out.print(f"  {row['fix']}")


def list_apps(settings: "Settings") -> None:
    """The names that are known without a phone."""
    from phone_agent.config.files import device_data
    from phone_agent.terminal.output import err, out, safe

    tables = device_data("apps")
    names = [n for table in ("trained", "more") for each in tables[table].values() for n in each]
    for name in sorted({*names, *settings.app_aliases}):
        out.print(safe(name))
    err.print("Any other installed app opens by its own name: `phone-agent apps` lists them.")


def connect_to(settings: "Settings", address: str | None) -> str:
    """Gives the phone's serial."""
    from phone_agent.adb import wireless
    from phone_agent.adb.server import Server
    from phone_agent.terminal.output import err, safe

    serial = wireless.connect(Server(settings), address)
    if not settings.quiet:
        err.print(f"Connected to {safe(serial)}")
    return serial


def disconnect(settings: "Settings", address: str) -> None:
    from phone_agent.adb.server import Server
    from phone_agent.terminal.output import out, safe

    out.print(safe(Server(settings).detach(address)))


def enable_tcpip(settings: "Settings", port: int) -> None:
    from phone_agent.adb import wireless
    from phone_agent.adb.phone import Phone
    from phone_agent.terminal.output import out

    address = wireless.enable_tcpip(Phone.find(settings).link, port, settings.adb_restart_delay)
    out.print(f"The phone now listens on port {port}.")
    if address:
        out.print(f"Connect with: phone-agent connect {address}")
    else:
        out.print("It has no Wi-Fi address yet. Join it to this computer's network.")
