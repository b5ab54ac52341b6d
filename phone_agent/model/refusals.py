"""What an endpoint's error means. Servers agree on little, so this goes by their own words."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from email.utils import parsedate_to_datetime
from typing import Literal

from phone_agent.config.files import device_data
from phone_agent.model.messages import clip, whole_characters

Meaning = Literal[
    "busy", "key", "credit", "filter", "overflow", "image_count", "image_size", "blind", "model",
    "no_tools", "url", "other",
]  # fmt: skip

_WORDS: dict[Meaning, str] = device_data("providers")["errors"]
_STATUSES: dict[str, Meaning] = device_data("providers")["statuses"]


class Refusal(Exception):
    """A request that came to nothing. With no status, the connection or the stream broke."""

    def __init__(
        self, body: object, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        self.words = clip(whole_characters(_message(body)), 400)
        whole = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        self.status, self.wait = status, _retry_after(headers or {}, whole)
        self.meaning = _meaning(whole[:2000], status)
        super().__init__(f"HTTP {status}: {self.words}" if status else self.words)

    def parameter(self, sent: Iterable[str]) -> str | None:
        """The first of the parameters sent that the complaint names."""
        words = re.findall(r"[a-z_]+", self.words.lower())
        named = next((word for word in words if word in sent), None)
        return named if self.status in (400, 422) else None


class Unreachable(Refusal):
    """Nothing answered at the address."""


def _meaning(text: str, status: int | None) -> Meaning:
    if status == 401:
        return "key"
    said = [meaning for meaning, words in _WORDS.items() if re.search(words, text, re.IGNORECASE)]
    if status == 429:
        return "credit" if "credit" in said else "busy"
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
