"""Whether a line on the screen says a target's text, surely or only perhaps.

`see` needs a line that surely says it, and `not_see` needs that no line perhaps does. What lies
between the two fails both.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from phone_agent.config.files import device_data
from phone_agent.flows.format import patterns
from phone_agent.perception import wording
from phone_agent.perception.wording import Ignore

Test = Callable[[str], object]

SHORTEST_MISREAD = 3  # letters; in a shorter text, 1 for l or 0 for o would match too much
# Glyphs that the picture leaves open: the l of "ln" may be an I, but no l of "All" can be an i.
_STROKE, _RING = "\u0269", "\u0275"
_OPEN_GLYPHS = {
    _STROKE: r"\bl|(?<![a-z])l(?![a-z])|(?<=[a-z\d])I|I(?=[a-z\d])"
    r"|(?<=[A-Za-z])[1|]|[1|](?=[A-Za-z])",
    _RING: r"(?<=[A-Za-z])0|0(?=[A-Za-z])|(?<=\d)[Oo]|[Oo](?=\d)",
}
_MAY_BE = {**dict.fromkeys("il1", _STROKE), **dict.fromkeys("o0", _RING)}
_LETTER = "[a-z0-9\u00df-\u052f]"
_CURRENCY = "[$¥€£₹₩₽₱₦฿₫]"
# The hyphen of "3-5" or "Tea - $5" is no minus.
_MINUS = re.compile(rf"(^[-−] |(?<![a-z\d])[-−]|[:=] ?[-−] )([a-z]{{0,3}}{_CURRENCY} ?)?$")
_LIKE_A_PATTERN = re.compile(r"[*|^\\\[]|\.[+?]|\(\?|\$$")


def says(text: str, *, whole: bool, misread: bool = False) -> Test:
    """A test for lines that have the text, with nothing beside it that turns it round."""
    pattern = _pattern(text, misread)

    def test(line: str) -> bool:
        line = wording.normalise(_with_open_glyphs(line) if misread else line)
        if whole:
            return bool(pattern.fullmatch(line))
        return any(not _turned_round(found) for found in pattern.finditer(line))

    return test


def may_say(text: str, *, whole: bool) -> Test:
    """A test for lines that have the text negated, or but for accents and marks that OCR loses."""

    def bare(words: str) -> str:
        letters = unicodedata.normalize("NFKD", words)
        return wording.normalise(re.sub("[\u0300-\u036f]", "", letters), Ignore.ICON)

    def unmarked(words: str) -> str:
        return re.sub(r"(?<!\d)[-.,:!?'\"…。、·]|[-.,:!?'\"…。、·](?!\d)", " ", bare(words))

    patterns = [(fold, _pattern(fold(text), misread=False)) for fold in (bare, unmarked)]
    return lambda line: any(
        (pattern.fullmatch if whole else pattern.search)(fold(line).strip())
        for fold, pattern in patterns
    )


def matches_as_read(pattern: str, line: str) -> bool:
    """Whether a pattern matches but for the spaces that OCR loses, or an icon that it reads."""
    forms = line, wording.normalise(line, Ignore.ICON)
    if patterns.is_plain(pattern):
        return any(map(says(pattern, whole=True, misread=True), forms))
    tight = re.sub(r"(\\? |\\s)[*+?]?", "", pattern)
    return any(patterns.matches(tight, form.replace(" ", "")) for form in forms)


def misspells(text: str) -> Test:
    """A test for lines that are the text but for one letter, as OCR may make of it."""
    wanted = wording.normalise(text, Ignore.SPACES)
    return lambda line: (
        wording.misread(wanted, read := wording.normalise(line, Ignore.SPACES))
        and re.findall(r"\d", wanted) == re.findall(r"\d", read)
    )


def as_pattern(text: str) -> Test:
    """A test for lines that the text would match if it was meant as a pattern or a wildcard."""
    if _LIKE_A_PATTERN.search(text) and "**" not in text and text.strip("* "):  # not a mask
        for source in (text, re.escape(text).replace(r"\*", ".*")):
            with suppress(re.error):
                pattern = re.compile(source, re.IGNORECASE | re.DOTALL)
                # The bar of "Home | Shop" is no choice, and "[Ad]" no set of letters.
                return pattern.search if "*" in text or "\\" in text else pattern.fullmatch
    return lambda line: False


def ends_in_negation(line: str) -> bool:
    """Whether the line breaks off so that it negates the start of the next one."""
    return bool(_negation("last").search(wording.normalise(line)))


def _pattern(text: str, misread: bool) -> re.Pattern[str]:
    """A sum is not cut at its point or comma, though 18.00 is 18."""
    letters = wording.normalise(text).replace(" ", "")
    before = r"(?<!\d[.,])" if letters[:1].isdigit() else ""
    after = r"(\.00?)?(?![.,]?\d)" if letters[-1:].isdigit() else ""
    body = wording.mention(letters).pattern
    if misread and len(letters) >= SHORTEST_MISREAD:
        pieces = (f"[{re.escape(letter)}{_MAY_BE.get(letter, '')}]" for letter in letters)
        body = f"(?<!{_LETTER})" + r"\s*".join(pieces) + f"(?!{_LETTER})"
    return re.compile(before + body + after)


def _with_open_glyphs(line: str) -> str:
    either = "|".join(f"({glyphs})" for glyphs in _OPEN_GLYPHS.values())
    return re.sub(either, lambda found: _STROKE if found[1] else _RING, line)


def _turned_round(found: re.Match[str]) -> bool:
    before, after = found.string[: found.start()], found.string[found.end() :]
    before = before.replace(_STROKE, "l").replace(_RING, "o")
    if re.match(rf"[a-z]{{0,3}}{_CURRENCY}|\d", found[0]) and _MINUS.search(before):
        return True
    return bool(_negation("before").search(before) or _negation("after").match(after))


@cache
def _negation(place: str) -> re.Pattern[str]:
    data = device_data("negations")
    spaced = rf"(\b({'|'.join(data['words'])})\b|n't\b)"
    reaching, adjoining = "|".join(data["reaching"]), "|".join(data["adjoining"])
    return re.compile(
        {
            "before": rf"{spaced}[^.,;:!?。、·|()]*$|({reaching})\w{{0,4}} ?$|({adjoining}) ?$",
            "last": rf"({spaced}(?<!^no)( be| been| yet| to)*|{reaching}|{adjoining})$",
            "after": "|".join(data["following"]),
        }[place]
    )
