"""Finds what is wrong with an endpoint's settings, for free, and names the fix."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from difflib import get_close_matches

from phone_agent.core.errors import ModelUnavailable, NoUsableReply, Stop
from phone_agent.language import listed, tr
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
    is_listed = any(
        name.lower().removesuffix(":latest") == wanted or "*" in name for name in owners
    )
    if owners and complete and not is_listed:
        raise explain(Refusal(tr("no such model in its list"), 404), address, list(owners))
    return owners


def explain(refusal: Refusal, address: Address, names: Sequence[str] = ()) -> Stop:
    """The end of the run, with the fix."""
    url, model, setting = address.shown, address.model, address.setting
    said = address.without_key(str(refusal))
    near = get_close_matches(model, names, 5, cutoff=0)
    offer = tr(" It lists: {models}.", models=listed(near)) if near else ""
    facts = {"url": url, "model": model, "said": said, "offer": offer}
    facts |= {"url_setting": setting("base_url"), "model_setting": setting("model")}
    match refusal.meaning:
        case "busy" | "token_rate":
            proxy = "" if address.loopback else tr(" and your proxy")
            return ModelDown(
                tr(
                    "Cannot reach the model at {url} ({said}). "
                    "Start the server, or check {url_setting}{proxy}.",
                    **facts,
                    proxy=proxy,
                )
            )
        case "credit":
            return ModelDown(
                tr(
                    "The account at {url} has no credit or quota ({said}). "
                    "Top the account up, or use another endpoint.",
                    **facts,
                )
            )
        case "filter":
            return NoUsableReply(
                tr("The content filter at {url} stopped the call ({said}).", **facts)
            )
        case "key":
            told = tr(
                "{url} refused the API key ({said}). Set {key_setting}.",
                **facts,
                key_setting=setting("api_key"),
            )
        case "model":
            told = tr("{url} has no model {model!r} ({said}). Set {model_setting}.{offer}", **facts)
        case "url":
            told = tr(
                "{url} does not serve {model!r} ({said}). "
                "Check {url_setting}, which mostly ends in /v1, and {model_setting}.{offer}",
                **facts,
            )
        case "not_an_api":
            told = tr(
                "{url} answered with {said}, not as a chat API does. "
                "Check {url_setting}, which mostly ends in /v1, and any proxy or login.",
                **facts | {"said": address.without_key(refusal.words)},
            )
        case "blind":
            told = tr(
                "{url} takes no images for {model!r} ({said}). "
                "Set {model_setting} to a vision model; llama.cpp also needs --mmproj.",
                **facts,
            )
        case "no_tools" | "tools_or_reasoning":
            told = tr(
                "{url} cannot call tools with {model!r} ({said}). Serve it with tool calling on, "
                "or choose a dialect that needs none, such as --dialect qwen3-vl.",
                **facts,
            )
        case "overflow":
            told = tr(
                "{url} has too little context for this request ({said}). Serve it with more.",
                **facts,
            )
        case _:
            told = tr(
                "{url} refused the request ({said}). Check {model_setting} and --dialect.", **facts
            )
    return ModelUnavailable(told)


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
            fix = tr(
                "Set {setting} to {url}/v1.", setting=address.setting("base_url"), url=address.shown
            )
            raise ModelUnavailable(tr("The model's URL lacks its last part. {fix}", fix=fix))
    return {}


def _owners(listing: object) -> dict[str, str]:
    """Each model's owner, by the model's name."""
    match listing:
        case {"data": list(models)}:
            named = (model for model in models if isinstance(model, dict) and "id" in model)
            return {str(model["id"]): str(model.get("owned_by")) for model in named}
    return {}
