"""However a run ends, it tells the truth about the task and about what it sent."""

import json
import os
import signal
import subprocess

import pytest

from phone_agent.actions import Finish, Launch, Tap, Wait
from phone_agent.core.outcome import Outcome
from phone_agent.records import Intent, Result
from phone_agent.records.tally import Tally
from phone_agent.sandbox.endpoint import Slow
from tests.support import COMMAND, run_cli

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(os.name == "nt", reason="it takes POSIX signals and pipes")


def test_an_action_that_may_have_landed_is_listed():
    tap = Tap(point=(1, 2))
    records = [Intent(step=1, action=Wait()), Result(step=1, ok=True), Result(step=2, ok=False)]
    assert Outcome(sent=Tally(records).sent).account() == "No action was sent to the phone."
    records += [Intent(step=3, action=tap), Result(step=3, ok=None), Intent(step=4, action=tap)]
    assert Tally(records).sent == [f"{step}. Tap (1, 2) (may have landed)" for step in (3, 4)]


def test_a_failed_test_lists_what_it_sent(rig, tmp_path):
    flow, junit = tmp_path / "a.flow.yaml", tmp_path / "junit.xml"
    flow.write_text("steps:\n- launch: Settings\n- launch: No Such App\n", "utf-8")
    assert run_cli("test", flow, "--junit", junit).returncode == 1
    assert "Actions sent to the phone:\n  1. Launch 'Settings'" in junit.read_text("utf-8")


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_gives_the_outcome_and_puts_the_phone_back(rig, name):
    def timeout():
        return rig.phone.settings["system/screen_off_timeout"]

    def reply(request):
        if len(model.requests) == 1:
            return Launch(app="Settings")
        during.append(timeout())
        process.send_signal(getattr(signal, name))
        return Slow(Tap(point=(500, 700)), 60)

    rig.phone.settings["system/screen_off_timeout"] = "600000"
    before, during, model = timeout(), [], rig.model(reply)
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the suite may run under nohup
    with subprocess.Popen([*COMMAND, "--json", "Tap"], stdout=subprocess.PIPE) as process:
        signal.signal(signal.SIGHUP, inherited)
        outcome = json.loads(process.communicate()[0])
    assert (process.returncode, outcome["sent"]) == (130, ["1. Launch 'Settings'"])
    assert during[0] != before == timeout()


@posix
def test_a_done_task_is_exit_0_though_nobody_reads_its_output(rig):
    rig.model([Launch(app="Settings"), Finish()])
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "Open it"], stdout=writing, stderr=writing)
    os.close(writing)
    assert (done.returncode, rig.phone.front) == (0, rig.phone.settings_app)


def test_a_done_task_stays_done_though_it_cannot_be_saved(rig, tmp_path):
    def reply(request):
        (tmp_path / "flows").write_text("in the way", "utf-8")
        return Finish()

    rig.model(reply)
    assert rig.agent().execute("Do nothing", save=tmp_path / "flows/a.flow.yaml").ok
    assert "no flow was saved" in rig.kinds("notice")[-1].text
