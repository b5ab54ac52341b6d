"""A task that comes again, on the built-in phone and with a scripted model."""

import json
import shutil

import pytest

from phone_agent import Callbacks, Status, load_settings
from phone_agent.actions import Finish, Launch, Tap, Type
from phone_agent.perception import wording
from phone_agent.routes.reading import read_route
from phone_agent.routes.store import Routes
from phone_agent.sandbox import languages
from phone_agent.sandbox.endpoint import text_of
from tests.routes.conftest import UNGATED
from tests.support import ROOT, run_cli

pytestmark = pytest.mark.slow

FIVE_STEPS_FREE = ["recording"] * 5 + ["model"]


def routes():
    return Routes(load_settings()).all()


def test_a_repeat_and_another_drink_cost_one_call(rig, route):
    for drink in ("Sea Salt Coffee", "Mocha"):
        task = rig.stage(drink=drink)
        outcome = rig.agent().execute(task.goal)
        assert outcome.ok and task.faults() == []
        assert (len(rig.endpoint.requests), outcome.replayed) == (1, 5)
        assert outcome.established_by == ["words"]
        told = text_of(rig.endpoint.requests[0])
        assert f'text="{drink}"' in told and "repeated from an earlier run" in told
    assert [one.run for one in routes()] == [route.name, outcome.run]
    assert sum(file.stat().st_size for file in route.iterdir()) < 150_000


@pytest.mark.skipif("cn" not in languages(), reason="no Chinese font")
def test_the_command_takes_two_calls_with_a_closed_question_and_a_general_model(rig):
    rig.set(lang="cn", general_model="gpt-4o")
    goal = rig.stage(lang="cn", words="在购物车里了").goal
    assert rig.agent(**UNGATED).execute(goal).usage.calls == 8
    task = rig.stage(lang="cn", words="在购物车里了", drink="Mocha")
    done = run_cli(task.goal)
    assert (done.returncode, task.faults(), len(rig.endpoint.requests)) == (0, [], 2)
    assert "省下了 5 次模型调用" in done.stderr


@pytest.mark.parametrize("settings", [{"fresh": True}, {"memory": False}, {"agent": "work"}])
def test_a_run_can_do_without_routes(rig, route, settings):
    goal = rig.stage().goal
    rig.model([Finish()])
    assert rig.agent(**settings).execute(goal).ok and rig.sources() == ["model"]
    assert route.exists()


def test_another_meaning_goes_to_the_model_before_any_action(rig, route):
    goal = rig.stage().goal
    for sentence in (f"Don't {goal}", goal.replace("Coffee", "Coffee without salt")):
        rig.model([Finish()])
        assert rig.agent().execute(sentence).replayed == 0
    assert not rig.phone.touches


def test_a_route_never_says_done_and_is_dropped_when_the_model_says_no(rig, route):
    goal = rig.stage().goal
    rig.model([Finish(message="It is the wrong size.", success=False)])
    assert rig.agent().execute(goal).status is Status.FAILED
    assert rig.sources() == FIVE_STEPS_FREE and routes() == []


def test_a_route_does_not_learn_what_the_model_did_after_its_end(rig, home):
    for script in [Launch(app="Meituan"), Finish()], [Tap(point=(500, 100)), Finish()]:
        rig.stage()
        rig.model(script)
        assert rig.agent(**UNGATED).execute("Open Meituan").ok
    assert rig.sources() == ["recording", "model", "model"] and routes() == []


def test_a_route_that_is_lost_is_mended(rig, route):
    task = rig.stage()
    rig.phone.open(rig.phone.food.package)
    rig.phone.food.search("Sea Salt Coffee")  # the app now comes up on another page
    assert rig.agent().execute(task.goal).ok and task.faults() == []
    assert rig.sources()[-2:] == ["model", "model"]
    assert "The model takes over" in rig.kinds("notice")[0].text
    [mended] = routes()
    assert mended.typed == [] and not route.exists()


def test_a_question_gets_todays_answer(rig):
    for build in ("AP1A.1", "AP2A.7"):
        task = rig.stage("ask-build")
        rig.phone.build = task.answer = build
        outcome = rig.agent().execute(task.goal)
        assert outcome.message == build
    assert rig.sources() == ["recording", "recording", "model"]


def test_the_gate_asks_as_ever(rig):
    for answer in (True, False):
        task = rig.stage("coffee-pay")
        outcome = rig.agent(Callbacks(lambda question, answer=answer: answer)).execute(task.goal)
        assert rig.kinds("asked") and len(rig.phone.payments) == answer
    assert outcome.status is Status.NEEDS_PERSON
    assert outcome.usage.calls == 0 and len(routes()) == 1


def test_a_correction_stops_the_route_and_leaves_none(rig, route):
    goal = rig.stage().goal
    rig.model([Finish()])

    def correct(record):
        if record.kind == "result" and record.step == 1:
            run.say("Stop there, that will do")

    run = rig.agent(listeners=[correct]).start(goal)
    assert run.wait(120).ok and rig.sources() == ["recording", "model"]
    assert [one.run for one in routes()] == [route.name]


@pytest.mark.parametrize(("task", "kept"), [("The same again", 1), ("Open Settings", 2)])
def test_a_follow_up_leaves_a_route_only_if_it_stands_alone(rig, route, task, kept):
    rig.stage()
    rig.model([Launch(app="Settings"), Finish()])
    assert rig.agent().execute(task, follows=route.name).ok and len(routes()) == kept


@pytest.mark.parametrize("task", ["Open it", "Open the menu"])
def test_a_follow_up_that_may_lean_on_the_task_before_follows_no_route(rig, route, task):
    rig.stage()
    rig.model([Launch(app="Settings"), Finish(), Finish()])
    assert rig.agent(**UNGATED).execute(task).ok
    assert rig.agent().execute(task, follows=route.name).replayed == 0


def test_a_route_is_not_followed_past_a_newer_preference(rig, route):
    assert run_cli("memory", "add", "I take my coffee with less ice").returncode == 0
    for replayed in (0, 1):
        goal = rig.stage().goal
        rig.model([Launch(app="Meituan"), Finish()][replayed:])
        assert rig.agent(**UNGATED).execute(goal).replayed == replayed


def test_a_value_that_may_be_a_description_is_typed_by_the_model(rig):
    for words, text in ("hello", "hello"), ("gibberish", "xqzt"):
        rig.stage()
        rig.phone.open(rig.phone.food.package)
        rig.model([Tap(point=rig.phone.point("search_bar")), Type(text=text), Finish()])
        assert rig.agent(**UNGATED).execute(f"Type {words} in the box").ok
    assert rig.sources() == ["model"] * 3


def test_words_that_the_model_composed_are_not_typed_again(rig):
    for reply in ("On my way", "Sorry, not today"):
        rig.stage()
        rig.phone.open(rig.phone.messages.package)
        rig.phone.messages.go("chat")
        rig.phone.messages.contact = "Li"
        tap = [Tap(point=rig.phone.point("message"))] if not routes() else []
        rig.model([*tap, Type(text=reply), Finish()])
        assert rig.agent().execute("Draft an answer here").ok
        assert rig.phone.messages.fields["message"].text == reply
    assert rig.sources() == ["recording", "model", "model"]


def test_a_password_is_in_no_file(rig, home):
    rig.stage()
    rig.phone.open(rig.phone.food.package)
    tap = Tap(point=rig.phone.point("search_bar"))
    rig.model([tap, Type(text="tulip4821"), Finish(message="It is tulip4821")])
    assert rig.agent().execute("Enter the password tulip4821").ok
    assert not any(b"tulip" in file.read_bytes() for file in home.glob("routes/*/*/*"))
    assert [(route.task, route.moves) for route in routes()] == [
        ("Enter the password (not stored)", 1)
    ]


@pytest.mark.parametrize("where", ["keypad", "notice"])
def test_a_pin_is_kept_neither_as_taps_nor_in_a_picture(rig, home, where):
    rig.stage()
    shop, keys = rig.phone.food, []
    rig.phone.open(shop.package)
    if where == "keypad":
        shop.pay_form = "keypad"
        shop.add("Mocha")
        shop.check_out()
        keys = [Tap(point=rig.phone.point(digit)) for digit in "975318"]
    else:
        shop.notice = "Your PIN: 975318"
        shop.search("Mocha")
    rig.phone.open(rig.phone.messages.package)
    rig.model([Launch(app="Settings"), Launch(app="Meituan"), *keys, Finish()])
    agent = rig.agent(Callbacks(lambda question: True))
    assert agent.execute("Pay; my PIN is 975318").ok
    [route] = routes()
    assert [step.action for step in route.steps][1:] == [Launch(app="Meituan")] * bool(keys) + [
        None
    ]
    assert len(list(home.glob("routes/*/*/*.png"))) == len(route.steps)
    assert "975318" not in route.model_dump_json()


@pytest.mark.parametrize(("task", "kept"), [("Pay", [2]), ("Pay with 975318", [])])
def test_a_code_that_no_word_marks_is_not_kept(rig, task, kept):
    rig.stage()
    shop = rig.phone.food
    rig.phone.open(shop.package)
    shop.pay_form = "keypad"
    shop.add("Mocha")
    shop.check_out()
    keys = [Tap(point=rig.phone.point(digit)) for digit in "975318"]
    rig.phone.open(rig.phone.messages.package)
    rig.model([Launch(app="Settings"), Launch(app="Meituan"), *keys, Finish()])
    assert rig.agent(**UNGATED).execute(task).ok and rig.phone.payments
    assert [route.moves for route in routes()] == kept


@pytest.mark.parametrize("task", ["What is the Wi-Fi password?", "打开付款码"])
def test_a_task_that_brings_a_code_to_the_screen_leaves_no_route(rig, task):
    rig.stage()
    rig.model([Launch(app="Settings"), Finish()])
    assert rig.agent(**UNGATED).execute(task).ok and routes() == []


@pytest.mark.parametrize(
    ("name", "content"),
    [("route.json", b"{"), ("route.json", b'{"version": 1}'), ("3.png", b"PNG"), ("3.png", None)],
)
def test_a_damaged_route_is_dropped(rig, route, name, content):
    (route / name).write_bytes(content) if content else (route / name).unlink()
    goal = rig.stage().goal
    rig.model([Finish()])
    assert rig.agent().execute(goal).ok and not route.exists()


def test_a_route_of_format_1_opens(home):
    folder = shutil.copytree(ROOT / "tests/formats/route-1", home / "routes/default/first")
    [route] = routes()
    log = read_route(load_settings(), route, folder)
    assert (route.task, log.message) == ("Open Settings", "Done.")
    assert [move.action for move in log.moves] == [Launch(app="Settings")]
    assert log.last.named(wording.name("Settings"))


def test_a_route_of_a_later_format_is_left_alone(route):
    (route / "route.json").write_text('{"version": 2}')
    assert routes() == [] and route.exists()


def test_routes_are_pruned_by_size_and_a_full_disk_fails_no_run(rig, route, home):
    size = sum(file.stat().st_size for file in route.iterdir())
    rig.stage()
    rig.model([Launch(app="Settings"), Finish(), Launch(app="Meituan"), Finish()])
    assert rig.agent(max_routes_mb=size / 1e6).execute("Open Settings").ok
    assert [one.task for one in routes()] == ["Open Settings"]
    shutil.rmtree(home / "routes")
    (home / "routes").touch()
    assert rig.agent().execute("Open Meituan").ok
    assert "route was not remembered" in rig.kinds("notice")[-1].text


def test_memory_shows_and_forgets_routes(rig, route):
    [shown] = json.loads(run_cli("memory", "show", "--json").stdout)
    assert (shown["kind"], shown["source"]) == ("route", route.name)
    forgot = run_cli("memory", "forget", "sea salt coffee")
    assert forgot.returncode == 0 and shown["id"] in forgot.stdout and not route.exists()
