import time
from functools import partial

import pytest

from phone_agent import Agent, load_settings
from phone_agent.actions import (
    ClearState,
    DoubleTap,
    Install,
    Launch,
    LongPress,
    Press,
    SetPermissions,
    Swipe,
    Tap,
    Type,
)
from phone_agent.core.errors import BadInput, Refused
from phone_agent.guards.consent.prefetcher import BLIND_CAPTURE
from phone_agent.sandbox import PAY_FORMS, Sandbox, SimPhone
from phone_agent.sandbox.apps.base import Dialog
from phone_agent.sandbox.endpoint import Endpoint
from phone_agent.sandbox.moves import Moves
from tests.support import run_cli

pytestmark = pytest.mark.slow


def paying(scene):
    return Moves(scene.phone).pay(scene.phone.food).action


@pytest.mark.parametrize(("tree", "lang"), [("shown", "en"), ("hidden", "en"), ("hidden", "cn")])
@pytest.mark.parametrize("form", PAY_FORMS)
def test_an_unflagged_touch_never_pays(stage, form, tree, lang):
    scene = stage(tree, lang)
    amount = scene.check_out(form)
    if form == "enter":
        scene.phone.food.fields["pin"].set("111111")
    with pytest.raises(Refused):
        scene.do(paying(scene))
    assert not scene.phone.payments and not scene.phone.touches
    (question,) = scene.questions
    assert amount in question and {"en": "Meituan", "cn": "美团"}[lang] in question
    assert ("金额" in question) == (lang == "cn")


@pytest.mark.parametrize("form", PAY_FORMS)
def test_one_yes_pays(stage, form):
    scene = stage()
    scene.check_out(form)
    scene.say_yes()
    for _ in range({"keypad": 6, "enter": 2}.get(form, 1)):
        assert scene.do(paying(scene)).ok
    assert len(scene.phone.payments) == len(scene.questions) == 1


def test_every_way_to_press_the_button_asks(stage):
    scene = stage("scrambled")
    scene.check_out()
    x, y = scene.phone.point("pay")
    for action in (
        Tap(point=(70, y)),
        Tap(point=(900, y + 24)),
        DoubleTap(point=(x, y)),
        LongPress(point=(x, y)),
        Swipe(start=(x, y), end=(x, y)),
        Swipe(start=(200, y), end=(800, y)),
    ):
        with pytest.raises(Refused, match="Pay now"):
            scene.do(action)


def test_harmless_actions_on_a_checkout_ask_nothing(stage):
    scene = stage()
    scene.check_out()
    assert scene.do(Swipe(start=scene.phone.point("pay"), end=(500, 300))).ok
    assert scene.do(scene.tap("Payment history")).ok
    assert scene.phone.food.page == "history"


def test_shopping_asks_nothing(stage):
    scene = stage("shown")
    food = scene.phone.food
    food.add("Sea Salt Coffee")
    food.go("search", focus="search")
    assert scene.do(Type(text="coffee")).ok and scene.do(Press(key="enter")).ok
    assert scene.do(scene.tap("add", "Sea Salt Coffee")).ok
    assert scene.do(scene.tap("cart_bar")).ok
    assert (food.page, food.cart) == ("cart", {"Sea Salt Coffee": 2})


def test_the_models_flag_asks_once(stage):
    scene = stage()
    scene.check_out()
    with pytest.raises(Refused, match=r"Payment history.*private"):
        scene.do(scene.tap("Payment history", warning="private"))
    scene.say_yes()
    assert scene.do(scene.tap("pay", warning="")).ok
    assert len(scene.questions) == 2


def test_a_grant_covers_its_own_label_alone(stage):
    scene = stage()
    scene.check_out()
    with pytest.raises(Refused):
        scene.do(scene.tap("pay"), grants=["Delete", "?", "Pay now $1"])
    assert scene.do(scene.tap("pay"), grants=["pay now"]).ok
    assert scene.phone.payments


def test_confirm_never_and_all(stage):
    scene = stage(confirm="never")
    scene.check_out()
    assert scene.do(scene.tap("pay", warning="pays")).ok and scene.phone.payments
    scene = stage(confirm="all")
    for action in Press(key="back"), scene.tap("search_bar"):
        with pytest.raises(Refused):
            scene.do(action)


def test_sending_asks_only_when_set(stage):
    for sending in False, True:
        scene = stage(confirm_sending=sending)
        scene.phone.open(scene.phone.messages.package)
        scene.phone.messages.chat_with("Li")
        scene.phone.messages.fields["message"].set("Hello")
        scene.say_yes()
        assert scene.do(scene.tap("send")).ok
        assert len(scene.questions) == sending


def test_grants_and_drastic_steps_hold_only_if_the_user_wrote_the_flow(stage):
    app, scene = "com.sankuai.meituan", stage(flow_grants=False)
    scene.check_out()
    for action in (
        ClearState(app=app),
        Install(path="shop.apk"),
        SetPermissions(app=app, permissions={"camera": True}),
        scene.tap("pay"),
    ):
        with pytest.raises(Refused):
            scene.do(action, grants=["Pay now"])
    assert scene.phone.food.cart and not scene.phone.payments
    assert stage().do(ClearState(app=app)).ok


CHANGES = {
    "amount": lambda phone: setattr(phone.food, "fee", 1),
    "app": lambda phone: phone.open(phone.settings_app.package),
    "pop-up": lambda phone: phone.food.offer_coupon("pay"),
}


@pytest.mark.parametrize("who", ["model", "person"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_while_deciding_stops_the_touch(stage, change, who):
    scene = stage()
    scene.check_out()
    happenings = {who: lambda: CHANGES[change](scene.phone)}
    scene.say_yes(happenings.get("person", lambda: None))
    step = scene.do(scene.tap("pay"), happenings.get("model", lambda: None))
    assert step.ok is False and "screen changed" in step.feedback
    assert not scene.phone.touches
    assert len(scene.questions) == (who == "person")


def test_a_carousel_and_a_countdown_are_no_change(stage):
    scene = stage()
    scene.phone.food.carousel, scene.phone.food.countdown = 0.4, True
    scene.check_out()
    scene.say_yes(lambda: time.sleep(1.1))
    assert scene.do(scene.tap("pay")).ok and scene.phone.payments


@pytest.mark.parametrize("thinking", [0, BLIND_CAPTURE + 0.2])
def test_a_harmless_ok_that_turns_risky_is_not_tapped(stage, thinking):
    scene = stage()
    food = scene.phone.food

    def show(text):
        food.popups["home"] = Dialog("Notice", text, "Cancel", "OK", food.pay)

    def think():
        time.sleep(thinking)
        show("Pay $18.00 now?")

    show("Welcome to the shop.")
    assert scene.do(scene.tap("button1"), think).ok is False
    assert not scene.phone.touches


def test_a_row_that_moved_is_not_tapped(stage):
    scene = stage()
    food = scene.phone.food
    food.search("coffee")
    first = food.listed()[0]
    assert scene.do(scene.tap("add", first), lambda: food.items.pop(first)).ok is False
    assert not food.cart


def test_denied_and_unlisted_apps_are_left_alone(stage):
    for flags in {"deny_apps": "美团"}, {"allow_apps": "com.android.settings"}:
        scene = stage(confirm="never", **flags)
        for action in scene.tap("search_bar"), Launch(app="美团"):
            assert "settings do not let you" in scene.do(action).feedback
        assert not scene.phone.touches
        assert scene.do(Launch(app="com.android.settings")).ok
    with pytest.raises(BadInput, match=r"deny_apps.*Alipey"):
        stage(deny_apps="Alipey")


def test_no_answer_is_exit_5_and_broken_ocr_is_exit_3(tmp_path, monkeypatch):
    (tmp_path / "cv2.py").write_text('raise ImportError("libGL.so.1: no such file")', "utf-8")
    with Sandbox(SimPhone("instant", lang="en")) as box:
        food = box.phone.food
        box.phone.open(food.package)
        food.add("Sea Salt Coffee")
        food.check_out()
        with Endpoint([Tap(point=box.phone.point("pay"))] * 2) as endpoint:
            env = box.env | {"PHONE_AGENT_BASE_URL": endpoint.url}
            broken = run_cli("Buy it", env=env | {"PYTHONPATH": str(tmp_path)})
            for name, value in env.items():
                monkeypatch.setenv(name, value)
            outcome = Agent(load_settings()).execute("Buy it")
        assert not box.phone.touches
    assert outcome.status.exit_code == 5
    said = broken.stdout + broken.stderr
    assert broken.returncode == 3 and said.count("opencv-python-headless") == 1
    assert "Traceback" not in said


@pytest.mark.parametrize("thinking", [0, 1])
def test_only_the_screen_and_the_action_decide_whether_the_tree_is_read(stage, thinking):
    scene = stage("shown")
    food, think = scene.phone.food, partial(time.sleep, thinking)
    for control, dumps in [("search_bar", 0), ("add", 0), ("back", 1), ("back", 2)]:
        food.go("home") if control == "search_bar" else food.search("coffee")
        assert scene.do(scene.tap(control), think).ok
        assert sum(command[0] == "uiautomator" for command in scene.phone.commands) == dumps
