"""What a tester gets beside the verdict: evidence, the index, the flaky mark and `inspect`."""

import base64
import io
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from phone_agent.adb.dumps import elements
from phone_agent.flows.format.targets import Target
from phone_agent.flows.inspection import inspect
from phone_agent.flows.runner.targets import TargetSearch
from phone_agent.perception.view import ScreenView
from phone_agent.runs.report import write_report
from phone_agent.sandbox.shell.screen import hierarchy
from phone_agent.sandbox.state import LogEntry
from tests.support import ROOT, environment, run_cli


def test_a_failure_has_the_log_the_tree_and_an_animation_but_no_secret(rig, home, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_WORD", "tulip-42-Rain")
    phone, food = rig.phone, rig.food

    def misbehave(record):
        if record.kind == "flow_step" and record.label[0] == "3" and record.state == "started":
            phone.write_log(food, "<b>asked</b> for tulip-42-Rain")
            phone.write_log(phone.messages, "another app's line")
            anr = f"ANR in {food.package}\nReason: Input dispatching timed out"
            phone.log.append(LogEntry(time.time(), 900, "E", "ActivityManager", anr, "system"))

    phone.log.append(LogEntry(time.time() - 60, phone.pid_of(food), "I", "Shop", "an old line"))
    steps = "[tap: {id: search_bar}, type: '{{secret:WORD}}', see: {id: none}]"
    outcome = rig.run(f"timeout: 0\nsteps: {steps}\nteardown: [stop: Meituan]", listener=misbehave)
    folder = home / "runs" / outcome.run
    html = write_report(folder).read_text("utf-8")
    assert "&lt;b&gt;asked&lt;/b&gt; for {{secret:WORD}}" in html
    assert "Reason: Input dispatching timed out" in html
    assert "id search_button" in html
    assert "another app" not in html
    assert "an old line" not in html
    assert not any(b"tulip" in file.read_bytes() for file in folder.iterdir())
    assert "3. see: id = none" in re.search("<nav.*</nav>", html, re.DOTALL)[0]
    animation = base64.b64decode(re.search('image/webp;base64,([^"]+)', html)[1])
    assert Image.open(io.BytesIO(animation)).n_frames >= 3


@pytest.mark.slow
def test_the_index_has_each_verdict_and_a_retry_is_flaky(rig):
    header = f"appId: {rig.food.package}\ntimeout: 0\n"
    twice = "[tapOn: {id: add, index: %d}, assertVisible: {id: count, text: %d}]"
    Path("w").mkdir()
    for name, commands in {
        "a": twice % (0, 2),
        "b": f"[retry: {{commands: {twice % (0, 4)}}}]",
        "c": "[assertVisible: '${WORD}']",
        "d": "[assertVisible: <i>gone</i>]",
        "e": "[back]",
    }.items():
        Path(f"w/{name}.yaml").write_text(f"{header}---\n{commands}")
    order = "executionOrder: {flowsOrder: [a, b, c, d, e], continueOnFailure: false}"
    Path("w/config.yaml").write_text(order)
    options = ["--retries", 1, "--reports", "out", "--junit", "out/junit.xml", "-e", "WORD=Home"]
    done = run_cli("test", "w", *options)
    assert done.returncode == 1, done.stdout + done.stderr
    assert done.stdout.count("FLAKY") == Path("out/junit.xml").read_text().count('"flaky"') == 2
    html = Path("out/index.html").read_text("utf-8")
    verdicts = re.findall(r'class="status (\w+)".*?<b>(\w)</b>', html, re.DOTALL)
    assert [" ".join(pair) for pair in verdicts] == [
        *["failed d", "flaky a", "flaky b", "skipped e", "passed c"]
    ]
    assert "<i>" not in html
    assert [Path("out", link).is_file() for link in re.findall('href="(.*?)"', html)] == [True] * 4


def test_a_crash_is_in_the_report(rig, home):
    def crash(record):
        if record.kind == "flow_step" and record.state == "started":
            rig.phone.crash(rig.food, "java.lang.NullPointerException: cart")

    outcome = rig.run("app: Meituan\ntimeout: 0\nsteps: [see: {id: add}]", listener=crash)
    html = write_report(home / "runs" / outcome.run).read_text("utf-8")
    assert re.search("crashed or did not respond</h2>.*NullPointerException: cart", html, re.DOTALL)


@pytest.mark.parametrize("has_tree", [True, False])
def test_each_inspected_target_finds_its_control(rig, has_tree):
    tree = elements(hierarchy(rig.phone), rig.phone.profile.pixels) if has_tree else []
    view = ScreenView(rig.phone.screenshot(), lambda: tree)
    things = inspect(view)
    assert len(things) > 15
    for thing in things:
        left, top, right, bottom = thing["box"]
        x, y = TargetSearch(view, Target.model_validate(thing["target"])).point()
        assert left <= x <= right
        assert top <= y <= bottom
    wanted = {"text": "Add", "in_row_of": rig.food.listed()[1]}
    assert (wanted in [thing["target"] for thing in things]) is has_tree


@pytest.mark.slow
def test_inspect_gives_states_and_a_picture(rig):
    rig.phone.open("com.android.settings")
    rig.phone.settings_app.go("network")
    done = run_cli("inspect", "--json", "--picture", "screen.png")
    things = json.loads(done.stdout)["elements"]
    switches = [(it["target"]["in_row_of"], it["state"]) for it in things if "switch" in it["id"]]
    assert switches == [("Wi-Fi", ["checked"]), ("Airplane mode", ["not checked"])]
    assert Image.open("screen.png").size == rig.phone.profile.pixels
    assert not rig.phone.touches


@pytest.mark.slow
def test_plain_pytest_runs_the_shop_example_with_the_manuals_password(tmp_path):
    manual = (ROOT / "docs" / "flows.md").read_text("utf-8")
    name, value = re.search(
        r"^(PHONE_AGENT_SECRET_\w+)=(\S+) .*examples/shop", manual, re.M
    ).groups()
    flow = tmp_path / "login.flow.yaml"
    flow.write_bytes((ROOT / "examples" / "shop" / flow.name).read_bytes())
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--phone-sandbox"],
        cwd=tmp_path,
        env=environment({name: value, "PHONE_AGENT_LANG": "en"}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
