"""Catches credentials that nobody declared as secrets, by the words around them or their shape."""

import re
from collections.abc import Set

from phone_agent.guards import spellings

HIDDEN = "(not stored)"
_NAMES = (
    r"(?<![a-z])(?:pass(?:word|code|phrase|wd)|pwd|pin(?: code| number)?|otp|cvv|token|api[ _-]?key"
    r"|(?:verification|security|sms|login|one-time|pay(?:ment)?|unlock|access|secret) code"
    r"|(?:the|my) code(?= is \d))(?![a-z])"
    r"|密码|口令|验证码|密钥"
)
_LETTER = r"[!-+\--~０-９Ａ-Ｚａ-ｚ]"  # printable ASCII but for the comma, or in full width
_VALUE = rf"(?:{_LETTER}|,(?={_LETTER})|(?<=\d) (?=\d))"
_QUOTED = r"""["'“‘「【]([^"'”’」】]{3,64})["'”’」】]"""
_NAMED_AFTER = r"\s?(?:(?:as|is) (?:(?:the|my) )?(?:\w+ )?|(?:作为|当作|是|这个)我?的?\w{0,2})"
_IS = r"(?: (?:for|of|to|on)(?: \S+){1,3}?)?(?:\s{0,3}(?:[:：=是为]|\b(?:is|was)\b)){1,2}\s*"
_BECOMES = r"\s*(?:to |[修更]?[改换设]置?[成为]|输入|填|(?=【))\s*"
_PLAIN_WORDS = {
    *("required", "needed", "wrong", "incorrect", "not", "the", "missing", "asked"),
    *("sent", "entered", "changed", "saved", "invalid", "expired"),
}
_CREDENTIAL = re.compile(
    rf"(?:{_NAMES})(?:{_IS}|{_BECOMES}){_QUOTED}"
    rf"|(?:{_NAMES})\s?[(（](\d{{4,8}})[)）]"
    rf"|(?:{_NAMES}){_IS}({_VALUE}{{3,}})"
    rf"|(?:{_NAMES})(?:{_BECOMES}|\s*)((?={_VALUE}*\d){_VALUE}{{4,}})"
    rf"|(?<![\d.,$¥￥])(\d{{4,8}})(?={_NAMED_AFTER}(?:{_NAMES}))"
    r"|(?<![a-z0-9])(sk-[a-z0-9_-]{16,}|\d{16,19}|\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3}(?!\d))?"
    r"|3[47]\d\d ?\d{6} ?\d{5})"
    r"(?![0-9])",
    re.IGNORECASE,
)


def is_credential(question: str, answer: str) -> bool:
    return bool(re.search(_NAMES, question, re.IGNORECASE) or re.fullmatch(r"\d{4,8}", answer))


def credentials(text: str) -> set[str]:
    values = (match[match.lastindex or 0].strip("'\".") for match in _CREDENTIAL.finditer(text))
    stand_ins = ("{{", "[API", HIDDEN[:4])
    return {v for v in values if len(v) > 2 and not v.startswith(stand_ins)} - _PLAIN_WORDS


def hide(text: str, known: Set[str] = frozenset()) -> str:
    for value in sorted({*known, *credentials(text)}, key=len, reverse=True):
        text = re.sub(spellings.pattern(value), HIDDEN, text)
    return text
