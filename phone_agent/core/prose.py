"""The type of a model's field that may hold a text for people."""

from collections.abc import Callable
from typing import Annotated

from pydantic import PlainSerializer, SerializationInfo, ValidationInfo, WrapValidator

from phone_agent.language import Phrase, in_lang


def _keep_chinese(value: object, as_text: Callable[[object], str], info: ValidationInfo) -> str:
    if isinstance(value, Phrase):
        return value
    text = as_text(value)
    chinese = (info.context or {}).get(text)
    return Phrase(text, chinese) if chinese else text


def _set_chinese_aside(text: str, info: SerializationInfo) -> str:
    english, chinese = in_lang(text, "en"), in_lang(text, "cn")
    if info.context is not None and chinese != english:
        info.context[english] = chinese
    return english


Prose = Annotated[str, WrapValidator(_keep_chinese), PlainSerializer(_set_chinese_aside)]
"""A string that keeps its Chinese, if it is a `Phrase`. It is dumped as the English.

A dict that is given as the dump's `context` gets the Chinese of each such text, by its English.
Given as the context of validation, it puts the Chinese back.
"""
