"""What holds for every run, whoever opens it and whatever decides its actions."""

import json
import signal
import subprocess
import sys
import threading
import time

import pytest

from phone_agent import Callbacks, Status, Stop
from phone_agent.actions import Finish, Launch, TakeOver
from phone_agent.runs.store import find_run
from phone_agent.sandbox.endpoint import Slow

TIMEOUT = "system/screen_off_timeout"
DONE = Finish(message="ok")
OPEN = Launch(app="Settings")


def flow(folder, text):
    path = folder / "a.flow.yaml"
    path.write_text(text, "utf-8")
    return path


def stop(*_):
    raise Stop


@pytest.mark.parametrize("kind", ["started", "looked", "called", "intent", "result"])
def test_a_listener_that_raises_stop_interrupts_the_run(rig, home, kind):
    rig.model([OPEN, DONE])
    rig.phone.settings[TIMEOUT] = "600000"
    outcome = rig.agent(listeners=[lambda record: record.kind == kind and stop()]).execute("Open")
    assert (outcome.status, outcome.message) == (Status.INTERRUPTED, "Interrupted before the end.")
    run = find_run(home, outcome.run)
    assert run.outcome == outcome and not run.unsure and not run.live
    opened = rig.phone.front is rig.phone.settings_app
    assert opened == (kind == "result")
    assert rig.phone.settings[TIMEOUT] == "600000"


def test_a_stop_at_the_end_changes_nothing_and_one_from_a_person_can_be_resumed(rig):
    rig.model([TakeOver(), DONE])
    assert rig.agent(Callbacks(take_over=stop)).execute("Log in").status is Status.INTERRUPTED
    assert rig.agent(listeners=[lambda record: record.kind == "ended" and stop()]).resume().ok


def test_max_time_stops_a_replay_that_makes_no_call(rig, tmp_path):
    path = flow(tmp_path, "steps:\n  - do: Open the settings\n")
    rig.model([OPEN, DONE])
    assert rig.agent().replay(path).ok

    def dawdle(record):
        if record.kind == "decided":
            time.sleep(1)

    rig.phone.go_home()
    outcome = rig.agent(listeners=[dawdle], max_time=1).replay(path)
    assert (outcome.status, outcome.usage.calls) == (Status.LIMIT, 0)
    assert "--max-time" in outcome.message


@pytest.mark.parametrize("name", ["Open the settings", "Another name"])
def test_verify_checks_a_do_step_whatever_the_flow_is_called(rig, tmp_path, name):
    rig.model([DONE, {"reason": "It is the home screen", "done": False}])
    path = flow(tmp_path, f"name: {name}\nsteps:\n  - do: Open the settings\n")
    outcome = rig.agent(verify=True).replay(path)
    assert outcome.status is Status.FAILED and "It is the home screen" in outcome.message


def test_each_picture_that_the_planner_sends_is_in_the_journal(rig, home):
    judged = {"worked": True, "progress": 100, "goal_met": True}
    checked, answer = {"met": True, "reason": "It is open"}, {"answer": "Open."}
    plan = {"subtasks": [{"task": "Open it", "success": "It is open"}]}
    rig.model([plan, OPEN, DONE, judged, checked, answer])
    assert rig.agent(plan=True, verify=True).execute("Open the settings").ok
    run = find_run(home)
    events = [one for one in run.records if one.kind in ("looked", "called")]
    purposes = ["plan", "act", "act", "reflect", "check"]
    expected = [word for purpose in purposes for word in ("looked", purpose)]
    assert [getattr(one, "purpose", one.kind) for one in events] == [*expected, "answer"]
    assert all((run.folder / one.frame).is_file() for one in events if one.kind == "looked")


def test_a_flow_journals_its_looks_and_stores_an_unchanged_picture_once(rig, home, tmp_path):
    rig.model([{"name": "Settings"}])
    steps = "steps:\n  - see: Settings\n    when: {see: Settings}\n  - read: {name: An app}\n"
    assert rig.agent().replay(flow(tmp_path, steps)).data == {"name": "Settings"}
    run = find_run(home)
    frames = [one.frame for one in run.records if one.kind == "looked"]
    assert len(frames) == 3 > len(set(frames))
    assert set(frames) == {file.name for file in run.folder.glob("*.jpg")}


# In a process of its own, so that the threads of the built-in phone are not counted.
COUNTING = """
import json, sys, threading
from phone_agent import Agent

started = []
def note(*_):
    started.append(threading.current_thread())
    sys.setprofile(None)
threading.setprofile(note)
outcome = Agent().execute("Open them")
print(json.dumps([outcome.usage.calls, len(started), [t.name for t in started if t.is_alive()]]))
"""
WORKERS = 8  # four for adb, and one each for OCR, captures, the stream and the route
PRICE_LOADER = MODEL_CHECK = 1


@pytest.mark.slow
def test_a_run_starts_a_few_threads_and_leaves_none_of_its_workers(rig):
    rig.model([OPEN, Launch(app="Messages"), OPEN, Slow(DONE, 1.7)])
    said = subprocess.run([sys.executable, "-c", COUNTING], capture_output=True, check=True)
    calls, started, alive = json.loads(said.stdout)
    assert calls == 4 and calls < started <= WORKERS + PRICE_LOADER + MODEL_CHECK + calls
    assert len(alive) <= PRICE_LOADER and not any("phone-agent" in name for name in alive)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_ctrl_c_does_not_wait_for_a_worker_that_the_phone_keeps_waiting(rig, tmp_path):
    thinking, waiting, answer = threading.Event(), threading.Event(), threading.Event()

    class Commands(list):
        def append(self, command):
            if thinking.is_set() and command[0] in ("dumpsys", "screencap"):
                waiting.set()
                answer.wait(60)

    rig.phone.commands = Commands()
    rig.set(screen_stream=False)  # with a stream, no worker captures a still screen

    first = [OPEN]  # that request waits for imports, so the worker may be done before it comes

    def interrupt(request):
        if first:
            return first.pop()
        thinking.set()
        waiting.wait(60)
        process.send_signal(signal.SIGINT)
        return Slow(DONE, 1)

    rig.model(interrupt)
    path = flow(tmp_path, "steps:\n  - do: Wait\n")
    process = subprocess.Popen([sys.executable, "-m", "phone_agent", "replay", path])
    try:
        assert waiting.wait(60)
        assert process.wait(9) == 130  # a command's own deadline is 10 s
    finally:
        answer.set()
        process.kill()
