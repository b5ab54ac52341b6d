"""`save`: a flow from a run that is over."""

import shutil

import pytest

from phone_agent import Status, load_settings
from phone_agent.actions import Finish
from phone_agent.core.errors import BadInput
from phone_agent.flows.format.loading import load_flow
from phone_agent.routes.saving import save_run
from phone_agent.runs.store import StoredRun, find_run
from tests.routes.conftest import UNGATED
from tests.support import ROOT, run_cli

pytestmark = pytest.mark.slow


def test_a_resumed_run_is_saved_from_its_journal_and_replays_with_another_value(rig, tmp_path):
    rig.set(memory=False, **UNGATED)
    goal, flow = rig.stage().goal, tmp_path / "coffee.flow.yaml"
    stopped = rig.agent(max_steps=3).execute(goal)
    assert stopped.status is Status.LIMIT
    with pytest.raises(BadInput, match="has not succeeded"):
        save_run(load_settings(), find_run(load_settings().home), flow)
    assert rig.agent().resume().ok
    saved = run_cli("save", flow)
    assert saved.returncode == 0 and stopped.run in saved.stdout
    task = rig.stage(drink="Mocha")
    outcome = rig.agent().replay(flow, {"text": "Mocha"}, heal=False)
    assert (outcome.ok, outcome.usage.calls, task.faults()) == (True, 0, [])


def test_a_run_of_the_first_release_is_saved_unless_a_picture_is_gone(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/run-1", tmp_path / "run")
    save_run(load_settings(), StoredRun(folder), flow := tmp_path / "battery.flow.yaml")
    assert [step.do for step in load_flow(flow).steps] == ["Open the battery page"]
    with pytest.raises(BadInput, match="exists"):
        save_run(load_settings(), StoredRun(folder), flow)
    (folder / "0002.jpg").unlink()
    with pytest.raises(BadInput, match="pictures is missing"):
        save_run(load_settings(), StoredRun(folder), tmp_path / "other.flow.yaml")


def test_a_run_that_no_sentence_describes_is_refused(rig, route, home, tmp_path):
    rig.stage()
    rig.model([Finish()])
    rig.agent().execute("And another", follows=route.name)
    planned = StoredRun(shutil.copytree(ROOT / "tests/formats/plan-1", tmp_path / "plan"))
    for run, why in (find_run(home), "followed up"), (planned, "the planner"):
        with pytest.raises(BadInput, match=why):
            save_run(load_settings(), run, tmp_path / "x.flow.yaml")
    assert not (tmp_path / "x.flow.yaml").exists()
