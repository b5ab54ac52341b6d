"""examples/maestro passes on the built-in phone, and each of its assertions can fail."""

import json
import re
from pathlib import Path

import pytest

from phone_agent.flows.maestro.commands import Commands
from tests.support import ROOT

SUITE = ROOT / "examples" / "maestro"
TEXT = "".join(file.read_text() for file in sorted(SUITE.rglob("*/*.yaml")))
ASSERTIONS = re.findall(r"- ((?:assert|extendedWait|scrollUntil|check|extract).*)", TEXT)
SETTINGS = "com.android.settings"
pytestmark = pytest.mark.slow


def judge(holds):
    """A model that says so of every statement, and reads a label only if it holds."""
    answer = {"reason": "It shows.", "holds": holds, "label": "Build number" if holds else None}
    return [json.dumps(answer)] * 4


def passes(rig, name, **params):
    outcome = rig.agent().replay(SUITE / "flows" / f"{name}.yaml", params)
    assert outcome.ok, outcome.message


def test_the_suite_and_the_manual_have_every_command():
    manual = (ROOT / "docs" / "maestro.md").read_text()
    for command in Commands({}, list).table():
        assert re.search(rf"- {command}\b", TEXT), command
        assert f"`{command}`" in manual, command


def test_an_order(rig):
    passes(rig, "order", DRINK="Mocha")
    assert rig.food.cart == {"Mocha": 2}
    assert rig.food.permissions == {"android.permission.ACCESS_FINE_LOCATION"}
    assert not rig.food.running


def test_typing(rig):
    passes(rig, "typing")
    assert rig.food.focus is rig.food.fields["password"]
    assert not rig.food.keyboard


def test_gestures(rig):
    passes(rig, "gestures")
    kinds = [touch.kind for touch in rig.phone.touches]
    hold = kinds.index("hold")
    assert hold >= 4
    assert kinds[hold + 1 : hold + 4] == ["swipe"] * 3
    assert rig.food.stack == ["home"]
    assert not rig.food.running


def test_settings(rig):
    rig.food.permissions.add("android.permission.CAMERA")
    passes(rig, "settings")
    assert not rig.food.permissions
    assert rig.phone.files[rig.phone.gallery[0]] == (SUITE / "parts" / "dot.png").read_bytes()
    assert len({record.image.size for record in rig.kinds("looked")}) == 2
    assert rig.phone.settings["global/airplane_mode_on"] == "0"


def test_with_a_model(rig):
    rig.set(model="gpt-4o")
    model = rig.model(judge(True))
    passes(rig, "model")
    assert len(model.requests) == 4


@pytest.mark.parametrize("assertion", ASSERTIONS)
def test_each_assertion_fails_on_a_wrong_screen(rig, assertion):
    """The launcher is the wrong screen, but for what must be absent or alike."""
    phone, before = rig.phone, ""
    phone.go_home()
    if "Nothing found" in assertion:
        phone.open(rig.food.package)
        rig.food.search("zzz")
    elif "notVisible" in assertion or "Screenshot" in assertion:
        phone.open(SETTINGS)
        phone.settings_app.go("network")
        before = "- takeScreenshot: {path: screenshots/network, cropOn: {id: list}}\n"
        before += "- setAirplaneMode: enabled\n"
    elif "LightMode" in assertion:
        phone.settings["secure/ui_night_mode"] = "2"
    elif re.search("AI|check:", assertion):
        rig.set(model="gpt-4o")
        rig.model(judge(False))
    command = re.sub(r"timeout: \d+", "timeout: 0", assertion)
    command = command.replace("centerElement: true", "timeout: 0")
    header = f"appId: {SETTINGS}\ntimeout: 0\nenv: {{label: Build number}}\n---\n"
    Path("wrong.yaml").write_text(f"{header}{before}- {command}")
    outcome = rig.agent().replay("wrong.yaml")
    assert outcome.exit_code == 1, outcome.message
    assert rig.states() == ["passed"] * before.count("\n") + ["failed"]
