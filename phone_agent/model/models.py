"""A run's models: the one that acts, a general one for questions and hard steps, a fallback."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

from PIL.Image import Image
from pydantic import JsonValue

from phone_agent.config.files import read_text
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.model import answers
from phone_agent.model.adapting import Request, RequestLimits
from phone_agent.model.client import Client
from phone_agent.model.diagnosis import ModelDown
from phone_agent.model.dialects import Dialect, Unreadable, choose_dialect
from phone_agent.model.images import EncodedImage
from phone_agent.model.messages import paragraphs, user
from phone_agent.model.providers import Role, address_of
from phone_agent.model.reasking import Reasking
from phone_agent.model.reply import ModelReply
from phone_agent.records import Listener, Notice

_Value = TypeVar("_Value")


@dataclass
class Models:
    """A run's models. Building it costs nothing and cannot fail: a flow may never need one.

    The fallback takes over only from an endpoint that is down or out of credit. A wrong key or
    name is the user's to mend, so it still ends the run.
    """

    settings: Settings
    emit: Listener = lambda record: None
    before_call: Callable[[str], None] = lambda purpose: None
    scrub: Callable[[str], str] = str
    own_prompt: str | None = None
    while_waiting: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self._opened: list[Client] = []
        self._main_is_down = self._warned = False

    @cached_property
    def main(self) -> Client:
        return self._client("", self.settings.dialect, "autoglm")

    @cached_property
    def general(self) -> Client | None:
        settings = self.settings
        if settings.general_model:
            return self._client("general_", None, "tools")
        if settings.general_provider or settings.general_base_url:
            raise BadInput(tr("The general endpoint needs a model: set PHONE_AGENT_GENERAL_MODEL."))
        return None

    @cached_property
    def fallback(self) -> Client | None:
        settings = self.settings
        if not (
            settings.fallback_provider or settings.fallback_base_url or settings.fallback_model
        ):
            return None
        same = settings.fallback_model in (None, settings.model)
        return self._client("fallback_", settings.dialect if same else None, self.dialect.name)

    @cached_property
    def system_prompt(self) -> str | None:
        if self.own_prompt or not (path := self.settings.system_prompt):
            return self.own_prompt
        if not (text := read_text(path).strip()):
            raise BadInput(tr("The system prompt {path} is empty.", path=path))
        return text

    @property
    def clients(self) -> list[Client]:
        return [client for client in (self.main, self.general, self.fallback) if client]

    @property
    def name(self) -> str:
        return self.main.address.model

    @property
    def url(self) -> str:
        return self.main.address.shown

    @property
    def dialect(self) -> Dialect:
        return self.main.dialect

    def check(self) -> None:
        """Find a wrong file, URL, key or model name without a paid call."""
        _ = self.system_prompt, self.clients
        self._on_main(Client.check)
        if self.general:
            self.general.check()
        told = self.settings.dialect or self.main.address.provider.dialect
        if not told and not self.dialect.serves(self.name):
            text = tr(
                "The name {name!r} is of no known family, so it is prompted as AutoGLM. "
                "If it is another model, set --dialect.",
                name=self.name,
            )
            self.emit(Notice(text=text))

    def close(self) -> None:
        for client in self._opened:
            client.close()

    def ask(self, purpose: str, prompt: str, image: Image | None = None) -> str:
        return self._ask(purpose, prompt, image, answers.read_text)

    def ask_for(
        self, purpose: str, prompt: str, schema: type[answers.Shape], image: Image | None = None
    ) -> answers.Shape:
        prompt = self._shaped(prompt, schema.model_json_schema())
        return self._ask(purpose, prompt, image, lambda text: answers.read_shape(schema, text))

    def ask_json(
        self, purpose: str, prompt: str, json_schema: dict[str, Any], image: Image | None = None
    ) -> JsonValue:
        prompt = self._shaped(prompt, json_schema)
        return self._ask(purpose, prompt, image, partial(answers.read_json, json_schema))

    def complete(
        self,
        purpose: str,
        build: Callable[[Client, RequestLimits], Request],
        *,
        general: bool,
        narrate: bool = False,
    ) -> tuple[Client, Request, ModelReply]:
        """One reply, from the general model if that is wanted and set."""

        def call(client: Client) -> tuple[Client, Request, ModelReply]:
            return client, *client.complete(purpose, partial(build, client), narrate)

        return call(self.general) if general and self.general else self._on_main(call)

    def _client(self, role: Role, dialect: str | None, otherwise: str) -> Client:
        address = address_of(self.settings, role)
        chosen = choose_dialect(address.model, dialect, address.provider.dialect or otherwise)
        hooks = self.emit, self.before_call, self.while_waiting
        self._opened.append(Client(address, chosen, self.settings, *hooks))
        return self._opened[-1]

    def _on_main(self, use: Callable[[Client], _Value]) -> _Value:
        """Once the first endpoint has stayed down, the fallback has the rest of the run."""
        if self._main_is_down and self.fallback:
            return use(self.fallback)
        try:
            return use(self.main)
        except ModelDown:
            if not self.fallback:
                raise
            self._main_is_down, spare = True, self.fallback.address
            self.emit(
                Notice(
                    text=tr(
                        "{url} is down; going on with {model} at {spare}.",
                        url=self.url,
                        model=spare.model,
                        spare=spare.shown,
                    )
                )
            )
            return use(self.fallback)

    def _shaped(self, prompt: str, schema: dict[str, Any]) -> str:
        text = json.dumps(schema, ensure_ascii=False)
        return paragraphs(prompt, render("turn#json", self.settings.lang, schema=text))

    def _ask(
        self, purpose: str, prompt: str, image: Image | None, read: Callable[[str], _Value]
    ) -> _Value:
        self._warn_if_gui_only()
        picture = EncodedImage(image, self.settings.lossless_images) if image else None
        reasking = Reasking(self.settings.lang, self.emit)

        def build(client: Client, limits: RequestLimits) -> Request:
            text = self.scrub(paragraphs(prompt, reasking.correction))
            if not picture:
                return Request([{"role": "user", "content": text}])
            size = client.dialect.image_size(picture.image.size, limits.pixels, limits.side)
            return Request([user(picture.part(size), text)], size)

        while True:
            _, _, reply = self.complete(purpose, build, general=True)
            try:
                if reply.end == "length":
                    raise Unreadable("cut_off")
                return read(reply.text)
            except Unreadable as problem:
                reasking.failed(problem, reply)

    def _warn_if_gui_only(self) -> None:
        if self._warned or self.general:
            return
        self._warned, family = True, choose_dialect(self.name)
        if family.gui_only and family.serves(self.name):
            text = tr(
                "{name} is trained to write actions, not plans, verdicts or JSON. "
                "Set a general model for those: --general-model (PHONE_AGENT_GENERAL_MODEL).",
                name=self.name,
            )
            self.emit(Notice(text=text))
