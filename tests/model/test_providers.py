import pytest

from phone_agent import actions as a
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput, ModelUnavailable
from phone_agent.model.providers import address_of

TAP = a.Tap(point=(500, 320))


def test_cost_is_listed_given_or_unknown(start):
    def usage(**settings):
        run = start([TAP], **settings)
        run.step()
        return run.of("called")[0].usage

    assert (usage().cost, usage().input_tokens, usage().output_tokens) == (None, 1000, 50)
    assert usage(model="gpt-4o").cost == pytest.approx((1000 * 2.5 + 50 * 10) / 1e6)
    assert usage(model="gemma-3").cost is None
    assert usage(model="gpt-4o", provider="ollama").cost is None
    assert usage(model="gpt-4o", prices={"GPT-4o": (1, 2)}).cost == pytest.approx(0.0011)
    assert usage(prices={"autoglm-phone-9b": (0, 0)}).cost == 0


def test_cached_tokens_cost_less_and_missing_counts_are_estimated(start):
    run = start([TAP, TAP], model="gpt-4o", size=(560, 1120))
    run.endpoint.usage["prompt_tokens_details"] = {"cached_tokens": 1000}
    run.step()
    run.endpoint.usage = None
    run.step()
    cached, estimated = (record.usage for record in run.of("called"))
    assert cached.cost == pytest.approx((1000 * 1.25 + 50 * 10) / 1e6)
    assert 1500 < estimated.input_tokens < 3000 and 10 < estimated.output_tokens < 40


def test_a_provider_sets_the_url_key_and_default_model(monkeypatch):
    with pytest.raises(ModelUnavailable, match="ZAI_API_KEY"):
        address_of(load_settings(provider="Z.ai"))
    monkeypatch.setenv("ZHIPUAI_API_KEY", "from-variable")
    address = address_of(load_settings(provider="BigModel"))
    assert (address.url, address.model, address.key) == (
        *("https://open.bigmodel.cn/api/paas/v4", "autoglm-phone", "from-variable"),
    )
    pasted = "https://api-inference.modelscope.cn/v1/chat/completions"
    address = address_of(load_settings(base_url=pasted, api_key="given"))
    assert address.url.endswith("/v1") and address.provider.longest_side == 2048
    with pytest.raises(BadInput, match="bigmodel"):
        address_of(load_settings(provider="nope"))


def test_a_key_never_goes_to_another_host():
    def key(**general):
        settings = load_settings(base_url="https://a.test/v1", api_key="main", **general)
        return address_of(settings, "general_").key

    assert key(general_model="m") == key(general_base_url="https://a.test/v2") == "main"
    assert key(general_base_url="https://b.test/v1") == "EMPTY"


@pytest.mark.parametrize("role", ["general_", "fallback_"])
def test_a_second_endpoint_has_its_own_provider_and_key(role, monkeypatch):
    def second(**given):
        given = {role + name: value for name, value in given.items()}
        address = address_of(load_settings(api_key="main", **given), role)
        return address.url, address.key

    with pytest.raises(ModelUnavailable, match=f"{role.upper()}API_KEY or OPENAI_API_KEY"):
        second(provider="openai")
    monkeypatch.setenv("OPENAI_API_KEY", "from-variable")
    assert second(provider="OpenAI") == ("https://api.openai.com/v1", "from-variable")
    assert second(provider="openai", api_key="own")[1] == "own"


def test_anthropics_list_of_models_gets_no_bearer_token(start):
    run = start([TAP], provider="anthropic", model="claude-sonnet-4-5", api_key="mine")
    run.step()
    listing, chat = (run.endpoint.headers[f"/v1/{path}"] for path in ("models", "chat/completions"))
    assert listing["x-api-key"] == "mine" and "authorization" not in listing
    assert chat["authorization"] == "Bearer mine"
