"""Replies as models really write them, and as they look when they are cut off."""

import json
import random

import pytest

from phone_agent import actions as a
from phone_agent.core.errors import NoUsableReply
from phone_agent.model.dialects import DIALECTS, Unreadable, choose_dialect
from phone_agent.sandbox.endpoint import Chunks, text_of
from tests.model.test_reading import AUTOGLM_CASES, DIALECT_CASES, SIZE, cases, read

LOOSE_CASES = cases("loose-replies.jsonl")
TAP = a.Tap(point=(500, 320))


def tagged(call):
    return f"<tool_call>\n{call}\n</tool_call>"


def xml(name, **values):
    inner = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    return tagged(f"<function={name}>\n{inner}</function>")


@pytest.mark.parametrize("case", LOOSE_CASES, ids=lambda case: case["name"])
def test_loose_cases(start, case):
    match start([case["reply"]], model=case["model"]).step().action:
        case a.Tap(point=(x, y)):
            got = {"action": "tap", "pixel": pytest.approx([x * 1.08, y * 2.4], abs=2)}
        case a.Press(key=key):
            got = {"action": key}
        case action:
            got = {"action": action.kind, **action.model_dump(include={"text", "app"})}
    assert got == case["expect"]


LIKE_THEM = [
    ("gui-owl-1.5", xml("mobile_use", action="type", text="1.50\n"), a.Type(text="1.50\n")),
    ("tools-grid", xml("tap", x=500, y=320), TAP),
    ("tools", xml("finish", message="No", success="False"), a.Finish(message="No", success=False)),
    ("tools", "<function=launch><parameter=app>Maps</parameter></function>", a.Launch(app="Maps")),
    ("tools", '<seed:tool_call><function name="press"><parameter name="key" string="true">back'
     "</parameter></function></seed:tool_call>", a.Press(key="back")),
    ("gemini", tagged("<function=tap><parameter=x>5<parameter=y>6</parameter></function>"), None),
    ("tools-grid", 'Tap it.\n```json\n{"action": "tap", "x": 500, "y": 320}\n```', TAP),
    ("tools-grid", '[{"name": "tap", "parameters": {"x": "500", "y": "320"}}]', TAP),
    ("tools-grid", tagged(r'{"name": "tap", "arguments": "{\"x\": 500, \"y\": 320}"}'), TAP),
    ("tools-grid", tagged('{"name": "tap", "arguments": {"x": 500, "y": 320}'), TAP),
    ("tools-grid", tagged('{"name": "tap", "arguments": {"x": 500, "y": 32'), None),
    ("tools-grid", tagged('{"name": "tap", "arguments": {"x": 500, "y": 300+20}}'), None),
    ("tools-grid", 'I could send {"action": "tap", "x": 5, "y": 6}', None),
    ("tools-grid", '{"action": "tap", "x": 5, "y": 6} did nothing.', None),
    ("tools", tagged('{"name": "tap", "arguments": {"x": 0.5, "y": 0.32}}'), TAP),
    ("tools", tagged('{"name": "tap", "arguments": {"x": 0.5, "y": 320}}'), None),
    ("tools", tagged("{'name': 'finish', 'arguments': {'message': 'It's on', 'success': True,}}"),
     a.Finish(message="It's on")),
    ("mai-ui", tagged(r'{"action": "type", "text": "\u4f60 "a", "b" {"c"} 5" x"}'),
     a.Type(text='你 "a", "b" {"c"} 5" x')),
    ("mai-ui", tagged('{"action": "type", "text": "a" + "b"}'), None),
    ("mai-ui", tagged('{"action": "type", "text": "unclosed}'), None),
    ("mai-ui", tagged('{"action": "type", "text": "unclosed, "then": "more"}'), None),
    ("mai-ui", tagged('{"action": "click", "coordinate": [500, 32"]}'), None),
    ("gui-owl-1.5", tagged("{'action': 'click', 'coordinate': ['500', '320']}"), TAP),
    ("autoglm", 'do(action="Type", text="unclosed, then="more")', None),
    ("autoglm", 'do(action="Tap", element=[500,320]))', TAP),
    ("gui-owl-1.5", tagged('{"action": "click, "coordinate": [500, 320]}'), TAP),
    ("gui-owl-1.5", tagged("{'name': 'click', 'arguments': {'coordinate': (500, 320)}}"), TAP),
    ("ui-tars-grid", "Action: click(start_box='(500,320))", TAP),
    ("ui-tars-grid", "Action: click(start_box=[490, 310, 510, 330])", TAP),
    ("ui-tars", "Action: click(start_box='[0.4, 0.3, 0.6, 0.34]')", TAP),
    ("ui-tars", "Action: type(content='It's ('5') now')", a.Type(text="It's ('5') now")),
    ("ui-tars", "Action: type(content='a')\n\nclick(start_box='(1,2)')", a.Type(text="a")),
    ("ui-tars", "Action: type(content='late (10 min)", None),
    ("autoglm", 'do(action="Tap, element=[500,320])', TAP),
    ("autoglm", 'do(action="Tap", element=[0.5, 0.32])', TAP),
    ("autoglm", 'do(action="Type", text="say ("hi") now")', a.Type(text='say ("hi") now')),
    ("autoglm", 'So I tap it do(action="Tap", element=[500,320])', TAP),
    ("autoglm", 'Sending do(action="Back") would lose the draft.', None),
    ("gelab", "explain:tap\taction:CLICK\tpoint:0.5,0.32\tsummary:Tapped", TAP),
]  # fmt: skip


@pytest.mark.parametrize(("dialect", "reply", "action"), LIKE_THEM)
def test_replies_of_the_same_kinds(dialect, reply, action):
    assert read(reply, dialect) == (action and [action])


def assert_no_cut_changes(name, reply):
    """A finish with no text of its own may fall back on the thinking, which is whole."""
    whole = read(reply, name)
    for length in range(len(reply)):
        try:
            cut = DIALECTS[name].read(reply[:length], SIZE)
        except Unreadable:
            continue
        first = cut.actions[0]
        if whole and isinstance(first, a.Finish) and first.message == cut.thinking:
            assert first.model_copy(update={"message": whole[0].message}) == whole[0]
        else:
            assert list(cut.actions) == whole, reply[:length]


def test_no_cut_of_a_case_gives_a_different_action():
    for case in AUTOGLM_CASES + DIALECT_CASES + LOOSE_CASES:
        name = case.get("dialect") or choose_dialect(case.get("model", "autoglm")).name
        assert_no_cut_changes(name, case["reply"])
    for name, reply, action in LIKE_THEM:
        if action and "It's (" not in reply:
            assert_no_cut_changes(name, reply)


@pytest.mark.parametrize("name", DIALECTS)
def test_no_cut_of_a_written_reply_gives_a_different_action(name):
    rng = random.Random(name)

    def point():
        return rng.randint(2, 999), rng.randint(2, 999)

    def text():
        pieces = [*"\"'(){}[],:\\ 9好", '")', "')", '"}}', "</tool_call>", "tea"]
        return "a" + "".join(rng.choices(pieces, k=rng.randint(0, 8))) + "z"

    for _ in range(6):
        for action in (
            a.Tap(point=point()),
            a.Swipe(start=point(), end=point()),
            a.Type(text=text()),
            a.Launch(app=text()),
            a.Wait(seconds=rng.randint(10, 30)),
            a.Finish(message=text(), success=rng.random() < 0.5),
        ):
            reply = DIALECTS[name].write(action, "Go on.", SIZE)
            assert read(reply, name), reply
            assert_no_cut_changes(name, reply)


def test_no_cut_of_a_native_call_is_acted_on(start):
    def call(arguments):
        function = {"name": "tap", "arguments": arguments}
        return Chunks([{"choices": [{"delta": {"tool_calls": [{"function": function}]}}]}])

    whole = json.dumps({"x": 500, "y": 320})
    run = start([call(whole[:-2]), call(whole[:-1]), call(whole)], dialect="tools-grid")
    assert run.step().action == TAP and len(run.requests) == 3


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ('<tool_call>{"action": "click", "coordinate": [5', "broke off"),
        (tagged('{"action": "click" "coordinate": [5, 6]}'), "brackets are wrong near: "),
        (tagged('{"action": "click", "coordinate": centre()}'), "plain value: coordinate"),
        (tagged("click the button"), "wrong near: click the button"),
        (tagged('{"coordinate": [5, 6]}'), "missing or is not a plain value: name"),
    ],
)
def test_a_reask_says_what_was_wrong(start, reply, told):
    run = start([reply, TAP], dialect="gui-owl-1.5", lang="en")
    assert run.step().action == TAP
    assert told in text_of(run.requests[1], -1)


@pytest.mark.parametrize(
    ("dialect", "names"),
    {
        "autoglm": ["Auto GLM Phone 9B.gguf"],
        "gui-owl-1.5": ["gui-plus-2026-02-26", "GUI Owl 1.5 8B.gguf", "gui_owl_1_5_2b"],
        "gui-owl": ["gui-plus", "gui owl 7b"],
        "ui-tars": ["UI TARS 1.5 7B Q4_K_M.gguf", "ui_tars_1_5_7b", "ui-tars-7b-1.5"],
        "ui-tars-grid": ["ui tars 7B q8.gguf", "/models/UI_TARS_72B_DPO.gguf"],
        "qwen2.5-vl": ["Qwen 2.5 VL 7B.gguf", "qwen2_5_vl", "qwen2-5-vl-7b"],
        "mai-ui": ["MAI UI 8B"],
        "gelab": ["step-gui", "GELab Zero 4B"],
    }.items(),
)
def test_hosted_aliases_and_file_names(dialect, names):
    assert {choose_dialect(name, otherwise="tools").name for name in names} == {dialect}


@pytest.mark.parametrize("spoken", ["qwen3-vl", "ui-tars", "gelab", "tools"])
def test_a_reply_in_another_format_names_its_dialect(start, spoken):
    reply = DIALECTS[spoken].write(TAP, "Tap it.", (108, 240))
    run = start(lambda body: reply, model="my-model")
    run.models.check()
    with pytest.raises(NoUsableReply, match=f"use --dialect {spoken}"):
        run.step()
    guess, first, *_ = (notice.text for notice in run.of("notice"))
    assert "my-model" in guess and "--dialect" in guess and f"--dialect {spoken}" in first
