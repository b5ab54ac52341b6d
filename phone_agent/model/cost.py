"""Tokens and dollars for one call. A price that is not known is None, never zero."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from phone_agent.core.outcome import Usage
from phone_agent.model.dialects import Dialect
from phone_agent.model.messages import Size
from phone_agent.model.providers import PROVIDERS, Address
from phone_agent.model.reply import ModelReply, TokenCounts


class CostMeter:
    """Counts the tokens of a model's calls, and prices them.

    The price is the first of: the user's own, OpenRouter's charge, and the list in genai-prices,
    which allows for cached tokens. A model that the user hosts has no price but the user's own.
    """

    def __init__(
        self, address: Address, dialect: Dialect, prices: Mapping[str, tuple[float, float]]
    ) -> None:
        self._address = address
        self._own = {name.lower(): pair for name, pair in prices.items()}.get(address.model.lower())
        self._self_hosted = address.provider in (PROVIDERS["ollama"], PROVIDERS["vllm"]) or (
            address.loopback and dialect.gui_only and dialect.serves(address.model)
        )
        self._loading = threading.Thread(
            target=import_module, args=["genai_prices.data"], daemon=True
        )

    def prepare(self) -> None:
        """Load the price list while the reply comes, since sooner would delay the request.

        Call it before `usage`.
        """
        if not (self._own or self._self_hosted or self._loading.ident):
            self._loading.start()

    def usage(self, body: Mapping[str, Any], image: Size, reply: ModelReply) -> Usage:
        """By the server's counts; where it gives none, by an estimate."""
        counts = reply.counts or TokenCounts()
        read = max(0, counts.prompt_tokens or 0) or request_tokens(body, image)
        # Gemini counts its thinking in the total alone.
        beyond = (counts.total_tokens or 0) - read if counts.prompt_tokens else 0
        written = max(0, counts.completion_tokens or 0, beyond)
        written = written or _tokens(reply.reasoning + reply.text)
        charge = _charge(counts)
        cost: float | None
        if self._own:
            cost = (read * self._own[0] + written * self._own[1]) / 1e6
        elif self._address.provider == PROVIDERS["openrouter"] and charge is not None:
            cost = charge
        else:
            cached = counts.prompt_tokens_details and counts.prompt_tokens_details.cached_tokens
            cost = self._listed(read, min(cached or 0, read), written)
        return Usage(calls=1, input_tokens=read, output_tokens=written, cost=cost)

    def _listed(self, read: int, cached: int, written: int) -> float | None:
        """This host's price; failing that, as behind a gateway, the price of the model's maker."""
        if self._self_hosted:
            return None
        self._loading.join()
        import genai_prices

        used = genai_prices.Usage(
            input_tokens=read, cache_read_tokens=cached, output_tokens=written
        )
        for url in (self._address.url, None):
            with suppress(LookupError):
                price = genai_prices.calc_price(used, self._address.model, provider_api_url=url)
                return float(price.total_price) or None  # the list has 0 where it has no price
        return None


def _charge(counts: TokenCounts) -> float | None:
    """OpenRouter's, and what the model's host bills if the user has brought their own key."""
    upstream = counts.cost_details and counts.cost_details.upstream_inference_cost
    if type(counts.cost) not in (int, float) or (counts.is_byok and upstream is None):
        return None
    return float(counts.cost + (upstream if counts.is_byok else 0))


def request_tokens(body: Mapping[str, Any], image: Size) -> int:
    """An estimate, in which each image has this size."""
    total = _tokens(json.dumps(body["tools"], ensure_ascii=False)) if "tools" in body else 0
    for content in (message.get("content") or "" for message in body["messages"]):
        for part in [{"text": content}] if isinstance(content, str) else content:
            total += _tokens(part["text"]) if "text" in part else image[0] * image[1] // 28**2
    return total


def _tokens(text: str) -> int:
    """About four ASCII characters make a token, and so does one Chinese character."""
    plain = len(text.encode("ascii", "ignore"))
    return len(text) - plain + (plain + 3) // 4
