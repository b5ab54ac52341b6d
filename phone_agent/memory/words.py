"""Turns Chinese and English into search terms, with no dictionary to download.

Chinese has no spaces, so its terms are pairs of characters: 咖啡 is then found inside a sentence.
"""

import re
import unicodedata

from phone_agent.config.files import device_data

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUNS = re.compile(rf"([{_CJK}]+)|([^\W_{_CJK}]+)")

_WORDS = device_data("memory_words")
_TOO_WEAK_ALONE = set(_WORDS["too_weak_alone"])
_COMMON = frozenset(_WORDS["common"]["en"].split())
_COMMON_RUNS = re.compile("|".join(_WORDS["common"]["cn"].split()))


def fold(text: str) -> str:
    """Without differences of case or width, and with Wi-Fi as wifi."""
    return re.sub(
        r"\b([a-z]{1,2})-(?=[a-z])", r"\1", unicodedata.normalize("NFKC", text).casefold()
    )


def canonical(text: str) -> str:
    """The same for two texts that differ only in case, spacing and a closing full stop.

    Any other mark may carry the meaning: A+ is not A-, nor is "No, sugar" "No sugar".
    """
    spaced = " ".join(fold(text).split()).rstrip(".。! ")
    return re.sub(r"(?<![a-z0-9]) | (?![a-z0-9])", "", spaced) or text


def terms(text: str) -> list[str]:
    found = []
    for run, word in _RUNS.findall(fold(text)):
        found += [word] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return found


def indexed(text: str) -> str:
    """The terms, then each character alone, so that 茶 finds 绿茶."""
    return " ".join([*terms(text), *re.findall(f"[{_CJK}]", text)])


def keywords(text: str) -> list[str]:
    """The terms that say what a text is about."""
    found = dict.fromkeys(terms(_COMMON_RUNS.sub(" ", text)))
    return [
        term
        for term in found
        if term not in _COMMON
        and term not in _TOO_WEAK_ALONE
        and not (term.isdigit() and len(term) < 3)
    ]


def has_phrase(text: str, name: str) -> bool:
    """Whether the text has the name as whole words, so "ice" is not in "price".

    It is stricter than the matching of a screen's text, which forgives OCR's spacing: `forget`
    deletes what this finds.
    """
    text, name = text.casefold(), name.casefold()
    edge = "(?:(?<![a-z0-9])|(?![a-z0-9]))"
    return name in text and bool(re.search(f"{edge}{re.escape(name)}{edge}", text))
