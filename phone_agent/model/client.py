"""One model at one endpoint: streaming, retries, and learning what it refuses."""

import random
import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from phone_agent.config.settings import Settings
from phone_agent.model import diagnosis
from phone_agent.model.cost import CostMeter
from phone_agent.model.dialects import Dialect
from phone_agent.model.history import HISTORY_BUDGETS
from phone_agent.model.messages import Message, Size
from phone_agent.model.providers import Address
from phone_agent.model.refusals import Refusal
from phone_agent.model.reply import ModelReply, ThinkingFilter
from phone_agent.records import Called, Listener, Notice, Thinking

if TYPE_CHECKING:
    from phone_agent.model.connection import Connection

TRIES = 6  # for an endpoint that is busy, silent or cuts its stream; the pause doubles each time
LONGEST_WAIT = 300  # seconds; an endpoint that asks for a longer pause counts as down
SMALLEST_SIDE = 500  # pixels; a refused image that is no larger is not shrunk again


@dataclass
class RequestLimits:
    """How much a request may hold. It shrinks when the endpoint refuses one as too large."""

    pixels: float
    side: float
    old_images: int
    budget: int
    """An index into `HISTORY_BUDGETS`."""


@dataclass(frozen=True)
class Request:
    """The messages and tools for one call, and the size of the newest image in them."""

    messages: list[Message]
    image: Size = (0, 0)
    tools: Sequence[dict[str, Any]] = ()


@dataclass
class Client:
    """Calls one model. What its endpoint has refused once is not sent again in this run."""

    address: Address
    dialect: Dialect
    settings: Settings
    emit: Listener
    before_call: Callable[[str], None]
    parameters: dict[str, Any] = field(init=False)
    limits: RequestLimits = field(init=False)

    def __post_init__(self) -> None:
        settings = self.settings
        self.parameters = {"stream": True, "stream_options": {"include_usage": True}}
        self.parameters |= self.dialect.sampling
        if self.address.role != "general_":
            names = {"max_tokens", "temperature", "top_p", "frequency_penalty"}
            self.parameters |= settings.model_dump(include=names, exclude_none=True)
            self.parameters |= settings.extra_body
        self.limits = RequestLimits(
            settings.max_pixels or float("inf"),
            self.address.provider.longest_side,
            self.dialect.old_images,
            budget=0 if settings.history == "full" else 1,
        )
        self._meter = CostMeter(self.address, self.dialect, settings.prices)
        self._listed: list[str] | None = None

    @cached_property
    def _connection(self) -> "Connection":
        from phone_agent.model.connection import Connection

        return Connection(self.address, self.settings.model_timeout)

    def close(self) -> None:
        if connection := vars(self).pop("_connection", None):
            connection.close()

    def check(self) -> None:
        if self._listed is None:
            self._listed = diagnosis.check(self.address, self._connection.get)

    def complete(
        self, purpose: str, build: Callable[[RequestLimits], Request], narrate: bool = False
    ) -> tuple[Request, ModelReply]:
        """The request that got through, and its reply."""
        self.check()
        failures = 0
        while True:
            self.before_call(purpose)
            request = build(self.limits)
            try:
                return request, self._stream(purpose, request, narrate)
            except Refusal as refusal:
                if refusal.meaning == "busy":
                    failures += 1
                    self._back_off(refusal, failures)
                elif change := self._adapt(refusal, request):
                    self.emit(Notice(text=f"{self.address.model} {change}."))
                else:
                    raise diagnosis.explain(refusal, self.address, self._listed or ()) from None

    def _stream(self, purpose: str, request: Request, narrate: bool) -> ModelReply:
        body = {"model": self.address.model, "messages": request.messages, **self.parameters}
        body |= {"tools": request.tools} if request.tools else {}
        body = {name: value for name, value in body.items() if value is not None}
        show_thinking = ThinkingFilter(
            lambda text: self.emit(Thinking(text=text)), self.dialect.action_marks
        )
        reply, began = ModelReply(), time.monotonic()
        patience, grew = self.settings.model_timeout, None
        self._meter.prepare()
        try:
            with closing(self._connection.chunks(body)) as chunks:
                for chunk in chunks:
                    before, news = reply.length, reply.add(chunk)
                    if not grew or reply.length > before:
                        grew = time.monotonic()
                    elif time.monotonic() - grew > patience:
                        raise Refusal(f"It timed out: only empty chunks came for {patience:g} s.")
                    if narrate:
                        show_thinking(*news)
                    if not reply.end and reply.runs_away:
                        reply.end = "length"
                        break
        except Refusal:
            if not reply.end:  # else only the counts are lost
                raise
        finally:  # half a reply is paid for too
            if reply != ModelReply():
                seconds = time.monotonic() - began
                usage = self._meter.usage(body, request.image, reply)
                model = self.address.model
                self.emit(Called(purpose=purpose, model=model, usage=usage, seconds=seconds))
        if not reply.end:
            raise Refusal("The reply broke off.")
        if re.match("content_filter|sensitive|model_context_window", reply.end):
            raise Refusal(f"finish_reason: {reply.end}")
        return reply

    def _back_off(self, refusal: Refusal, failures: int) -> None:
        said = self.address.without_key(str(refusal))
        if failures >= TRIES or refusal.wait > LONGEST_WAIT:
            how = f"after {failures} tries" if failures >= TRIES else f"for {refusal.wait:.0f} s"
            raise diagnosis.ModelDown(
                f"The model at {self.address.shown} is not serving, {how} ({said}). Try again "
                "later, or set PHONE_AGENT_FALLBACK_BASE_URL to a second endpoint."
            ) from None
        backoff = self.settings.retry_delay * 2 ** (failures - 1) * random.uniform(1, 1.2)
        wait = max(refusal.wait, backoff)
        again = f"try {failures + 1} of {TRIES} in {wait:.1f} s"
        self.emit(Notice(text=f"The model call failed ({said}); {again}."))
        time.sleep(wait)

    def _adapt(self, refusal: Refusal, request: Request) -> str | None:
        """Change what is sent from now on so that it may pass, and say how."""
        limits, meaning = self.limits, refusal.meaning
        if meaning == "image_count" and limits.old_images:
            limits.old_images = 0
            return "takes fewer images; sending only the newest"
        if meaning == "overflow" and limits.budget + 1 < len(HISTORY_BUDGETS):
            limits.budget += 1
            limits.old_images = 0 if limits.budget > 1 else limits.old_images
            return "ran out of context; shortening the history"
        if meaning in ("overflow", "image_size") and (side := max(request.image)) > SMALLEST_SIDE:
            limit = re.search(r"limit (\d{3,5})x", refusal.words)
            limits.side = int(limit[1]) if limit and int(limit[1]) < side else side * 3 // 4
            return f"needs smaller images; sending at most {limits.side} pixels a side"
        if meaning not in ("other", "overflow") or not (name := refusal.parameter(self.parameters)):
            return None
        value = self.parameters.pop(name)
        if name == "stream":
            self.parameters.pop("stream_options", None)
        if name == "max_tokens" and "max_completion_tokens" in refusal.words:
            self.parameters["max_completion_tokens"] = value
        return f"refuses {name}; going on without it"
