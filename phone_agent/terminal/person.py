"""The person at the terminal."""

import os
import sys
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Thread

from phone_agent.config.messages import message
from phone_agent.terminal.output import err

PIPE_PATIENCE = 10
YES = {"y", "yes", "是", "好", "确认"}


@dataclass
class TerminalPerson:
    """A `Person` who reads stderr and answers on stdin."""

    lang: str
    _gone: bool = False

    def confirm(self, question: str) -> bool:
        answer = self._ask("confirmation_required", question, "continue_prompt")
        return (answer or "").lower() in YES

    def take_over(self, request: str) -> bool:
        """From a pipe, other words are somebody else's input, such as a shell loop's next task."""
        answer = self._ask("manual_operation_required", request, "press_enter_when_done")
        return answer is not None and (answer.lower() in {"", "done", "ok", *YES} or os.isatty(0))

    def choose(self, question: str) -> str | None:
        return self._ask("question", question, "your_answer")

    def _ask(self, title: str, text: str, prompt: str) -> str | None:
        heading = f"\n{message(f'person.{title}', self.lang)}: "
        err.print((heading, "bold yellow"), text)
        err.print(message(f"person.{prompt}", self.lang), end=" ")
        line = None if self._gone else _read_line()
        self._gone = line is None
        if line is None or not sys.stdin.isatty():
            err.print()
        return line and line.strip()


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
