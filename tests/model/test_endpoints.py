import itertools
import json
import signal
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest

from phone_agent import actions as a
from phone_agent.core.errors import ModelUnavailable, NoUsableReply
from phone_agent.model.refusals import Refusal
from phone_agent.sandbox.endpoint import Chunks, Cut, Fault, Slow, image_of

TAP = a.Tap(point=(500, 320))
CALL = 'do(action="Tap", element=[500,320])'


def delta(**values):
    return {"choices": [{"delta": values}]}


def ending(reason):
    return Chunks([{"choices": [{"finish_reason": reason}]}])


@pytest.fixture
def dead_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/v1"


@pytest.mark.parametrize(
    "fault",
    [
        Fault(429),
        Fault(529, "Overloaded"),
        Fault(503, "The model was not found on this worker"),
        Cut('do(action="Back")'),
        Chunks([{"error": {"code": 502, "message": "Provider down"}}]),
        Chunks(['data: {"choices": [']),
        ending("error"),
    ],
)
def test_a_passing_fault_gets_six_tries(start, fault):
    run = start([fault] * 5 + [TAP] + [fault] * 7)
    assert run.step().action == TAP
    assert len(run.of("notice")) == 5
    with pytest.raises(ModelUnavailable, match="6 tries"):
        run.step()
    assert len(run.requests) == len(run.asked) == 12


def test_a_silent_server_times_out_and_is_tried_again(start):
    assert start([Slow(a.Wait(), 600), TAP, TAP, TAP], model_timeout=1).step().action == TAP


def test_waits_double_and_honour_retry_after(start):
    run = start([Fault(429, headers={"Retry-After": "0.3"}), Fault(500), TAP], retry_delay=0.1)
    run.step()
    first, second, called = (record.at for record in run.records if record.kind != "thinking")
    assert second - first >= 0.28 and called - second >= 0.18
    in_a_minute = {"retry-after": formatdate(time.time() + 60, usegmt=True)}
    assert Refusal("", 429, in_a_minute).wait == pytest.approx(60, abs=10)
    assert Refusal("", 429, {"retry-after-ms": "1500", "retry-after": "2"}).wait == 1.5
    assert Refusal([{"error": {"details": [{"retryDelay": "57s"}]}}], 429).wait == 57
    with pytest.raises(ModelUnavailable, match="86400 s"):
        start([Fault(429, headers={"Retry-After": "86400"})]).step()


@pytest.mark.parametrize("reply", [Slow(TAP, 600), Fault(429, headers={"Retry-After": "290"})])
def test_ctrl_c_ends_a_stream_or_a_wait(start, reply):
    def script(body):
        threading.Timer(0.2, interrupt).start()
        return reply

    def interrupt():
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    run = start(script)
    with pytest.raises(KeyboardInterrupt):
        run.step()
    assert len(run.requests) == 1


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        (Fault(401), "--apikey"),
        (Fault(400, [{"error": {"message": "API key not valid."}}]), "--apikey"),
        (Fault(404, "The model `x` does not exist"), "no model.*--model"),
        (Fault(400, {"error": {"code": "1211", "message": "模型不存在"}}), "--model"),
        (Fault(404, {"detail": "Not Found"}), "--base-url"),
        (Fault(200, ["a page"]), "--base-url"),
        (Fault(200, {"code": 500, "msg": "404 NOT_FOUND"}), "404 NOT_FOUND.*--base-url"),
        (Fault(400, "llama3.2-vision:11b does not support tools"), "cannot call tools"),
        (Fault(500, "tools param requires --jinja flag"), "cannot call tools"),
        (Fault(404, "No endpoints found that support tool use"), "cannot call tools"),
        (Fault(429, {"error": {"code": "1113", "message": "余额不足"}}), "no credit"),
        (Fault(429, {"error": {"code": "insufficient_quota"}}), "no credit"),
        (Fault(402), "no credit"),
        (Fault(500, "image input is not supported"), "--mmproj"),
        (Fault(400, {"errors": {"message": "Something odd"}}), "Something odd"),
    ],
)
def test_a_lasting_fault_is_not_retried_and_names_the_fix(start, fault, fix):
    run = start([fault, TAP])
    with pytest.raises(ModelUnavailable, match=fix):
        run.step()
    assert not run.of("called")


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, {"error": {"code": "1301", "message": "敏感内容"}}),
        ending("content_filter"),
        ending("content_filter: PROHIBITED_CONTENT"),
        ending("sensitive"),
    ],
)
def test_a_content_filter_is_named(start, fault):
    with pytest.raises(NoUsableReply, match="content filter"):
        start([fault]).step()


def test_the_check_finds_a_wrong_key_url_or_name_for_free(start, serve, dead_url):
    endpoint = serve([], models=["autoglm-phone:latest", "other"], key="right")
    good = {"api_key": "right", "model": "autoglm-phone"}
    start(endpoint, **good).models.check()
    for wrong, fix in (
        ({"api_key": "wrong"}, "API key.*--apikey"),
        ({"api_key": "密钥"}, "API key.*--apikey"),
        ({"model": "autoglm"}, "no model.*--model.*It lists: autoglm-phone"),
        ({"base_url": endpoint.url.removesuffix("/v1")}, f"--base-url.* to {endpoint.url}"),
        ({"base_url": dead_url}, "Cannot reach.*--base-url"),
        ({"base_url": "localhost:8000"}, "not an http.*--base-url"),
        ({"base_url": "http://[::1"}, "not an http.*--base-url"),
        ({"general_model": "gpt"}, "PHONE_AGENT_GENERAL_MODEL"),
    ):
        with pytest.raises(ModelUnavailable, match=fix):
            start(endpoint, **good | wrong).models.check()
    assert not endpoint.requests


def test_a_hosted_list_may_be_short(start, serve):
    endpoint = serve([TAP], models=["glm-4.6"])
    works, wrong = (start(endpoint, provider="bigmodel", model=name) for name in ("ok", "glm-9"))
    works.models.check()
    wrong.models.check()
    endpoint.models.append("ok")
    assert works.step().action == TAP
    with pytest.raises(ModelUnavailable, match=r"no model 'glm-9'.*It lists: glm-4\.6"):
        wrong.step()


def test_a_key_that_the_server_quotes_is_not_shown(start):
    run = start([Fault(500, "sk-12345678?"), Fault(401, "Bad: sk-12345678")], api_key="sk-12345678")
    with pytest.raises(ModelUnavailable, match="Bad: ") as error:
        run.step()
    assert "12345678" not in f"{error.value}{run.records}"


def test_loopback_bypasses_the_proxy(start, monkeypatch, dead_url):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, dead_url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert start([TAP]).step().action == TAP


def test_refused_parameters_are_dropped_or_renamed_for_good(start):
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "frequency_penalty": [{"error": {"message": 'Unknown name "frequency_penalty"'}}],
        "temperature": {"error": {"message": "Unsupported value", "param": "temperature"}},
        "stream_options": {"detail": [{"loc": ["body", "stream_options"], "msg": "extra"}]},
    }

    def script(body):
        return next((Fault(400, text) for name, text in complaints.items() if name in body), TAP)

    run = start(script, extra_body={"top_k": 5})
    run.step()
    run.step()
    assert len(run.requests) == 6
    assert run.requests[-1].keys() - {"model", "messages"} == {
        *("stream", "top_p", "top_k", "max_completion_tokens")
    }


def test_image_limits_are_learnt(start):
    def script(body):
        if max(image_of(body).size) > 2048:
            return Fault(400, {"errors": {"message": "input size exceed limit 2048x2048"}})
        if json.dumps(body).count("base64,") > 1:
            return Fault(400, "At most 1 image(s) may be provided in one request.")
        return TAP

    run = start(script, dialect="ui-tars", size=(1080, 2400))
    for _ in range(3):
        assert run.step().action.point == pytest.approx(TAP.point, abs=1)
    assert len(run.requests) == 5
    assert image_of(run.requests[-1]).size == (896, 2044)


@pytest.mark.parametrize(
    "fault",
    [
        Fault(500, {"error": {"type": "exceed_context_size_error"}}),
        ending("model_context_window_exceeded"),
    ],
)
def test_a_context_too_small_for_anything_ends_with_the_fix(start, fault):
    run = start(lambda body: fault)
    with pytest.raises(ModelUnavailable, match="too little context"):
        run.step()


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_odd_chunks_and_reasoning_in_its_own_field(start, field):
    odd = [": comment", {}, {"choices": []}, {"choices": [{"delta": None}]}, delta(content=None)]
    thought = [delta(**{field: text}) for text in ('Not do(action="Home") ', "\ud83d", "\ude00")]
    run = start([Chunks([*odd, *thought, delta(content=CALL)])])
    decision = run.step()
    assert (decision.action, decision.thinking) == (TAP, 'Not do(action="Home") 😀')
    assert decision.reply == f"<think>{decision.thinking}</think><answer>{CALL}</answer>"


def test_an_empty_reply_is_asked_again(start):
    run = start([Chunks([]), ending("stop"), Fault(200, {"choices": []}), TAP])
    assert run.step().action == TAP


def test_a_server_that_does_not_stream(start):
    whole = {"choices": [{"message": {"content": CALL}}], "usage": {"prompt_tokens": 7}}
    run = start([Fault(200, {"error": {"code": 503, "message": "Later"}}), Fault(200, whole)])
    assert run.step().action == TAP
    assert run.of("called")[0].usage.input_tokens == 7


@pytest.mark.parametrize("field", ["content", "reasoning"])
@pytest.mark.parametrize("words", ["那么，我去找订单入口。\n", 'do(action="Home")\n', "Try {}. "])
def test_an_endless_reply_is_cut_off(start, field, words):
    endless = (delta(**{field: words.format(n) * 5}) for n in itertools.count())
    run = start([Chunks(endless), TAP])
    assert run.step().action == TAP
    assert run.of("called")[0].usage.output_tokens < 2500


def test_the_fallback_takes_over_and_stays(start, serve, dead_url):
    spare = serve([TAP, TAP, "Yes", TAP])
    run = start(lambda body: Fault(503), fallback_base_url=spare.url, fallback_model="qwen3-vl")
    assert run.step().action.kind == run.step().action.kind == "tap"
    assert run.models.ask("check", "Is it?") == "Yes"
    assert len(run.requests) == 6

    run = start([], base_url=dead_url, fallback_base_url=spare.url)
    run.models.check()
    assert run.step().action == TAP and spare.url in run.of("notice")[0].text
    with pytest.raises(ModelUnavailable, match="API key"):
        start([Fault(401)], fallback_base_url=spare.url).step()


@pytest.mark.slow
def test_nothing_heavy_loads_until_a_model_is_used():
    code = (
        "import sys; from phone_agent.model.models import Models, Settings;"
        "m = Models(Settings(base_url='nonsense')); m.close();"
        "from phone_agent.model.decider import ModelDecider; ModelDecider(m);"
        "sys.exit(bool({'openai', 'genai_prices', 'jsonschema'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
