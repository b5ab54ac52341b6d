"""Flows on the built-in phone, through the real loop, guards and device layer."""

import threading
from pathlib import Path

import pytest

from phone_agent.actions import Finish, Press
from phone_agent.core.errors import BadInput, Status
from phone_agent.core.person import Callbacks
from phone_agent.records import Decided, FlowStep, Intent, Result
from phone_agent.sandbox.endpoint import Endpoint, text_of
from tests.support import ROOT

pytestmark = pytest.mark.slow


def test_the_login_example_logs_in_and_stores_no_secret(rig, home, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_PASSWORD", rig.food.account[1])
    outcome = rig.agent().replay(ROOT / "examples/shop/login.flow.yaml")
    assert outcome.ok, outcome.message
    assert rig.food.logged_in
    assert outcome.usage.calls == 0
    assert {one.decision.source for one in rig.records if isinstance(one, Decided)} == {"flow"}
    assert not any(b"tulip" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_the_steps_that_set_a_phone_up(rig):
    Path("shop.apk").write_bytes(b"PK\x03\x04")
    outcome = rig.run("""
        app: Meituan
        steps:
          - install: shop.apk
          - permissions: {camera: allow}
          - open_link: meituan://search?q=tea
          - see: Lemon Tea
          - stop
          - launch: Messages
          - long_press: Li
          - see: Cancel
    """)
    assert outcome.ok, outcome.message
    assert rig.phone.installed
    assert "android.permission.CAMERA" in rig.food.permissions
    assert not rig.food.running
    assert rig.phone.touches[-1].kind == "hold"


def test_scrolling_finds_a_far_row_with_no_tree_and_stops_at_the_end(rig):
    rig.phone.change(tree="hidden")
    rig.food.search("coffee")
    last = rig.food.listed()[-1]
    assert rig.phone.find(last) is None
    outcome = rig.run(f"- scroll_until: {last}\n- scroll_until: Pizza")
    assert rig.states() == ["passed", "failed"]
    assert 'The list ended before "Pizza"' in outcome.message


def test_a_swipe_moves_the_finger_that_way(rig):
    rig.food.search("coffee")
    assert rig.run("- swipe: up").ok
    assert rig.food.scrolls["results"] > 0


def test_id_and_index_pick_a_row(rig):
    assert rig.run("- tap: {id: add, index: 2}").ok
    assert rig.food.cart == {"Jasmine Tea": 1}


def test_an_id_is_not_taken_for_absent_when_there_is_no_tree(rig):
    rig.phone.change(tree="busy")
    outcome = rig.run("- not_see: {id: search_bar, timeout: 0}")
    assert outcome.status is Status.FAILED
    assert "no UI tree" in outcome.message


def test_steps_wait_for_the_screen(rig):
    changes = [lambda: rig.food.go("cart"), rig.food.back]

    def later(record):
        if isinstance(record, FlowStep) and record.state == "started":
            threading.Timer(0.5, changes.pop(0)).start()

    assert rig.run("timeout: 90\nsteps: [see: Your cart, not_see: Your cart]", listener=later).ok
    assert rig.food.page == "home"


def test_a_failure_says_where_and_what_was_there_and_still_tears_down(rig):
    outcome = rig.run("""\
        timeout: 0
        steps:
          - tap: Pizza
            optional: true
          - tap: Cart
            when: {see: Pizza}
          - see: Americano
            when: {not_see: Pizza}
          - see: Jasmin Tee
          - tap: Cart
        teardown:
          - see: Pizza
          - press: home
    """)
    assert outcome.exit_code == 1
    assert "a.flow.yaml:9: see: Jasmin Tee" in outcome.message
    assert 'The nearest is "Jasmine Tea"' in outcome.message
    assert rig.states() == ["skipped", "skipped", "passed", "failed", "failed", "passed"]
    assert not rig.phone.touches
    assert rig.phone.front is rig.phone.launcher


def test_a_failed_teardown_fails_the_flow(rig):
    assert rig.run("steps: [hide_keyboard]\nteardown: [launch: Nonesuch]").exit_code == 1


def test_the_time_limit_ends_a_wait(rig):
    assert rig.run("- see: {text: Pizza, timeout: 600}", max_time=0.3).status is Status.LIMIT


def test_what_is_read_is_a_value_for_later_steps_and_stays_text(rig):
    Path("part.yaml").write_text("- read: {price: 'The price of {{what}}'}", encoding="utf-8")
    rig.food.go("search", focus="search")
    replies = [{"price": "{{code}} 1.10"}, {"reason": "It is there.", "holds": True}]
    with Endpoint(replies) as endpoint:
        outcome = rig.run(
            """
            params: {code: 007, tail: x}
            steps:
              - include: {file: part.yaml, params: {what: "tea {{code}}"}}
              - type: "{{price}} {{tail}}"
              - check: The field holds {{code}}
            """,
            {"tail": "$(id) {{price}}"},
            base_url=endpoint.url,
        )
    assert outcome.data == {"price": "{{code}} 1.10"}
    assert rig.food.fields["search"].text == "{{code}} 1.10 $(id) {{price}}"
    assert "The price of tea 007" in text_of(endpoint.requests[0])
    assert "The field holds 007" in text_of(endpoint.requests[1])


@pytest.mark.parametrize(
    ("step", "reply", "cause"),
    [
        ("check: It is empty", {"reason": "It has five rows.", "holds": False}, "five rows"),
        ("read: {price: The total}", {"price": None}, "did not find this on the screen"),
        ("read: {code: The code}", {"code": "{{secret:PIN}}"}, "a screen cannot give"),
        ("do: Order a pizza", Finish(message="None here", success=False), "None here"),
    ],
)
def test_a_model_can_fail_a_step(rig, step, reply, cause):
    with Endpoint([reply]) as endpoint:
        outcome = rig.run(f"- {step}", base_url=endpoint.url)
    assert (outcome.exit_code, len(endpoint.requests)) == (1, 1)
    assert cause in outcome.message


def test_a_do_step_is_free_the_second_time(rig):
    with Endpoint([Press(key="home"), Finish(message="Done.")]) as endpoint:
        assert rig.run("- do: Go home", base_url=endpoint.url).usage.calls == 2
    rig.phone.open(rig.food.package)
    again = rig.run("- do: Go home")
    assert (again.ok, again.usage.calls, rig.phone.front) == (True, 0, rig.phone.launcher)


@pytest.mark.parametrize(
    ("text", "params", "cause"),
    [
        ("- type: '{{secret:PIN}}'", {}, "Set PHONE_AGENT_SECRET_PIN"),
        ("params: {a: '{{secret:PIN}}'}\nsteps: [type: '{{a}}']", {}, "PHONE_AGENT_SECRET_PIN"),
        ("params: {a: 1}\nsteps: [type: '{{a}}']", {"a": "{{secret:PIN}}"}, "cannot be set to a"),
        ("params: {drink: tea}\nsteps: [see: A]", {"drnk": "x"}, "Did you mean `drink`"),
        ("params:\n  day:\nsteps: [see: A]", {}, "--set day=VALUE"),
        ("- install: absent.apk", {}, "no file"),
        ("- open_link: 'a://b?c={{secret:PIN}}'", {}, "A secret is only typed"),
        ("params: {a: '{{secret:PIN}}'}\nsteps: [open_link: '{{a}}']", {}, "only typed"),
    ],
)
def test_what_is_missing_is_told_before_the_phone_is_touched(rig, text, params, cause):
    with pytest.raises(BadInput, match=cause):
        rig.run(text, params)
    assert not rig.phone.lines


@pytest.mark.parametrize(
    ("text", "paid"),
    [
        ("- tap: {id: pay, optional: true}", False),
        ("- see: Total\n  grant: Pay\n- tap: {id: pay}\n  grant: Delete", False),
        ("grant: [Pay now]\nsteps: [tap: {id: pay}]", True),
    ],
)
def test_only_a_written_grant_of_that_control_pays(rig, text, paid):
    rig.at_checkout()
    outcome = rig.run(text)
    assert outcome.status is (Status.DONE if paid else Status.NEEDS_PERSON), outcome.message
    assert len(rig.phone.payments) == paid


def test_a_refused_flow_resumes_at_its_step_with_what_it_had_read(rig):
    rig.at_checkout()
    text = "steps: [read: {sum: The sum}, tap: {id: pay}, see: '{{sum}}']\nteardown: [press: home]"
    with Endpoint([{"sum": "23"}]) as endpoint:
        assert rig.run(text, base_url=endpoint.url).status is Status.NEEDS_PERSON
    outcome = rig.agent(person=Callbacks(confirm=lambda question: True)).resume()
    assert (outcome.ok, outcome.data, len(rig.phone.payments)) == (True, {"sum": "23"}, 1)


def interrupt_at(kind, step):
    def listener(record):
        if isinstance(record, kind) and record.step == step:
            raise KeyboardInterrupt

    return listener


def test_a_resumed_flow_never_taps_twice(rig):
    Path("part.yaml").write_text("- tap: {id: add}\n- tap: {id: add, index: 1}", encoding="utf-8")
    text = "- include: part.yaml\n  when: {not_see: {id: count}}\n- tap: Cart"
    assert rig.run(text, listener=interrupt_at(Decided, 2)).status is Status.INTERRUPTED
    assert rig.agent().resume().ok
    assert rig.food.cart == {"Americano": 1, "Coconut Latte": 1}


def test_a_tap_that_may_have_landed_goes_to_a_person(rig):
    # The listener comes before the journal, so the run is stored with an intent and no result.
    rig.run("- tap: {id: add}", listener=interrupt_at(Result, 1))
    assert any(isinstance(record, Intent) for record in rig.records)
    assert rig.agent().resume().status is Status.NEEDS_PERSON
    assert rig.agent(person=Callbacks(take_over=lambda request: True)).resume().ok
    assert rig.food.cart == {"Americano": 1}


def test_a_flow_that_was_edited_is_not_resumed(rig):
    rig.run("- tap: {id: add}\n- press: home", listener=interrupt_at(Decided, 2))
    Path("a.flow.yaml").write_text("- see: Me\n- tap: {id: add}\n- press: home", encoding="utf-8")
    assert rig.agent().resume().status is Status.BAD_INPUT
    assert rig.food.cart == {"Americano": 1}
