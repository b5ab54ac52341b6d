"""`replay`, `test` and the pytest plugin, as users run them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from phone_agent.actions import Finish
from phone_agent.flows.replay import recording
from phone_agent.flows.replay.recording import Recording
from phone_agent.sandbox import Sandbox, SimPhone
from phone_agent.sandbox.endpoint import Endpoint
from tests.replay.drawing import shelf
from tests.support import ROOT, environment, run_cli

pytestmark = pytest.mark.slow

SANDBOX = ("--sandbox", "--lang", "en")
SECRET = {"PHONE_AGENT_SECRET_WORD": "marzipan"}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**flows):
    for name, text in flows.items():
        Path(f"{name}.flow.yaml").write_text(text, encoding="utf-8")


def run_pytest(*args, env=None):
    command = [sys.executable, "-m", "pytest", *args]
    return subprocess.run(
        command, env=environment(env), capture_output=True, encoding="utf-8", timeout=240
    )


def cases(junit):
    found = {}
    for case in ElementTree.parse(junit).iter("testcase"):
        facts = {fact.get("name"): fact.get("value") for fact in case.iter("property")}
        found[case.get("name")] = facts | {"failure": case.findtext("failure")}
    return found


def test_replay_takes_values_and_gives_json():
    write(a="params: {app: Messages}\nsteps: [launch: '{{app}}', see: Battery]")
    done = run_cli("replay", "a.flow.yaml", "--set", "app=Settings", "--json", *SANDBOX)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["usage"]["calls"] == 0


def test_every_bad_flow_is_told_before_the_phone_is_touched():
    write(a="- press: home", b="- tapp: OK", c="- see: A\n- type: '{{secret:PIN}}'")
    with Sandbox() as box:
        done = run_cli("test", ".", env=box.env)
    assert done.returncode == 2
    assert "b.flow.yaml:1: unknown step" in done.stderr
    assert "c.flow.yaml:2: {{secret:PIN}} has no value" in done.stderr
    assert not box.phone.lines


def test_a_failure_is_in_junit_with_a_report_and_tags_choose():
    write(
        bad='tags: [Smoke, xfail]\nsteps: [see: {text: "Pizza\\e", timeout: 0}]\nname: "bad\\e"',
        slow="tags: [smoke, slow]\nsteps: [see: Pizza]",
        other="- see: Pizza",
    )
    write(**{"odd [1]": "tags: smoke\nname: good {{a}}\nparams: {a: b}\nsteps: [press: home]"})
    Path("conftest.py").write_text("raise SystemExit(9)", encoding="utf-8")
    choice = ("--tag", "smoke", "--exclude-tag", "slow", "--set", "a=marzipan")
    output = ("--junit", "out/j.xml", "--reports", "out")
    done = run_cli("test", ".", *choice, *output, *SANDBOX, env=SECRET)
    assert done.returncode == 1, done.stdout + done.stderr
    assert "\x1b" not in done.stdout
    # Before pytest 9, a [ in a file's name puts that name before the case's.
    results = {name.rpartition("::")[2]: case for name, case in cases("out/j.xml").items()}
    assert set(results) == {"good {{secret:WORD}}", "bad"}
    assert results["good {{secret:WORD}}"]["failure"] is None
    assert "bad.flow.yaml:2: see: Pizza" in results["bad"]["failure"]
    assert {Path(results["bad"]["report"]).name, "index.html"} == {
        file.name for file in Path("out").glob("*.html")
    }
    assert "data:image" in Path(results["bad"]["report"]).read_text(encoding="utf-8")


def test_a_test_heals_only_when_told_to():
    write(a="- do: Look\n  timeout: 0")
    folder = recording.place(Path("a.recordings"), "Look")
    recording.save(Recording(version=1, task="Look", moves=[], last=shelf().scene()), folder)
    with Endpoint([Finish()]) as model:
        command = ("test", ".", "--base-url", model.url, *SANDBOX)
        failed = run_cli(*command)
        assert (failed.returncode, model.requests) == (1, [])
        assert "Expected screen:" in failed.stdout
        assert run_cli(*command, "--heal").returncode == 0
    assert recording.load(folder).last.package != shelf().package


def test_a_broken_opencv_is_exit_3_with_its_fix():
    Path("cv2.py").write_text("raise ImportError('libGL.so.1')", encoding="utf-8")
    done = run_cli("Look", "--save", "a.flow.yaml", *SANDBOX)
    assert (done.returncode, "opencv-python-headless" in done.stderr) == (3, True), done.stderr


def test_choosing_nothing_is_not_a_pass():
    write(a="tags: smoke\nsteps: [press: home]")
    done = run_cli("test", ".", "--tag", "smok")
    assert (done.returncode, "Their tags: smoke" in done.stderr) == (2, True)


def test_a_phone_that_is_not_there_is_exit_3():
    write(a="- press: home")
    with Sandbox() as box:
        assert run_cli("test", ".", "-d", box.phone.serial, "-d", "x", env=box.env).returncode == 3


def test_phones_on_two_servers_share_the_flows_and_the_exit_code_tells_why():
    write(a="- launch: Settings", b="- launch: Settings")
    with Sandbox(SimPhone("instant")) as near, Sandbox(SimPhone("locked")) as far:
        phones = ("-d", near.phone.serial, "-d", f"{far.phone.serial}@127.0.0.1:{far.port}")
        done = run_cli("test", ".", *phones, "--junit", "j.xml", env=near.env)
    assert done.returncode == 5, done.stdout + done.stderr
    ends = {case["phone"]: case["status"] for case in cases("j.xml").values()}
    assert ends == {near.phone.serial: "done", far.phone.serial: "needs_person"}
    assert near.phone.front is near.phone.settings_app


def test_junit_is_not_written_over_a_flow():
    write(a="- press: home", b="- press: home")
    assert run_cli("test", "--junit", "a.flow.yaml", "b.flow.yaml", *SANDBOX).returncode == 2
    assert Path("a.flow.yaml").read_text(encoding="utf-8") == "- press: home"


def test_the_settings_examples_pass_whatever_the_project_tells_pytest():
    examples = shutil.copytree(ROOT / "examples/settings", Path("settings"))
    Path("pytest.ini").write_text("[pytest]\naddopts = -m unit -n 2", encoding="utf-8")
    done = run_cli("test", examples, examples / "test_settings.py", *SANDBOX)
    assert (done.returncode, "4 passed" in done.stdout) == (0, True), done.stdout + done.stderr


PYTHON_TESTS = """
import os
import pytest

@pytest.fixture
def settings(phone):
    phone.launch("Settings")
    yield
    phone.press("home")

def test_passes(phone, settings):
    phone.values["row"] = "Battery"
    phone.see("{{row}}")
    phone.tap("Pizza", optional=True, timeout=0)
    with pytest.raises(AssertionError):
        phone.not_see("Battery", timeout=0)

def test_fails(phone, settings):
    phone.see("Pizza " + os.environ["PHONE_AGENT_SECRET_WORD"], timeout=0)
"""


def test_pytest_runs_flows_and_the_fixture():
    write(smoke="tags: smoke\nsteps: [press: home]", left_out="tags: slow\nsteps: [see: Pizza]")
    Path("test_phone.py").write_text(PYTHON_TESTS, encoding="utf-8")
    with Sandbox(SimPhone("instant")) as box:
        options = ("--strict-markers", "-m", "not slow", "--junit-xml=j.xml")
        done = run_pytest(*options, env=box.env | SECRET)
    assert "marzipan" not in done.stdout + Path("j.xml").read_text(encoding="utf-8")
    results = cases("j.xml")
    ends = {name: case["status"] for name, case in results.items()}
    assert ends == {"smoke": "done", "test_passes": "done", "test_fails": "failed"}, done.stdout
    assert '"Pizza {{secret:WORD}}" was not found' in results["test_fails"]["failure"]
    assert Path(results["test_fails"]["report"]).is_file()
    assert f"Report: {results['test_fails']['report']}" in done.stdout
    assert box.phone.front is box.phone.launcher


OTHER_PROJECT = """
import sys

def test_nothing_heavy(pytestconfig):
    assert pytestconfig.pluginmanager.hasplugin("phone_agent.flows.plugin")
    ours = {name for name in sys.modules if name.startswith("phone_agent.")}
    light = ("core", "core.lazy", "compat", "compat.names", "flows", "flows.plugin")
    light += ("cli", "cli.pytest_sandbox")
    assert ours <= {f"phone_agent.{name}" for name in light}
    assert not {"pydantic", "PIL", "numpy", "ruamel.yaml", "openai"} & set(sys.modules)
"""


def test_the_plugin_costs_other_projects_nothing():
    Path("test_other.py").write_text(OTHER_PROJECT, encoding="utf-8")
    Path("data.yaml").write_text("not: a flow", encoding="utf-8")
    done = run_pytest()
    assert done.returncode == 0, done.stdout
