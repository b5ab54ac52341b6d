"""The ways in which a secret may stand in a text: regrouped by a field, wrapped, or cut short."""

import re

LONG = 8  # letters; a shorter secret may be a part of some harmless word or number
LONGEST_GROUP = 4  # digits, in a telephone or card number
_SEPARATOR = r"""[\s\-\u2010-\u2015\u200b-\u200f.,·•/()|"'+]"""
_ESCAPED_SPACE = r"\\[nrt]|\\(?:x|u00)a0|\\u20[02][0-9a-f]|\\u3000|%20"  # as `repr` or JSON has it
_GAP = rf"(?:{_SEPARATOR}|{_ESCAPED_SPACE}){{0,8}}"
_NARROW_GAP = rf"(?:[\s/-]|{_ESCAPED_SPACE}){{0,2}}"
_AFTER_AN_ESCAPE = r"(?<=%[0-9A-F]{2})|(?<=\\[nrt])"


def squeezed(text: str) -> str:
    """Without what a field or a line break may add."""
    return re.sub(_SEPARATOR, "", text)


def is_short_and_plain(secret: str) -> bool:
    """Whether it is a PIN or a short word, which counts only where it stands by itself."""
    return len(secret) < LONG and secret.isascii() and (secret.isdigit() or secret.isalpha())


def pattern(secret: str) -> str:
    """A regular expression, with no groups, for the secret however it is spaced."""
    letters = squeezed(secret)
    flags = "i" if re.search(r"\d", letters) else ""  # a field for codes may change the case
    if len(letters) >= LONG:
        return f"{re.escape(secret)}|(?{flags}:{_joined(letters, _GAP)})"
    if not is_short_and_plain(secret):
        return f"(?{flags}:{_joined(''.join(secret.split()) or secret, _NARROW_GAP)})"
    if secret.isalpha():
        return rf"(?:(?<![A-Za-z])|{_AFTER_AN_ESCAPE})(?:{secret})+(?![A-Za-z])"
    digits, start = _joined(secret, _NARROW_GAP), rf"(?:(?<!\d)|{_AFTER_AN_ESCAPE})"
    if len(secret) <= LONGEST_GROUP:
        start += rf"(?!(?<=\d{{3}}[ -]){digits}[ -]\d{{3}})"  # not in 138 1234 5678
    return rf"{start}(?:{digits})+(?!\d)"


def beginnings(secret: str) -> list[str]:
    """Patterns for a long number that a field has cut short, longest first."""
    digits = squeezed(secret)[:32]
    lengths = range(len(digits) - 1, LONG - 1, -1) if digits.isdigit() else ()
    return [rf"(?<!\d){_joined(digits[:length], _GAP)}(?![ -]?\d)" for length in lengths]


def _joined(letters: str, gap: str) -> str:
    return gap.join(map(re.escape, letters))
