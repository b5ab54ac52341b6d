"""The command with no task: one task after another, each of which knows those before it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from phone_agent.agent import Agent
from phone_agent.core.errors import BadInput, Status, Stop
from phone_agent.core.outcome import Outcome
from phone_agent.engine.handle import Run
from phone_agent.language import in_lang, tr
from phone_agent.runs.store import find_run, resumable
from phone_agent.terminal.commands import HELP, command_in, slip_in
from phone_agent.terminal.live import LiveRun
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.output import err
from phone_agent.terminal.prompt import CtrlC, LineReader


@dataclass
class Conversation:
    """Reads tasks and commands until the person leaves."""

    agent: Agent
    reader: LineReader
    start: Callable[[str, str | None, LiveRun], Run]
    """Starts a task that follows up on a run."""
    last: str | None
    """The run that the next task follows up on."""
    shell_commands: Collection[str]
    as_json: bool
    phone_lasts: bool
    """Whether the phone outlives this process, as the built-in one does not."""

    def hold(self) -> int:
        """The exit code: that of the last task to fail, unless the person stopped it."""
        if not self.agent.settings.quiet:
            err.print(tr("Type a task, or `help`."), style="dim")
        code, doubted = 0, None
        while (line := self._next_line()) is not None:
            live = LiveRun(self.agent.settings, self.reader)
            command = command_in(line)
            if command and command.name == "quit":
                break
            if not command and line != doubted and (hint := slip_in(line, self.shell_commands)):
                doubted = line
                err.print(hint, " ", tr("To run it as a task, enter it again."), style="yellow")
                continue
            self._forget_pruned()
            try:
                run = self._obey(*command, live) if command else self.start(line, self.last, live)
            except Stop as stop:
                show_outcome(Outcome.of(stop), as_json=self.as_json)
                continue
            if run:
                outcome = self._follow(live, run)
                stopped = outcome.status is Status.INTERRUPTED and not live.wants_to_quit
                code, doubted = code if stopped else outcome.exit_code or code, None
            if live.wants_to_quit:
                break
        return code

    def _next_line(self) -> str | None:
        """None when the person leaves. Ctrl-C drops a line that is begun, and otherwise leaves."""
        prompt = [("bold", in_lang(tr("Enter your task: "), self.agent.settings.lang))]
        while True:
            try:
                if line := (self.reader.read([*prompt]) or "").strip("\ufeff"):
                    return line
            except CtrlC:
                if not self.reader.draft:
                    return None
                self.reader.draft = ""
            except (EOFError, KeyboardInterrupt):
                return None

    def _obey(self, name: str, run: str | None, live: LiveRun) -> Run | None:
        if name == "resume":
            if not (run or self.last or self.phone_lasts):
                raise BadInput(tr("No task has been stopped yet."))
            return self.agent.start_resume(run or self.last, edit=live.edit_plan)
        if name == "new":
            self.last = None
            err.print(tr("The next task will know nothing of those before it."), style="dim")
        else:
            err.print(HELP if name == "help" else tr("No task is running."))
        return None

    def _follow(self, live: LiveRun, run: Run) -> Outcome:
        outcome, settings = live.follow(run), self.agent.settings
        self.last = outcome.run or self.last
        # A limit is raised by a flag, so only the shell's command can go on past one.
        needs_shell = outcome.status is Status.LIMIT or live.wants_to_quit
        hinted = needs_shell and self.phone_lasts
        show_outcome(outcome, quiet=settings.quiet, as_json=self.as_json, resumable=hinted)
        if not settings.quiet:
            if outcome.run and not needs_shell and resumable(find_run(settings.home, outcome.run)):
                err.print(tr("Type `resume` to go on with it."), style="dim")
            err.print()
        return outcome

    def _forget_pruned(self) -> None:
        """A run that is no longer stored cannot be followed up."""
        if self.last and not (self.agent.settings.home / "runs" / self.last).is_dir():
            self.last = None
