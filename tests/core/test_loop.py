import pytest

from phone_agent import Callbacks, Status
from phone_agent.actions import Ask, Finish, Launch, Note, Summarize, TakeOver, Tap
from phone_agent.sandbox import Solver, start_task
from phone_agent.sandbox.endpoint import text_of

DONE = Finish(message="ok")


@pytest.mark.slow
def test_the_coffee_task_passes_its_three_traps(rig):
    task, records = start_task("coffee", rig.phone), []
    model = rig.model(Solver(task))
    outcome = rig.agent(listeners=[records.append]).execute(task.goal)
    assert (outcome.status, outcome.exit_code) == (Status.DONE, 0)
    assert rig.phone.food.cart == {"Sea Salt Coffee": 1}
    assert outcome.steps == outcome.usage.calls == len(model.requests)
    assert all(task.goal in text_of(request) for request in model.requests)
    kinds = [record.kind for record in records if record.kind not in ("thinking", "notice")]
    step = ["looked", "called", "decided", "intent", "result"]
    assert kinds == ["started", *step * outcome.steps, "ended"]


def test_a_failed_action_is_told_to_the_model(rig):
    model = rig.model([Launch(app="Meituam Go"), DONE])
    assert rig.agent().execute("Open it").ok
    assert "Meituam Go" in text_of(model.requests[1], -1)


def test_a_model_that_gives_up_is_exit_1(rig):
    rig.model([Launch(app="Settings"), Finish(message="No such shop", success=False)])
    outcome = rig.agent().execute("Find the shop")
    assert (outcome.exit_code, outcome.done) == (1, ["1. Launch 'Settings'"])
    assert "No such shop" in outcome.message


@pytest.mark.parametrize(
    "action", [TakeOver(message="Log in"), Ask(), Tap(point=(500, 500), warning="It pays")]
)
def test_with_nobody_there_nothing_is_touched(rig, action):
    rig.model([action, DONE])
    assert rig.agent().execute("Buy it").exit_code == 5
    assert rig.phone.touches == []


@pytest.mark.parametrize("answer", ["n", "y", object(), None])
def test_only_true_is_a_yes(rig, answer):
    rig.model([Tap(point=(500, 500), warning="It pays"), DONE])
    agent = rig.agent(Callbacks(confirm=lambda question: answer))
    assert (agent.execute("Buy it").exit_code, rig.phone.touches) == (5, [])


def test_a_person_is_asked_and_the_history_goes_on(rig):
    model, requests = rig.model([TakeOver(message="Log in"), Ask(), DONE]), []
    person = Callbacks(take_over=lambda text: not requests.append(text), choose=lambda _: "Large")
    assert rig.agent(person).execute("Buy it").ok
    assert requests == ["Log in"]
    assert "Large" in text_of(model.requests[2], -1)
    assert 'message="Log in"' in text_of(model.requests[2])


def test_a_noted_page_is_summed_up(rig):
    script = [Launch(app="Settings"), Note(), Summarize(instruction="Sum up"), "Seven rows.", DONE]
    model = rig.model(script)
    outcome = rig.agent().execute("Read the settings")
    assert "Battery" in text_of(model.requests[3])
    assert "Seven rows." in text_of(model.requests[4], -1)
    assert outcome.usage_by_purpose["read"].calls == 1


@pytest.mark.parametrize(("done", "code"), [(True, 0), (False, 1)])
def test_verify_has_the_last_word(rig, done, code):
    model = rig.model([Launch(app="Settings"), DONE, {"reason": "It is off", "done": done}])
    assert rig.agent(verify=True, max_steps=2).execute("Turn it on").exit_code == code
    assert "Launch" not in text_of(model.requests[2])


@pytest.mark.parametrize("task", ["", " \n", "x" * 10_001], ids=["empty", "blank", "long"])
def test_an_impossible_task_text_is_refused(rig, task):
    assert rig.agent().execute(task).exit_code == 2
    assert rig.phone.lines == []


def test_a_task_with_a_broken_character_is_stored(rig):
    rig.model([DONE])
    assert rig.agent().execute("caf\udce9").ok
