"""`doctor --report`: it holds nothing personal, and it becomes a profile of the built-in phone."""

import json
from dataclasses import replace

import pytest

from phone_agent import load_settings
from phone_agent.adb.phone import Phone
from phone_agent.adb.stored import StreamNote, phone_file, save
from phone_agent.adb.survey import survey
from phone_agent.core.errors import BadInput
from phone_agent.sandbox import PROFILES, SimPhone, Solver, profile_from_report, start_task
from tests.support import ROOT, run_cli

SAMPLE = ROOT / "tests/formats/phone-report-1.json"
TIMED = ("capture", "png", "input", "dumpsys", "ui_dump", "stream_start", "bandwidth", "gzip")
UNTOLD = ("launch", "slide", "load")


def untimed(profile):
    return replace(profile, **dict.fromkeys(TIMED + UNTOLD, 0))


def report_of(rig, sim):
    rig.attach(sim)
    return survey(Phone.find(load_settings()), {}).model_dump_json()


@pytest.mark.parametrize(
    "changes",
    [
        {"maker": "Xiaomi", "model": "M2102J2SC", "android": 13, "refuses_touch": True},
        {"size": (720, 1600), "override": (540, 1200), "captures_panel": True, "tree": "hidden"},
        {"landscape": True, "window_flags": False, "input_client": False, "secure_folder": True},
        {"android": 8, "lacks": ("cmd", "gzip", "screenrecord"), "raw": False, "shell_v2": False},
        {"foldable": True, "android": 15, "usb": False, "wifi": "connected", "tree": "busy"},
        {"stream": "wrong"},
        pytest.param({"stream": "late"}, marks=pytest.mark.slow),
        pytest.param({"stream": "silent"}, marks=pytest.mark.slow),
        {"asleep": True, "locked": True, "refuses_ime": True, "noise": "?????????\n"},
    ],
)
def test_a_report_becomes_a_profile_like_its_phone(rig, tmp_path, changes):
    sim = SimPhone(**changes)
    (path := tmp_path / "phone.json").write_text(report_of(rig, sim), "utf-8")
    assert untimed(profile_from_report(path)) == untimed(sim.profile)
    assert (sim.touches, sim.files, sim.awake) == ([], {}, not sim.profile.asleep)


def test_a_report_of_format_1_gives_its_costs():
    profile = profile_from_report(SAMPLE)
    costs = profile.capture, profile.png, profile.input, profile.ui_dump
    assert costs == (0.138, 0.444, 0.239, 2.283)
    assert (profile.stream_start, profile.size, profile.stream) == (0.324, (1080, 2400), None)


def test_words_that_no_pattern_allows_are_left_out(rig):
    secret = "Li Wei <li.wei@example.com> 13800138000 192.0.2.77"
    sim = SimPhone(
        model=secret, noise=f"{secret}\n", adb_keyboard="active", usb=False, wifi="connected"
    )
    sim.clipboard = "hunter2"
    sim.open(sim.messages.package)
    report = report_of(rig, sim)
    personal = ["Li Wei", "example.com", "13800138000", "192.0.2", "com.", sim.serial, sim.build]
    personal += ["hunter2", "Messages", "adbkeyboard", f":{sim.link.port}"]
    assert [word for word in [*personal, *sim.messages.inbox] if word in report] == []
    assert json.loads(report)["readings"]["maker"]["answer"] == ["Google"]


def test_what_is_turned_off_is_not_tried(rig):
    rig.set(ui_dumps=False, screen_stream=False)
    assert not {"tree", "stream"} & {*json.loads(report_of(rig, SimPhone()))["readings"]}
    assert not {"uiautomator", "screenrecord"} & {command[0] for command in rig.phone.commands}


def test_both_sizes_of_the_stream_are_tried_and_the_last_runs_fault_is_told(rig, tmp_path):
    sim = SimPhone(size=(750, 1600))
    save(phone_file(load_settings().home, sim.serial, "stream"), StreamNote(fault="late"))
    (path := tmp_path / "phone.json").write_text(report := report_of(rig, sim), "utf-8")
    readings = json.loads(report)["readings"]
    for name, size in ("stream", 144 * 308 * 3), ("stream_readable", 720 * 1536 * 3):
        assert (readings[name]["answer"], readings[name]["size"]) == (["ok"] * 3, size)
    assert profile_from_report(path).stream == "frozen"


def test_a_phone_that_gives_no_picture_still_gets_its_report(rig):
    sim = SimPhone("secure-old")
    sim.open(sim.food.package)
    readings = json.loads(report_of(rig, sim))["readings"]
    assert (readings["png"]["size"], readings["android"]["answer"]) == (0, ["9"])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("[]", "is not a report"), ('{"version": 1}', "is not a report"), ('{"version": 2}', "Upgr")],
)
def test_another_file_is_refused(tmp_path, text, complaint):
    (path := tmp_path / "phone.json").write_text(text, "utf-8-sig")
    with pytest.raises(BadInput, match=complaint):
        profile_from_report(path)


@pytest.mark.slow
def test_the_commands_report_makes_a_phone_that_orders_coffee(rig, tmp_path):
    rig.attach(real := SimPhone("small", maker="vivo", input=0.05))
    rig.model([])
    done = run_cli("doctor", "--no-aim", "--json", "--report", path := tmp_path / "phone.json")
    assert done.returncode == 0 and json.loads(done.stdout), done.stderr
    assert real.serial not in path.read_text("utf-8")

    profile = profile_from_report(path)
    assert untimed(profile) == untimed(real.profile) and profile.input >= 0.05
    assert profile.slide == PROFILES["usb"].slide
    rig.attach(twin := SimPhone(untimed(profile)))
    rig.model(Solver(task := start_task("coffee", twin)))
    assert rig.agent(confirm="never").execute(task.goal).ok  # the gate would only add time
    assert task.passed()
