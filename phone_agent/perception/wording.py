"""Compares text as OCR gives it: with its spaces, case and punctuation unreliable."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

_AMOUNT = r"[¥$€£]\s*\d[\d,.]*|\d[\d,.]*\s*元|\d[\d,]*\.\d+"
_MOMENT = r"\d{1,2}:\d\d(:\d\d)?(\s*[ap]m\b)?|\d{2,4}[-/年]\d{1,2}[-/月]\d{1,4}日?|\d+月\d+日"
_PASSING = re.compile(f"{_MOMENT}|{_AMOUNT}")
_ICON = re.compile(r"^([qo0口] (?=\D)|く)")  # what OCR makes of a magnifier, a tick box, an arrow
_TROUBLE = re.compile(
    r"\b(fail(ed|ure)?|error|declined|denied|invalid|incorrect|unable|unavailable|cannot|can't"
    r"|could ?n[o']t|try again|sold out|out of stock|went wrong|not (sent|saved|delivered))\b"
    r"|失败|错误|异常|无法|售罄|不足|重试"
)
_LOOK_ALIKES = {letter: f"[{group}]" for group in ("il1|", "o0") for letter in group}
_SPACED = "[a-z\u00df-\u052f]"  # Latin, Greek and Cyrillic, which put spaces between words


def normal(text: str) -> str:
    """In one case, with one kind of space, dash and apostrophe, and no invisible marks."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub("[\u2010-\u2015]", "-", text).replace("’", "'")
    return " ".join(re.sub("[\u200b-\u200f\u2066-\u2069]", "", text).split())


def _folded(text: str) -> str:
    return _ICON.sub("", normal(text))


@lru_cache(4096)
def plain(text: str) -> str:
    """Letters and digits alone."""
    return "".join(filter(str.isalnum, _folded(text))).replace("l", "i")


@lru_cache(4096)
def name(text: str) -> str:
    """What identifies a thing: `Room 12` keeps its number, `Latte ¥18` loses its price."""
    return plain(re.sub(r"\(\d+\w?\)", "", _PASSING.sub("", _folded(text)))) or plain(text)


@lru_cache(4096)
def words(text: str) -> str:
    """The letters alone, or nothing if they may be a misread icon."""
    letters = "".join(filter(str.isalpha, plain(_PASSING.sub("", _folded(text)))))
    return letters if len(letters) > 1 else ""


def counts(text: str) -> list[str]:
    """The small whole numbers, which say how many: not prices, times, dates or ids."""
    return re.findall(r"(?<!\d)\d{1,2}(?![\d%])", _PASSING.sub("", _folded(text)))


def amounts(text: str) -> list[str]:
    return [plain(amount) for amount in re.findall(_AMOUNT, _folded(text))]


def is_trouble(text: str) -> bool:
    return bool(_TROUBLE.search(_folded(text)))


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()


def misread(one: str, other: str) -> bool:
    """Whether two runs of `words` differ by one Latin letter at most, in eight or more."""
    longest = max(len(one), len(other))
    if longest < 8 or abs(len(one) - len(other)) > 1 or not (one + other).isascii():
        return one == other
    blocks = SequenceMatcher(None, one, other).get_matching_blocks()
    return sum(block.size for block in blocks) >= longest - 1


def mention(value: str, *, look_alikes: bool = False) -> re.Pattern[str]:
    """Finds the value in any case and spacing, but not inside a longer word or number."""
    letters = "".join(value.split())
    if not letters:
        return re.compile(r"(?!)")
    before, after = _same_kind(letters[0]), _same_kind(letters[-1])
    pieces = list(map(re.escape, letters))
    if look_alikes:  # a letter may have been read as a digit, so neither may adjoin
        pieces = [_LOOK_ALIKES.get(letter, re.escape(letter)) for letter in letters]
        before = after = "[a-z0-9\u00df-\u052f]"
    body = r"\s*".join(pieces)
    return re.compile(f"(?<!{before}){body}(?!{after})", re.IGNORECASE)


def mentions(text: str, value: str) -> bool:
    return bool(mention(value).search(text))


def _same_kind(letter: str) -> str:
    if letter.isdigit():
        return r"\d"
    return _SPACED if re.match(_SPACED, letter.lower()) else r"\0"
