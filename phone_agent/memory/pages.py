"""The format of a page: YAML front matter, then Markdown in which each line of text is an entry.

Pages are changed a line at a time, so whatever else a person wrote stays as they wrote it.
"""

import hashlib
import json
import re
import sys
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from phone_agent.config.text import CONTROL
from phone_agent.core.errors import BadInput
from phone_agent.language import relayed, tr

FORMAT = 1
BY_HAND = "by hand"
ADDED = "memory add"
DREAMT = "dream"

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_NO_ENTRY = re.compile(r"\s*(#+(\s.*)?|[-*+_=|:`\s]*)")
_BULLET = re.compile(r"^\s*([-*+]|\d+[.)])\s+")
_KIND = re.compile(r"\*\*([a-z]+)\*\* ")
_DETAILS = re.compile(r"(.*) \((source: [^()]*confidence: [^()]*)\)(?: \^(\w+))?(.*)")
_UNPRINTABLE = re.compile(rf"{CONTROL.pattern}|[\ud800-\udfff\ufeff\ufffe\uffff]")


def one_line(text: str, limit: int = 10_000) -> str:
    text = " ".join(_UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text)).split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


@dataclass(frozen=True)
class Entry:
    """One remembered sentence, with where it came from and how sure it is."""

    text: str
    source: str = BY_HAND
    """The id of a run, or one of the three sources above."""
    day: date | None = None
    confidence: float = 1.0
    kind: str = ""
    more: Mapping[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return hashlib.sha256(one_line(self.text).encode()).hexdigest()[:8]

    def age(self, today: date) -> int:
        return (today - (self.day or today)).days

    def __str__(self) -> str:
        """Its line. The text is escaped, or a screen could plant a link or an image in a page."""
        text = re.sub(r"[\\<\[*`]", r"\\\g<0>", one_line(self.text))
        details = {"source": self.source, "date": self.day, "confidence": f"{self.confidence:g}"}
        listed = ", ".join(
            f"{name}: {one_line(re.sub(r'[(),<]', ' ', str(value)))}"
            for name, value in {**details, **self.more}.items()
            if value
        )
        return f"- {f'**{self.kind}** ' if self.kind else ''}{text} ({listed}) ^{self.id}"

    @classmethod
    def parse(cls, line: str) -> "Entry | None":
        """The entry on a line. If its id no longer fits its text, a person has reworded it."""
        if _NO_ENTRY.fullmatch(line):
            return None
        text, kind = one_line(_BULLET.sub("", line), sys.maxsize), ""
        if details := _DETAILS.fullmatch(text):
            text = details[1] + details[4]
            if label := _KIND.match(text):
                text, kind = text[label.end() :], label[1]
        text = re.sub(r"\\([\\<\[*`])", r"\1", text)
        if not details:
            return cls(text) if text else None
        more = dict(re.findall(r"(\w+): ([^,]*)", details[2]))
        source, day, confidence = more.pop("source"), None, 1.0
        with suppress(ValueError):
            day = date.fromisoformat(more.pop("date", ""))
        with suppress(ValueError):
            confidence = max(0.0, min(1.0, float(more.pop("confidence", ""))))
        entry = cls(text, source, day, confidence, kind, more)
        return entry if details[3] == entry.id else cls(text, BY_HAND, day, 1.0, kind, more)


class Hit(NamedTuple):
    """An entry, with the name of the page that it is on."""

    page: str
    entry: Entry

    def as_json(self) -> dict[str, object]:
        page, entry = self
        named = {name: getattr(entry, name) for name in ("id", "text", "kind", "source")}
        day = entry.day and str(entry.day)
        return named | {"date": day, "confidence": entry.confidence, "page": page}


@dataclass
class MemoryPage:
    """One Markdown file of the memory."""

    head: str
    """The front matter as it was written."""
    front: Mapping[str, Any]
    lines: list[str]

    @classmethod
    def new(cls, title: str, **front: str) -> "MemoryPage":
        values = {"format": FORMAT} | {
            name: one_line(value).replace("[", "").replace("]", "") for name, value in front.items()
        }
        rows = (
            f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items()
        )
        return cls(f"---\n{''.join(rows)}---\n", values, [f"# {one_line(title)}", ""])

    @classmethod
    def parse(cls, text: str, name: str) -> "MemoryPage":
        head = _FRONT.match(text)
        body = text[head.end() :] if head else text
        lines = body.removesuffix("\n").split("\n") if body else []
        if not head:
            return cls("", {}, lines)
        return cls(head[0].strip() + "\n", _front_matter(head[1], name), lines)

    @property
    def entries(self) -> list[Entry]:
        return [entry for line in self.lines if (entry := Entry.parse(line))]

    def add(self, entry: Entry) -> None:
        self.lines.append(str(entry))

    def revise(self, change: Callable[[Entry], Entry | None]) -> list[Entry]:
        """Put each entry through `change`, where None removes it. Gives those removed."""
        lines, removed = [], []
        for line in self.lines:
            old = Entry.parse(line)
            if not old or (new := change(old)) == old:
                lines.append(line)
            elif new:
                lines.append(str(new))
            else:
                removed.append(old)
        self.lines = lines
        return removed

    def remove(self, unwanted: Callable[[Entry], bool]) -> list[Entry]:
        return self.revise(lambda entry: None if unwanted(entry) else entry)

    def __str__(self) -> str:
        return self.head + "".join(f"{line}\n" for line in self.lines)


def _front_matter(text: str, name: str) -> dict[str, Any]:
    if text == f"format: {FORMAT}\n":  # most pages; it spares each run the import below
        return {"format": str(FORMAT)}
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        loaded = YAML(typ="base").load(text) or {}
    except (YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", None) or tr("it cannot be parsed")
        raise BadInput(
            tr(
                "The front matter of {name} is not valid YAML: {problem}.",
                name=name,
                problem=relayed(problem),
            )
        ) from error
    if not isinstance(loaded, dict):
        raise BadInput(tr("The front matter of {name} must be `name: value` lines.", name=name))
    front = {str(key).lower(): value for key, value in loaded.items() if isinstance(value, str)}
    if (version := front.get("format", str(FORMAT))) != str(FORMAT):
        raise BadInput(
            tr(
                "{name} has format {version}; this release reads format {known}.",
                name=name,
                version=version,
                known=FORMAT,
            )
        )
    return front
