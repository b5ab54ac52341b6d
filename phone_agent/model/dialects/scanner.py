"""Reads the values in a call, for every family: `key=value` arguments, JSON and Python's literals.

Models leave inner quotes bare, drop a closing one, and use full-width punctuation. All that is
forgiven where only one reading is possible. A text or a number counts only once something that
closes it has been seen, so a reply that was cut off is never mended. Nothing is evaluated.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from phone_agent.model.dialects.reading import TAG, Unreadable

DEEPEST = 6
GAP = r"\s{0,40}"
KEYWORD = rf"([A-Za-z_]\w{{0,29}}){GAP}[=＝]{GAP}"
_KEY = rf"""["'“]?([A-Za-z_]\w{{0,29}})["'”]?{GAP}[:：]{GAP}"""
_QUOTED_KEY = rf"""["'“]\w{{1,30}}["'”]{GAP}[:：]"""
_ARGUMENT = re.compile(rf"{GAP}(?:{KEYWORD}|[)）])")
_MEMBER = re.compile(rf"{GAP}(?:{_KEY}|\}}|(?=</[\w:]*tool_call>))")
_CLOSE = re.compile(rf"{GAP}[,，]?{GAP}[)）]")

# What may follow a value. Each takes the comma, and leaves the closing bracket.
_AFTER_ARGUMENT = re.compile(rf"{GAP}(?:[,，](?={GAP}(?:{KEYWORD}|[)）]))|(?=[)）]))")
_AFTER_MEMBER = re.compile(
    rf"{GAP}(?:[,，](?={GAP}(?:{_QUOTED_KEY}|[a-z_]\w{{0,29}}:|\}}))|(?=\}})"
    r"|(?=</[\w:]*tool_call>))"
)

_NUMBERS = r"""[\[(（【［](?:[-\d\s.,，]|"[\d.]{1,20}"|'[\d.]{1,20}'){0,200}[])）】］]"""
_PLAIN = re.compile(rf"\[{_NUMBERS}\]|{_NUMBERS}|-?[\d.]{{1,30}}|[Tt]rue|[Ff]alse|None|null")
_QUOTES = {'"""': '"""', '"': '"', "'": "'", "“": '[“”"]', "”": '[“”"]', "‘": "[‘’]"}
_OPERATOR = re.compile(r"""\s{0,9}[+*%](?:\s|["']|\w{1,20}[(+*])|\.\w{1,20}\(""")
_NEXT_CALL = re.compile(
    rf"""(?<![A-Za-z_])(?:do|finish) ?[(（]{GAP}(?:{KEYWORD}|[)）"'])|</answer>"""
    rf"|[)）]{GAP}\n(?:Action[:：] ?)?\w{{1,30}}\({KEYWORD}|\nAction[:：]"
)

# A point or a word from a fixed list shows its own end, so it needs no closing quote.
_POINT = r"(?:<\|box_start\|>)?[(\[][\d\s.,]{1,60}[)\]](?:<\|box_end\|>)?"
_UNQUOTED = {
    r".*(?:point|box|coordinate2?)|element|start|end": re.compile(
        rf"""["']({_POINT}|<(point|bbox)>[\d\s.,]{{1,60}}</\2>)"""
    ),
    "action|name|button|direction|status|key": re.compile(r"""["']([A-Za-z_ ]{1,30})"""),
}


class Scanner:
    """Reads from `at` onward, and moves it past what it has read. It raises `Unreadable`."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.end = len(TAG.sub(lambda tag: " " * len(tag[0]), text).rstrip(" \t\r\n`。.;"))
        """Where the reply ends, not counting its wrapping."""

    def arguments(self, values: dict[str, object]) -> None:
        """Add `key=value, ...)` to the values."""
        self._pairs(values, _ARGUMENT, _AFTER_ARGUMENT, 0)

    def mapping(self, depth: int = 0) -> dict[str, object]:
        """The `{...}` that starts here. Sound JSON is read as JSON."""
        values: dict[str, object] = {}
        with suppress(ValueError, RecursionError):
            sound, self.at = json.JSONDecoder(strict=False).raw_decode(self.text, self.at)
            return dict(sound)
        if depth > DEEPEST:
            raise self._stuck()
        self.at += 1
        self._pairs(values, _MEMBER, _AFTER_MEMBER, depth)
        if depth and self.text[self.at - 1] != "}":  # a closing tag stands for the last brace only
            raise self._stuck()
        return values

    def _pairs(
        self, values: dict[str, object], start: re.Pattern[str], after: re.Pattern[str], depth: int
    ) -> None:
        while pair := start.match(self.text, self.at):
            self.at = pair.end()
            if not (key := pair[1]):
                return
            if key in values:
                raise Unreadable("bad_argument", key)
            values[key] = self._value(key, after, depth)
            if not (gap := after.match(self.text, self.at)):
                break
            self.at = gap.end()
        raise self._stuck()

    def _value(self, key: str, after: re.Pattern[str], depth: int) -> object:
        text = self.text
        if text.startswith("{", self.at):
            return self.mapping(depth + 1)
        if plain := _PLAIN.match(text, self.at):
            self.at = plain.end()
            return None if plain[0] in ("None", "null") else plain[0].strip("【】［］")
        for keys, form in _UNQUOTED.items():
            found = re.fullmatch(keys, key) and form.match(text, self.at)
            if found and after.match(text, found.end()):
                self.at = found.end()
                return found[1]
        if opening := next((quote for quote in _QUOTES if text.startswith(quote, self.at)), None):
            return self._string(self.at + len(opening), _QUOTES[opening], after)
        raise Unreadable("bad_argument", key) if self._closes_later() else Unreadable("cut_off")

    def _string(self, start: int, quote: str, after: re.Pattern[str]) -> str:
        text = self.text
        if not (closing := self._closing_quote(start, quote, after)):
            tag = re.compile("</think>|<answer>").search(text, start)
            self.at = tag.start() if tag else len(text)  # what the string holds is not a call
            if self._ends_closed():
                raise Unreadable("bad_syntax", text[start - 1 : start + 40])
            raise Unreadable("cut_off")
        inside, self.at = text[start : closing.start()], closing.end()
        inner = next(_unescaped(inside, 0, quote), None)
        if inner and _OPERATOR.match(inside, inner.end()):
            raise Unreadable("bad_argument", inside)
        return _unescape(inside, codes=after is _AFTER_MEMBER)

    def _closing_quote(
        self, start: int, quote: str, after: re.Pattern[str]
    ) -> re.Match[str] | None:
        """Inner quotes come in pairs; failing that, the string runs to the call's last bracket."""
        text = self.text
        quotes = list(islice(_unescaped(text, start, quote), 2000))
        paired = next((found for found in quotes[::2] if after.match(text, found.end())), None)
        if paired and not (after is _AFTER_ARGUMENT and _CLOSE.match(text, paired.end())):
            return paired
        if after is _AFTER_MEMBER:
            others = [found for found in quotes if after.match(text, found.end())]
        else:
            last = re.compile(rf"{quote}(?={_CLOSE.pattern}\Z)")
            others = list(last.finditer(text, max(start, self.end - 90), self.end))
        for found in others[:20]:
            inside = text[start : found.start()]
            if not _NEXT_CALL.search(inside) and not _goes_on(inside, quote):
                return found
        return paired

    def _ends_closed(self) -> bool:
        return self.text[: self.end].endswith((")", "）", "}", "tool_call>"))

    def _closes_later(self) -> bool:
        """Whether anything is closed after this place. If nothing is, the reply broke off."""
        return bool(re.search(r"[)）}]|tool_call>", self.text[self.at :]))

    def _stuck(self) -> Unreadable:
        if not self._closes_later():
            return Unreadable("cut_off")
        return Unreadable("bad_syntax", self.text[max(0, self.at - 20) : self.at + 20])


def _goes_on(text: str, quote: str) -> bool:
    """Whether a quote after this text is not its end.

    It may be escaped, or the text's own, as in `say ("hi") now`. Or the text has lost its closing
    quote, and has run on into the next argument.
    """
    if (len(text) - len(text.rstrip("\\"))) % 2:
        return not re.match(r"[A-Za-z]:\\", text)  # a folder's path may end in a backslash
    opened = sum(map(text.count, "(（{")) > sum(map(text.count, ")）}"))
    run_on = re.search(rf"""[,，]{GAP}(?:{_QUOTED_KEY}|{KEYWORD}["'])""", text)
    return bool(opened or run_on) and len(re.findall(quote, text)) % 2 == 1


def _unescaped(text: str, start: int, quote: str) -> Iterator[re.Match[str]]:
    return (found for found in re.compile(rf"\\.|({quote})").finditer(text, start) if found[1])


def _unescape(text: str, *, codes: bool) -> str:
    """`codes` adds the escapes that JSON alone has. Any other backslash is text, as in a path."""

    def character(found: re.Match[str]) -> str:
        return found[1] if found[1] == "'" else str(json.loads(f'"{found[0]}"'))

    more = r"|[/r]|u[0-9a-fA-F]{4}" if codes else ""
    return re.sub(rf"""\\([nt"'\\]{more})""", character, text)
