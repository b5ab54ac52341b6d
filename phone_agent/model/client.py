"""One model at one endpoint: streaming, retries, and learning what it refuses."""

import random
import re
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from phone_agent.config.settings import Settings
from phone_agent.language import tr
from phone_agent.model import diagnosis
from phone_agent.model.adapting import Request, RequestLimits, Terms
from phone_agent.model.context import ADVICE, SilentContext
from phone_agent.model.cost import CostMeter
from phone_agent.model.dialects import Dialect
from phone_agent.model.providers import PROVIDERS, Address
from phone_agent.model.refusals import Refusal
from phone_agent.model.reply import ModelReply, ThinkingFilter
from phone_agent.records import Called, Listener, Notice, Thinking

if TYPE_CHECKING:
    from phone_agent.model.connection import Connection

TRIES = 6  # for an endpoint that is busy, silent or cuts its stream; the pause doubles each time
LONGEST_WAIT = 300  # seconds; an endpoint that asks for a longer pause counts as down


@dataclass
class Client:
    """Calls one model, and tries again where that may help."""

    address: Address
    dialect: Dialect
    settings: Settings
    emit: Listener
    before_call: Callable[[str], None]
    while_waiting: Callable[[], None]
    """Called several times a second during a call or a pause. It may raise a `Stop`."""
    context: SilentContext | None = None

    def __post_init__(self) -> None:
        self.terms = Terms.at_first(self.address, self.dialect, self.settings)
        self._meter = CostMeter(self.address, self.dialect, self.settings.prices)
        self._listed: list[str] | None = None
        self._told_of_context = False

    @cached_property
    def _connection(self) -> "Connection":
        from phone_agent.model.connection import Connection

        return Connection(self.address, self.settings.model_timeout, self.while_waiting)

    def close(self) -> None:
        if connection := vars(self).pop("_connection", None):
            connection.close()

    def check(self) -> None:
        if self._listed is not None:
            return
        owners = diagnosis.check(self.address, self._connection.get)
        self._listed, provider = list(owners), self.address.provider
        if known := next((p for p in PROVIDERS.values() if p.owner in owners.values()), None):
            provider = known  # at whatever address
            address = replace(self.address, provider=provider)
            self.terms = Terms.at_first(address, self.dialect, self.settings)
        if provider.silent_context:
            self.context = SilentContext(
                self.address, lambda path: self._connection.get(path), provider.silent_context
            )

    def complete(
        self, purpose: str, build: Callable[[RequestLimits], Request], narrate: bool = False
    ) -> tuple[Request, ModelReply]:
        """The request that got through, and its reply."""
        self.check()
        failures = 0
        while True:
            self.before_call(purpose)
            request = self._fitted(build)
            try:
                reply = self._stream(purpose, request, narrate)
                if change := self.terms.make_room_after(reply):
                    self._tell(change)
                return request, reply
            except Refusal as refusal:
                refusal.coming_from(self.address.provider)
                if refusal.meaning in ("busy", "token_rate"):
                    failures += 1
                    self._back_off(refusal, failures)
                elif change := self.terms.adapt(refusal, request):
                    self._tell(change)
                else:
                    raise diagnosis.explain(refusal, self.address, self._listed or ()) from None

    def _tell(self, change: str) -> None:
        self.emit(Notice(text=tr("{model} {change}.", model=self.address.model, change=change)))

    def _fitted(self, build: Callable[[RequestLimits], Request]) -> Request:
        if not (context := self.context):
            return build(self.terms.limits)
        request, cut = context.fit(build, self.terms.limits)
        if cut and not self._told_of_context:
            self._told_of_context = True
            short = tr(
                "{model} has a context of only {tokens:,} tokens"
                if context.known
                else "{model} may have a context of only {tokens:,} tokens",
                model=self.address.model,
                tokens=context.tokens,
            )
            self.emit(
                Notice(text=short + tr("; sending a smaller image or less history. ") + ADVICE)
            )
        return request

    def _stream(self, purpose: str, request: Request, narrate: bool) -> ModelReply:
        body = self.terms.body(self.address.model, request)
        show_thinking = ThinkingFilter(
            lambda text: self.emit(Thinking(text=text)), self.dialect.action_marks
        )
        reply, began = ModelReply(), time.monotonic()
        patience, grew = self.settings.model_timeout, None
        try:
            with closing(self._connection.chunks(body)) as chunks:
                for chunk in chunks:
                    self._meter.prepare()
                    before, news = reply.length, reply.add(chunk)
                    if not grew or reply.length > before:
                        grew = time.monotonic()
                    elif time.monotonic() - grew > patience:
                        raise Refusal(
                            tr(
                                "It timed out: only empty chunks came for {seconds:g} s.",
                                seconds=patience,
                            )
                        )
                    if narrate:
                        show_thinking(*news)
                    if reply.length > before and reply.runs_away:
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
            raise Refusal(tr("The reply broke off."))
        if re.match("content_filter|sensitive|model_context_window", reply.end):
            raise Refusal(f"finish_reason: {reply.end}")
        return reply

    def _back_off(self, refusal: Refusal, failures: int) -> None:
        said = self.address.without_key(str(refusal))
        if failures >= TRIES or refusal.wait > LONGEST_WAIT:
            how = (
                tr("after {n} tries", n=failures)
                if failures >= TRIES
                else tr("for {seconds:.0f} s", seconds=refusal.wait)
            )
            raise diagnosis.ModelDown(
                tr(
                    "The model at {url} is not serving, {how} ({said}). "
                    "Try again later, or set PHONE_AGENT_FALLBACK_BASE_URL to a second endpoint.",
                    url=self.address.shown,
                    how=how,
                    said=said,
                )
            ) from None
        backoff = self.settings.retry_delay * 2 ** (failures - 1) * random.uniform(1, 1.2)
        if refusal.meaning == "token_rate":  # the pauses must outlast a whole minute
            backoff *= 2
        wait = max(refusal.wait, backoff)
        again = tr(
            "try {n} of {tries} in {seconds:.1f} s", n=failures + 1, tries=TRIES, seconds=wait
        )
        self.emit(
            Notice(text=tr("The model call failed ({said}); {again}.", said=said, again=again))
        )
        until = time.monotonic() + wait
        while (left := until - time.monotonic()) > 0:
            self.while_waiting()
            time.sleep(min(left, 0.1))
