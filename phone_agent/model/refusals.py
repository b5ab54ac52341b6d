"""What an endpoint's error means. Servers agree on little, so this goes by their own words."""

import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from email.utils import parsedate_to_datetime
from typing import Literal

from phone_agent.config.files import device_data
from phone_agent.language import edited, relayed, tr
from phone_agent.model.messages import clip, whole_characters
from phone_agent.model.providers import Provider

Meaning = Literal[
    "busy", "key", "credit", "filter", "overflow", "image_count", "image_size", "blind", "model",
    "no_tools", "tools_or_reasoning", "token_rate", "url", "not_an_api", "other",
]  # fmt: skip

_WORDS: dict[Meaning, str] = device_data("providers")["errors"]
_STATUSES: dict[str, Meaning] = device_data("providers")["statuses"]
_SPENT: str = device_data("providers")["spent_allowance"]


class Refusal(Exception):
    """A request that came to nothing. With no status, the connection or the stream broke."""

    def __init__(
        self, body: object, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        self.words = edited(relayed(_message(body)), lambda it: clip(whole_characters(it), 400))
        whole = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        self.status, self.wait = status, _retry_after(headers or {}, whole)
        self._body = whole[:2000]
        self.meaning = _meaning(self._body, status)
        super().__init__(f"HTTP {status}: " + self.words if status else self.words)

    def coming_from(self, provider: Provider) -> None:
        """Read it as this provider means it."""
        own = provider.token_rate and re.search(provider.token_rate, self._body)
        if own and self.status == 429 and not re.search(_SPENT, self._body, re.IGNORECASE):
            self.meaning = "token_rate"

    @property
    def room_for_reply(self) -> float | None:
        """None unless it says that the reply's limit is too high; infinite if not by how much."""
        words = self.words.lower()
        named = re.search(r"max_(completion_|new_)?tokens|in the completion|output tokens", words)
        too_high = re.search(r"\d{3}|too (large|high|big)|exceed", words)
        if not named or not too_high or self.meaning not in ("overflow", "other"):
            return None
        if "unsupported parameter" in words:
            return None
        context = re.search(r"context length is (?:only )?(\d+)", words)
        used = re.search(r"(\d+) (?:input tokens|in the messages)", words)
        return int(context[1]) - int(used[1]) if context and used else math.inf

    def parameter(self, sent: Iterable[str]) -> str | None:
        """The first of the parameters sent that the complaint names."""
        words = re.findall(r"[a-z_]+", self.words.lower())
        named = next((word for word in words if word in sent), None)
        return named if self.status in (400, 422) else None


class Unreachable(Refusal):
    """Nothing answered at the address."""


class NotAnApi(Refusal):
    """The answer was a success, but no chat completion: a login page, say."""

    def __init__(self, body: object) -> None:
        text = str(body)[:5000]
        if text.lstrip("\ufeff \r\n\t").startswith("<"):
            title = re.search(r"<title[^>]*>([^<]+)", text, re.IGNORECASE)
            super().__init__(
                tr("a web page ({title})", title=clip(title[1], 80)) if title else tr("a web page")
            )
        else:
            super().__init__(clip(text, 120) or tr("nothing"))
        self.meaning = "not_an_api"


def _meaning(text: str, status: int | None) -> Meaning:
    if status == 401:
        return "key"
    said = [meaning for meaning, words in _WORDS.items() if re.search(words, text, re.IGNORECASE)]
    if status == 429:
        if re.search(_SPENT, text, re.IGNORECASE):
            return "credit"
        return next((meaning for meaning in said if meaning in ("token_rate", "credit")), "busy")
    if status is None or status >= 500:
        return next((meaning for meaning in said if meaning not in ("model", "key")), "busy")
    return said[0] if said else _STATUSES.get(str(status), "other")


def _message(body: object) -> str:
    match body:
        case [{"error": inner}, *_] | {"error": inner} | {"errors": inner} | {"detail": inner}:
            return _message(inner)
        case {"message": str(message), "param": str(parameter)} if parameter not in message:
            return f"{message} ({parameter})"
        case {"message": str(message)}:
            return message
    return str(body)


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    """Seconds, from a header's number or date. Gemini has them in the body alone."""
    if in_body := re.search(r'"retryDelay": "(\d+(?:\.\d+)?)s"', body):
        return float(in_body[1])
    value = headers.get("retry-after", "").strip()
    try:
        if milliseconds := re.fullmatch(r"[\d.]+", headers.get("retry-after-ms", "")):
            return float(milliseconds[0]) / 1000
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
