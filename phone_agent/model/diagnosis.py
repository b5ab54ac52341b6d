"""Finds what is wrong with an endpoint's settings, for free, and names the fix."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from difflib import get_close_matches

from phone_agent.core.errors import ModelUnavailable, NoUsableReply, Stop
from phone_agent.model.providers import Address
from phone_agent.model.refusals import Refusal, Unreachable

TAKE_ANY_NAME = {"llamacpp", "sglang", "organization_owner"}  # the last is LM Studio


class ModelDown(ModelUnavailable):
    """The settings may be right, but the endpoint does not serve. A fallback can take over."""


def check(address: Address, get: Callable[[str], object]) -> dict[str, str]:
    """The models that the endpoint lists, with their owners. It refuses only what is sure to fail.

    Hosted lists are often missing or short. What this lets through, the first request finds,
    and a refused request costs nothing either.
    """
    owners = _list_models(address, get)
    own_server = address.loopback and not address.provider.key_variable
    complete = (own_server or "vllm" in owners.values()) and not TAKE_ANY_NAME & {*owners.values()}
    wanted = address.model.lower().removesuffix(":latest")
    listed = any(name.lower().removesuffix(":latest") == wanted or "*" in name for name in owners)
    if owners and complete and not listed:
        raise explain(Refusal("no such model in its list", 404), address, list(owners))
    return owners


def explain(refusal: Refusal, address: Address, listed: Sequence[str] = ()) -> Stop:
    """The end of the run, with the fix."""
    url, model, setting = address.shown, address.model, address.setting
    said = address.without_key(str(refusal))
    near = get_close_matches(model, listed, 5, cutoff=0)
    offer = f" It lists: {', '.join(near)}." if near else ""
    match refusal.meaning:
        case "busy" | "token_rate":
            fix = f"Start the server, or check {setting('base_url')}"
            proxy = "" if address.loopback else " and your proxy"
            return ModelDown(f"Cannot reach the model at {url} ({said}). {fix}{proxy}.")
        case "credit":
            fix = "Top the account up, or use another endpoint."
            return ModelDown(f"The account at {url} has no credit or quota ({said}). {fix}")
        case "filter":
            return NoUsableReply(f"The content filter at {url} stopped the call ({said}).")
        case "key":
            fix = f"refused the API key ({said}). Set {setting('api_key')}."
        case "model":
            fix = f"has no model {model!r} ({said}). Set {setting('model')}.{offer}"
        case "url":
            fix = f"does not serve {model!r} ({said}). Check {setting('base_url')}, which "
            fix += f"mostly ends in /v1, and {setting('model')}.{offer}"
        case "not_an_api":
            fix = f"answered with {address.without_key(refusal.words)}, not as a chat API does. "
            fix += f"Check {setting('base_url')}, which mostly ends in /v1, and any proxy or login."
        case "blind":
            fix = f"takes no images for {model!r} ({said}). Set {setting('model')} to a "
            fix += "vision model; llama.cpp also needs --mmproj."
        case "no_tools" | "tools_or_reasoning":
            fix = f"cannot call tools with {model!r} ({said}). Serve it with tool calling on, or "
            fix += "choose a dialect that needs none, such as --dialect qwen3-vl."
        case "overflow":
            fix = f"has too little context for this request ({said}). Serve it with more."
        case _:
            fix = f"refused the request ({said}). Check {setting('model')} and --dialect."
    return ModelUnavailable(f"{url} {fix}")


def _list_models(address: Address, get: Callable[[str], object]) -> dict[str, str]:
    try:
        if owners := _owners(get("/models")):
            return owners
    except Refusal as refusal:
        may_only_chat = refusal.status == 403 or re.search("scope|permission", refusal.words)
        if isinstance(refusal, Unreachable) or (refusal.meaning == "key" and not may_only_chat):
            raise explain(refusal, address) from None
        if refusal.meaning != "url":
            return {}
    with suppress(Refusal):
        if not re.search(r"/v\d", address.url) and _owners(get("/v1/models")):
            fix = f"Set {address.setting('base_url')} to {address.shown}/v1."
            raise ModelUnavailable(f"The model's URL lacks its last part. {fix}")
    return {}


def _owners(listing: object) -> dict[str, str]:
    """Each model's owner, by the model's name."""
    match listing:
        case {"data": list(models)}:
            named = (model for model in models if isinstance(model, dict) and "id" in model)
            return {str(model["id"]): str(model.get("owned_by")) for model in named}
    return {}
