"""The terminal's two streams: progress and questions on stderr, the result on stdout."""

import errno
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from phone_agent.config.text import CONTROL, safe
from phone_agent.language import in_lang

if TYPE_CHECKING:
    from rich.console import Console

Piece = str | tuple[str, str]
"""A text, or a text and its style."""


@dataclass
class Stream:
    """Prints text as text: neither markup nor a control character is obeyed."""

    stderr: bool
    lang: str = "en"

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console  # not for `--help`

        class Raising(Console):
            """Rich's own answer to a closed pipe is to exit with 1, even in the middle of a run."""

            def on_broken_pipe(self) -> None:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))

        return Raising(
            markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=self.stderr
        )

    def print(self, *pieces: Piece, style: str = "", end: str = "\n") -> None:
        from rich.text import Text

        pairs = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
        told = ((safe(in_lang(words, self.lang)), look) for words, look in pairs)
        text = Text.assemble(*told, style=style)
        try:
            self.console.print(text, end=end)
        except OSError:
            if not self.stderr:
                raise
            self.discard()  # progress that nobody can read is no reason to stop a task halfway

    def told(self, *texts: str) -> list[str]:
        """The texts in this stream's language, for the cells of a table."""
        return [in_lang(text, self.lang) for text in texts]

    def discard(self) -> None:
        """Send the rest nowhere. Otherwise Python's last flush fails, and changes the exit code."""
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), self.console.file.fileno())


out, err = Stream(stderr=False), Stream(stderr=True)


def speak(lang: str) -> None:
    """Print phrases in this language from now on."""
    out.lang = err.lang = lang


def print_json(value: object) -> None:
    """Escaped where the console's encoding could lose a character."""
    text = json.dumps(value, ensure_ascii=not out.console.encoding.startswith("utf"))
    out.print(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))
