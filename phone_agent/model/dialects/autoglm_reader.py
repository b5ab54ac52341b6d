"""Finds the call that counts in an AutoGLM reply.

Replies look like Python but often are not: quotes go unescaped, punctuation is full-width, tags
are left open. So this is a small scanner, and it prefers asking again to guessing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from phone_agent.model.dialects.reading import TAG, Unreadable, unescape

MOST_TOKENS = 60
_NAME = (
    r"Launch|Double Tap|Long Press|Tap|Swipe|Drag|Type_Name|Type|Back|Home|Enter|Wait|Take_over"
    r"|Interact|Note|Call_API"
)
_GAP = r"\s{0,40}"
_KEY = rf"([A-Za-z_]{{1,30}}){_GAP}[=＝]{_GAP}"
_HEAD = rf"""(?<![A-Za-z_])(do|finish) ?[(（](?={_GAP}(?:{_KEY}|[)）"']|[a-z]{{0,30}}\Z))"""
_TOKEN = re.compile(
    rf"""(?P<tag></?(?:think|answer)>)|(?P<head>{_HEAD})"""
    rf"""|(?:['"“](?P<damaged>{_NAME})\\?['"”]{_GAP}(?:[,，](?={_GAP}{_KEY})|(?=[)）])))"""
)
_BARRIER = re.compile(rf"{_HEAD}|</answer>")
_ARGUMENT = re.compile(rf"{_GAP}(?:{_KEY}|[)）])")
_NUMBERS = r"[\[(（【［][-\d\s.,，]{0,200}[])）】］]"
_PLAIN = re.compile(rf"\[{_NUMBERS}\]|{_NUMBERS}|-?[\d.]{{1,30}}|[Tt]rue|[Ff]alse|None")
_AFTER = re.compile(rf"{_GAP}(?:[,，](?={_GAP}(?:{_KEY}|[)）]))|(?=[)）]))")
_CLOSE = re.compile(rf"{_GAP}[,，]?{_GAP}[)）]")
_OPERATOR = re.compile(r"""\s{0,9}[+*%](?:\s|["']|\w{1,20}[(+*])|\.\w{1,20}\(""")
_QUOTES = {'"""': '"""', '"': '"', "'": "'", "“": '[“”"]', "”": '[“”"]', "‘": "[‘’]"}


@dataclass
class WrittenCall:
    """A `do(...)` or `finish(...)` found in a reply, and where it stands."""

    start: int
    end: int
    name: str
    values: dict[str, object] = field(default_factory=dict)
    damaged: bool = False
    error: Unreadable | None = None


def find_call(reply: str) -> WrittenCall:
    """The call in `<answer>` or after `</think>`, else the last. Raises `Unreadable`."""
    end = _last_word(reply)
    calls: list[WrittenCall] = []
    position, answering, thinking = 0, False, False
    for _ in range(MOST_TOKENS):
        if not (token := _TOKEN.search(reply, position)):
            break
        position = token.end()
        match token["tag"]:
            case "<think>" if (closed := reply.find("</think>", position)) >= 0:
                position = closed
            case "<think>":
                thinking = True
            case "</think>" | "<answer>":
                calls, answering = [], token["tag"] == "<answer>"
            case "</answer>" if calls and not thinking:
                break
            case None:
                call = _read_call(reply, token, end)
                position = call.end
                if _counts(reply, call, end):
                    calls.append(call)
    else:
        raise Unreadable("several")
    if not calls or (thinking and calls[-1].end < end):
        raise Unreadable("no_action")
    if calls[-1].error:
        raise calls[-1].error
    if answering and any(call.values != calls[-1].values for call in calls):
        raise Unreadable("several")
    return calls[-1]


def _last_word(reply: str) -> int:
    """Where the reply ends, not counting its wrapping."""
    return len(TAG.sub(lambda tag: " " * len(tag[0]), reply).rstrip(" \t\r\n`。.;"))


def _counts(reply: str, call: WrittenCall, end: int) -> bool:
    if not call.damaged:
        around = reply[call.start - 1 : call.start] + reply[call.end : call.end + 1]
        return around not in ('""', "“”", "''", "「」")
    head = reply[: call.start + 1].rpartition("\n")[2][-40:]
    names = set(re.findall(rf"""['"]({_NAME})['"]""", head)) - {"Type"}  # also a key of the junk
    clear = names <= {call.values["action"]} and (len(call.values) > 1 or "[{" in head)
    return clear and call.end >= end


def _read_call(reply: str, token: re.Match[str], end: int) -> WrittenCall:
    call = WrittenCall(
        token.start(), token.end(), "finish" if token[0].startswith("finish") else "do"
    )
    if token["damaged"]:
        call.damaged, call.values = True, {"action": token["damaged"]}
    try:
        while argument := _ARGUMENT.match(reply, call.end):
            call.end = argument.end()
            if not (key := argument[1]):
                return call
            if key in call.values:
                raise Unreadable("bad_argument", key)
            call.values[key] = _read_value(reply, call, end)
            if not (after := _AFTER.match(reply, call.end)):
                raise Unreadable("cut_off") if call.end >= end else Unreadable("bad_argument", key)
            call.end = after.end()
        raise Unreadable("cut_off")
    except Unreadable as error:
        call.error = error
        return call


def _read_value(reply: str, call: WrittenCall, end: int) -> str | None:
    """The value at `call.end`, which is moved past it. Where there is none, it stays."""
    if plain := _PLAIN.match(reply, call.end):
        call.end = plain.end()
        return None if plain[0] == "None" else plain[0].strip("【】［］")
    opening = next((quote for quote in _QUOTES if reply.startswith(quote, call.end)), None)
    if not opening:
        return None
    start, quote = call.end + len(opening), _QUOTES[opening]
    if not (closing := _closing_quote(reply, start, quote, end)):
        tag = re.compile("</think>|<answer>").search(reply, start)
        call.end = tag.start() if tag else len(reply)  # what the string holds is not a call
        raise Unreadable("cut_off")
    text, call.end = reply[start : closing.start()], closing.end()
    if (inner := next(_unescaped(text, 0, quote), None)) and _OPERATOR.match(text, inner.end()):
        raise Unreadable("bad_argument", text)
    return unescape(text)


def _closing_quote(reply: str, start: int, quote: str, end: int) -> re.Match[str] | None:
    """Inner quotes come in pairs; failing that, the string runs to the reply's last bracket."""
    quotes = islice(_unescaped(reply, start, quote), 0, None, 2)
    paired = next((found for found in quotes if _AFTER.match(reply, found.end())), None)
    if paired and not _CLOSE.match(reply, paired.end()):
        return paired  # another argument follows
    last = re.compile(rf"{quote}(?={_CLOSE.pattern}\Z)").search(reply, max(start, end - 90), end)
    return last if last and not _BARRIER.search(reply, start, last.start()) else paired


def _unescaped(text: str, start: int, quote: str) -> Iterator[re.Match[str]]:
    return (found for found in re.compile(rf"\\.|({quote})").finditer(text, start) if found[1])
