"""Keeps requests within Ollama's context.

Other servers refuse a request that is too long. Ollama drops its oldest messages without a word,
and the task is among them. Its context is 4,096 tokens on most computers, and a request cannot
ask for more.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from phone_agent.language import tr
from phone_agent.model.adapting import Request, RequestLimits
from phone_agent.model.cost import request_tokens
from phone_agent.model.providers import Address
from phone_agent.model.refusals import Refusal

KEPT_FOR_THE_REPLY = 400  # tokens
ADVICE = tr("Start Ollama with OLLAMA_CONTEXT_LENGTH=32768.")


@dataclass
class SilentContext:
    """The context of a server that cuts a long request rather than refuse it."""

    address: Address
    get: Callable[[str], object]
    tokens: int
    """The server's default, until it has told us."""
    known: bool = False

    def learn(self) -> None:
        """Ollama tells a model's context only while the model is loaded, as after a first call."""
        if self.known:
            return
        wanted = self.address.model.lower().removesuffix(":latest")
        with suppress(Refusal):
            running = self.get(f"{self.address.url.removesuffix('/v1')}/api/ps")
            models = running.get("models") if isinstance(running, dict) else None
            for model in models if isinstance(models, list) else ():
                match model:
                    case {"name": str(name), "context_length": int(tokens)} if tokens > 0:
                        if name.lower().removesuffix(":latest") == wanted:
                            self.tokens, self.known = tokens, True

    def fit(
        self, build: Callable[[RequestLimits], Request], limits: RequestLimits
    ) -> tuple[Request, bool]:
        """The fullest request that fits, or else the smallest; and whether anything was cut."""
        self.learn()
        for smaller in limits.ever_smaller():
            request = build(smaller)
            body = {"messages": request.messages, "tools": request.tools}
            if request_tokens(body, request.image) + KEPT_FOR_THE_REPLY <= self.tokens:
                break
        return request, smaller is not limits
