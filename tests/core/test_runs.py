import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from phone_agent import Callbacks, Status
from phone_agent.actions import Finish, Launch, TakeOver
from phone_agent.core.errors import BadInput
from phone_agent.runs.lock import PhoneLock
from phone_agent.runs.store import StoredRun, find_run, history_of, list_runs
from phone_agent.sandbox import Solver, start_task
from phone_agent.sandbox.endpoint import text_of
from tests.support import ROOT, run_cli

pytestmark = pytest.mark.slow

# Dies with no clean-up at the first record of a kind: before the journal has it, or just after.
DYING = """
import os, sys
from phone_agent import Agent
from phone_agent.cli.start_up import put_off_openai_types
from phone_agent.runs.store import list_runs

put_off_openai_types()
kind, task = sys.argv[1:]
records = []
def die(record):
    if record.kind == kind or (kind == "next" and "result" in records):
        os._exit(9)
    records.append(record.kind)
agent = Agent(listeners=[die])
outcome = agent.resume() if any(list_runs(agent.settings.home)) else agent.execute(task)
sys.exit(outcome.exit_code)
"""


@pytest.mark.parametrize("kind", ["next", "result"], ids=["at each boundary", "before each result"])
def test_a_run_killed_at_every_step_ends_with_one_drink(rig, home, kind):
    rig.set(confirm="never")  # the gate has no part in this, and each process would load it
    task = start_task("coffee", rig.phone)
    model = rig.model(Solver(task))
    for _ in range(7):
        assert subprocess.run([sys.executable, "-c", DYING, kind, task.goal]).returncode == 9
    assert rig.phone.food.cart == {"Sea Salt Coffee": 1}
    assert (find_run(home).state, bool(find_run(home).unsure)) == ("cut_off", kind == "result")
    outcome = rig.agent().resume()
    assert (outcome.ok, outcome.steps, len(list(list_runs(home)))) == (True, 8, 1)
    assert rig.phone.food.cart == {"Sea Salt Coffee": 1}
    assert task.goal in text_of(model.requests[-1])
    assert ("may or may not" in text_of(model.requests[-1], -1)) == (kind == "result")


def test_resume_goes_on_after_a_limit_and_after_exit_5(rig):
    ask = TakeOver(message="Log in")
    model = rig.model([Launch(app="Settings"), ask, ask, Finish()])
    assert rig.agent(max_steps=1).execute("Do it").exit_code == 4
    assert run_cli("resume", "--max-steps", 1).returncode == 4
    assert rig.agent().resume().exit_code == 5
    assert run_cli("resume", input="\n").returncode == 0
    assert 'app="Settings"' in text_of(model.requests[-1])
    assert run_cli("resume").returncode == 2
    (listed,) = json.loads(run_cli("runs", "--json").stdout)
    assert (listed["status"], listed["outcome"]["usage"]["calls"]) == ("done", 4)


def test_a_resume_keeps_the_guards_unless_told_otherwise(rig):
    rig.model([TakeOver(), Launch(app="Settings"), Finish()])
    prices = {"autoglm-phone-9b": (1000, 0)}
    assert rig.agent(max_cost=1, prices=prices).execute("Do it").exit_code == 5
    assert rig.agent(max_cost=50, prices=prices).resume().exit_code == 4
    assert rig.agent(prices=prices).resume(max_cost=50).ok


def test_a_resume_keeps_the_denied_apps_and_no_key_in_a_url(rig, home):
    model = rig.model([TakeOver(), Launch(app="Settings"), Finish()])
    keyed = model.url.replace("//", "//me:hunter2@")
    assert rig.agent(deny_apps=["Settings"], base_url=keyed).execute("Do it").exit_code == 5
    assert b"hunter2" not in (find_run(home).folder / "journal.jsonl").read_bytes()
    rig.agent().resume()
    assert find_run(home).started.settings["deny_apps"] == ["Settings"]
    assert not any("am start" in line for line in rig.phone.lines)


def test_a_resume_sends_no_providers_key_to_the_old_endpoint(rig, home):
    old = rig.model([TakeOver()])
    assert rig.agent(model="mine").execute("Do it").exit_code == 5
    run = find_run(home)
    assert (run.settings_over({})["base_url"], run.settings_over({})["model"]) == (old.url, "mine")
    assert not run.settings_over({"provider": "bigmodel"}).keys() & {"base_url", "model"}


def test_a_run_killed_just_after_its_finish_does_no_more(rig, home):
    model = rig.model([Finish(message="All done")])
    assert subprocess.run([sys.executable, "-c", DYING, "ended", "Do it"]).returncode == 9
    assert find_run(home).state == "done"
    journal = find_run(home).folder / "journal.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1]))
    assert (rig.agent().resume().message, len(model.requests)) == ("All done", 1)


def test_a_torn_line_loses_nothing_else(rig, home):
    rig.model([Launch(app="Settings"), Finish()])
    rig.agent(max_steps=1).execute("Do it")
    before = find_run(home).records
    with (find_run(home).folder / "journal.jsonl").open("ab") as journal:
        journal.write('{"kind": "notice", "text": "咖'.encode()[:-1])
    assert find_run(home).records == before
    assert rig.agent().resume().ok
    assert find_run(home).records[len(before)].kind == "started"


def test_a_journal_that_cannot_be_written_stops_the_run_before_the_next_action(rig, home):
    def block_the_next_frame(request):
        (find_run(home).folder / "0002.jpg").mkdir()
        return Launch(app="Settings")

    model = rig.model(block_the_next_frame)
    outcome = rig.agent().execute("Do it")
    assert (outcome.exit_code, len(model.requests)) == (3, 1)
    assert "PHONE_AGENT_HOME" in outcome.message
    assert len(history_of(find_run(home).records, "en")) == 1


def test_old_runs_are_pruned(rig, home):
    rig.model(lambda request: Finish())
    runs = [rig.agent().execute("Nothing").run for _ in range(3)]
    size = sum(file.stat().st_size for file in find_run(home).folder.iterdir())
    newest = rig.agent(max_runs_mb=1.5 * size / 1e6).execute("Nothing").run
    assert [run.id for run in list_runs(home)] == [newest, runs[-1]]


def test_one_run_holds_a_phone_at_a_time(rig, home):
    rig.model([TakeOver(), Finish(), Finish()])
    second = []

    def meanwhile(request):
        thread = threading.Thread(target=lambda: second.append(rig.agent().execute("Me too")))
        thread.start()
        thread.join()
        return find_run(home).state == "running"

    assert rig.agent(Callbacks(take_over=meanwhile)).execute("First").ok
    assert second[0].status is Status.UNAVAILABLE
    assert "Another run" in second[0].message
    assert rig.agent().execute("Third").ok


def test_threads_that_ask_at_once_do_not_take_each_other_for_a_run(tmp_path):
    def ask(_):
        return StoredRun(tmp_path).live, PhoneLock(tmp_path, "phone").is_taken()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(ask, range(400))) == {(False, False)}


def test_a_run_of_format_1_opens_whole(home):
    shutil.copytree(ROOT / "tests/formats/run-1", home / "runs/sample")
    run = find_run(home)
    assert len(run.records) == len((run.folder / "journal.jsonl").read_bytes().splitlines())
    assert run.outcome.status is Status.DONE
    steps = history_of(run.records, "en")
    assert [step.action.kind for step in steps] == ["launch", "tap", "take_over", "finish"]
    assert run_cli("report").returncode == 0


def test_a_run_of_a_later_format_is_refused(home):
    (home / "runs/later").mkdir(parents=True)
    (home / "runs/later/journal.jsonl").write_text('{"kind": "began", "format": 2}\n')
    assert list(list_runs(home)) == []
    with pytest.raises(BadInput, match="newer"):
        find_run(home, "later")
