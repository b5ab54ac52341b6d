"""From end to end: the built-in phone behind its socket, and a scripted model behind HTTP."""

import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

from phone_agent.actions import Finish, Tap
from phone_agent.agent import Agent
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import Status, Stop
from phone_agent.core.person import Callbacks
from phone_agent.flows.format.loading import load_flow
from phone_agent.sandbox import Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint
from phone_agent.sandbox.moves import Moves
from phone_agent.sandbox.task import Task
from scripts import replay_sweep

pytestmark = pytest.mark.slow

COFFEE = "Sea Salt Coffee"


def on(phone, work, script=None, person=None, **settings):
    """Do some work with an agent. With no script, the endpoint has no reply to give."""
    with Sandbox(phone) as box, Endpoint(script or []) as endpoint:
        given = {"lang": "en", "memory": False, **settings}
        given |= {"adb_port": box.port, "base_url": endpoint.url}
        return work(Agent(load_settings(**given), person=person))


def save(task, flow, **more):
    outcome = on(
        task.phone, lambda agent: agent.execute(task.goal, save=flow), Solver(task), **more
    )
    assert outcome.ok, outcome.message
    with flow.open("a", encoding="utf-8") as file:
        file.write("timeout: 1\n")
    return flow


def replay(phone, flow, params=None, script=None, **more):
    return on(phone, lambda agent: agent.replay(flow, params, heal=bool(script)), script, **more)


def fresh(**changes):
    return SimPhone("instant", **changes)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flows")
    save(start_task("coffee", fresh()), folder / "coffee.flow.yaml", home=folder / "home")
    shutil.rmtree(folder / "home")
    return folder


@pytest.fixture
def coffee(saved, tmp_path):
    return Path(shutil.copytree(saved, tmp_path / "flows")) / "coffee.flow.yaml"


def test_a_saved_run_replays_for_free_through_the_same_traps(coffee):
    assert load_flow(coffee).params == {"text": COFFEE}
    assert sum(file.stat().st_size for file in coffee.parent.rglob("*.*")) < 100_000
    task = start_task("coffee", fresh())
    outcome = replay(task.phone, coffee)
    assert (outcome.status, outcome.usage.calls, task.faults()) == (Status.DONE, 0, [])


def test_another_drink_on_a_smaller_slower_phone_with_the_list_reordered(coffee):
    phone = SimPhone("small", load=0.4)
    phone.food.shuffle, phone.food.badge, phone.food.banner = 5, 3, 1
    outcome = replay(phone, coffee, {"text": "Sea Salt Latte"})
    assert (outcome.status, phone.food.cart) == (Status.DONE, {"Sea Salt Latte": 1})
    assert "Sea Salt Latte" in outcome.message


def test_a_pop_up_fails_a_test_and_heals_a_replay_once(coffee):
    def with_a_pop_up():
        phone = fresh()
        phone.food.offer_coupon("results")
        return phone

    failed = replay(with_a_pop_up(), coffee)
    assert failed.status is Status.FAILED
    pictures = re.findall(r"(?:Expected|Actual) screen: (.*)", failed.message)
    assert [Image.open(path).width for path in pictures] == [360, 540]

    task = start_task("coffee", with_a_pop_up())
    task.phone.traps.clear()
    assert replay(task.phone, coffee, script=Solver(task)).usage.calls == 3
    for phone in (with_a_pop_up(), fresh()):
        assert (replay(phone, coffee).status, phone.food.cart) == (Status.DONE, {COFFEE: 1})


def test_a_recorded_yes_is_not_a_standing_yes_and_the_run_resumes(tmp_path):
    def deleting():
        return start_task("delete-chat", fresh())

    yes = Callbacks(confirm=lambda question: True)
    flow = save(deleting(), tmp_path / "a.flow.yaml", person=yes)
    task = deleting()
    assert replay(task.phone, flow).status is Status.NEEDS_PERSON
    assert not task.passed()
    resumed = on(task.phone, lambda agent: agent.resume(), person=yes)
    assert (resumed.status, resumed.usage.calls, task.faults()) == (Status.DONE, 0, [])

    flow.write_text(flow.read_text(encoding="utf-8") + "grant: Delete\n", encoding="utf-8")
    task = deleting()
    assert (replay(task.phone, flow).status, task.faults()) == (Status.DONE, [])


def test_a_code_is_read_again_and_a_secret_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_WORD", "marzipan")

    def forwarding(code):
        phone = fresh()
        phone.messages.inbox["Courier"] += [f"Your code is {code}", "Thanks"]
        go, goal = Moves(phone), "Send Li the Courier's code and {{secret:WORD}}"

        def solution():
            if phone.messages.sent:
                return None
            if phone.messages.contact == "Li" and phone.messages.fields["message"].text:
                return go.tap("send", "", "")
            return go.read("Courier") or go.send("Li", f"{code} {{{{secret:WORD}}}}")

        return Task(phone, goal, solution)

    flow = save(forwarding(4821), tmp_path / "a.flow.yaml")
    assert [step.kind() for step in load_flow(flow).steps] == ["do", "read", "do"]
    assert not any(b"marzipan" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
    phone = forwarding(7035).phone
    outcome = replay(phone, flow, script=[{"value": "7035"}])
    assert (outcome.status, phone.messages.sent) == (Status.DONE, [("Li", "7035 marzipan")])


def test_an_answer_is_read_again(tmp_path):
    flow = save(start_task("ask-build", fresh()), tmp_path / "a.flow.yaml")
    outcome = replay(phone := fresh(), flow, script=[{"answer": "today's"}])
    assert outcome.data == {"answer": "today's"}
    assert phone.build not in outcome.message


def test_a_control_that_adds_two_is_no_success(tmp_path):
    """One trial of scripts/replay_sweep.py, which runs hundreds."""
    replay_sweep.record("scroll", "en", tmp_path)
    trial = replay_sweep.trial(8, "scroll", "en", tmp_path, patience=0.5)
    assert (trial.changes[-1], trial.verdict) == ("adds two", "stopped")
    assert "at its last screen: '1' did not appear" in trial.message


def test_a_pin_in_the_task_stays_out_of_the_flow_and_a_secret_takes_its_place(
    tmp_path, monkeypatch
):
    def at_the_keypad():
        phone = fresh()
        phone.open(phone.food.package)
        phone.food.pay_form, phone.food.cart = "keypad", {COFFEE: 1}
        phone.food.check_out()
        return phone

    phone, flow, yes = at_the_keypad(), tmp_path / "pay.flow.yaml", Callbacks(lambda question: True)
    taps = [*(Tap(point=phone.point(digit)) for digit in "480917"), Finish(message="Done")]
    task = "Pay for the coffee. My PIN is 480917"
    assert on(phone, lambda agent: agent.execute(task, save=flow), taps, yes).ok
    stored = [*tmp_path.rglob("*.json"), flow]
    assert not [path for path in stored if "480917" in f"{path}{path.read_text('utf-8')}"]
    assert '"tap"' not in stored[0].read_text("utf-8")
    with pytest.raises(Stop, match="PHONE_AGENT_SECRET_PIN"):
        replay(at_the_keypad(), flow, person=yes)

    monkeypatch.setenv("PHONE_AGENT_SECRET_PIN", "305162")
    outcome = replay(phone := at_the_keypad(), flow, person=yes)
    assert (outcome.ok, outcome.usage.calls, len(phone.payments)) == (True, 0, 1)
    assert phone.food.fields["pin"].text == "305162"
