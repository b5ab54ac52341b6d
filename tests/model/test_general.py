from datetime import date

import pytest
from pydantic import BaseModel

from phone_agent import actions as a
from phone_agent.core.errors import BadInput, NoUsableReply
from phone_agent.sandbox.endpoint import image_of, text_of

TAP = a.Tap(point=(500, 320))


class Booking(BaseModel, strict=True):
    day: date


def test_questions_go_to_the_general_model(start, serve):
    general = serve(["<think>Hm.</think> 299 yuan"], key="its-own")
    run = start([], general_model="gpt-4o", general_base_url=general.url, general_api_key="its-own")
    assert run.models.ask("read", "The price?", run.screen.image) == "299 yuan"
    assert image_of(general.requests[0]).size == run.screen.image.size
    assert [(r.kind, r.purpose, r.model) for r in run.records] == [("called", "read", "gpt-4o")]


def test_a_gui_only_model_is_asked_after_one_warning(start):
    run = start(['<answer>finish(message="It is 3.")</answer>', "Yes"])
    assert [run.models.ask("read", "?"), run.models.ask("check", "?")] == ["It is 3.", "Yes"]
    assert "PHONE_AGENT_GENERAL_MODEL" in run.records[0].text and len(run.of("notice")) == 1
    run = start(["Yes"], model="qwen3-vl-plus")
    run.models.ask("check", "?")
    assert not run.of("notice")


@pytest.mark.parametrize(
    "reply",
    [
        '{"day": "2026-02-03"}',
        '```json\n{"day": "2026-02-03"}\n```',
        '<think>{"day": "1999-01-01"}</think>See [1] {this}: {"day": "2026-02-03"}. Done.',
        'finish(message="{\\"day\\": \\"2026-02-03\\"}")',
    ],
)
def test_json_is_found_in_its_wrapping(start, reply):
    assert start([reply]).models.ask_for("answer", "When?", Booking).day == date(2026, 2, 3)


def test_a_wrong_shape_is_asked_again_with_the_reason(start):
    run = start([{"day": "soon"}, '{"all": [{"day": "2026-02-03"}, {"d', "No.", "[]"], lang="en")
    with pytest.raises(NoUsableReply):
        run.models.ask_for("answer", "When?", Booking)
    assert "day: Input should be a valid date" in text_of(run.requests[1])


def test_a_json_schema_may_be_of_any_type(start):
    ask = start(["NaN", "4.5", '["a"]', "[1, 2]", "1"]).models.ask_json
    assert ask("answer", "?", {"type": "number"}) == 4.5
    assert ask("answer", "?", {"type": "array", "items": {"type": "integer"}}) == [1, 2]
    with pytest.raises(BadInput, match="refers to"):
        ask("answer", "?", {"$ref": "other.json"})


@pytest.mark.parametrize("trouble", ["failures", "warning", "unreadable"])
def test_trouble_hands_the_next_steps_to_the_general_model(start, trouble):
    def script(body):
        return "?" if trouble == "unreadable" and len(run.requests) in (3, 4) else TAP

    run = start(script, general_model="claude-sonnet-4-5")
    run.step(ok=False)
    run.step(ok=trouble != "failures")
    run.step(warnings=["Circling"] * (trouble == "warning"))
    for _ in range(3):
        run.step()
    dialects = [step.dialect for step in run.history]
    assert dialects == ["autoglm"] * 2 + ["tools"] * 3 + ["autoglm"]
    assert "tool_call" not in text_of(run.requests[-1])
