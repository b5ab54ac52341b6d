"""A YAML file as plain data in which every scalar is the text that was written.

It reads the parser's events, because a loader would turn `007` into 7, lose the line numbers,
and see the size of an alias bomb too late.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from phone_agent.config.files import read_text
from phone_agent.core.errors import BadInput
from phone_agent.language import relayed, tr

LARGEST_FLOW = 100_000
"""Characters, as written and again with the aliases written out."""
DEEPEST = 30
# Text copied from a web page has no-break spaces, also in the indent and after a key.
_ODD_SPACES = re.compile(r"^[ \xa0]*(-[ \xa0]+)?(\w+:\xa0)?", re.MULTILINE)

Location = tuple[str | int, ...]


class Source:
    """One flow file's text, which can say on which line each part stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = _ODD_SPACES.sub(_as_spaces, read_text(path, LARGEST_FLOW))
        self._lines: dict[Location, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        yaml = YAML(typ="base", pure=True)
        try:
            self.data = self._document(yaml.parse(self._text))
        except MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except (YAMLError, AssertionError, ValueError, OverflowError) as error:
            # A control character, `%YAML 1.9`, or an escape that is no character
            line = self._text.count("\n", 0, getattr(error, "position", yaml.reader.index)) + 1
            raise self._error(
                line, tr("not valid YAML: {why}.", why=relayed(str(error).splitlines()[0]))
            ) from None

    def line(self, location: Location) -> int:
        """The line of the value at this location, or of the nearest one that holds it."""
        key = _folded(location)
        while key and key not in self._lines:
            key = key[:-1]
        return self._lines.get(key, 1)

    def has(self, location: Location) -> bool:
        return _folded(location) in self._lines

    def error(self, location: Location, cause: str) -> BadInput:
        return self._error(self.line(location), cause)

    def _error(self, line: int, cause: str) -> BadInput:
        quoted = "".join(self._text.split("\n")[line - 1 : line]).strip()[:120]
        return BadInput(f"{self.path}:{line}: " + cause + (f"\n    {quoted}" if quoted else ""))

    def _syntax_error(self, error: MarkedYAMLError) -> BadInput:
        unclosed = "quoted" in (error.context or "") or "flow" in (error.context or "")
        mark = error.context_mark if unclosed or "simple key" in str(error.context) else None
        line = (mark or error.problem_mark).line + 1
        written = "".join(self._text.split("\n")[line - 1 : line])
        hint = ""
        if "\t" in written:
            hint = tr(" Use spaces, not tabs.")
        elif written.startswith("```"):
            hint = tr(" Remove the Markdown fence.")
        elif "{{" in written or written.count(": ") > 1:
            hint = tr(" Put quotes round a text that starts with {{{{ or holds a colon.")
        return self._error(line, tr("not valid YAML: {why}.", why=relayed(error.problem)) + hint)

    def _document(self, stream: Iterator[events.Event]) -> Any:
        """As in Maestro, a `---` after the header may stand for `steps:`."""
        data = None
        for event in stream:
            if not isinstance(event, events.NodeEvent):
                continue
            found = self._value(event, stream, () if data is None else ("steps",))
            if data is None or found is None:
                data = found if data is None else data
            elif isinstance(data, dict) and "steps" not in map(as_key, data):
                data["steps"] = found
            else:
                cause = tr("the steps have begun already. Remove the `---` above.")
                raise self._error(event.start_mark.line + 1, cause)
        return data

    def _value(self, event: Any, stream: Iterator[events.Event], at: Location) -> Any:
        line, before = event.start_mark.line + 1, self._size
        self._lines.setdefault(_folded(at), line)
        if len(at) > DEEPEST:
            raise self._error(line, tr("it is nested more than {most} levels deep.", most=DEEPEST))
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(
                    line, tr("no anchor &{anchor} ends above. Quote a text.", anchor=event.anchor)
                )
            value, size = self._anchors[event.anchor]
            self._size += size
            if self._size > LARGEST_FLOW:
                cause = tr(
                    "its aliases make it longer than the limit of {most:,} characters.",
                    most=LARGEST_FLOW,
                )
                raise self._error(line, cause)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(
                line, tr("a flow has no YAML tags. Quote a text that starts with `!`.")
            )
        if isinstance(event, events.ScalarEvent):
            # JSON writes an emoji as two escapes. One alone is no character, and raises.
            text = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
            value = text if text or event.style else None
            self._size += len(event.value)
        elif isinstance(event, events.SequenceStartEvent):
            items = enumerate(_until(stream, events.SequenceEndEvent))
            value = [self._value(item, stream, (*at, index)) for index, item in items]
        else:
            value = self._mapping(event, stream, at)
        self._size += 1
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _mapping(self, start: events.Event, stream: Iterator[events.Event], at: Location) -> Any:
        mapping: dict[str, Any] = {}
        for event in _until(stream, events.MappingEndEvent):
            line = event.start_mark.line + 1
            if self._text.startswith("{{", start.start_mark.index) and start.flow_style:  # type: ignore[attr-defined]
                return self._bare_placeholder(start, event, stream, at)
            key = self._value(event, stream, (*at, ""))
            if not isinstance(key, str):
                raise self._error(
                    line, tr("a key must be a word. Quote a text that starts with {{{{.")
                )
            if key in mapping:
                raise self._error(
                    line, tr("`{key}` is given twice. Start each step with `- `.", key=key)
                )
            self._lines[_folded((*at, key))] = line
            mapping[key] = self._value(next(stream), stream, (*at, key))
        if isinstance(mapping.get("<<"), dict):
            return {**mapping.pop("<<"), **mapping}
        return mapping

    def _bare_placeholder(
        self, start: events.Event, inner: events.Event, stream: Iterator[events.Event], at: Location
    ) -> str:
        """`type: {{name}}` is a map to YAML, and a text to whoever wrote it."""
        self._value(inner, stream, (*at, ""))
        self._value(next(stream), stream, (*at, ""))
        end = next(stream)
        if not isinstance(end, events.MappingEndEvent):
            raise self._error(start.start_mark.line + 1, tr("quote a text that starts with {{{{."))
        return self._text[start.start_mark.index : end.end_mark.index]


def as_key(word: str) -> str:
    """A key of the format, however it was typed."""
    return word.strip().lower().replace("-", "_")


def _as_spaces(match: re.Match[str]) -> str:
    return match[0].replace("\xa0", " ")


def _folded(location: Location) -> Location:
    return tuple(as_key(part) if isinstance(part, str) else part for part in location)


def _until(stream: Iterator[events.Event], end: type[events.Event]) -> Iterator[events.Event]:
    while not isinstance(event := next(stream), end):
        yield event
