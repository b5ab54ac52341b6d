"""A yes, a grant or a list of apps covers what it names, and no more."""

import pytest

from phone_agent.actions import Launch, Press, TakeOver, Tap, Type
from phone_agent.core.errors import Refused

pytestmark = pytest.mark.slow


def at_the_code(stage, form):
    scene = stage()
    scene.check_out(form)
    scene.say_yes()
    return scene


@pytest.mark.parametrize("form", ["keypad", "enter"])
def test_one_yes_does_not_pay_the_same_sum_twice(stage, form):
    scene = at_the_code(stage, form)
    code = [scene.tap("1")] * 6 if form == "keypad" else [Type(text="111111"), Press(key="enter")]
    assert all(scene.do(action).ok for action in code)
    scene.check_out(form)
    scene.answer = lambda: False
    with pytest.raises(Refused):
        for action in code:
            scene.do(action)
    assert len(scene.phone.payments) == 1


def test_a_yes_to_a_code_ends_when_the_person_takes_the_phone(stage):
    scene = at_the_code(stage, "keypad")
    for action in scene.tap("1"), TakeOver(), scene.tap("1"):
        assert scene.do(action).ok
    assert len(scene.questions) == 2


def test_a_code_asks_however_it_is_written(stage):
    scene = stage()
    scene.check_out("enter")
    for text in "111 111", "1111111111", "111111a", "1{{secret:REST}}":
        with pytest.raises(Refused):
            scene.do(Type(text=text))


def test_a_denied_app_is_not_opened_as_its_second_copy(stage):
    scene = stage(deny_apps="美团")
    scene.phone.change(dual_apps=True)
    scene.phone.go_home()
    assert "settings do not let you" in scene.do(Launch(app="美团分身")).feedback


def test_a_denied_app_that_comes_to_the_front_is_not_touched(stage):
    scene = stage(confirm="never", deny_apps="com.android.settings")
    phone = scene.phone
    step = scene.do(scene.tap("search_bar"), lambda: phone.open(phone.settings_app.package))
    assert step.ok is False and not phone.touches


def test_a_question_does_not_quote_a_masked_secret(stage, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_WORD", "Tulip Garden")
    scene = stage(confirm="all")
    scene.phone.food.go("login")
    scene.phone.food.fields["username"].set("TULIP GARDEN")  # as a field or OCR may change it
    with pytest.raises(Refused):
        scene.do(Tap(point=(200, scene.phone.point("username")[1])))
    assert "tulip" not in scene.questions[0].lower()


def test_a_dump_that_is_cut_off_does_not_end_the_run(stage):
    scene, cuts = stage(), []

    class Commands(list):
        def append(self, command):
            if command[0] == "uiautomator":
                cuts.append(command)
                raise ConnectionAbortedError

    scene.phone.commands = Commands()
    scene.phone.food.search("coffee")
    assert scene.do(scene.tap("back")).ok
    assert len(cuts) == 1
