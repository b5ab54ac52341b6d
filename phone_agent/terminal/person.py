"""The person at the terminal."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from phone_agent.core.person import YES, Question, takeover_answer, where_marked
from phone_agent.language import in_lang, tr
from phone_agent.terminal.output import err

PIPE_PATIENCE = 10
_TITLES = {
    "confirm": tr("Please confirm: "),
    "take_over": tr("Your turn: "),
    "choose": tr("A question: "),
}
PROMPTS = {
    "confirm": tr("Go ahead? [y/N]"),
    "take_over": tr("Press Enter when you are done, type n to stop, or tell the model something:"),
    "choose": tr("Your answer:"),
}


@dataclass
class TerminalPerson:
    """A `Person` who reads stderr and answers on stdin."""

    lang: str
    _gone: bool = False

    def confirm(self, question: str) -> bool:
        picture = question.picture if isinstance(question, Question) else None
        return self.ask("confirm", question, picture) is True

    def take_over(self, request: str) -> bool | str:
        return self.ask("take_over", request) or False

    def choose(self, question: str) -> str | None:
        answer = self.ask("choose", question)
        return answer if isinstance(answer, str) else None

    def ask(self, form: str, text: str, picture: Path | str | None = None) -> bool | str | None:
        discard_typed_ahead()
        show_question(form, text, picture, self.lang)
        err.print(in_lang(PROMPTS[form], self.lang), end=" ")
        line = None if self._gone else _read_line()
        self._gone = line is None
        if line is None or not sys.stdin.isatty():
            err.print()
        return answer_in(form, line)


def show_question(form: str, text: str, picture: Path | str | None, lang: str) -> None:
    err.print(("\n" + in_lang(_TITLES[form], lang), "bold yellow"), text)
    if picture:
        err.print(in_lang(where_marked(Path(picture)), lang), style="dim")


def answer_in(form: str, line: str | None) -> bool | str | None:
    """What a line means as an answer.

    From a pipe, other words at a takeover are somebody else's input, such as a shell loop's next
    task.
    """
    if line is None:
        return None
    if form == "confirm":
        return line.strip().lower() in YES
    if form == "take_over":
        answer = takeover_answer(line)
        return answer if os.isatty(0) else answer is True
    return line.strip()


def discard_typed_ahead() -> None:
    """Drop all that was typed at the terminal and not yet read, a half-typed line included.

    It was typed before the question, so it is no answer to it. A pipe is left alone: a script
    writes its answers in advance.
    """
    if not os.isatty(0):
        return
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        ctypes.windll.kernel32.FlushConsoleInputBuffer(ctypes.c_void_p(msvcrt.get_osfhandle(0)))
    else:
        import termios

        with suppress(termios.error):  # the terminal has hung up, so the read fails too
            termios.tcflush(0, termios.TCIFLUSH)


def _read_line() -> str | None:
    """None at the end of input, and where a pipe stays silent: nobody is at its other end."""
    if sys.stdin is None:
        return None
    if (stdin := sys.__stdin__) and stdin is sys.stdin and not stdin.isatty():
        lines: SimpleQueue[bytes] = SimpleQueue()
        # Unbuffered: a thread left waiting on a buffered stream would block Python's exit.
        pipe = os.fdopen(stdin.fileno(), "rb", buffering=0, closefd=False)
        Thread(target=lambda: lines.put(pipe.readline()), daemon=True).start()
        try:
            return lines.get(timeout=PIPE_PATIENCE).decode(stdin.encoding, "replace") or None
        except Empty:
            return None
    try:
        return input()
    except (EOFError, OSError):
        return None
