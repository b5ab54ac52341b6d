"""Streams that no provider documents, and keys that must stay where they belong."""

import json
import time

import pytest

from phone_agent.actions import Tap
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import ModelUnavailable
from phone_agent.model import ModelClient, ModelConfig
from phone_agent.model.providers import address_of
from phone_agent.sandbox.endpoint import Chunks, Cut, Fault

TAP = Tap(point=(500, 320))


def chunk(text, end=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": end}]}


@pytest.mark.parametrize("end", ["abort", "insufficient_system_resource", "MAX_TOKENS"])
def test_half_an_answer_is_never_taken_for_the_whole(start, end):
    run = start([Chunks([chunk("It costs 1", end)]), "It costs 18"])
    assert run.models.ask("read", "The price?") == "It costs 18"


@pytest.mark.parametrize("event", ["[" * 100_000, "9" * 5000], ids=["deep", "long"])
def test_json_that_python_cannot_hold_is_tried_again(start, event):
    assert start([Chunks([f"data: {event}"]), TAP]).step().action == TAP


def test_counts_of_an_odd_shape_spoil_no_reply(start):
    run = start([Chunks([chunk("Yes", "stop") | {"usage": {"prompt_tokens_details": []}}])])
    assert run.models.ask("read", "Is it?") == "Yes"
    assert run.of("called")[0].usage.input_tokens > 0


def test_a_stream_of_empty_chunks_times_out(start):
    def empty():
        for _ in range(400):
            time.sleep(0.02)
            yield chunk("")

    run = start(lambda body: TAP if run.of("notice") else Chunks(empty()), model_timeout=1)
    assert run.step().action == TAP
    assert "timed out" in run.of("notice")[0].text


def test_a_stream_is_read_whatever_its_content_type(start):
    events = f"data: {json.dumps(chunk('Yes'))}\n\ndata: [DONE]\n\n".encode()
    run = start([Fault(200, events, {"Content-Type": "text/plain"})])
    assert run.models.ask("read", "Is it?") == "Yes"


def test_openrouters_charge_includes_that_on_the_users_own_key(start):
    run = start([TAP], provider="openrouter", model="gpt-4o")
    upstream = {"upstream_inference_cost": 0.25}
    run.endpoint.usage |= {"cost": 0.0, "is_byok": True, "cost_details": upstream}
    run.step()
    assert run.of("called")[0].usage.cost == 0.25


def test_a_providers_key_goes_to_that_provider_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-variable")
    address = address_of(load_settings(provider="openai", base_url="https://b.test/v1"))
    assert address.key == "EMPTY" and "OPENAI" not in address.setting("api_key")


def test_openais_own_variables_reach_no_other_server(start, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "tulip")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "tulip")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: tulip\nAuthorization: tulip")
    run = start([TAP], api_key="mine")
    run.step()
    assert "tulip" not in str(run.endpoint.headers)
    assert run.endpoint.headers["/v1/chat/completions"]["authorization"] == "Bearer mine"


def test_a_scripts_own_endpoint_gets_no_key_of_another(serve, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_API_KEY", "for-another-host")
    endpoint = serve([TAP])
    ModelClient(ModelConfig(endpoint.url)).request([{"role": "user", "content": "Go"}])
    assert "for-another-host" not in str(endpoint.headers)
    spelt_out = ModelConfig("http://localhost:8000/v1", model_name="autoglm-phone-9b")
    assert spelt_out.as_settings().keys() == {"base_url", "api_key", "model"}
    assert ModelConfig().as_settings() == {}


@pytest.mark.parametrize("url", ["{}/v1?key=tulip", "ftp://me:tulip@a.test", "me:tulip@a.test/v1"])
def test_no_error_shows_a_key_in_the_url(start, serve, url):
    endpoint = serve([Cut()])
    with pytest.raises(ModelUnavailable) as error:
        start(endpoint, base_url=url.format(endpoint.url)).step()
    assert "tulip" not in str(error.value)
