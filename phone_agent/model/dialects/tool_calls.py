"""Tool calls that are written as text: JSON or XML, inside tags or without them."""

import json
import re
from collections.abc import Mapping

from phone_agent.model.dialects.reading import Unreadable, mid_sentence, split_thinking, untagged
from phone_agent.model.dialects.scanner import Scanner

MARKS = ("<tool_call>", "<seed:tool_call>", "<function=")
_TAG = re.compile(r"<(?:\w{1,20}:)?tool_call>")
_XML_NAME = r"""(?:=| name=)["']?([\w.]{1,40})["']?[^<>]{0,40}>"""
_FUNCTION = re.compile(rf"<(?:function|invoke)\w{{0,60}}{_XML_NAME}")
_PARAMETER = re.compile(
    rf"\s*<parameter\w{{0,60}}{_XML_NAME}(?:\r?\n)?(.*?)(?:\r?\n)?</parameter\w{{0,60}}>", re.DOTALL
)
_FUNCTION_END = re.compile(r"\s*</(?:function|invoke|[\w:]{0,20}tool_call)")
_WRAPPING = re.compile(r"\s*(?:```\w{0,10}\s*)?(?:\[\s*)?")
_UNTAGGED = re.compile(
    rf"""\{{\s{{0,40}}["'](?:name|action|type|function|thought)["'] ?:|{_FUNCTION.pattern}"""
)
_NOTHING_MORE = re.compile(r"[\s\]`.。]*(?:<|\Z)")
Call = tuple[str, dict[str, object]]


def tool_call(name: str, arguments: Mapping[str, object]) -> str:
    call = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    return f"<tool_call>\n{call}\n</tool_call>"


def read_tool_call(reply: str) -> tuple[str, str, dict[str, object]]:
    """The thinking, name and arguments of the first call outside the thinking.

    Without tags, a call might be one that the prose only talks about. So it must stand apart
    from any sentence, and end the reply.
    """
    tag = _TAG.search(reply)
    thinking, rest = split_thinking(reply, tag[0] if tag else "\0")
    scanner = Scanner(rest)
    if start := _TAG.search(rest):
        scanner.at = (_WRAPPING.match(rest, start.end()) or start).end()
    elif (start := _UNTAGGED.search(rest)) and not mid_sentence(rest, start.start()):
        scanner.at = start.start()
    else:
        raise Unreadable("no_action")
    name, values = _read_call(scanner)
    if start.re is _UNTAGGED and not _NOTHING_MORE.match(rest, scanner.at):
        raise Unreadable("no_action")
    return f"{thinking}\n{untagged(rest[: start.start()])}".strip(), name, values


def _read_call(scanner: Scanner) -> Call:
    text = scanner.text
    if text.startswith("{", scanner.at):
        return _named(scanner.mapping())
    values: dict[str, object] = {}
    if function := _FUNCTION.match(text, scanner.at):
        scanner.at = function.end()
        while parameter := _PARAMETER.match(text, scanner.at):
            if parameter[1] in values or "<parameter" in parameter[2]:
                raise Unreadable("bad_argument", parameter[1])
            values[parameter[1]], scanner.at = parameter[2], parameter.end()
        if _FUNCTION_END.match(text, scanner.at):
            return function[1], values
    if re.search("</[\\w:]{0,20}tool_call>|</function", text[scanner.at :]):
        raise Unreadable("bad_syntax", text[scanner.at : scanner.at + 60])
    raise Unreadable("cut_off")


def _named(call: dict[str, object]) -> Call:
    """The name and the arguments, whether those are nested, flat, or JSON within a string."""
    if isinstance(inner := call.get("function"), dict):  # as the chat API has it
        call = inner
    nested = call.get("arguments", call.get("parameters", {}))
    if isinstance(nested, str) and nested.startswith("{"):
        nested = Scanner(nested).mapping()
    name = call.get("name", call.get("action"))
    if not isinstance(nested, dict) or not isinstance(name, str):
        raise Unreadable("bad_argument", "arguments" if isinstance(name, str) else "name")
    flat = {key: call[key] for key in call if key not in ("name", "arguments", "parameters")}
    return name, flat | nested
