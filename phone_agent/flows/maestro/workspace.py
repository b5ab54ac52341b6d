"""A folder of Maestro's flows, with what its `config.yaml` says about them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phone_agent.flows.maestro.values import NotRunnable, flag, keyed
from phone_agent.language import tr

CONFIG_NAMES = ("config.yaml", "config.yml")
_FOR_THEIR_CLOUD = ("baselineBranch", "notifications", "disableRetries", "platform")
_HEADER = re.compile(r"""^["']?(appId|url)["']?\s*:.*^---""", re.MULTILINE | re.DOTALL)
_GLOB = {
    "**": ".*",
    "*": "[^/]*",
    "?": "[^/]",
    "{": "(?:",
    "}": ")",
    "[!": "[^",
    "[": "[",
    "]": "]",
}


@dataclass
class Workspace:
    """Which of a folder's flows run, and in what order."""

    globs: list[str] = field(default_factory=lambda: ["*"])
    tags: list[str] = field(default_factory=list)
    skip: list[str] = field(default_factory=list)
    order: list[str] = field(default_factory=list)
    """The names of the flows that run first, one after the other."""
    stops_at_failure: bool = False
    output: str = ""

    @classmethod
    def of(cls, config: object) -> "Workspace":
        keys = ("flows", "includeTags", "excludeTags", "executionOrder", "testOutputDir")
        given = keyed(config, "", *keys, *_FOR_THEIR_CLOUD)
        order = keyed(given.get("executionOrder"), "", "flowsOrder", "continueOnFailure")
        return cls(
            globs=_words(given, "flows") or ["*"],
            tags=_words(given, "includeTags"),
            skip=_words(given, "excludeTags"),
            order=_words(order, "flowsOrder"),
            stops_at_failure=not flag(order, "continueOnFailure", True),
            output="".join(_words(given, "testOutputDir")),
        )

    def takes(self, relative: Path) -> bool:
        """Whether a glob has the file, and none that starts with `!` does."""
        fitting = [glob for glob in self.globs if _fits(glob.removeprefix("!"), relative)]
        return bool(fitting) and not any(glob.startswith("!") for glob in fitting)


def has_their_header(file: Path) -> bool:
    """A look at the text alone, so that a flow with a mistake in it is found too."""
    try:
        with file.open("rb") as opened:
            start = opened.read(200_000).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    except OSError:
        return False
    return bool(_HEADER.search(start.decode(errors="replace")))


def _fits(glob: str, relative: Path) -> bool:
    """A glob as Java reads it, where `**` crosses folders and `{a,b}` is a choice."""
    pieces, choosing = [], False
    for piece in re.findall(r"\*\*|\[!|.", glob.removeprefix("./")):
        choosing = piece == "{" or (choosing and piece != "}")
        plain = "|" if choosing and piece == "," else "-" if piece == "-" else re.escape(piece)
        pieces.append(_GLOB.get(piece, plain))
    try:
        return bool(re.fullmatch("".join(pieces), relative.as_posix()))
    except re.error:
        raise NotRunnable(tr("`{glob}` is not a glob.", glob=glob)) from None


def _words(given: Mapping[str, Any], key: str) -> list[str]:
    value = given.get(key, [])
    words: Sequence[object] = value if isinstance(value, list) else [value]
    if not all(isinstance(word, str) for word in words):
        raise NotRunnable(tr("`{key}` needs a list of texts.", key=key))
    return list(map(str, words))
