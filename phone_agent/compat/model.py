"""Open-AutoGLM's names for talking to a model."""

import json
import time
import weakref
from dataclasses import dataclass, field
from typing import Any

from phone_agent.config.settings import load_settings
from phone_agent.model.adapting import Request
from phone_agent.model.dialects.autoglm import AUTOGLM
from phone_agent.model.dialects.reading import Unreadable
from phone_agent.model.messages import Message, assistant, image_part, system, user
from phone_agent.model.models import Models
from phone_agent.records import Record, Thinking


class _Default(str):
    """A default value, which can be told from the same text spelt out by a script."""


@dataclass
class ModelConfig:
    """An endpoint, a model and its sampling parameters."""

    base_url: str = _Default("http://localhost:8000/v1")
    api_key: str = field(default=_Default("EMPTY"), repr=False)
    model_name: str = _Default("autoglm-phone-9b")
    max_tokens: int = 3000
    temperature: float = 0.0
    top_p: float = 0.85
    frequency_penalty: float = 0.2
    extra_body: dict[str, Any] = field(default_factory=dict)
    lang: str = "cn"

    def as_settings(self) -> dict[str, Any]:
        """What the script gave. The rest is left to the variables, the file and the dialect."""
        defaults = vars(ModelConfig())
        given = {
            name.removesuffix("_name"): value
            for name, value in vars(self).items()
            if name != "lang" and (value != defaults[name] or type(value) is str)
        }
        # A key from the variables or the file was meant for the endpoint that is named there.
        return {"api_key": str(self.api_key), **given} if "base_url" in given else given


@dataclass
class ModelResponse:
    """A reply split into its thinking and its action, with timings in seconds."""

    thinking: str
    action: str
    raw_content: str
    time_to_first_token: float | None = None
    time_to_thinking_end: float | None = None
    total_time: float | None = None


class ModelClient:
    """Sends messages that a script has built itself to an AutoGLM model."""

    def __init__(self, config: ModelConfig | None = None) -> None:
        self.config = config or ModelConfig()
        arrivals: list[float] = []

        def note(record: Record) -> None:
            if isinstance(record, Thinking):
                arrivals.append(record.at)

        self._arrivals = arrivals
        self._models = Models(load_settings(**self.config.as_settings()), note)
        weakref.finalize(self, self._models.close)

    def request(self, messages: list[Message]) -> ModelResponse:
        """The reply's thinking and call. With no readable call, `action` is the whole reply."""
        self._arrivals.clear()
        began = time.time()
        _, _, reply = self._models.complete(
            "act", lambda client, limits: Request(messages), general=False, narrate=True
        )
        try:
            reading = AUTOGLM.read(reply.text, (0, 0))
            thinking = reading.thinking
            action = reading.reply.partition("</think><answer>")[2].removesuffix("</answer>")
        except Unreadable:
            thinking, action = "", reply.text
        times = [at - began for at in self._arrivals or [time.time()]]
        thinking = thinking or reply.thinking
        return ModelResponse(thinking, action, reply.text, times[0], times[-1], time.time() - began)


class MessageBuilder:
    """Builds the chat messages that `ModelClient` takes."""

    @staticmethod
    def create_system_message(content: str) -> Message:
        return system(content)

    @staticmethod
    def create_user_message(text: str, image_base64: str | None = None) -> Message:
        return user(image_part(image_base64) if image_base64 else None, text)

    @staticmethod
    def create_assistant_message(content: str) -> Message:
        return assistant(content)

    @staticmethod
    def remove_images_from_message(message: Message) -> Message:
        if isinstance(parts := message.get("content"), list):
            message["content"] = [part for part in parts if "text" in part]
        return message

    @staticmethod
    def build_screen_info(current_app: str, **extra_info: object) -> str:
        return json.dumps(dict(current_app=current_app, **extra_info), ensure_ascii=False)
