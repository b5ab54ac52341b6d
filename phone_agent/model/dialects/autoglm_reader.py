"""Finds the call that counts in an AutoGLM reply.

Its tags may be missing or left open, its thinking may quote other calls, and a server may have
mangled the call's first words. Where that leaves a doubt, asking again is better than guessing.
"""

import re
from dataclasses import dataclass, field

from phone_agent.model.dialects.reading import Unreadable, mid_sentence
from phone_agent.model.dialects.scanner import GAP, KEYWORD, Scanner

MOST_TOKENS = 60
_NAME = (
    r"Launch|Double Tap|Long Press|Tap|Swipe|Drag|Type_Name|Type|Back|Home|Enter|Wait|Take_over"
    r"|Interact|Note|Call_API"
)
_HEAD = rf"""(?<![A-Za-z_])(do|finish) ?[(（](?={GAP}(?:{KEYWORD}|[)）"']|[a-z]{{0,30}}\Z))"""
_TOKEN = re.compile(
    rf"""(?P<tag></?(?:think|answer)>)|(?P<head>{_HEAD})"""
    rf"""|['"“](?P<damaged>{_NAME})[\\'"”]{{0,6}}{GAP}(?:[,，](?={GAP}{KEYWORD})|(?=[)）]))"""
)
_RECALLED_OR_DENIED = re.compile(
    r"(上一?步|上次|刚才|之前|不[能要该用应]|\b(not|last step|previously|earlier|tried))[ `]*\Z",
    re.IGNORECASE,
)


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
    scanner = Scanner(reply)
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
                call = _read_call(scanner, token)
                position = call.end
                if _counts(reply, call, scanner.end):
                    calls.append(call)
    else:
        raise Unreadable("several")
    if not calls or (thinking and calls[-1].end < scanner.end):
        raise Unreadable("no_action")
    last = calls[-1]
    if last.error:
        raise last.error
    if answering and any(call.values != last.values for call in calls):
        raise Unreadable("several")
    if not answering and not last.damaged and _is_talked_about(reply, last, thinking):
        raise Unreadable("no_action")
    return last


def _is_talked_about(reply: str, call: WrittenCall, thinking: bool) -> bool:
    """Whether the call is part of a sentence, rather than the model's choice."""
    if re.match(r"[^\w\n<#]*\w", reply[call.end :]):  # words follow on its line
        return True
    if thinking:
        return mid_sentence(reply, call.start)
    return bool(_RECALLED_OR_DENIED.search(reply[max(0, call.start - 20) : call.start].strip(" ")))


def _counts(reply: str, call: WrittenCall, end: int) -> bool:
    if not call.damaged:
        around = reply[call.start - 1 : call.start] + reply[call.end : call.end + 1]
        return around not in ('""', "“”", "''", "「」")
    head = reply[: call.start + 1].rpartition("\n")[2][-40:]
    names = set(re.findall(rf"""['"]({_NAME})['"]""", head)) - {"Type"}  # also a key of the junk
    clear = names <= {call.values["action"]} and (len(call.values) > 1 or "[{" in head)
    return clear and call.end >= end


def _read_call(scanner: Scanner, token: re.Match[str]) -> WrittenCall:
    name = "finish" if token[0].startswith("finish") else "do"
    call = WrittenCall(token.start(), token.end(), name)
    if token["damaged"]:
        call.damaged, call.values = True, {"action": token["damaged"]}
    scanner.at = token.end()
    try:
        scanner.arguments(call.values)
    except Unreadable as error:
        call.error = error
    call.end = scanner.at
    return call
