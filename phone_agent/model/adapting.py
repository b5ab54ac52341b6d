"""What an endpoint accepts, and how that is learnt from the requests that it refuses."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.language import tr
from phone_agent.model.dialects import Dialect
from phone_agent.model.history import HISTORY_BUDGETS
from phone_agent.model.messages import Message, Size, paragraphs, system
from phone_agent.model.providers import Address
from phone_agent.model.refusals import Refusal
from phone_agent.model.reply import ModelReply

SMALLEST_SIDE = 500  # pixels; a refused image that is no larger is not shrunk again
SHORTEST_REPLY = 256  # tokens; `max_tokens` is not lowered beyond this
ROOMY_REPLY = 700  # nor beyond this, while there is a whole history to fold
MOST_PIXELS = 4096 * 28**2  # llama.cpp shrinks a larger image unasked, and pixels would then miss
MODEST_PIXELS = 1280 * 28**2  # where the context is short; Qwen's own hosted models see no more
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens")


@dataclass
class RequestLimits:
    """How much a request may hold. It shrinks when the endpoint refuses one as too large."""

    pixels: float
    side: float
    old_images: int
    budget: int
    """An index into `HISTORY_BUDGETS`."""

    def ever_smaller(self) -> Iterator["RequestLimits"]:
        """These limits, and then tighter ones, giving up first what is missed least."""
        yield (limits := self)
        yield (limits := replace(limits, pixels=min(limits.pixels, MODEST_PIXELS)))
        yield (limits := replace(limits, old_images=0))
        for budget in range(limits.budget + 1, len(HISTORY_BUDGETS) - 1):
            yield (limits := replace(limits, budget=budget))
        yield (limits := replace(limits, pixels=min(limits.pixels, MODEST_PIXELS // 2)))
        yield replace(limits, budget=len(HISTORY_BUDGETS) - 1)


@dataclass(frozen=True)
class Request:
    """The messages and tools for one call, and the size of the newest image in them."""

    messages: list[Message]
    image: Size = (0, 0)
    tools: Sequence[dict[str, Any]] = ()


@dataclass
class Terms:
    """What is sent to one endpoint. What it has refused once is not sent again in this run."""

    parameters: dict[str, Any]
    limits: RequestLimits
    lang: str
    tools: Literal["native", "without_reasoning", "in_prompt"] = "native"
    _lowered: dict[str, int] = field(default_factory=dict)
    """The reply's limit as it was before it gave way to a long request."""

    @staticmethod
    def at_first(address: Address, dialect: Dialect, settings: Settings) -> "Terms":
        parameters = {"stream": True, "stream_options": {"include_usage": True}, **dialect.sampling}
        if address.role != "general_":
            names = {"max_tokens", "temperature", "top_p", "frequency_penalty"}
            parameters |= settings.model_dump(include=names, exclude_none=True)
            parameters |= settings.extra_body
        unshrunk = min(MOST_PIXELS, address.provider.most_pixels) if dialect.cells else math.inf
        chosen = "history" in settings.model_fields_set
        whole = settings.history == "full" if chosen else dialect.whole_history
        limits = RequestLimits(
            settings.max_pixels or unshrunk,
            address.provider.longest_side,
            dialect.old_images,
            budget=0 if whole else 1,
        )
        return Terms(parameters, limits, settings.lang)

    def body(self, model: str, request: Request) -> dict[str, Any]:
        body = {"model": model, "messages": request.messages, **self.parameters}
        if request.tools and self.tools == "in_prompt":
            first, *rest = request.messages
            described = render("dialects/tools#in_prompt", self.lang, tools=request.tools)
            body["messages"] = [system(paragraphs(first["content"], described)), *rest]
        elif request.tools:
            body["tools"] = request.tools
            body |= {"reasoning_effort": "none"} if self.tools == "without_reasoning" else {}
        return {name: value for name, value in body.items() if value is not None}

    def adapt(self, refusal: Refusal, request: Request) -> str | None:
        """Change what is sent from now on so that it may pass, and say how."""
        return (
            self._offer_tools_otherwise(refusal, request)
            or self._shorten_reply(refusal)
            or self._shrink_request(refusal, request)
            or self._drop_parameter(refusal)
        )

    def make_room_after(self, reply: ModelReply) -> str | None:
        """Fold a whole history if the context filled up in mid-reply, for which no error comes."""
        allowed = self.parameters.get("max_tokens")
        written = reply.counts and reply.counts.completion_tokens
        early = written and type(allowed) is int and written < 0.9 * allowed
        if reply.end != "length" or not early or self.limits.budget:
            return None
        self.limits.budget = 1
        self.parameters |= self._lowered
        return tr("ran out of context; shortening the history")

    def _offer_tools_otherwise(self, refusal: Refusal, request: Request) -> str | None:
        """The newest GPT models take tools only with their reasoning off, and some never."""
        has_no_none = self.tools == "without_reasoning" and refusal.parameter(["reasoning_effort"])
        refused = refusal.meaning == "tools_or_reasoning" or has_no_none
        if not refused or not request.tools or self.tools == "in_prompt":
            return None
        if self.tools == "native" and not self.parameters.get("reasoning_effort"):
            self.tools = "without_reasoning"
            return tr("takes no tools while it reasons; trying with reasoning_effort none")
        self.tools = "in_prompt"
        return tr("takes no tools while it reasons; describing them in the prompt instead")

    def _shorten_reply(self, refusal: Refusal) -> str | None:
        """The room kept for the reply is mostly unused, so it goes before history or pixels."""
        name = next((name for name in _REPLY_LIMITS if type(self.parameters.get(name)) is int), "")
        if not name or (room := refusal.room_for_reply) is None:
            return None
        foldable = refusal.meaning == "overflow" and self.limits.budget == 0
        lower = int(min(room, self.parameters[name] // 2))
        if lower < (ROOMY_REPLY if foldable else SHORTEST_REPLY):
            return None
        if refusal.meaning == "overflow":
            self._lowered.setdefault(name, self.parameters[name])
        self.parameters[name] = lower
        return tr(
            "has no room for so long a reply; lowering {name} to {lower}", name=name, lower=lower
        )

    def _shrink_request(self, refusal: Refusal, request: Request) -> str | None:
        limits, meaning = self.limits, refusal.meaning
        if meaning == "image_count" and limits.old_images:
            limits.old_images = 0
            return tr("takes fewer images; sending only the newest")
        if meaning == "overflow" and limits.budget + 1 < len(HISTORY_BUDGETS):
            if limits.budget == 0:  # folding a whole history frees the room that the reply gave
                self.parameters |= self._lowered
            limits.budget += 1
            limits.old_images = 0 if limits.budget > 1 else limits.old_images
            return tr("ran out of context; shortening the history")
        if meaning in ("overflow", "image_size") and (side := max(request.image)) > SMALLEST_SIDE:
            limit = re.search(r"limit (\d{3,5})x", refusal.words)
            limits.side = int(limit[1]) if limit and int(limit[1]) < side else side * 3 // 4
            return tr(
                "needs smaller images; sending at most {side} pixels a side", side=limits.side
            )
        return None

    def _drop_parameter(self, refusal: Refusal) -> str | None:
        name = refusal.parameter(self.parameters)
        if refusal.meaning not in ("other", "overflow") or not name:
            return None
        value = self.parameters.pop(name)
        if name == "stream":
            self.parameters.pop("stream_options", None)
        if name == "max_tokens" and "max_completion_tokens" in refusal.words:
            self.parameters["max_completion_tokens"] = value
        return tr("refuses {name}; going on without it", name=name)
