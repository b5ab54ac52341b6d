"""The set-up commands and Open-AutoGLM's `.adb` names."""

import json
import time
from base64 import b64decode

import pytest

from phone_agent import adb
from phone_agent.actions import Tap
from phone_agent.adb.doctor import check_server
from phone_agent.adb.server import Server, full_address
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput
from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.endpoint import Endpoint
from tests.adb.real_adb import real_adb
from tests.support import run_cli

pytestmark = pytest.mark.slow


@pytest.fixture
def attach(bare_rig):
    return lambda *sims: bare_rig.attach(*sims).phone


def test_doctor_passes_a_good_setup_and_changes_nothing(attach):
    sim, shown = attach(SimPhone(screen_timeout=600)), SimPhone(size=(1080, 2400), density=480)
    shown.open(shown.settings_app.package)
    before = dict(sim.settings)
    with Endpoint([Tap(point=shown.point("Battery"))]) as endpoint:
        result = run_cli("doctor", "--json", "--base-url", endpoint.url)
    checks = {row["check"]: row["status"] for row in json.loads(result.stdout)}
    names = ["adb", "phone", "capture", "stream", "touch", "typing", "ocr", "model", "aim"]
    assert (checks, result.returncode) == (dict.fromkeys(names, "ok"), 0)
    assert (sim.settings, sim.files, sim.touches) == (before, {}, [])


def test_doctor_names_every_fix_at_once(attach):
    attach(SimPhone("xiaomi", helper=False))
    with Endpoint([], key="right", models=["autoglm-phone-9b"]) as endpoint:
        result = run_cli("doctor", "--base-url", endpoint.url, "--apikey", "wrong")
    assert result.returncode == 3
    for fix in ("USB debugging (Security settings)", "install ADB Keyboard", "FAIL model"):
        assert fix in result.stdout


def test_devices_lists_a_phone_once_and_names_fixes(attach):
    both = attach(SimPhone("usb-and-wifi"), SimPhone("unauthorized"))
    first, second, fix = run_cli("devices").stdout.splitlines()
    assert first.startswith(both.serial) and both.link.address in first
    assert "unauthorized" in second and "Allow USB debugging" in fix


def test_pair_finds_the_phone_and_connects(attach):
    sim = attach(SimPhone("unpaired"))
    for refused in run_cli("connect", sim.link.address), run_cli("pair", "000000"):
        assert refused.returncode == 3 and "pair" in refused.stderr
    assert sim.link.address in run_cli("pair", input=f"{sim.link.pairing_code}\n").stdout
    assert "Meituan, 美团" in run_cli("apps").stdout


def test_addresses():
    assert full_address(" 192.0.2.7 ") == "192.0.2.7:5555"
    assert full_address("192.0.2.7：4100") == "192.0.2.7:4100"
    assert full_address("[fe80::1]:4100") == "[fe80::1]:4100"
    for bad in ("", "192.0.2.7:", "192.0.2.7:70000", "http://phone", "a b"):
        with pytest.raises(BadInput):
            full_address(bad)


def test_a_request_that_adb_cannot_carry_is_refused(attach):
    attach(SimPhone())
    assert "no such device" in adb.ADBConnection().disconnect("\udcff")[1]
    assert "too long" in adb.ADBConnection().disconnect("x" * 70_000)[1]


def test_open_autoglms_connection(attach):
    sim, connection = attach(SimPhone()), adb.ADBConnection()
    assert connection.enable_tcpip()[0]
    assert connection.get_device_ip() == sim.link.ip
    assert adb.quick_connect(sim.link.ip)[0]
    kinds = {info.device_id: info.connection_type.value for info in adb.list_devices()}
    assert kinds == {sim.serial: "usb", f"{sim.link.ip}:5555": "remote"}
    assert connection.get_device_info(sim.serial).model == "Sandbox"
    assert connection.disconnect()[0]
    assert connection.is_connected() and not connection.is_connected(sim.link.address)
    assert connection.connect(f"{sim.link.ip}:1")[0] is False


def test_the_pause_after_turning_on_tcpip_applies(attach, monkeypatch):
    sim = attach(SimPhone())
    monkeypatch.setenv("PHONE_AGENT_ADB_RESTART_DELAY", "0.25")
    began = sim.uptime
    assert adb.ADBConnection().enable_tcpip()[0]
    assert sim.uptime - began >= 0.25


def test_restarting_the_real_server(tmp_path, monkeypatch):
    with real_adb(tmp_path) as program:
        program("start-server")
        for name, value in program.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PHONE_AGENT_SERVER_RESTART_DELAY", "0.5")
        began = time.monotonic()
        assert adb.ADBConnection().restart_server() == (True, "ADB server restarted")
        assert time.monotonic() - began >= 0.5


def test_the_server_may_be_on_another_host(attach, monkeypatch):
    attach(SimPhone())
    monkeypatch.setenv("ANDROID_ADB_SERVER_HOST", "localhost")
    assert "at localhost:" in check_server(Server(load_settings()))


def test_open_autoglms_functions(attach):
    sim = attach(SimPhone("instant", adb_keyboard="installed"))
    assert adb.get_current_app() == "System Home"
    assert adb.launch_app("美团") and not adb.launch_app("微信")
    assert adb.get_current_app(sim.serial) == "美团"
    shot = adb.get_screenshot()
    assert (shot.width, shot.height, shot.is_sensitive) == (540, 1200, False)
    assert b64decode(shot.base64_data).startswith(b"\x89PNG")

    adb.double_tap(1, 601, delay=0)
    adb.long_press(2, 602, delay=0)
    adb.swipe(3, 703, 3, 400, delay=0)
    adb.swipe(4, 404, 4, 900, 250, delay=0)
    spots = [(1, 601), (1, 601), (2, 602), (3, 703), (4, 404)]
    assert [(touch.x, touch.y) for touch in sim.touches] == spots

    adb.tap(*(round(side * sim.profile.scale) for side in sim.find("search_bar").centre))
    own = adb.detect_and_set_adb_keyboard()
    adb.type_text("咖")
    adb.type_text("啡")
    assert sim.food.fields["search"].text == "咖啡" and sim.ime != own
    adb.clear_text()
    adb.restore_keyboard(own)
    assert (sim.food.fields["search"].text, sim.ime) == ("", own)
    adb.back(delay=0)
    adb.home()
    assert sim.front is sim.launcher
