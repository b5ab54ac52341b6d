"""What must not pass, be lost or be done twice when something goes wrong."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from phone_agent.actions import Finish, Tap
from phone_agent.core.errors import BadInput, Status
from phone_agent.flows.replay import recording
from phone_agent.flows.replay.recording import Recording
from phone_agent.records import Notice
from phone_agent.sandbox.endpoint import Endpoint
from tests.replay.drawing import Page, shelf

pytestmark = pytest.mark.slow


def recorded(task):
    """A recording of a screen that the built-in phone never shows."""
    folder = recording.place(Path("a.recordings"), task)
    recording.save(Recording(version=1, task=task, moves=[], last=shelf().scene()), folder)
    return folder / recording.FILE


@pytest.mark.parametrize(
    ("there", "save"),
    [
        ("a.flow.yaml", "a.flow.yaml"),
        ("a.recordings", "a.flow.yaml"),
        ("a", "a/b.flow.yaml"),
        ("a", "b" * 300),
    ],
    ids=["a flow", "in the way of the recordings", "in the way of the folder", "too long"],
)
def test_save_is_refused_before_the_run_and_replaces_nothing(rig, there, save):
    Path(there).write_text("mine", encoding="utf-8")
    with Endpoint([Finish()]) as model, pytest.raises(BadInput):
        rig.agent(base_url=model.url).execute("Look", save=save)
    assert [(file.name, file.read_bytes()) for file in Path().iterdir()] == [(there, b"mine")]
    assert not model.requests


def test_a_failed_run_leaves_nothing_of_save(rig):
    with Endpoint([Finish(success=False)]) as model:
        assert not rig.agent(base_url=model.url).execute("Look", save="a/../b/c.yaml").ok
    assert not list(Path().iterdir())


def test_a_recording_that_cannot_be_written_does_not_end_the_flow(rig):
    Path("a.recordings").touch()
    with Endpoint([Finish()]) as model:
        assert rig.run("- do: Look\n- press: home", base_url=model.url).ok
    assert any("Cannot write" in one.text for one in rig.records if isinstance(one, Notice))


def test_a_damaged_recording_is_told_before_the_first_step(rig):
    recorded("Look").write_text("<<<<<<< HEAD", encoding="utf-8")
    outcome = rig.run("- press: home\n- do: Look")
    assert (outcome.status, rig.phone.front) == (Status.BAD_INPUT, rig.food)


def test_a_flow_that_fails_after_healing_keeps_its_recording(rig):
    before = (file := recorded("Look")).read_bytes()
    with Endpoint([Finish()]) as model:
        assert not rig.run("timeout: 0\nsteps: [do: Look, see: Pizza]", base_url=model.url).ok
    assert file.read_bytes() == before


def test_two_writers_leave_a_whole_recording(tmp_path):
    takes = [Recording(version=1, task="A", moves=[], last=Page(t).scene()) for t in "ABCD"]
    with ThreadPoolExecutor(len(takes)) as pool:
        for _ in range(20):
            list(pool.map(lambda take: recording.save(take, tmp_path), takes))
            assert recording.load(tmp_path)


@pytest.mark.parametrize("reads", [{}, {"code": "The code"}])
def test_a_failed_do_step_resumes_where_it_was_and_does_not_heal(rig, reads):
    with Endpoint([Tap(point=rig.phone.point("add", "Americano")), Finish()]) as model:
        assert rig.run("- do: Add one\n  timeout: 0", base_url=model.url).ok
    rig.food.cart.clear()
    stored = recording.load(folder := recording.place(Path("a.recordings"), "Add one"))
    stored.last, stored.moves[0].reads = shelf().scene(), reads
    recording.save(stored, folder)
    with Endpoint([{"code": "7"}, Finish()]) as model:
        agent = rig.agent(base_url=model.url)
        assert agent.replay("a.flow.yaml", heal=False).status is Status.FAILED
        assert agent.resume().status is Status.FAILED
    assert len(model.requests) == len(reads)
    assert len(rig.phone.touches) == 2  # one to record it, and one to replay it


def test_a_flow_is_not_resumed_after_its_teardown(rig):
    rig.run("timeout: 0\nsteps: [see: {id: none}]\nteardown: [press: home]")
    outcome = rig.agent().resume()
    assert (outcome.status, "teardown has run" in outcome.message) == (Status.BAD_INPUT, True)


def test_a_name_that_comes_out_empty_is_the_files(rig):
    outcome = rig.run("name: '{{a}}'\nparams: {a: ''}\nsteps: [hide_keyboard]")
    assert outcome.message == "a.flow.yaml: passed"


def test_a_launch_passes_only_once_the_app_is_up(rig):
    rig.phone.traps = {"launch"}
    assert rig.run("timeout: 0\nsteps: [stop: Meituan, launch: Meituan]").ok
    assert rig.phone.front is rig.food


def test_an_app_that_closes_at_once_fails_its_launch(rig):
    def crash(record):
        rig.phone.traps = {"launch"}

    outcome = rig.run("timeout: 0\nsteps: [stop: Meituan, launch: Meituan]", listener=crash)
    assert (outcome.status, "did not open" in outcome.message) == (Status.FAILED, True)


@pytest.mark.parametrize(
    ("text", "params", "cause"),
    [
        ("- include: {file: b.yaml, params: {ap: X}}", {}, "Did you mean `app`"),
        ('- do: "\\ud800"', {}, "a.flow.yaml:1"),
        ("params: {a: x}\nsteps: [type: '{{a}}']", {"a": "\udcff"}, "UTF-8"),
    ],
)
def test_a_slip_is_refused(rig, text, params, cause):
    Path("b.yaml").write_text("params: {app: A}\nsteps: [see: '{{app}}']", encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        rig.run(text, params)
