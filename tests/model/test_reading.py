import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
from phone_agent.actions.handler import parse_action

from phone_agent import actions as a
from phone_agent.model.dialects import DIALECTS, Unreadable

AUTOGLM = DIALECTS["autoglm"]
SIZE = (1092, 2408)


def cases(name):
    lines = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


AUTOGLM_CASES, DIALECT_CASES = cases("autoglm-replies.jsonl"), cases("dialect-replies.jsonl")


def read(reply, dialect="autoglm", size=SIZE):
    try:
        return list(DIALECTS[dialect].read(reply, size).actions)
    except Unreadable:
        return None


@pytest.mark.parametrize("case", AUTOGLM_CASES, ids=lambda case: case["name"])
def test_autoglm_cases(case):
    try:
        got = parse_action(case["reply"])
    except ValueError:
        got = {"reask": True}
    else:
        got.setdefault("action", got.pop("_metadata"))
    if "duration" in got:
        got["seconds"] = float(got.pop("duration").split()[0])
    assert got == case["expect"]


@pytest.mark.parametrize("case", DIALECT_CASES, ids=lambda case: case["name"])
def test_dialect_cases(case):
    def pixel(point):
        pairs = zip(point, case["screen"], strict=True)
        return pytest.approx([min(int(v / 1000 * side), side - 1) for v, side in pairs], abs=2)

    match read(case["reply"], case["dialect"], tuple(case["image"])):
        case None:
            got = {"reask": True}
        case [a.Tap(point=point)]:
            got = {"action": "tap", "pixel": pixel(point)}
        case [a.Swipe(start=start, end=end) | a.Drag(start=start, end=end)]:
            got = {"action": "swipe", "start": pixel(start), "end": pixel(end)}
        case [a.Press(key=key)]:
            got = {"action": key}
        case [action]:
            got = {"action": action.kind, **action.model_dump(include={"text", "app"})}
            assert getattr(action, "success", True)
    assert got == case["expect"]


@pytest.mark.parametrize(
    "text",
    [
        'say ("hi") now',
        'a 5" screen',
        'smile :") ok',
        'end with finish(message="ok") always',
        "use </think> and <answer> and </answer>",
        'set "a", b="c" now',
        "C:\\Users\\小王",
        "{{secret:PIN}}",
        "```py\nx\n```",
        "",
    ],
)
@pytest.mark.parametrize("form", ["{}", "<think>Type it.</think><answer>{}</answer>\n"])
def test_text_survives_unescaped(text, form):
    assert read(form.format(f'do(action="Type", text="{text}")')) == [a.Type(text=text)]


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ('<think>So I go back.\ndo(action="Back")', a.Press(key="back")),
        ('<think>Maybe do(action="Back"), but then', None),
        ('Not do(action="Home").</think>do(action="Back")', a.Press(key="back")),
        ('Maybe do(action="Home").</think>No.', None),
        ('<answer>do(action="Back")</answer> Later do(action="Home")', a.Press(key="back")),
        ('<answer>do(action="Back")\ndo(action="Home")</answer>', None),
        ('do(action="Back") failed, so\ndo(action="Tap", element=[1', None),
        ('do(action="Back") failed, so\ndo(act', None),
        ('finish(message="It says do(action="Back") and', None),
        ('The page says "do(action="Home")"', None),
        ('do(action="Type", text="a" + "b")', None),
        ('do(action="Type", text="a" * 3)', None),
        ('do(action="Type", text=f"{1}")', None),
        ('do(action="Type", text=)', None),
        ('do(action="Type", text=42)', a.Type(text="42")),
        ('do(action="Tap", element=[1,2,3])', None),
        ('do(action="Tap", element=[1e2,2])', None),
        ('do(action="Tap", element=[1000,1000])', a.Tap(point=(1000, 1000))),
        ('do(action="Tap", element=[1001,5])', None),
        ('do(element=(5, 6),\n action="tap",)', a.Tap(point=(5, 6))),
        ('do(action="Tap", element=[5,6], message="")', a.Tap(point=(5, 6), warning="?")),
        ('do(action="Tap", element=[5,6], message=None)', a.Tap(point=(5, 6))),
        ('do(action="Drag", start=[1,2], end=[3,4])', a.Drag(start=(1, 2), end=(3, 4))),
        ('do(action="Wait")', a.Wait(seconds=1)),
        ('do(action="Wait", duration="500 ms")', a.Wait(seconds=0.5)),
        ('do(action="Launch", app=" ")', None),
        ("[{'Swipe': 'Tap\", element=[5,6])", None),
        ("[{'type': 'Tap\", element=[5,6]) is what I might do", None),
        ('I could leave (that is "Back")', None),
        ("[{'Back\")", a.Press(key="back")),
        ("finish()", None),
        ('finish(message="No.", success=False)', a.Finish(message="No.", success=False)),
        ('do(action="Back")\nThere is nothing else to do (yet).', a.Press(key="back")),
    ],
)
def test_which_call_counts(reply, action):
    assert read(reply) == (action and [action])


@pytest.mark.parametrize("name", DIALECTS)
def test_each_dialect_reads_what_it_writes(name):
    def again(action):
        (got,) = read(DIALECTS[name].write(action, "Because.", SIZE), name)
        return got

    for action in (
        a.Launch(app="美团"),
        a.Type(text='It\'s "5", (a\\b)\n你好 </think> <tool_call>'),
        a.Press(key="back"),
        a.Press(key="enter"),
        a.Finish(message="共 3 条"),
    ):
        assert again(action) == action
    assert again(a.Tap(point=(250, 900))).point == pytest.approx((250, 900), abs=1)
    assert again(a.Swipe(start=(5, 9), end=(700, 20))).end == pytest.approx((700, 20), abs=1)
    failed = again(a.Finish(message="Closed", success=False))
    assert not failed.success and "Closed" in failed.message


def test_directions_mean_what_each_family_means():
    call = '<tool_call>{"name":"mobile_use","arguments":{"action":"swipe","direction":"up"}}'
    assert read(call, "mai-ui") == [a.Swipe(start=(500, 500), end=(500, 100))]
    reply = "Action: scroll(point='<point>546 120</point>', direction='down')"
    assert read(reply, "ui-tars") == [a.Swipe(start=(500, 450), end=(500, 50))]


def test_a_call_in_the_thinking_never_counts():
    for name, dialect in DIALECTS.items():
        call = (
            dialect.write(a.Press(key="home"), "", SIZE).split("</think")[-1].split("</THINK>")[-1]
        )
        for reply in (f"<think>Maybe\n{call}\n</think>No.", f"<think>Maybe\n{call}\nbut then"):
            assert read(reply, name) is None, (name, reply)


PIECES = [
    *("do(", "finish(", "action=", "text=", "element=", "message=", '"Tap"', '"Type"', "[{'"),
    *("<think>", "</think>", "<answer>", "</answer>", "<tool_call>", "Action: ", "\taction:"),
    *"\"'“”\\[](){},，:=\n\t -.0９²\0\ud83d",
    *("9" * 5000, "1e999", "NaN", "null", "true", "\\ud83d"),
]


@pytest.mark.parametrize("name", DIALECTS)
def test_no_text_makes_a_reader_raise(name):
    rng, dialect = random.Random(name), DIALECTS[name]
    seeds = [case["reply"] for case in AUTOGLM_CASES + DIALECT_CASES]
    own = [reply for reply in seeds if read(reply, name)]
    own += [dialect.write(action, "x", SIZE) for action in (a.Tap(point=(1, 2)), a.Wait())]
    understood = 0
    for _ in range(1000):
        text = rng.choice(rng.choice([own, own, seeds]))
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 5]) :]
        with suppress(Unreadable):
            for action in dialect.read(text, SIZE).actions:
                understood += bool(action.model_dump_json())
    assert 50 < understood < 950


@pytest.mark.parametrize("name", ["autoglm", "qwen3-vl", "ui-tars", "gelab"])
def test_no_text_makes_a_reader_hang(name):
    """At this length, a reader that backtracks or rescans would take many minutes."""
    heads = ["", 'do(action="Type", text="', "<tool_call>", "Action: type(content='", "action:"]
    for head in heads:
        for piece in ("do(a=", '"', "\\", " ", "[", "<think>", '"Tap", a=', "' ", "\n", "<answer>"):
            assert read(head + piece * (50_000 // len(piece)), name) is None
