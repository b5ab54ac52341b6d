"""Touches that the rules cannot vouch for: a double tap's second half, and an unknown button."""

import json
from pathlib import Path

import pytest

from phone_agent.actions import DoubleTap, Type
from phone_agent.core.errors import LimitReached, Refused
from phone_agent.runs.store import StoredRun
from phone_agent.sandbox.endpoint import Fault

pytestmark = pytest.mark.slow


def with_button(scene, label, on_tap):
    """Show a page with nothing but a main button, where the pay page has its own."""

    def draw(page):
        box = (16, page.height - 72, page.width - 16, page.height - 20)
        page.button(box, label, on_tap, id="main", **scene.phone.food.brand)

    scene.phone.food.draw_me = draw
    scene.phone.food.go("me")


@pytest.mark.parametrize(("label", "questions"), [("Back to my meal", 0), ("Checkout", 1)])
def test_a_double_tap_whose_first_half_opens_pay_does_not_pay(stage, label, questions):
    scene = stage()
    with_button(scene, label, scene.check_out)
    scene.say_yes()
    step = scene.do(DoubleTap(point=scene.phone.point("main")))
    assert step.ok and "Only the first tap" in step.feedback
    assert (scene.phone.food.page, scene.phone.payments) == ("pay", [])
    assert len(scene.questions) == questions


def test_a_harmless_double_tap_is_two_taps(stage):
    scene, taps = stage(), []
    with_button(scene, "Like", lambda: taps.append(1))
    for point in (500, 400), scene.phone.point("main"):
        assert scene.do(DoubleTap(point=point)).feedback == ""
    assert (len(scene.phone.touches), len(taps), scene.questions) == (4, 2, [])


def test_a_secret_that_is_longer_than_the_code_does_not_tap_the_next_page(stage, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_PIN", "97531864")
    scene = stage()
    scene.session.secrets.allow("{{secret:PIN}}")
    scene.check_out("keypad")
    scene.say_yes()
    step = scene.do(Type(text="{{secret:PIN}}"))
    assert (step.ok, len(scene.phone.touches), len(scene.phone.payments)) == (None, 6, 1)


@pytest.fixture
def advised(stage, bare_rig):
    """A scene with an unknown main button, and a general model that gives this reply."""

    def advised(reply, **flags):
        model = bare_rig.model(lambda request: reply)
        scene = stage(general_model="general", general_base_url=model.url, **flags)
        with_button(scene, "Make it mine", lambda: None)
        return scene, model

    return advised


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        ('{"harmless": false, "reason": "It buys."}', "It buys."),
        ("Hm.", "no usable opinion"),
        (Fault(500), "no usable opinion"),
    ],
)
def test_a_second_opinion_that_is_not_a_clear_harmless_asks(advised, reply, says):
    scene, _ = advised(reply)
    with pytest.raises(Refused, match=says):
        scene.do(scene.tap("main"))
    assert not scene.phone.touches


def test_a_second_opinion_is_journalled_and_takes_no_question_away(advised):
    scene, model = advised('{"harmless": true}')
    assert scene.do(scene.tap("main")).ok and "image_url" in json.dumps(model.requests[0])
    records = {record.kind: record for record in StoredRun(scene.session.journal.folder).records}
    assert Path(records["notice"].picture).is_file() and records["called"].purpose == "consent"
    scene.check_out()
    with pytest.raises(Refused):
        scene.do(scene.tap("pay"))
    assert len(model.requests) == 1


def test_a_second_opinion_keeps_to_the_limits(advised):
    scene, model = advised('{"harmless": true}', max_total_tokens=1)
    assert scene.do(scene.tap("main")).ok
    with pytest.raises(LimitReached):
        scene.do(scene.tap("main"))
    assert len(model.requests) == len(scene.phone.touches) == 1
