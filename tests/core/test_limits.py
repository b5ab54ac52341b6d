from itertools import count, cycle

import pytest

from phone_agent import load_settings
from phone_agent.actions import Finish, Launch, Note, Press, Swipe, Tap, Wait
from phone_agent.core.errors import LimitReached
from phone_agent.core.outcome import Usage
from phone_agent.guards.limits import Budget, ShareSpent
from phone_agent.records import Asked, Called, Notice, Started
from phone_agent.sandbox.endpoint import text_of

PRICES = {"autoglm-phone-9b": (1000, 0)}  # a dollar a call
APPS = [Launch(app=name) for name in ("Settings", "Messages", "Meituan", "Taobao", "JD")]


@pytest.mark.parametrize(
    ("flags", "flag"),
    [
        ({"max_steps": 2}, "--max-steps"),
        ({"max_cost": 2, "prices": PRICES}, "--max-cost"),
        ({"max_total_tokens": 2000}, "--max-total-tokens"),
    ],
)
def test_a_limit_stops_the_run_before_the_next_call(rig, flags, flag):
    model = rig.model(APPS)
    outcome = rig.agent(**flags).execute("Open everything")
    assert (outcome.exit_code, len(model.requests)) == (4, 2)
    assert flag in outcome.message
    assert outcome.done == ["1. Launch 'Settings'", "2. Launch 'Messages'"]
    assert outcome.usage.cost == (2 if "prices" in flags else None)


def test_the_time_limit_stops_the_run(rig):
    model = rig.model(APPS)
    outcome = rig.agent(max_time=1e-9).execute("Open everything")
    assert (outcome.exit_code, model.requests) == (4, [])


def test_waiting_for_a_person_or_a_resume_is_not_time():
    budget = Budget(
        load_settings(),
        [
            Started(run="r", task="t", at=0),
            Asked(form="confirm", question="?", answer=True, seconds=500, at=503),
            Started(run="r", task="t", at=9000),
            Notice(text="", at=9004),
        ],
    )
    assert budget.seconds == 7


def test_a_share_runs_out_before_the_whole():
    budget = Budget(load_settings(max_cost=10))
    call = Called(purpose="act", model="m", usage=Usage(calls=1, cost=5))
    with budget.share(0.4), pytest.raises(ShareSpent):
        budget(call)
        budget.check("act")
    budget.check("act")
    budget(call)
    with pytest.raises(LimitReached, match="--max-cost"):
        budget.check("plan")


@pytest.mark.slow
@pytest.mark.parametrize(
    "actions",
    [
        cycle([Tap(point=(500, 700))]),
        (Tap(point=(500 + step % 7, 700 - step % 5)) for step in count()),
        cycle([Launch(app="Settings"), Press(key="home")]),
        cycle([Launch(app="Settings"), Launch(app="Messages"), Press(key="home")]),
        cycle([Launch(app="No such app")]),
        (Wait(seconds=step / 1000) for step in count()),
        cycle([Note()]),
    ],
    ids=["same", "near", "two", "three", "failing", "waiting", "noting"],
)
def test_circles_are_warned_of_and_then_stopped(rig, actions):
    model = rig.model(lambda request: next(actions))
    outcome = rig.agent().execute("Get somewhere")
    warned = ["circles" in text_of(request, -1) for request in model.requests]
    assert outcome.exit_code == 4
    assert len(warned) <= 10
    assert not warned[1] and warned[-1]


@pytest.mark.slow
def test_a_counter_and_a_scroll_are_progress(rig):
    food = rig.phone.food
    rig.phone.open(food.package)
    food.search("coffee")
    add = Tap(point=rig.phone.point("add", row="Sea Salt Coffee"))
    model = rig.model([*[add] * 12, *[Swipe(start=(500, 600), end=(500, 570))] * 6, Finish()])
    assert rig.agent().execute("Twelve coffees").ok
    assert food.cart == {"Sea Salt Coffee": 12}
    assert not any("circles" in text_of(request) for request in model.requests)
