"""Lists phones and apps, and connects to phones, saying what came of it."""

from phone_agent.adb import wireless
from phone_agent.adb.link import phones
from phone_agent.adb.phone import Phone
from phone_agent.adb.server import Server
from phone_agent.config.app_names import in_language, tabled_names
from phone_agent.config.files import device_data
from phone_agent.config.settings import Settings
from phone_agent.config.text import padded
from phone_agent.language import listed, relayed, tr
from phone_agent.terminal.output import err, out, print_json


def list_devices(settings: Settings, json: bool = False) -> None:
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
        err.print(
            tr(
                "No phone is connected. {fix}",
                fix=relayed(device_data("quirks")["states"]["absent"]),
            )
        )
    for row in rows:
        state = padded(relayed(row["state"]), 13)
        line = f"{row['serial']:22} " + state + " {link:9} {model}".format(**row).rstrip()
        out.print(line + (tr(" (also {serials})", serials=row["also"]) if row["also"] else ""))
        if row["fix"]:
            out.print("  ", row["fix"])


def list_known_apps(settings: Settings) -> None:
    """The names in the run's language that are known without a phone."""
    names = [name for each in tabled_names().values() for name in in_language(each, settings.lang)]
    for name in sorted({*names, *settings.app_aliases}):
        out.print(name)
    err.print(tr("Any other installed app opens by its own name: `phone-agent apps` lists them."))


def connect_to(settings: Settings, address: str | None) -> str:
    """Gives the phone's serial."""
    serial = wireless.connect(Server(settings), address)
    if not settings.quiet:
        err.print(tr("Connected to {serial}", serial=serial))
    return serial


def disconnect(settings: Settings, address: str) -> None:
    out.print(relayed(Server(settings).detach(address)))


def enable_tcpip(settings: Settings, port: int) -> None:
    address = wireless.enable_tcpip(Phone.find(settings).link, port, settings.adb_restart_delay)
    out.print(tr("The phone now listens on port {port}.", port=port))
    if address:
        out.print(tr("Connect with: phone-agent connect {address}", address=address))
    else:
        out.print(tr("It has no Wi-Fi address yet. Join it to this computer's network."))


def pair(settings: Settings, code: str, address: str | None) -> None:
    if serial := wireless.pair(Server(settings), "".join(code.split()), address):
        out.print(tr("Paired, and connected to {serial}", serial=serial))
    else:
        out.print(
            tr(
                "Paired. Now run `phone-agent connect ADDRESS`, with the address on the Wireless "
                "debugging page: its port is another one."
            )
        )


def list_installed_apps(settings: Settings, json: bool) -> None:
    apps = Phone.find(settings).apps
    apps.labels.learn(apps.installed(), afresh=True)
    names = {package: apps.names(package) for package in sorted(apps.installed())}
    if json:
        print_json([{"package": package, "names": each} for package, each in names.items()])
        return
    width = min(40, max(map(len, names), default=0))
    for package, each in names.items():
        own_first = dict.fromkeys([*in_language(each, settings.lang), *each])
        out.print(f"{package:{width}}  " if each else package, listed(own_first))
