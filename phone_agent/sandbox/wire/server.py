"""An adb server with simulated phones attached, for any adb client to talk to."""

import re
import socket
import struct
from typing import NamedTuple

from phone_agent.sandbox.link import hang_up
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.wire.listener import Listener, receive
from phone_agent.sandbox.wire.services import features, find_service

VERSION = 41
STATE_ERRORS = {
    "offline": "device offline",
    "unauthorized": "device unauthorized.\nCheck for a confirmation dialog on your device.",
    "connecting": "device still connecting",
    "authorizing": "device still authorizing",
}


class _Refused(Exception):
    """A request that the server answers with FAIL."""


class _Transport(NamedTuple):
    """One way to reach a phone: a line of `adb devices`."""

    serial: str
    state: str
    phone: SimPhone


def _block(text: str) -> bytes:
    data = text.encode(errors="replace")
    return b"%04x%s" % (len(data), data)


def _request(connection: socket.socket) -> str:
    return receive(connection, int(receive(connection, 4), 16)).decode(errors="replace")


class Sandbox:
    """An ADB server for built-in phones. It listens on `port` until its `with` block ends."""

    def __init__(self, *phones: SimPhone) -> None:
        self.phones = list(phones) or [SimPhone()]
        self.phone = self.phones[0]
        for number, phone in enumerate(self.phones, 10):
            phone.link.ip = f"192.0.2.{number}"
        self._wireless = {p.link.address: p for p in self.phones if p.profile.wifi == "connected"}

    def __enter__(self) -> "Sandbox":
        self._listener = Listener(self._handle)
        self.port = self._listener.port
        self.env = {"ANDROID_ADB_SERVER_PORT": str(self.port)}
        return self

    def __exit__(self, *exception: object) -> None:
        self._listener.close()

    def _transports(self) -> list[_Transport]:
        cabled = [phone for phone in self.phones if phone.profile.usb and phone.link.up]
        found = [_Transport(phone.serial, phone.profile.state, phone) for phone in cabled]
        for address, phone in list(self._wireless.items()):
            there = phone.link.up and address == phone.link.address
            found.append(_Transport(address, phone.profile.state if there else "offline", phone))
        return found

    def _select(self, serial: str) -> _Transport:
        numbered = enumerate(self._transports(), 1)
        found = [each for number, each in numbered if serial in ("", each.serial, str(number))]
        if not found:
            raise _Refused(
                f"device '{serial}' not found" if serial else "no devices/emulators found"
            )
        if len(found) > 1:
            raise _Refused("more than one device/emulator")
        if found[0].state != "device":
            raise _Refused(STATE_ERRORS.get(found[0].state, "insufficient permissions for device"))
        return found[0]

    def _handle(self, connection: socket.socket) -> None:
        try:
            request = _request(connection)
            if chosen := re.fullmatch(
                r"host:(tport:(?:serial:|any)|transport(?::|-any|-id:))(.*)", request
            ):
                phone = self._select(chosen[2]).phone
                connection.sendall(b"OKAY" + struct.pack("<Q", 1) * chosen[1].startswith("tport"))
                self._open_stream(phone, connection)
            elif request.startswith("host:track-devices"):
                self._track(connection)
            else:
                connection.sendall(b"OKAY" + _block(self._query(request)))
        except (_Refused, ValueError) as refusal:
            connection.sendall(b"FAIL" + _block(str(refusal)))

    def _open_stream(self, phone: SimPhone, connection: socket.socket) -> None:
        service = find_service(phone, _request(connection))
        if service is None or not phone.link.up:
            raise _Refused("closed")
        phone.link.streams.add(connection)
        try:
            connection.sendall(b"OKAY")
            service(connection)
        finally:
            phone.link.streams.discard(connection)
            hang_up(connection)

    def _track(self, connection: socket.socket) -> None:
        connection.sendall(b"OKAY")
        told = None
        while told is None or not self._listener.closed.wait(0.05):
            if (listing := self._query("host:devices")) != told:
                connection.sendall(_block(told := listing))

    def _query(self, request: str) -> str:
        if about := re.fullmatch(
            r"host(?:-serial:(.+)|-transport-id:(\d+))?:(features|get-\w+)", request
        ):
            serial, state, phone = self._select(about[1] or about[2] or "")
            return {"features": features(phone), "get-state": state}.get(about[3], serial)
        match request.split(":", 2)[1:]:
            case ["version"]:
                return f"{VERSION:04x}"
            case ["devices"]:
                return "".join(f"{serial}\t{state}\n" for serial, state, _ in self._transports())
            case ["devices-l"]:
                return "".join(self._describe(*each) for each in enumerate(self._transports(), 1))
            case ["connect", address]:
                return self._connect(address if ":" in address else f"{address}:5555")
            case ["disconnect", ""]:
                self._wireless.clear()
                return "disconnected everything"
            case ["disconnect", address]:
                if (
                    self._wireless.pop(address if ":" in address else f"{address}:5555", None)
                    is None
                ):
                    raise _Refused(f"no such device '{address}'")
                return f"disconnected {address}"
            case ["pair", argument]:
                return self._pair(*argument.split(":", 1))
            case ["mdns", "check"]:
                return "mdns daemon version [Openscreen discovery 0.0.0]"
            case ["mdns", "services"]:
                return "".join(self._advertise(phone) for phone in self.phones)
            case ["reconnect-offline" | "list-forward" | "host-features"]:
                return ""
        raise _Refused("unknown host service")

    @staticmethod
    def _describe(number: int, transport: _Transport) -> str:
        serial, state, phone = transport
        usb = f" usb:1-{number}" * (serial == phone.serial)
        names = f" product:sandbox model:{phone.profile.model} device:sandbox" * (state == "device")
        return f"{serial:22} {state}{usb}{names} transport_id:{number}\n"

    @staticmethod
    def _advertise(phone: SimPhone) -> str:
        link, name = phone.link, f"adb-{phone.serial}-Xq3kTz"
        if not (link.up and link.port):
            return ""
        pairing = f"{name}\t_adb-tls-pairing._tcp\t{link.ip}:{link.pairing_port}\n"
        return f"{name}\t_adb-tls-connect._tcp\t{link.address}\n" + pairing * (not link.paired)

    def _connect(self, address: str) -> str:
        phone = next((p for p in self.phones if p.link.up and p.link.address == address), None)
        if phone is None:
            return f"failed to connect to '{address}': Connection refused"
        if not phone.link.paired:
            return f"failed to connect to {address}"
        already = "already " * (address in self._wireless)
        self._wireless[address] = phone
        return f"{already}connected to {address}"

    def _pair(self, code: str, address: str) -> str:
        for phone in self.phones:
            if address == f"{phone.link.ip}:{phone.link.pairing_port}":
                if code != phone.link.pairing_code:
                    return "Failed: Wrong password or connection was dropped."
                phone.link.paired = True
                return f"Successfully paired to {address} [guid=adb-{phone.serial}-Xq3kTz]"
        return "Failed: Unable to start pairing client."
