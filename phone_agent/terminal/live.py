"""A run in the terminal, with a prompt below its progress for corrections and answers."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue

from prompt_toolkit.formatted_text import StyleAndTextTuples

from phone_agent.config.settings import Settings
from phone_agent.config.text import safe
from phone_agent.core.errors import BadInput, Terminated
from phone_agent.core.outcome import Outcome
from phone_agent.core.person import YES
from phone_agent.engine.handle import Run
from phone_agent.language import in_lang, tr
from phone_agent.records import Asking, Record, Thinking
from phone_agent.records.plan import Subtask
from phone_agent.terminal import commands, person, plan_view
from phone_agent.terminal.output import err
from phone_agent.terminal.progress import ProgressPrinter, prefix_for
from phone_agent.terminal.prompt import TICK, LineReader

SLOW_STOP = 0.5  # seconds, after which the person is told that Ctrl-C was heard
WITHDRAWN_WITHIN = 2.0  # seconds


class LiveRun:
    """Follows one task to its end, on each of its phones. It prints and reads on the main thread.

    A correction goes to every phone, and their questions come one at a time.
    """

    def __init__(self, settings: Settings, reader: LineReader) -> None:
        self.wants_to_quit = False
        """Whether the person has left, by a command or by ending the input."""
        self._lang, self._quiet, self._reader = settings.lang, settings.quiet, reader
        self._runs: Mapping[str, Run] = {}
        self._printers: dict[str, ProgressPrinter] = {}
        self._records: SimpleQueue[tuple[str, Record]] = SimpleQueue()
        self._plans: SimpleQueue[tuple[list[Subtask], Future[list[Subtask] | None]]] = SimpleQueue()
        self._shown: Asking | None = None

    def edit_plan(self, subtasks: list[Subtask]) -> list[Subtask] | None:
        """For the run's thread: have the main thread show the plan for editing."""
        edited: Future[list[Subtask] | None] = Future()
        self._plans.put((subtasks, edited))
        return edited.result()

    def follow(self, runs: Mapping[str, Run]) -> dict[str, Outcome]:
        """The outcomes, by serial. Ctrl-C stops the runs; so does a signal, which also quits."""
        self._runs = runs
        try:
            for serial, run in runs.items():
                self._printers[serial] = ProgressPrinter(whole_lines=True, serial=serial)
                run.listen(partial(self._hear, serial))
            self._attend()
        except KeyboardInterrupt as interruption:
            self.wants_to_quit |= isinstance(interruption, Terminated)
            self._reader.draft = ""
        finally:
            self._stop()
        self._draw()
        outcomes = {serial: run.wait() for serial, run in runs.items()}
        if not all(outcome.ok for outcome in outcomes.values()):  # what follows was not meant so
            self._reader.discard_typed_ahead()
        return outcomes

    @property
    def _running(self) -> bool:
        return any(run.state != "ended" for run in self._runs.values())

    def _questions(self) -> dict[str, Asking]:
        return {serial: asked for serial, run in self._runs.items() if (asked := run.question)}

    def _question(self) -> tuple[str, Asking | None]:
        """The question that is shown, while it is open; or else the next. With its phone."""
        waiting = sorted(self._questions().items(), key=lambda pair: pair[1] is not self._shown)
        return waiting[0] if waiting else ("", None)

    def _attend(self) -> None:
        while self._running:
            serial, question = self._question()
            self._draw()
            if not self._plans.empty():
                self._edit(*self._plans.get())
            elif question and question is not self._shown:
                self._show(serial, question)
            elif question and not self._reader.draft:
                self._ask(self._runs[serial], question)
            else:
                self._listen(question)

    def _stop(self) -> None:
        for run in self._runs.values():
            run.stop()
        slow_at, told = time.monotonic() + SLOW_STOP, self._quiet
        while self._running:
            if not told and (told := time.monotonic() > slow_at):
                err.print(tr("Stopping..."), style="dim")
            time.sleep(TICK)

    def _show(self, serial: str, question: Asking) -> None:
        self._shown, text = question, prefix_for(serial) + question.question
        if not self._reader.draft:  # else the keys belong to that line
            self._reader.discard_typed_ahead()
        person.show_question(question.form, text, question.picture, self._lang)
        if self._reader.draft:
            _warn(tr("The line that you had begun is no answer. Send it or delete it first."))
        elif question.form == "confirm":
            err.print(tr("Or type what it should do instead."), style="dim")

    def _ask(self, run: Run, question: Asking) -> None:
        """Read a line that was begun after the question was shown."""
        prompt = in_lang(person.PROMPTS[question.form], self._lang) + " "
        line = self._read(prompt, lambda: run.question is question, answering=True)
        self._reader.draft = ""  # half an answer is no correction
        if line is None:
            if self.wants_to_quit:
                run.answer(question, None)
            return
        command = commands.command_in(line)
        name = command.name if command else ""
        if commands.has_a_slash(line) and command:
            self._obey(name)
        elif question.form == "choose":  # "quit" may be one of the options
            run.answer(question, line)
        elif name == "help":
            self._obey(name)
        elif name in ("stop", "quit") or commands.is_a_no(line):
            self._refuse(run, question, and_quit=name == "quit")
        elif question.form == "take_over" or not line or line.lower() in YES:
            run.answer(question, person.answer_in(question.form, line))
        elif command or len(line.encode()) == 1 or commands.is_like_a_yes(line):
            _warn(tr("Type y for yes, or n for no."))
        else:
            self._correct(line)

    def _refuse(self, run: Run, question: Asking, *, and_quit: bool) -> None:
        run.answer(question, False)
        if and_quit:
            self.wants_to_quit = True
            for other in {*self._runs.values()} - {run}:
                other.stop()

    def _listen(self, question: Asking | None) -> None:
        """Read a line that was begun before any question, and so answers none."""

        def still_wanted() -> bool:
            """Below a question, only for as long as the line that was begun before it stands."""
            return self._question()[1] is question and bool(self._reader.draft or not question)

        line = self._read(self._foot, still_wanted, answering=False)
        if not line:
            return
        self._shown = None  # a question that stays open is shown again
        if command := commands.command_in(line):
            self._obey(command.name)
        elif commands.is_like_a_yes(line):
            _warn(tr("“{line}” was typed before any question, so it answers none.", line=line))
        else:
            self._correct(line)

    def _obey(self, command: str) -> None:
        if command in ("stop", "quit"):
            self.wants_to_quit = command == "quit"
            raise KeyboardInterrupt
        if command == "help":
            err.print(commands.HELP)
        else:
            _warn(tr("A task is running. Ctrl-C stops it."))

    def _correct(self, line: str) -> None:
        """Words that come too late go back into the prompt, and are never run unasked."""
        if commands.is_for_the_shell(line):  # as when several commands are pasted at once
            return _warn(commands.FOR_THE_SHELL)
        if commands.has_a_slash(line):
            return _warn(tr("That is no command. `help` lists them."))
        overtaken = self._requests_for_a_yes()
        try:
            heard = [run.say(line) for run in self._runs.values()]
        except BadInput as error:
            return _warn(str(error))
        if not any(heard):
            self._reader.draft = line
            return _warn(tr("That came too late: the task is ending."))
        until = time.monotonic() + WITHDRAWN_WITHIN
        while overtaken & self._requests_for_a_yes() and time.monotonic() < until:
            time.sleep(TICK)  # or they would be shown once more
        return None

    def _requests_for_a_yes(self) -> set[str]:
        return {asked.id for asked in self._questions().values() if asked.form == "confirm"}

    def _read(
        self,
        message: str | Callable[[], StyleAndTextTuples],
        still_wanted: Callable[[], bool],
        *,
        answering: bool,
    ) -> str | None:
        def meanwhile() -> bool:
            self._draw()
            return self._running and self._plans.empty() and still_wanted()

        if self.wants_to_quit:  # the input has ended, and the run goes on without it
            self._reader.draft = ""
            with self._reader.aside():
                while not answering and meanwhile():
                    time.sleep(TICK)
            return None
        try:
            return self._reader.read(message, meanwhile, recall=not answering, erase=not answering)
        except EOFError:
            self.wants_to_quit = True
            if not (answering or self._quiet):
                _warn(tr("The task goes on, and then the command ends. Ctrl-C stops it."))
            return None

    def _foot(self) -> StyleAndTextTuples:
        """A lone phone's thinking as it streams, and the prompt for a correction."""
        lone = self._printers.get("")
        thinking = self._reader.end_of(safe(lone.thinking)) if lone else ""
        hint = in_lang(tr("Type to correct it; Ctrl-C stops it"), self._lang)
        return [("ansibrightblack", f"{thinking}\n" * bool(thinking) + hint), ("bold", " » ")]

    def _hear(self, serial: str, record: Record) -> None:
        if not self._quiet:
            self._records.put((serial, record))

    def _draw(self) -> None:
        while not self._records.empty():
            serial, record = self._records.get()
            self._reader.redraw() if isinstance(record, Thinking) else self._reader.make_room()
            self._printers[serial](record)

    def _edit(self, subtasks: list[Subtask], edited: Future[list[Subtask] | None]) -> None:
        try:
            with self._reader.aside():
                edited.set_result(plan_view.edit_plan(subtasks))
        except KeyboardInterrupt:
            edited.set_exception(KeyboardInterrupt())
            raise


def _warn(text: str) -> None:
    err.print(text, style="yellow")
