"""Keeps secrets and API keys out of everything but the keys that are typed."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from pydantic import BaseModel, SecretStr

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.config.text import PLACEHOLDER
from phone_agent.core.errors import ActionFailed, BadInput
from phone_agent.core.screen import Element, Screen
from phone_agent.guards import masking, spellings
from phone_agent.language import Phrase, edited, tr

PREFIX = "PHONE_AGENT_SECRET_"
SHORTEST_KEY = 8  # a shorter API key is a dummy, such as EMPTY, and an ordinary word

_Value = TypeVar("_Value")


class Secrets:
    """The secrets of one run: it fills them in for typing, and hides them in text and pictures."""

    def __init__(self, settings: Settings) -> None:
        self._lang = settings.lang
        self._allowed: set[str] = set()
        self._values = {
            name.removeprefix(PREFIX): value
            for name, given in os.environ.items()
            if name.startswith(PREFIX) and (value := given.strip("\r\n\ufeff"))  # read from a file
        }
        keys = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        keys += [value for name, value in os.environ.items() if name.endswith("_API_KEY")]
        keys = [key.strip() for key in keys]
        plain = {key: "[API key]" for key in keys if len(key) >= SHORTEST_KEY}
        plain |= {value: _placeholder(name) for name, value in self._values.items()}
        stand_ins = {form: plain[value] for value in plain for form in _forms(value)} | plain
        self._forms = sorted(stand_ins, key=len, reverse=True)
        self._stand_ins = {spellings.pattern(form): stand_ins[form] for form in self._forms}
        """By the regular expression that finds what each stands in for."""

    @property
    def are_declared(self) -> bool:
        """Whether there is anything that a picture may have to hide."""
        return bool(self._values)

    def allow(self, text: str) -> None:
        """Let the secrets be typed that the user's own text names, and no others.

        Otherwise a page could talk the model into typing any secret of the environment.
        """
        for name in map(str.upper, PLACEHOLDER.findall(self.scrub(text))):
            if name not in self._values:
                raise BadInput(
                    tr(
                        "{{{{secret:{name}}}}} has no value. Set {prefix}{name}.",
                        name=name,
                        prefix=PREFIX,
                    )
                )
            self._allowed.add(name)

    def fill(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if (name := match[1].upper()) not in self._allowed:
                raise ActionFailed(render("loop#unknown_secret", self._lang, name=match[1]))
            cut_short = dict.fromkeys(spellings.beginnings(self._values[name]), _placeholder(name))
            self._stand_ins = self._stand_ins | cut_short
            return self._values[name]

        return PLACEHOLDER.sub(value, text)

    def scrub(self, value: _Value) -> _Value:
        """The same text, record or plain data, with a placeholder wherever a secret stood."""
        return self._scrub(value) if self._stand_ins else value

    def _scrub(self, value: object) -> Any:
        if type(value) is str or isinstance(value, Phrase):
            return edited(value, lambda text: _replaced(text, self._stand_ins))
        if isinstance(value, list):
            return [self._scrub(item) for item in value]
        if isinstance(value, dict):
            return {key: self._scrub(item) for key, item in value.items()}
        if isinstance(value, BaseModel):
            prose = {name: item for name, item in value if name not in _NOT_PROSE}
            return value.model_copy(update=self._scrub(prose))
        return value

    def split(self, streamed: str) -> tuple[str, str]:
        """Text that is still arriving: what may be shown, and an end that may begin a secret."""
        text = self.scrub(streamed)
        forms = [spellings.squeezed(form).lower() for form in self._forms]

        def may_begin(end: str) -> bool:
            if letters := spellings.squeezed(end[0]) and spellings.squeezed(end).lower():
                return any(form.startswith(letters) for form in forms)
            return any(form.startswith(end) for form in self._forms)

        starts = range(max(0, len(text) - 3 * max(map(len, self._forms), default=0)), len(text))
        cut = next((start for start in starts if may_begin(text[start:])), len(text))
        return text[:cut], text[cut:]

    def mask(self, screen: Screen, read: Callable[[Screen], Sequence[Element]]) -> Screen:
        """Paint the placeholder over each line of the screen that shows a secret.

        One that this run cannot type may be left from the last. It must be there whole, or a
        word that is part of some password would be hidden in every task.
        """
        masks = [
            (line.box, _placeholder(name))
            for name, value in self._values.items()
            for line in masking.showing(read(screen), value, loosely=name in self._allowed)
        ]
        if not masks:
            return screen
        return replace(screen, image=masking.painted(screen.image, masks), unmasked=screen.image)


# Our own words and ids: a short secret may occur in one by chance, and it must stay readable.
_NOT_PROSE = {
    *("kind", "key", "form", "state", "mode", "source", "purpose", "basis", "established_by"),
    *("id", "run", "settings", "serial", "package"),
}


def _placeholder(name: str) -> str:
    return f"{{{{secret:{name}}}}}"


def _replaced(text: str, stand_ins: dict[str, str]) -> str:
    """In one pass, which leaves placeholders alone: a secret may be a word of one."""
    own = f"(?i:{PLACEHOLDER.pattern})"
    pattern = "|".join([own, *(f"(?:{one})()" for one in stand_ins)])
    by_group = dict(enumerate(stand_ins.values(), PLACEHOLDER.groups + 1))
    return re.sub(pattern, lambda match: by_group.get(match.lastindex or 0, match[0]), text)


def _forms(value: str) -> list[str]:
    """As it would stand in a URL or in JSON."""
    raw = value.encode(errors="replace")
    in_json = (json.dumps(value, ensure_ascii=escaped)[1:-1] for escaped in (True, False))
    return [quote(raw), quote(raw, safe=""), quote_plus(raw), *in_json]
