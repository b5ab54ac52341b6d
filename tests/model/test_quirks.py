"""Endpoints as their makers' docs and their users' reports describe them."""

import time

import pytest

from phone_agent import actions as a
from phone_agent.core.errors import ModelUnavailable
from phone_agent.doctor import examine
from phone_agent.model.cost import request_tokens
from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.endpoint import Chunks, Fault, Slow, image_of, text_of
from tests.model.test_endpoints import CALL, TAP, delta

NO_TOOLS = {
    "message": "Function tools with reasoning_effort are not supported for gpt-6 in "
    "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to "
    "'none'.",
    "param": "reasoning_effort",
}
NO_NONE = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."


def gpt(has_none):
    def script(body):
        effort = body.get("reasoning_effort")
        if effort == "none" and not has_none:
            return Fault(400, NO_NONE)
        if "tools" in body and effort != "none":
            return Fault(400, {"error": NO_TOOLS})
        return "Yes" if len(body["messages"]) == 1 else TAP

    return script


@pytest.mark.parametrize("role", ["model", "general_model"])
@pytest.mark.parametrize("has_none", [True, False])
def test_the_newest_gpt_models_act_and_answer(start, role, has_none):
    run = start(gpt(has_none), **{role: "gpt-6"}, lang="en" if has_none else "cn")
    for _ in range(2):
        assert run.step(warnings=["Circling"]).action.point == pytest.approx(TAP.point, abs=3)
    assert len(run.requests) == (3 if has_none else 4)
    last = run.requests[-1]
    assert ("tools" in last) == has_none != ('"end_x"' in text_of(last, 0))
    assert run.models.ask("check", "Is it?") == "Yes"
    assert "reasoning_effort" not in run.requests[-1]


def test_a_users_reasoning_effort_is_kept(start):
    run = start(gpt(True), model="gpt-6", extra_body={"reasoning_effort": "high"})
    assert run.step().action.kind == "tap"
    assert [body["reasoning_effort"] for body in run.requests] == ["high", "high"]


def error(status, code, message):
    return Fault(status, {"error": {"code": code, "message": message}})


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("provider", "message"),
    [
        ("dashscope", QUOTA),
        (None, f"{QUOTA} See https://help.aliyun.com/zh/model-studio/error-code#token-limit"),
        (None, "Allocated quota exceeded, please increase your quota limit."),
    ],
)
def test_alibabas_limit_on_tokens_a_minute_is_waited_out(start, provider, message):
    run = start([error(429, "insufficient_quota", message)] * 5 + [TAP], provider=provider)
    assert run.step().action == TAP


@pytest.mark.parametrize(
    ("provider", "fault"),
    [
        ("openai", error(429, "insufficient_quota", QUOTA)),
        ("dashscope", error(429, "insufficient_quota", "Free allocated quota exceeded.")),
        ("dashscope", error(403, "AllocationQuota.FreeTierOnly", "The free tier is used up.")),
        (None, error(403, "AccountOverdueError", "The request failed.")),
        (None, Fault(429, "Your account is suspended due to insufficient balance")),
    ],
)
def test_an_empty_account_is_named_at_once(start, provider, fault):
    run = start([fault, TAP], provider=provider)
    with pytest.raises(ModelUnavailable, match="no credit"):
        run.step()
    assert len(run.requests) == 1


@pytest.mark.parametrize(
    "words",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: {}. This model's maximum context "
        "length is 4096 tokens and your request has 3296 input tokens.",
        "This model's maximum context length is 4096 tokens. However, you requested more "
        "(3296 in the messages, {} in the completion).",
        "max_tokens {} exceeds the context window",
        "max_tokens参数非法：限制数值范围[1,800]",
    ],
)
def test_max_tokens_is_lowered_before_the_picture(start, words):
    def script(body):
        return Fault(400, words.format(body["max_tokens"])) if body["max_tokens"] > 800 else TAP

    run = start(script, size=(540, 1200))
    assert run.step().action == TAP
    assert image_of(run.requests[-1]).size == (540, 1200)
    assert run.requests[-1]["max_tokens"] >= 750


def test_the_reply_gets_its_room_back_when_the_history_is_folded(start):
    def script(body):
        used = 300 * len(body["messages"])
        words = f"'max_tokens' is too large. The context length is 7000, with {used} input tokens."
        return Fault(400, words) if used + body["max_tokens"] > 7000 else TAP

    run = start(script)
    for _ in range(14):
        run.step()
    assert 700 <= min(body["max_tokens"] for body in run.requests) < 800
    assert run.requests[-1]["max_tokens"] == 3000


def test_a_context_that_fills_up_in_mid_reply_folds_the_history(start):
    full = {"choices": [{"finish_reason": "length"}], "usage": {"completion_tokens": 40}}
    run = start(lambda body: Chunks([full]) if len(body["messages"]) > 14 else TAP)
    assert [run.step().action for _ in range(9)] == [TAP] * 9
    assert len(run.requests) == 10


@pytest.mark.parametrize(
    ("settings", "cells"),
    [
        ({}, 4096),
        ({"provider": "dashscope"}, 1280),
        ({"provider": "ollama"}, 1280),
        ({"provider": "dashscope", "max_pixels": 6000 * 28**2}, 6000),
    ],
)
def test_a_picture_for_pixels_is_one_that_the_server_leaves_alone(start, settings, cells):
    run = start([TAP], model="ui-tars-1.5-7b", size=(1440, 3200), **settings)
    assert run.step().action.point == pytest.approx(TAP.point, abs=2)
    width, height = image_of(run.requests[0]).size
    assert width % 28 == height % 28 == 0 and 0.93 * cells < width * height / 28**2 <= cells


def test_requests_fit_ollamas_context_as_it_becomes_known(start, serve):
    endpoint = serve(lambda body: f"{'想' * 150}\n{CALL}")
    endpoint.pages["/v1/models"] = {"data": [{"id": "autoglm:latest", "owned_by": "library"}]}
    run = start(endpoint, model="autoglm", size=(1080, 2400))
    for _ in range(6):
        run.step()
        assert request_tokens(run.requests[-1], image_of(run.requests[-1]).size) < 3700
    (notice,) = run.of("notice")
    assert "OLLAMA_CONTEXT_LENGTH" in notice.text
    endpoint.pages["/api/ps"] = {"models": [{"name": "autoglm:latest", "context_length": 32768}]}
    run.step()
    assert image_of(run.requests[-1]).size == (1080, 2400)
    assert text_of(run.requests[-1]).count("想" * 150) == 6


def test_a_web_page_is_called_one(start):
    page = b"<!DOCTYPE html><html><title>Sign in</title>"
    with pytest.raises(ModelUnavailable, match=r"a web page \(Sign in\).*--base-url") as failure:
        start([Fault(200, page, {"Content-Type": "text/html"})]).step()
    assert "HTTP 404" not in str(failure.value)


@pytest.mark.parametrize("length", [200_000, 21_000_000])
def test_an_unstreamed_reply_has_the_same_size_limit(start, length):
    message = {"content": "x" * length + '\ndo(action="Back")'}
    run = start([Fault(200, {"choices": [{"message": message, "finish_reason": "stop"}]}), TAP])
    assert run.step().action == TAP


def trickle(piece):
    for number in range(3000):
        time.sleep(0.02)
        yield piece or delta(content=chr(0x4E00 + number))
    yield delta(content='\nfinish(message="Too late")')


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply",
    [
        Chunks(trickle(None)),
        Chunks(trickle(": still here")),
        Slow(a.Finish(), 60),
        Fault(429, headers={"Retry-After": "60"}),
    ],
    ids=["words", "comments", "silence", "pause"],
)
def test_no_endpoint_outlives_the_time_limit(rig, reply):
    rig.model([reply, a.Finish()])
    outcome = rig.agent(max_time=1.5, memory=False).execute("Wait")
    assert "--max-time" in outcome.message and not rig.kinds("decided")


@pytest.mark.slow
@pytest.mark.parametrize(("settings", "turns"), [({}, 6), ({"history": "bounded"}, 4)])
def test_a_resumed_run_keeps_its_kind_of_history(rig, settings, turns):
    model = rig.model([*(a.Wait(seconds=n / 100) for n in range(6)), a.Finish()])
    assert rig.agent(max_steps=6, memory=False, **settings).execute("Wait").exit_code == 4
    assert rig.agent().resume().ok
    roles = [message["role"] for message in model.requests[-1]["messages"]]
    assert roles.count("assistant") == turns


@pytest.mark.slow
def test_doctor_aims_at_the_phones_own_size_and_sees_a_short_context(rig):
    rig.attach(SimPhone("instant", size=(720, 1280)))
    model = rig.model([TAP])
    model.pages["/api/ps"] = {"models": [{"name": "qwen3-vl", "context_length": 8192}]}
    settings = rig.agent(provider="ollama", model="qwen3-vl").settings
    found = {each.check: each for each in examine(settings, aim=True)}
    assert image_of(model.requests[0]).size == (720, 1280)
    assert found["context"].status == "warn" and "8,192" in found["context"].detail
