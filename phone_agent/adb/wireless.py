"""Getting a phone onto Wi-Fi: connecting, pairing with a code, and `adb tcpip`."""

import re
import time

from phone_agent.adb.link import Link
from phone_agent.adb.server import Announced, Server, full_address
from phone_agent.core.errors import PhoneUnavailable
from phone_agent.language import listed, tr

ANNOUNCING = 3.0
"""How long mDNS gets to show a phone."""


def connect(server: Server, address: str | None = None) -> str:
    """Connect to the address, or to the one phone announced on the network. Gives its serial."""
    return server.attach(address or _only(_announced(server, pairing=False), tr("connect")))


def pair(server: Server, code: str, address: str | None = None) -> str | None:
    """Pair, and connect if the phone announces its other port. Gives the serial if it does."""
    address = address or _only(_announced(server, pairing=True), tr("pair"))
    server.pair(address, code)
    host = full_address(address).rpartition(":")[0]
    found = _announced(server, pairing=False, host=f"{host}:")
    return server.attach(found[0].address) if found else None


def enable_tcpip(link: Link, port: int, pause: float | None = None) -> str | None:
    """Have a phone on a cable listen on Wi-Fi too. Gives its address, if it has one."""
    full_address(f"phone:{port}")
    ip = wifi_address(link)  # first, because the link drops while adbd restarts
    answer = link.retry(lambda: link.device.tcpip(port)).strip()
    if "restarting" not in answer:
        raise PhoneUnavailable(
            tr("The phone would not listen on port {port}: {answer}", port=port, answer=answer)
        )
    time.sleep(pause or 0)
    return ip and f"{ip}:{port}"


def wifi_address(link: Link) -> str | None:
    """The first route is often the mobile network's, which no computer can reach."""
    found = re.search(r"dev (?:s?wlan|eth)\d.* src ([\d.]+)", link.shell("ip route"))
    found = found or re.search(r"inet ([\d.]+)", link.shell("ip addr show wlan0"))
    return found[1] if found else None


def _announced(server: Server, *, pairing: bool, host: str = "") -> list[Announced]:
    deadline = time.monotonic() + ANNOUNCING
    while True:
        found = [s for s in server.announced() if s.pairing == pairing]
        found = [s for s in found if s.address.startswith(host)]
        if found or time.monotonic() > deadline:
            return found
        time.sleep(0.2)


def _only(services: list[Announced], verb: str) -> str:
    addresses = sorted({service.address for service in services})
    if len(addresses) == 1:
        return addresses[0]
    if addresses:
        raise PhoneUnavailable(
            tr(
                "Several phones wait to {verb}. Name one: {addresses}.",
                verb=verb,
                addresses=listed(addresses),
            )
        )
    raise PhoneUnavailable(
        tr(
            "No phone on this network waits to {verb}. Open Developer options > Wireless "
            "debugging on the phone, and give the address that it shows.",
            verb=verb,
        )
    )
