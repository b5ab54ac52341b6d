"""The terminal's two streams: progress and questions on stderr, the result on stdout."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from phone_agent.config.text import CONTROL, safe

if TYPE_CHECKING:
    from rich.console import Console

Piece = str | tuple[str, str]
"""A text, or a text and its style."""


@dataclass
class Stream:
    """Prints text as text: neither markup nor a control character is obeyed."""

    stderr: bool

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console  # not for `--help`

        return Console(
            markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=self.stderr
        )

    def print(self, *pieces: Piece, style: str = "", end: str = "\n") -> None:
        from rich.text import Text

        pairs = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
        text = Text.assemble(*((safe(words), look) for words, look in pairs), style=style)
        self.console.print(text, end=end)


out, err = Stream(stderr=False), Stream(stderr=True)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def print_json(value: object) -> None:
    """Escaped where the console's encoding could lose a character."""
    text = json.dumps(value, ensure_ascii=not out.console.encoding.startswith("utf"))
    out.print(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))
