import json
import re
from dataclasses import replace
from datetime import date

import pytest
from PIL import Image

from phone_agent import actions as a
from phone_agent.core.errors import BadInput, NoUsableReply
from phone_agent.core.protocols import Step
from phone_agent.core.screen import Box, Screen
from phone_agent.model.aim import try_aim
from phone_agent.model.dialects import DIALECTS, choose_dialect, register_dialect
from phone_agent.model.dialects.autoglm import system_prompt
from phone_agent.sandbox.endpoint import Chunks, image_of, text_of

TAP = a.Tap(point=(500, 320))
INFO = '{"current_app": "美团"}'


def images(body):
    return json.dumps(body).count(";base64,")


def test_the_wire_format_is_the_one_autoglm_was_trained_on(start):
    run = start(['先点它。\ndo(action="Tap", element=[1, 2])', TAP, TAP], size=(1080, 2400))
    for _ in range(3):
        run.step()
    body = run.requests[2]
    assert image_of(body).size == (1080, 2400) and image_of(body).format == "PNG"
    system, first, reply, second, _, newest = body.pop("messages")
    assert body == {
        "model": "autoglm-phone-9b",
        "max_tokens": 3000,
        "temperature": 0.0,
        "top_p": 0.85,
        "frequency_penalty": 0.2,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    assert system == {"role": "system", "content": system_prompt("cn")}
    assert first == {"role": "user", "content": [{"type": "text", "text": f"打开美团\n\n{INFO}"}]}
    assert (
        reply["content"]
        == '<think>先点它。</think><answer>do(action="Tap", element=[1, 2])</answer>'
    )
    assert second["content"] == [{"type": "text", "text": f"** Screen Info **\n\n{INFO}"}]
    assert newest["content"][0]["type"] == "image_url"
    assert newest["content"][1:] == second["content"]


def test_the_image_keeps_its_colours_and_follows_the_screen(start):
    run = start([TAP] * 3)
    for colour in ((200, 100, 0), (0, 50, 250)):
        run.screen = Screen(Image.new("RGB", (108, 240), colour))
        run.step()
        assert image_of(run.requests[-1]).getpixel((5, 5)) == colour


def test_both_prompts_have_the_date_and_the_same_readable_forms():
    chinese, english = system_prompt("cn"), system_prompt("en")
    assert english.startswith(f"The current date: {date.today():%Y-%m-%d, %A}\n")
    assert re.match(r"今天的日期是: \d{4}年\d\d月\d\d日 星期.\n", chinese)
    forms, rules = r"^- (.*)", r"^\d+\."
    for pattern, count in ((forms, 18), (rules, 19)):
        found = re.findall(pattern, chinese, re.MULTILINE)
        assert found == re.findall(pattern, english, re.MULTILINE) and len(found) == count
    for form in re.findall(forms, chinese, re.MULTILINE):
        assert DIALECTS["autoglm"].read(re.sub(r"\b[xy]\d?\b", "5", form), (1, 1)).actions


def test_a_users_prompt_is_plain_text(start, tmp_path):
    path = tmp_path / "提示.md"
    path.write_bytes("\ufeff规则 {{ 1 + 1 }}\r\n{think}\r\n".encode())
    run = start([TAP], system_prompt=path)
    run.step()
    assert text_of(run.requests[0], 0) == "规则 {{ 1 + 1 }}\n{think}"
    with pytest.raises(BadInput, match="Cannot read"):
        start([], system_prompt=tmp_path / "missing.md").models.check()


@pytest.mark.parametrize("lang", ["cn", "en"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_tells_what_the_model_must_know(start, dialect, lang):
    run = start(
        lambda body: "?" if len(run.requests) == 13 else TAP,
        dialect=dialect,
        lang=lang,
        task="Log in with {{secret:PIN}}",
        scrub=lambda text: text.replace("hunter2", "{{secret:PIN}}"),
    )
    run.history.append(Step(number=1, action=a.Ask(question="Size?"), feedback="Large hunter2"))
    run.history.append(Step(number=2, action=a.Note(), feedback="It costs 299"))
    run.history.append(Step(number=3, action=a.HideKeyboard(), source="flow"))
    for _ in range(11):
        run.step()
    run.step(ok=False, feedback="No such app")
    run.step(notes=["Likes oat milk"], warnings=["Going in circles"])
    body = run.requests[-1]
    for told in ("No such app", "Likes oat milk", "Going in circles", "1"):
        assert told in text_of(body, -1)
    for kept in ("Log in with {{secret:PIN}}", "Large {{secret:PIN}}", "It costs 299"):
        assert kept in text_of(body)
    assert ("placeholder exactly" if lang == "en" else "原样输入占位符") in text_of(body)
    assert "hunter2" not in json.dumps(run.requests)
    assert text_of(body, -1) != text_of(run.requests[-2], -1)
    kept = {"gui-owl-1.5": 5, "ui-tars": 5, "ui-tars-grid": 5, "mai-ui": 3}
    assert images(body) == kept.get(dialect, 1)


def test_an_unreadable_reply_is_asked_again_three_times(start):
    run = start(["a", "b", "c", TAP, "d", "e", "f", "All done!"], lang="en")
    assert run.step().action == TAP
    assert len({text_of(body, -1) for body in run.requests}) == 4
    with pytest.raises(NoUsableReply, match="All done!"):
        run.step()
    assert len(run.of("called")) == len(run.asked) == 8
    assert "could not be used" not in text_of(run.requests[4])


@pytest.mark.parametrize(
    ("dialect", "reply", "first", "second"),
    [
        ("ui-tars", r"Action: type(content='tea\n')", a.Type(text="tea"), a.Press(key="enter")),
        ("gelab", "action:TYPE\tvalue:tea\tpoint:500,320", TAP, a.Type(text="tea")),
    ],
)
def test_a_second_action_follows_only_a_first_that_went_well(start, dialect, reply, first, second):
    run = start([reply, reply, a.Wait()], dialect=dialect)
    assert [run.step().action, run.step().action] == [first, second]
    assert len(run.requests) == 1
    assert [run.step(ok=False).action, run.step().action] == [first, a.Wait()]


def test_gelab_is_reminded_of_its_own_summary_alone(start):
    replies = [f"action:CLICK\tpoint:1,2\tsummary:进展{n}" for n in range(3)]
    run = start([*replies, "action:TYPE\tvalue:a\tpoint:1,2\tsummary:进展3", TAP], dialect="gelab")
    for _ in range(6):
        run.step()
    assert re.findall(r"进展\d", text_of(run.requests[2])) == ["进展1"]
    assert re.findall(r"进展\d", text_of(run.requests[4])) == ["进展3"]


@pytest.mark.parametrize("piece", [1, 3, 1000])
def test_thinking_streams_without_tags_or_the_action(start, piece):
    reply = '<think>1 < 2, so do it</think>\n<answer>do(action="Back")</answer>'
    pieces = [reply[at : at + piece] for at in range(0, len(reply), piece)]
    run = start([Chunks({"choices": [{"delta": {"content": text}}]} for text in pieces)])
    run.step()
    assert "".join(record.text for record in run.of("thinking")) == "1 < 2, so do it\n"


@pytest.mark.parametrize(
    ("dialect", "screen", "pixels", "sent"),
    [
        ("qwen2.5-vl", (1080, 2400), None, (1092, 2408)),
        ("qwen2.5-vl", (1080, 2400), 1003520, (672, 1484)),
        ("ui-tars", (100, 200), None, (224, 420)),
        ("tools", (1080, 2400), None, (705, 1568)),
        ("tools", (2560, 1600), None, (1228, 768)),
        ("qwen3-vl", (720, 1280), None, (720, 1280)),
    ],
)
def test_pixels_are_those_of_the_image_sent(start, dialect, screen, pixels, sent):
    run = start([TAP], dialect=dialect, size=screen, max_pixels=pixels)
    assert run.step().action.point == pytest.approx(TAP.point, abs=3)
    assert image_of(run.requests[0]).size == sent


def test_qwens_tool_signature_is_json():
    prompt = DIALECTS["gui-owl"].prompt("en", (672, 1484))
    function = json.loads(prompt.split("<tools>\n")[1].split("\n</tools>")[0])["function"]
    assert function["name"] == "mobile_use" and "672x1484" in function["description"]


def test_gemini_is_asked_for_y_first(start):
    call = {"function": {"name": "tap", "arguments": '{"y": 320, "x": 500}'}}
    chunk = {"choices": [{"delta": {"tool_calls": [call, call]}}]}
    run = start([Chunks([chunk])], model="gemini-2.5-pro")
    assert run.step().action == TAP
    tools = {tool["function"]["name"]: tool["function"] for tool in run.requests[0]["tools"]}
    assert tools["tap"]["parameters"]["required"] == ["y", "x"]
    assert not run.requests[0].keys() & {"max_tokens", "temperature", "frequency_penalty"}


@pytest.mark.parametrize(
    ("dialect", "names"),
    {
        "autoglm": "ZhipuAI/AutoGLM-Phone-9B my-model my-model-GPTQ",
        "glm": "glm-4.6v",
        "qwen3-vl": "Qwen/Qwen3-VL-8B-Instruct qwen3-vl-plus qwen3-vl:8b",
        "qwen2.5-vl": "Qwen/Qwen2.5-VL-7B-Instruct qwen2.5vl:7b",
        "gui-owl": "mPLUG/GUI-Owl-7B",
        "gui-owl-1.5": "mPLUG/GUI-Owl-1.5-8B-Instruct",
        "mai-ui": "Tongyi-MAI/MAI-UI-2B",
        "ui-tars": "ByteDance-Seed/UI-TARS-1.5-7B ui-tars",
        "ui-tars-grid": "UI-TARS-7B-DPO doubao-1.5-ui-tars-250328",
        "gelab": "gelab-zero-4b-preview",
        "tools": "gpt-4o openai/o3 claude-sonnet-4-5 pixtral-large mistral-small",
        "gemini": "google/gemini-2.5-flash",
    }.items(),
)
def test_the_dialect_follows_from_the_name(dialect, names):
    assert {choose_dialect(name).name for name in names.split()} == {dialect}


def test_a_user_can_register_a_dialect(start, resources):
    resources.callback(DIALECTS.pop, "mine")
    register_dialect(replace(DIALECTS["qwen3-vl"], name="mine", models="qwen3-tuned", grid=100))
    call = '{"name": "mobile_use", "arguments": {"action": "click", "coordinate": [50, 32]}}'
    assert start([f"<tool_call>{call}"], model="Qwen3-tuned").step().action == TAP
    with pytest.raises(BadInput, match=r"Unknown dialect 'nope'.*mine"):
        start([], dialect="nope").models.check()


def test_the_aim_trial_measures_and_names_a_better_dialect(start, serve):
    def aim(endpoint, **settings):
        run = start(endpoint, size=(540, 1200), **settings)
        return try_aim(run.models, run.screen, "Tap it", Box(400, 280, 600, 340))

    hit = aim([TAP])
    assert hit.hit and "hit, 12 px" in hit.summary
    miss = aim(serve([TAP], "qwen2.5-vl"), dialect="qwen3-vl")
    assert not miss.hit and re.search(r"missed, \d{3} px.*--dialect qwen2.5-vl", miss.summary)
    unread = aim(serve([TAP], "gelab"))
    assert not unread.hit and re.search("could not be read.*--dialect gelab", unread.summary)
    assert "instead of tapping" in aim([a.Press(key="back")]).summary
