"""Reads a line at the terminal, with editing and history, while other things go on."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate, islice

from prompt_toolkit import PromptSession
from prompt_toolkit.application import create_app_session, get_app_session
from prompt_toolkit.formatted_text import AnyFormattedText
from prompt_toolkit.history import DummyHistory, InMemoryHistory
from prompt_toolkit.input import Input, create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import create_output
from prompt_toolkit.utils import get_cwidth

from phone_agent.config.settings import Settings
from phone_agent.guards.secrets import Secrets
from phone_agent.memory import private
from phone_agent.runs.store import list_runs
from phone_agent.terminal.person import discard_typed_ahead

RUNS_RECALLED = 100
TICK = 0.04  # seconds


class TaskHistory(InMemoryHistory):
    """The tasks of the stored runs, and what has been typed since.

    It has no file of its own. A secret shows as its placeholder, and a line that seems to hold an
    undeclared password is left out.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._home, self._scrub = settings.home, Secrets(settings).scrub

    def load_history_strings(self) -> Iterator[str]:
        starts = (run.started for run in islice(list_runs(self._home), RUNS_RECALLED))
        tasks = (self._scrub(start.task) for start in starts if start.mode in ("task", "plan"))
        return (task for task in dict.fromkeys(tasks) if not private.credentials(task))

    def append_string(self, string: str) -> None:
        text = self._scrub(string)
        if not (private.credentials(text) or private.is_credential("", text.strip())):
            super().append_string(text)


class LineReader:
    """The prompt at the foot of the terminal. It is drawn on stderr, like all progress."""

    def __init__(self, settings: Settings, keyboard: Input) -> None:
        self._keyboard = keyboard
        self._history = TaskHistory(settings)
        self._session: PromptSession[str] | None = None
        self.draft = ""
        """What has been typed of a line that is not finished."""

    def read(
        self,
        message: AnyFormattedText,
        meanwhile: Callable[[], bool] = lambda: True,
        *,
        recall: bool = True,
        erase: bool = False,
    ) -> str | None:
        """A line, begun with the draft. Ctrl-C raises KeyboardInterrupt, and Ctrl-D EOFError.

        `meanwhile` is called many times a second. Once it gives False, the result is None.
        """
        history = self._history if recall else DummyHistory()
        self._session = session = PromptSession[str](
            message,
            history=history,
            erase_when_done=erase,
            enable_suspend=True,
            output=get_app_session().output,  # or TERM=dumb gets a prompt that runs no `tick`
        )
        called_off = False

        async def tick() -> None:
            nonlocal called_off
            while True:
                await asyncio.sleep(TICK)
                if session.app.is_done:
                    return
                self.draft = session.default_buffer.text
                if called_off := not meanwhile():
                    session.app.erase_when_done = True
                    session.app.exit(result=self.draft)

        def begin() -> None:
            session.app.create_background_task(tick()).add_done_callback(self._pass_on_error)

        try:
            line = session.prompt(default=self.draft, pre_run=begin, set_exception_handler=False)
        finally:
            self._session, self.draft = None, session.default_buffer.text
        self.draft = line if called_off else ""
        return None if called_off else line.strip()

    def make_room(self) -> None:
        """Take the prompt off the screen, so that lines can be printed. It comes back below."""
        if self._session:
            self._session.app.renderer.erase()
            self.redraw()

    def redraw(self) -> None:
        if self._session:
            self._session.app.invalidate()

    def end_of(self, text: str) -> str:
        """As much of the text's end as fits in one row. A Chinese character takes two columns."""
        columns = get_app_session().output.get_size().columns
        widths = accumulate(map(get_cwidth, reversed(text[-columns:])))
        return text[len(text) - sum(width < columns for width in widths) :]

    def discard_typed_ahead(self) -> None:
        discard_typed_ahead()
        clear_typeahead(self._keyboard)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Give the terminal back for a while, to `input` or to nobody. Ctrl-C is a signal then."""
        with self._keyboard.cooked_mode():
            yield

    def _pass_on_error(self, task: "asyncio.Task[None]") -> None:
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Exception) and self._session and not self._session.app.is_done:
            self._session.app.exit(exception=error)


@contextmanager
def line_reader(settings: Settings) -> Iterator[LineReader]:
    """The terminal stays raw between two prompts, so that a Ctrl-C there is a key too."""
    os.environ.setdefault("PROMPT_TOOLKIT_NO_CPR", "1")  # some terminals never report the cursor
    keyboard = create_input()
    with create_app_session(keyboard, create_output(sys.stderr)), keyboard.raw_mode():
        yield LineReader(settings, keyboard)
