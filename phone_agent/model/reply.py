"""Gathers a streamed reply, and picks out the thinking as it comes."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from phone_agent.language import tr
from phone_agent.model.dialects.reading import TAG
from phone_agent.model.messages import whole_characters
from phone_agent.model.refusals import Refusal

LONGEST_REPLY = 100_000
WINDOW = 1500
"""A reply is cut off once this many characters are three or more copies of one passage."""


class _Details(BaseModel):
    """The breakdown of a count of tokens, or of a cost."""

    cached_tokens: int | None = None
    upstream_inference_cost: float | None = None


class TokenCounts(BaseModel):
    """The `usage` that a server reports for one call."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    cost: Any = None
    is_byok: bool | None = None
    cost_details: _Details | None = None


class _Function(BaseModel):
    """A piece of a tool call's name and arguments."""

    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _ToolCall(BaseModel):
    """One item of a delta's `tool_calls`."""

    function: _Function | None = None


class _Delta(BaseModel):
    """What one chunk adds to a reply, under the names that different servers use."""

    content: str | list[dict[str, Any]] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    """One item of a chunk's `choices`. A server that does not stream sends a `message`."""

    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None


class _StreamChunk(BaseModel):
    """One event of a chat completion's stream."""

    choices: list[_Choice] | None = None
    usage: Any = None
    error: Any = None
    errors: Any = None


@dataclass
class ModelReply:
    """A model's reply, as far as it has arrived."""

    content: str = ""
    reasoning: str = ""
    tool: str = ""
    arguments: str = ""
    counts: TokenCounts | None = None
    end: str | None = None
    """The server's `finish_reason`; `length` too for a reply that we cut off."""
    _tools_seen: int = 0

    @property
    def text(self) -> str:
        """The content, and the first native tool call in the form that open models write."""
        arguments = self.arguments.strip() or "{}"
        call = f'\n<tool_call>\n{{"name": {json.dumps(self.tool)}, "arguments": {arguments}'
        if arguments.endswith("}"):  # or our brace would close a number that was cut short
            call += "}\n</tool_call>"
        return whole_characters(self.content + (call if self.tool else ""))

    @property
    def thinking(self) -> str:
        return whole_characters(self.reasoning).strip()

    @property
    def length(self) -> int:
        return len(self.content) + len(self.reasoning) + len(self.arguments)

    @property
    def runs_away(self) -> bool:
        return any(
            len(text) > LONGEST_REPLY
            or _repeats(text, WINDOW)
            or _repeats(re.sub(r"\d+", "0", text[-8 * WINDOW :]), 3 * WINDOW)  # or only counts up
            for text in (self.content, self.reasoning, self.arguments)
        )

    def add(self, data: object) -> tuple[str, str]:
        """Take in one chunk, and give its new reasoning and content."""
        try:
            chunk = _StreamChunk.model_validate(data or {})
        except ValidationError:
            raise Refusal(tr("The reply is not a chat completion: {data}", data=data)) from None
        if error := chunk.error or chunk.errors:  # inside an HTTP 200
            code = error.get("code") if isinstance(error, dict) else None
            raise Refusal(error, code if code in range(400, 600) else None)
        with suppress(ValidationError):  # counts that are missing or odd are estimated
            self.counts = TokenCounts.model_validate(chunk.usage or None)
        choice = chunk.choices[0] if chunk.choices else _Choice()
        end = (choice.finish_reason or "").lower().replace("max_tokens", "length")
        if re.search("error|abort|insufficient", end):
            raise Refusal(tr("The reply broke off."))
        self.end = self.end or end or None
        delta = choice.delta or choice.message or _Delta()
        for function in filter(None, (call.function for call in delta.tool_calls or ())):
            self._add_tool(function)
        reasoning = delta.reasoning_content or delta.reasoning or ""
        content = delta.content or delta.refusal or ""
        if isinstance(content, list):
            content = "".join(str(part.get("text", "")) for part in content)
        self.reasoning += reasoning
        self.content += content
        return reasoning, content

    def _add_tool(self, function: _Function) -> None:
        self._tools_seen += bool(function.name) and (not self.tool or self.arguments.endswith("}"))
        if self._tools_seen <= 1:
            self.tool = self.tool or function.name or ""
            piece = function.arguments or ""
            self.arguments += piece if isinstance(piece, str) else json.dumps(piece)


def _repeats(text: str, window: int) -> bool:
    tail = text[-window:]
    period = tail.find(tail[: window * 2 // 3], 1) if len(tail) == window else 0
    return period > 0 and tail[period:] == tail[:-period]


@dataclass
class ThinkingFilter:
    """Passes on a reply's prose as it streams, without the tags and the action."""

    show: Callable[[str], object]
    marks: Sequence[str]
    _held: str = ""
    _over: bool = False

    def __call__(self, reasoning: str, content: str) -> None:
        prose = ""
        if not self._over:
            text = self._held + content
            starts = [text.find(mark) for mark in self.marks if mark in text]
            self._over = bool(starts)
            cut = min(starts, default=self._unsure_from(text))
            prose, self._held = TAG.sub("", text[:cut]), text[cut:]
        if reasoning or prose:
            self.show(whole_characters(reasoning + prose))

    def _unsure_from(self, text: str) -> int:
        """Where a tag or a mark may have begun, which the next chunk will complete."""
        for start in range(max(0, len(text) - 24), len(text)):
            tail = text[start:]
            if re.fullmatch(r"<[/|\w]*|`+[a-z]*", tail, re.ASCII):
                return start
            if any(mark.startswith(tail) for mark in self.marks):
                return start
        return len(text)
