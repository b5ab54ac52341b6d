import gzip
import random

import pytest
from adbutils import AdbClient, AdbError

from phone_agent.sandbox import Adbd, Sandbox, SimPhone
from tests.adb.real_adb import real_adb


def ask(box, request):
    with AdbClient("127.0.0.1", box.port).make_connection() as connection:
        connection.send_command(request)
        connection.check_okay()
        return connection.read_string_block()


def test_shell_v2_keeps_the_streams_and_the_status_apart(attach):
    _, device = attach()
    result = device.shell2("echo out; echo err >&2; exit 7", v2=True)
    assert (result.stdout, result.stderr, result.returncode) == ("out\n", "err\n", 7)
    assert device.shell("echo out; echo err >&2") == "out\nerr"


def test_files_go_both_ways(attach):
    phone, device = attach()
    data = random.Random(0).randbytes(200_000)
    device.sync.push(data, "/sdcard/文件")
    assert phone.files["/sdcard/文件"] == device.sync.read_bytes("/sdcard/文件") == data
    with pytest.raises(AdbError, match="No such file"):
        device.sync.read_bytes("/sdcard/missing")


@pytest.mark.parametrize("state", ["unauthorized", "offline"])
def test_a_phone_that_is_not_ready_refuses(attach, state):
    _, device = attach(state)
    with pytest.raises(AdbError, match=f"device {state}"):
        device.shell("true")


def test_pairing_comes_before_connecting():
    with Sandbox(SimPhone("unpaired")) as box:
        link = box.phone.link
        pairing = f"{link.ip}:{link.pairing_port}"
        assert f"_adb-tls-pairing._tcp\t{pairing}" in ask(box, "host:mdns:services")
        assert ask(box, f"host:connect:{link.address}").startswith("failed")
        assert "Wrong password" in ask(box, f"host:pair:000000:{pairing}")
        assert "Successfully" in ask(box, f"host:pair:{link.pairing_code}:{pairing}")
        assert ask(box, f"host:connect:{link.address}") == f"connected to {link.address}"
        assert ask(box, "host:devices") == f"{link.address}\tdevice\n"


def test_a_phone_on_a_new_port_leaves_its_old_address_offline():
    with Sandbox(SimPhone("wifi")) as box:
        old = box.phone.link.address
        box.phone.link.drop(0, new_port=True)
        assert ask(box, "host:devices") == f"{old}\toffline\n"
        assert old != box.phone.link.address in ask(box, "host:mdns:services")


@pytest.mark.parametrize(("when", "cart"), [("before", {}), ("after", {"Mocha": 1})])
def test_the_link_can_drop_on_either_side_of_a_touch(attach, when, cart):
    phone, device = attach(drop=when)
    phone.open(phone.food.package)
    phone.food.search("mocha")
    x, y = (side * phone.profile.scale for side in phone.find("add").centre)
    with pytest.raises(EOFError):
        device.shell2(f"input tap {x} {y}", v2=True)
    assert phone.food.cart == cart


@pytest.fixture
def adb(tmp_path):
    with real_adb(tmp_path) as program:
        yield program


@pytest.mark.slow
@pytest.mark.parametrize("shell_v2", [True, False])
def test_the_real_adb_server_attaches_it(adb, tmp_path, shell_v2):
    with Adbd(phone := SimPhone(shell_v2=shell_v2)) as daemon:
        assert b"connected to" in adb("connect", daemon.address).stdout
        on_it = ("-s", daemon.address)
        result = adb(*on_it, "shell", "echo 海盐; exit 3")
        assert (result.stdout.decode().strip(), result.returncode) == ("海盐", 3 * shell_v2)
        frame = gzip.decompress(adb(*on_it, "exec-out", "screencap | gzip -1").stdout)
        assert len(frame) == 16 + 540 * 1200 * 4
        (tmp_path / "up").write_bytes(data := random.Random(0).randbytes(3_000_000))
        adb(*on_it, "push", tmp_path / "up", "/sdcard/file")
        adb(*on_it, "pull", "/sdcard/file", tmp_path / "down")
        assert phone.files["/sdcard/file"] == (tmp_path / "down").read_bytes() == data


@pytest.mark.slow
def test_the_real_adb_client_talks_to_the_built_in_server(adb):
    with Sandbox() as box:
        assert box.phone.serial in adb("devices", "-l", port=box.port).stdout.decode()
        assert adb("shell", "cat", port=box.port, input=b"typed").stdout == b"typed"
        assert adb("exec-out", "screencap", "-p", port=box.port).stdout.startswith(b"\x89PNG")
