"""The command on a real pseudo-terminal, whose screen is read as a person sees it."""

import pexpect
import pyte

from tests.support import COMMAND, environment
from tests.talk.conftest import until

CTRL_C, CTRL_D, CTRL_U, UP = "\x03", "\x04", "\x15", "\x1b[A"
COLUMNS, ROWS = 100, 400


class Terminal:
    def __init__(self, *arguments, term="xterm-256color"):
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            COMMAND[0],
            [*COMMAND[1:], *map(str, arguments)],
            env=environment({"TERM": term}),
            dimensions=(ROWS, COLUMNS),
        )
        self.child.delaybeforesend = None
        self._mark, self._bytes = 0, b""

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        print(self.text)  # pytest shows it after a failure
        self.child.close(force=True)

    @property
    def text(self):
        try:
            while True:
                self._stream.feed(news := self.child.read_nonblocking(65536, 0))
                self._bytes += news
        except (pexpect.TIMEOUT, pexpect.EOF):
            rows = (self.screen.buffer[y] for y in range(self.screen.cursor.y + 1))
            lines = ("".join(row[x].data for x in range(COLUMNS)).rstrip() for row in rows)
            return "\n".join(lines)

    @property
    def printed(self):
        """All that was written, with no line wrapped and no escape obeyed."""
        return self._bytes.decode()

    def wait_for(self, words):
        """Wait until the words show below those that were last waited for."""
        until(lambda: not self.child.isalive() or words in self.text[self._mark :])
        self._mark = self.text.index(words, self._mark)

    def wait_at(self, prompt):
        """Wait until the cursor stands after these words."""
        until(lambda: not self.child.isalive() or self.text.endswith(prompt))
        assert self.text.endswith(prompt)

    def type(self, keys):
        self.child.send(keys)

    def paste(self, text):
        """As a terminal does for a program that asks it to mark what is pasted."""
        self.type(f"\x1b[200~{text}\x1b[201~")

    def enter(self, line):
        self.type(line + "\r")

    def exit_code(self):
        until(lambda: self.text is not None and not self.child.isalive())
        assert "Traceback" not in self.text
        return self.child.exitstatus
