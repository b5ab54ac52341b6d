"""Texts for people, in English and Chinese.

`tr` makes a text in both languages at once, and whoever shows it picks one with `in_lang`. So
the code between the two needs no `lang`, and programs and models always get the English.
"""

from collections.abc import Callable, Iterable
from functools import cache

import tomli

from phone_agent.shipped import shipped


class Phrase(str):
    """An English text that carries its Chinese.

    The Chinese survives `+`, the functions of this module, and being raised in an error. An
    f-string or a method of `str` gives the plain English.
    """

    cn: str

    def __new__(cls, english: str, cn: str = "") -> "Phrase":
        phrase = super().__new__(cls, in_lang(english, "en"))
        phrase.cn = cn or in_lang(english, "cn")
        return phrase

    def __str__(self) -> "Phrase":
        return self

    def __add__(self, other: str) -> "Phrase":
        return joined("", [self, other])

    def __radd__(self, other: str) -> "Phrase":
        return joined("", [other, self])


def tr(template: str, /, **values: object) -> Phrase:
    """Fill in an English template and its Chinese from `messages/`, as `str.format` does.

    Values stay text: they are never read as templates. One that is a phrase, or an error that was
    raised with one, goes in in each language. A template with no Chinese stays English.
    """

    def fill(text: str, lang: str) -> str:
        told = {
            name: in_lang(value, lang)
            for name, value in values.items()
            if isinstance(value, Phrase | BaseException)
        }
        return text.format_map(values | told)

    return Phrase(fill(template, "en"), fill(catalogue().get(template, template), "cn"))


def in_lang(text: object, lang: str) -> str:
    """A text or an error as a plain string. What is no phrase is the same in each language."""
    told = str(text)
    return told.cn if lang == "cn" and isinstance(told, Phrase) else str.__str__(told)


def joined(separator: str, parts: Iterable[str]) -> Phrase:
    """`separator.join(parts)` in each language."""
    texts = list(parts)

    def join(lang: str) -> str:
        return in_lang(separator, lang).join(in_lang(text, lang) for text in texts)

    return Phrase(join("en"), join("cn"))


def listed(parts: Iterable[str]) -> Phrase:
    """The parts with each language's comma between them."""
    return joined(Phrase(", ", "、"), parts)


def edited(text: str, edit: Callable[[str], str]) -> str:
    """`edit(text)` in each language, for an edit such as cutting it short."""
    if isinstance(text, Phrase):
        return Phrase(edit(in_lang(text, "en")), edit(text.cn))
    return edit(text)


@cache
def catalogue() -> dict[str, str]:
    """The Chinese of each English template, from all the files in `messages/`."""
    tables = (tomli.loads(path.read_text("utf-8")) for path in shipped("messages").glob("*.toml"))
    return {english: chinese for table in tables for english, chinese in table.items()}
