"""Keeps secrets and API keys out of everything but the keys that are typed."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from PIL import ImageDraw, ImageFont
from pydantic import BaseModel, SecretStr

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.config.text import PLACEHOLDER
from phone_agent.core.errors import ActionFailed, BadInput
from phone_agent.core.screen import Element, Screen
from phone_agent.perception.wording import Ignore, likeness, normalise

PREFIX = "PHONE_AGENT_SECRET_"
SHORTEST_KEY = 8  # a shorter API key is a dummy, such as EMPTY, and an ordinary word
SHORTEST_PIECE = 4  # letters; a shorter piece of a secret is in many harmless lines
MISREAD = 0.7  # a text with this likeness to a secret is the secret, misread

_Value = TypeVar("_Value")


class Secrets:
    """The secrets of one run: it fills them in for typing, and hides them in text and pictures."""

    def __init__(self, settings: Settings) -> None:
        self._lang = settings.lang
        self._allowed: set[str] = set()
        self._values = {
            name.removeprefix(PREFIX): value
            for name, value in os.environ.items()
            if name.startswith(PREFIX) and value
        }
        keys = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        keys += [value for name, value in os.environ.items() if name.endswith("_API_KEY")]
        plain = {key: "[API key]" for key in keys if len(key) >= SHORTEST_KEY}
        plain |= {value: f"{{{{secret:{name}}}}}" for name, value in self._values.items()}
        self._stand_ins = {form: plain[value] for value in plain for form in _forms(value)} | plain
        longest_first = map(re.escape, sorted(self._stand_ins, key=len, reverse=True))
        self._pattern = re.compile("|".join([f"(?i:{PLACEHOLDER.pattern})", *longest_first]))

    def allow(self, text: str) -> None:
        """Let the secrets be typed that the user's own text names, and no others.

        Otherwise a page could talk the model into typing any secret of the environment.
        """
        for name in map(str.upper, PLACEHOLDER.findall(self.scrub(text))):
            if name not in self._values:
                raise BadInput(f"{{{{secret:{name}}}}} has no value. Set {PREFIX}{name}.")
            self._allowed.add(name)

    def fill(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1].upper() not in self._allowed:
                raise ActionFailed(render("loop#unknown_secret", self._lang, name=match[1]))
            return self._values[match[1].upper()]

        return PLACEHOLDER.sub(value, text)

    def scrub(self, value: _Value) -> _Value:
        """The same text, record or plain data, with a placeholder wherever a secret stood."""
        return self._scrub(value) if self._stand_ins else value

    def _scrub(self, value: object) -> Any:
        if type(value) is str:
            return self._pattern.sub(lambda match: self._stand_ins.get(match[0], match[0]), value)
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
        starts = range(max(0, len(text) - max(map(len, self._stand_ins), default=0)), len(text))
        risky = (i for i in starts if any(form.startswith(text[i:]) for form in self._stand_ins))
        cut = next(risky, len(text))
        return text[:cut], text[cut:]

    def mask(self, screen: Screen, read: Callable[[Screen], Sequence[Element]]) -> Screen:
        """Paint the placeholder over each line of the screen that shows a secret.

        One that this run cannot type may be left from the last. It must be there whole, or a
        word that is part of some password would be hidden in every task.
        """
        shown = [
            (line.box, self._stand_ins[value])
            for name, value in self._values.items()
            for line in read(screen)
            if _shows(line.text, value, loosely=name in self._allowed)
        ]
        if not shown:
            return screen
        image = screen.image.copy()
        draw = ImageDraw.Draw(image)
        for box, placeholder in shown:
            left, top, right, bottom = box.within(image)
            pad = (bottom - top) // 4
            draw.rectangle((left - 2 * pad, top - pad, right + 2 * pad, bottom + pad), "#d8d8d8")
            size = min(bottom - top, 1.8 * (right - left + 4 * pad) / len(placeholder))
            font = ImageFont.load_default(max(8, size))
            draw.text(((left + right) / 2, (top + bottom) / 2), placeholder, "black", font, "mm")
        return replace(screen, image=image, unmasked=screen.image)


# Our own words and ids: a short secret may occur in one by chance, and it must stay readable.
_NOT_PROSE = {
    *("kind", "key", "form", "state", "mode", "source", "purpose", "basis", "established_by"),
    *("run", "settings", "serial", "package"),
}


def _forms(value: str) -> list[str]:
    """As it would stand in a URL or in JSON."""
    raw = value.encode(errors="replace")
    in_json = (json.dumps(value, ensure_ascii=escaped)[1:-1] for escaped in (True, False))
    return [quote(raw), quote(raw, safe=""), quote_plus(raw), *in_json]


def _shows(line: str, secret: str, *, loosely: bool) -> bool:
    """Whether the line has the secret; `loosely`, also misread a little or cut to fit there."""
    line, secret = _as_read(line), _as_read(secret)
    if secret in line or not loosely or len(secret) <= SHORTEST_PIECE:
        return secret in line
    if len(line) >= SHORTEST_PIECE and line in secret:
        return True
    windows = (line[start : start + len(secret) + 1] for start in range(len(line)))
    return any(likeness(window, secret) >= MISREAD for window in windows)


def _as_read(text: str) -> str:
    return normalise(text, Ignore.SPACES | Ignore.DIGIT_FOR_LETTER) or " "
