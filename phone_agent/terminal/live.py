"""A run in the terminal, with a prompt below its progress for corrections and answers."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue

from prompt_toolkit.formatted_text import StyleAndTextTuples

from phone_agent.agent import Agent
from phone_agent.config.settings import Settings
from phone_agent.config.text import safe
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Outcome
from phone_agent.core.person import YES
from phone_agent.engine.handle import Run
from phone_agent.language import in_lang, tr
from phone_agent.records import Asking, Record, Thinking
from phone_agent.records.plan import Subtask
from phone_agent.terminal import person, plan_view
from phone_agent.terminal.commands import HELP, command_in
from phone_agent.terminal.output import err
from phone_agent.terminal.progress import ProgressPrinter
from phone_agent.terminal.prompt import TICK, CtrlC, LineReader, line_reader

THINKING_SHOWN = 300  # characters, while it streams
_Edit = Callable[[list[Subtask]], list[Subtask] | None]


def attend(settings: Settings, start: Callable[[Agent, _Edit], Run]) -> Outcome:
    """Start one run, and follow it at the prompt."""
    with line_reader(settings) as reader:
        live = LiveRun(settings, reader)
        return live.follow(start(Agent(settings, answer_within=None), live.edit_plan))


class LiveRun:
    """Follows one run to its end. All that it prints and reads, it does on the main thread."""

    def __init__(self, settings: Settings, reader: LineReader) -> None:
        self.wants_to_quit = False
        """Whether the person has left, by a command or by ending the input."""
        self._lang, self._quiet, self._reader = settings.lang, settings.quiet, reader
        self._printer = ProgressPrinter(whole_lines=True)
        self._records: SimpleQueue[Record] = SimpleQueue()
        self._plans: SimpleQueue[tuple[list[Subtask], Future[list[Subtask] | None]]] = SimpleQueue()
        self._shown: Asking | None = None

    def edit_plan(self, subtasks: list[Subtask]) -> list[Subtask] | None:
        """For the run's thread: have the main thread show the plan for editing."""
        edited: Future[list[Subtask] | None] = Future()
        self._plans.put((subtasks, edited))
        return edited.result()

    def follow(self, run: Run) -> Outcome:
        """The outcome. Ctrl-C stops the run; so does a signal, which also means to quit."""
        self._run = run
        run.listen(self._records.put)
        try:
            self._attend()
        except (CtrlC, KeyboardInterrupt) as interruption:
            self.wants_to_quit |= isinstance(interruption, KeyboardInterrupt)
            self._reader.draft = ""
        finally:
            run.stop()
            while run.state != "ended":
                while not self._plans.empty():
                    self._plans.get()[1].set_exception(KeyboardInterrupt())
                with suppress(TimeoutError):
                    run.wait(TICK)
        self._draw()
        outcome = run.wait()
        if not outcome.ok:  # such as a second Ctrl-C, which must not end the conversation
            self._reader.discard_typed_ahead()
        return outcome

    def _attend(self) -> None:
        run = self._run
        while run.state != "ended":
            self._draw()
            question = run.question
            if not self._plans.empty():
                self._edit(*self._plans.get())
            elif question and question is not self._shown:
                self._show(question)
            elif question and not self._reader.draft:
                self._answer(question)
            else:
                self._correct(question)

    def _show(self, question: Asking) -> None:
        self._draw()
        self._shown = question
        self._reader.discard_typed_ahead()
        person.show_question(question.form, question.question, question.picture, self._lang)
        if self._reader.draft:
            hint = tr("The line that you had begun is no answer. Send it or delete it first.")
            err.print(hint, style="yellow")

    def _answer(self, question: Asking) -> None:
        prompt = in_lang(person.PROMPTS[question.form], self._lang) + " "
        line = self._read(prompt, lambda: self._run.question is question, answering=True)
        self._reader.draft = ""  # half an answer is no correction
        if line is not None or self.wants_to_quit:
            self._run.answer(question, person.answer_in(question.form, line))

    def _correct(self, question: Asking | None) -> None:
        def still_wanted() -> bool:
            """Below a question, only for as long as the line that was begun before it stands."""
            return self._run.question is question and bool(self._reader.draft or not question)

        line = self._read(self._foot, still_wanted, answering=False)
        if not line:
            return
        self._shown = None  # a question that stays open is shown again
        command = command_in(line)
        if command and command.name in ("stop", "quit"):
            self.wants_to_quit = command.name == "quit"
            raise CtrlC
        if command and command.name == "help":
            err.print(HELP)
        elif line.lower() in YES:
            hint = tr("“{line}” was typed before any question, so it answers none.", line=line)
            err.print(hint, style="yellow")
        elif command or line.startswith("/"):
            err.print(tr("A task is running. Ctrl-C stops it."), style="yellow")
        else:
            self._say(line)

    def _say(self, line: str) -> None:
        """Words that come too late go back into the prompt, and are never run unasked."""
        try:
            if not self._run.say(line):
                self._reader.draft = line
        except BadInput as error:
            err.print(str(error), style="yellow")

    def _read(
        self,
        message: str | Callable[[], StyleAndTextTuples],
        still_wanted: Callable[[], bool],
        *,
        answering: bool,
    ) -> str | None:
        def meanwhile() -> bool:
            self._draw()
            return self._run.state != "ended" and self._plans.empty() and still_wanted()

        if self.wants_to_quit:  # the input has ended, and the run goes on without it
            self._reader.draft = ""
            with suppress(TimeoutError):
                self._run.wait(TICK)
            return None
        try:
            return self._reader.read(message, meanwhile, recall=not answering, erase=not answering)
        except EOFError:
            self.wants_to_quit = True
            return None

    def _foot(self) -> StyleAndTextTuples:
        """The thinking as it streams, and the prompt for a correction."""
        thinking = safe(self._printer.thinking[-THINKING_SHOWN:])
        hint = in_lang(tr("Type to correct it; Ctrl-C stops it"), self._lang)
        return [("ansibrightblack", f"{thinking}\n" * bool(thinking) + hint), ("bold", " » ")]

    def _draw(self) -> None:
        while not self._records.empty():
            record = self._records.get()
            if not self._quiet:
                self._reader.redraw() if isinstance(record, Thinking) else self._reader.make_room()
                self._printer(record)

    def _edit(self, subtasks: list[Subtask], edited: Future[list[Subtask] | None]) -> None:
        try:
            with self._reader.aside():
                edited.set_result(plan_view.edit_plan(subtasks))
        except KeyboardInterrupt as interruption:
            edited.set_exception(interruption)
            raise CtrlC from None
