"""Texts for people, in English and Chinese.

`tr` makes a text in both languages at once, and whoever shows it picks one with `in_lang`. So
the code between the two needs no `lang`, and programs and models always get the English.
"""

import re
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

    Values stay text: they are never read as templates. A phrase among them goes in in each
    language, and an error is `relayed`. A template with no Chinese stays English.
    """
    texts = {
        name: relayed(value) if isinstance(value, BaseException) else str(value)
        for name, value in values.items()
    }
    phrases = {name: text for name, text in texts.items() if isinstance(text, Phrase)}

    def fill(text: str, lang: str) -> str:
        return text.format_map(values | {name: in_lang(phrases[name], lang) for name in phrases})

    return Phrase(fill(template, "en"), fill(catalogue().get(template, template), "cn"))


def relayed(words: object) -> Phrase:
    """Words that no call of `tr` makes: a library's, the system's or a data file's.

    They get the Chinese of the first template in `messages/relayed.toml` that they fit, if any.
    What stands in a blank called `why` is relayed in its turn.
    """
    if isinstance(english := str(words), Phrase):
        return english
    for template, chinese in _table("relayed").items():
        if not english.startswith(template.partition("{")[0]):  # which spares compiling it
            continue
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.{0,500}?)", re.escape(template))
        if found := re.fullmatch(pattern, english, re.DOTALL):
            why = found.groupdict().get("why")
            values = found.groupdict() | {"why": why and relayed(why).cn}
            return Phrase(english, chinese.format_map(values))
    return Phrase(english)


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


def sentences(*parts: str) -> Phrase:
    """One sentence after another. Chinese has no space between them."""
    return Phrase(joined(" ", parts), joined("", parts).cn)


def edited(text: str, edit: Callable[[str], str]) -> str:
    """`edit(text)` in each language, for an edit such as cutting it short."""
    if isinstance(text, Phrase):
        return Phrase(edit(in_lang(text, "en")), edit(text.cn))
    return edit(text)


@cache
def catalogue() -> dict[str, str]:
    """The Chinese of each template of `tr`, from the files in `messages/`."""
    areas = {path.stem for path in shipped("messages").glob("*.toml")} - {"relayed"}
    return {english: chinese for area in areas for english, chinese in _table(area).items()}


@cache
def _table(area: str) -> dict[str, str]:
    return tomli.loads((shipped("messages") / f"{area}.toml").read_text("utf-8"))
