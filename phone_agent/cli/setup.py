"""`doctor`, `devices`, `connect`, `pair` and `apps`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, prompt

from phone_agent.cli.options import ENDPOINT, Flags, Json, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.config.text import padded
from phone_agent.core.errors import Status
from phone_agent.language import in_lang, relayed, tr
from phone_agent.terminal.output import err, out, print_json

_MARKS = {
    "ok": (tr("ok   "), "green"),
    "warn": (tr("warn "), "yellow"),
    "fail": (tr("FAIL "), "bold red"),
    "skip": (tr("skip "), "dim"),
}


def doctor(
    flags: Annotated[Flags, "device_id", ENDPOINT, "dialect lang"],
    aim: Annotated[
        bool, Option("--aim/--no-aim", help="Try the model on one frame: one paid call.")
    ] = True,
    report: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also write what the phone answered, and how quickly. Nothing personal is in it.",
        ),
    ] = None,
    sandbox: UseSandbox = False,
    json: Json = False,
) -> None:
    """Check adb, the phone and the model, and name each fix. Nothing is changed."""
    from phone_agent.doctor import examine, write_report

    found = []
    with sandboxed(flags.settings(), sandbox) as settings:
        for each in examine(settings, aim):
            found.append(each)
            if not json:
                out.print(_MARKS[each.status], padded(relayed(each.check), 8), each.detail)
        if report:
            write_report(settings, found, report, err.print)
    if json:
        print_json([each._asdict() for each in found])
    if any(each.status == "fail" for each in found):
        raise Exit(Status.UNAVAILABLE.exit_code)


def devices(json: Json = False) -> None:
    """List the phones that adb sees. One on both USB and Wi-Fi is listed once."""
    from phone_agent.terminal.devices import list_devices

    list_devices(Flags().settings(), json)


def connect(
    address: Annotated[
        str | None, Argument(help="HOST or HOST:PORT. Without it, the network is searched.")
    ] = None,
) -> None:
    """Connect to a phone over Wi-Fi."""
    from phone_agent.terminal.devices import connect_to

    connect_to(Flags().settings(), address)


def pair(
    address: Annotated[
        str | None, Argument(help="HOST:PORT from the pairing dialog. It may be left out.")
    ] = None,
    code: Annotated[str | None, Argument(help="The six digits. Asked for if left out.")] = None,
) -> None:
    """Pair with a phone by its code (Android 11 and later), and connect to it."""
    from phone_agent.terminal.devices import pair

    if address and address.isdecimal():
        address, code = code, address
    pair(
        Flags().settings(), code or prompt(in_lang(tr("Pairing code"), err.lang), err=True), address
    )


def apps(
    flags: Annotated[Flags, "device_id"], sandbox: UseSandbox = False, json: Json = False
) -> None:
    """List the phone's apps, and the names that open each."""
    from phone_agent.terminal.devices import list_installed_apps

    with sandboxed(flags.settings(), sandbox) as settings:
        list_installed_apps(settings, json)
