"""The forms of a capture and of adb's own listings, with made-up values."""

import io
import struct

import pytest
from PIL import Image

from phone_agent.adb.screencap import decode
from phone_agent.adb.server import Announced, Attached, parse_devices, parse_services


def test_adbs_own_listings():
    mdns = "adb-T3A-xYz (2)._adb-tls-connect._tcp"
    assert parse_devices(
        "T3A    device usb:1-2 product:tea model:Tea_Phone_3 device:tea transport_id:4\n"
        f"{mdns} device product:tea model:T3 device:tea transport_id:5\n"
        "[fe80::1]:5555\toffline\n"
        "U9     no permissions (missing udev rules?); see [http://tea.example/device.html] usb:1\n"
    ) == [
        Attached("T3A", "device", "Tea Phone 3"),
        Attached(mdns, "device", "T3"),
        Attached("[fe80::1]:5555", "offline"),
        Attached("U9", "no permissions"),
    ]
    listing = (
        "adb-T3A-x\t_adb-tls-pairing._tcp.\t192.0.2.7:40001\nadb-U9\t_adb._tcp\t192.0.2.8:5555"
    )
    assert parse_services(listing) == [
        Announced("adb-T3A-x", "192.0.2.7:40001", True),
        Announced("adb-U9", "192.0.2.8:5555", False),
    ]


RED = {1: b"\xff\0\0\xff", 2: b"\xff\0\0\0", 3: b"\xff\0\0", 4: b"\0\xf8", 5: b"\0\0\xff\xff"}


@pytest.mark.parametrize("kind", RED)
@pytest.mark.parametrize("colour_space", [b"", b"\1\0\0\0"])
@pytest.mark.parametrize("warning", [b"", b"[Warning] Several displays.\n"])
def test_raw_captures(kind, colour_space, warning):
    output = warning + struct.pack("<III", 6, 10, kind) + colour_space + RED[kind] * 60
    assert decode(output) == Image.new("RGB", (6, 10), "red")
    assert decode(output[:-7]) is None


def test_png_captures():
    image = Image.effect_noise((40, 60), 50).convert("RGB")
    image.convert("RGBA").save(file := io.BytesIO(), "PNG")
    assert decode(b"a warning\n" + file.getvalue()).tobytes() == image.tobytes()
    assert decode(file.getvalue()[:300]) is None
