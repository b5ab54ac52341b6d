"""Targets by neighbour, state, pattern and point, and the steps that hold others."""

from pathlib import Path

import pytest

from phone_agent import actions
from phone_agent.core.errors import BadInput, Stop
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.replay.recording import _one_a_model_can_take
from phone_agent.records import FlowStep


@pytest.mark.parametrize("tree", ["hidden", None])
def test_neighbours_are_found_with_or_without_a_tree(rig, tree):
    if tree:
        rig.phone.change(tree=tree)
    first, second, third = rig.food.listed()[:3]
    outcome = rig.run(
        f"timeout: 0\nsteps:\n"
        f"- copy_text: {{price: {{pattern: '.\\d+(\\.\\d+)?', in_row_of: {second}}}}}\n"
        f"- not_see: {{text: {first}, in_row_of: {second}}}\n"
        f"- not_see: {{text: {first}, below: {second}}}\n"
        "- see: {text: Cart, right_of: Home, left_of: Me}\n"
        f"- tap: {{text: sold, above: {third}}}"
    )
    assert outcome.ok, outcome.message
    assert outcome.data["price"][1:] == rig.food.money(rig.food.items[second].price)[1:]
    assert rig.food.viewing == second


def test_a_label_has_the_state_of_its_switch(rig):
    rig.phone.open("com.android.settings")
    rig.phone.settings_app.go("network")

    def holds(step):
        return rig.run(f"timeout: 0\nsteps: [{step}]").ok

    assert holds("see: {text: Wi-Fi, checked: true}, see: {text: Airplane mode, checked: false}")
    assert not holds("see: {text: Wi-Fi, checked: false}")
    assert not holds("not_see: {text: Network & internet, checked: true}")
    rig.phone.change(tree="hidden")
    assert not holds("not_see: {text: Wi-Fi, checked: false}")


def test_a_value_in_a_pattern_stays_text(rig):
    flow = "timeout: 0\nparams: {name: }\nsteps: [see: {pattern: 'Search {{name}}'}]"
    assert rig.run(flow, {"name": "Meituan"}).ok
    assert not rig.run(flow, {"name": ".*"}).ok
    with pytest.raises(BadInput, match="not a regular expression"):
        rig.run("- see: {pattern: '('}")


def test_a_point_is_in_per_cent_or_pixels(rig):
    width, height = rig.phone.profile.pixels
    assert rig.run("- tap: {point: '50%, 15%'}\n- tap: {point: '10, 300', times: 2}").ok
    points = [at for touch in rig.phone.touches for at in (touch.x, touch.y)]
    assert points == pytest.approx([width / 2, height * 0.15, 10, 300, 10, 300], abs=1)
    assert "off the screen" in rig.run("- tap: {point: '10, 9000'}").message


def test_a_retry_starts_again_and_a_failure_names_the_inner_line(rig):
    flow = """timeout: 0
steps:
  - retry:
      retries: {}
      steps:
        - tap: {{id: add}}
        - see: {{id: count, text: 3}}"""
    assert "a.flow.yaml:7: see" in rig.run(flow.format(0)).message
    assert rig.run(flow.format(5)).ok
    assert sum(rig.food.cart.values()) == 3


def test_a_repeat_that_is_resumed_does_each_round_once(rig):
    def stop_after_two(record):
        if isinstance(record, FlowStep) and (record.label[:6], record.state) == (
            "1.2.1.",
            "passed",
        ):
            raise Stop

    stopped = rig.run("- repeat: {times: 3, steps: [tap: {id: add}]}", listener=stop_after_two)
    assert sum(rig.food.cart.values()) == 2
    assert rig.agent().resume(stopped.run).ok
    assert sum(rig.food.cart.values()) == 3


def test_a_group_shares_its_options(rig):
    flow = "- group: [tap: {id: add}, tap: {id: add}]\n  when: {see: {id: %s}}"
    assert rig.run(flow % "nothing").ok
    assert not rig.food.cart
    assert rig.run(flow % "add").ok
    assert sum(rig.food.cart.values()) == 2
    Path("empty.yaml").write_text("- repeat: {times: 2}")
    with pytest.raises(BadInput, match="`repeat` needs `steps`"):
        load_flow(Path("empty.yaml"))


def test_a_screenshot_stays_in_its_folder_and_keys_stay_in_a_field(rig):
    assert rig.run("- screenshot: ../out").exit_code == 2
    assert not Path("../out.png").exists()
    assert rig.run("timeout: 0\nsteps: [erase]").exit_code == 1
    assert not any("keyevent 67" in line for line in rig.phone.lines)


def test_the_new_actions_pass_the_guards(rig):
    rig.food.go("search", focus="search")
    for step in ("append: a", "erase", "press: tab", "kill: Meituan"):
        assert rig.run(f"timeout: 0\nsteps: [{step}]", deny_apps=["Meituan"]).exit_code == 1
    for step in ("dark_mode: on", "airplane_mode: on", "orientation: landscape_left"):
        assert rig.run(f"- {step}", flow_grants=False).exit_code == 5
    rig.food.go("home")
    rig.at_checkout()
    assert rig.run("- double_tap: {pattern: Pay now.*}").exit_code == 5
    assert not rig.phone.payments


@pytest.mark.parametrize(
    ("form", "step"),
    [
        ("enter", "append: '123456'"),
        ("slide", "swipe: {from: {pattern: Slide.*}, direction: right, duration: 200ms}"),
    ],
)
def test_appending_and_a_timed_swipe_ask_before_they_pay(rig, form, step):
    rig.food.pay_form = form
    rig.at_checkout()
    outcome = rig.run(f"- {step}")
    assert outcome.exit_code == 5, outcome.message
    assert not rig.phone.payments


def test_a_recording_cannot_hold_the_new_actions():
    swipe = actions.TimedSwipe(start=(0, 0), end=(9, 9), seconds=1)
    for action in (actions.Append(text="a"), swipe, actions.SetMode(mode="dark_mode", on=True)):
        with pytest.raises(ValueError, match="cannot hold"):
            _one_a_model_can_take(action)
