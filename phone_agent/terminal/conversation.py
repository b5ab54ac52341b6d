"""The command with no task: one task after another, each of which knows those before it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from phone_agent.agent import Agent
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Status, Stop, Terminated
from phone_agent.core.outcome import Outcome
from phone_agent.engine.handle import Run
from phone_agent.language import in_lang, sentences, tr
from phone_agent.runs.store import StoredRun, list_runs, resumable
from phone_agent.terminal.commands import HELP, command_in, slip_in
from phone_agent.terminal.live import LiveRun
from phone_agent.terminal.outcome import exit_code, show_outcome, show_outcomes
from phone_agent.terminal.output import err
from phone_agent.terminal.prompt import LineReader

if TYPE_CHECKING:
    from phone_agent.planning import Edit

_ENDED_FIRST = tr(
    "The task ended before you had sent that. Enter runs it as a follow-up; Ctrl-C drops it."
)


@dataclass
class Conversation:
    """Reads tasks and commands until the person leaves."""

    settings: Settings
    agents: Mapping[str, Agent]
    reader: LineReader
    options: Callable[["Edit", str | None], dict[str, Any]]
    """The keywords that start a task which follows up on a run."""
    last: dict[str, str]
    """For each phone, the run that its next task follows up on."""
    shell_commands: Collection[str]
    as_json: bool
    phone_lasts: bool
    """Whether the phone outlives this process, as the built-in one does not."""
    _just_stopped: bool = False

    def hold(self) -> int:
        """The exit code: that of the last task to fail, unless the person stopped it."""
        if not self.settings.quiet:
            err.print(tr("Type a task, or `help`."), style="dim")
        code, doubted = 0, None
        while (line := self._next_line()) is not None:
            live = LiveRun(self.settings, self.reader)
            command = command_in(line)
            if command and command.name == "quit":
                break
            if not command and line != doubted and (hint := slip_in(line, self.shell_commands)):
                doubted = line
                err.print(
                    sentences(hint, tr("To run it as a task, enter it again.")), style="yellow"
                )
                continue
            doubted = None
            try:
                runs = self._obey(*command, live) if command else self._start(line, live)
            except Stop as stop:
                show_outcome(Outcome.of(stop), as_json=self.as_json)
                continue
            outcomes = self._follow(live, runs) if runs else {}
            self._just_stopped = any(one.status is Status.INTERRUPTED for one in outcomes.values())
            if live.wants_to_quit:
                return exit_code(outcomes) or code
            code = code if self._just_stopped else exit_code(outcomes) or code
        return code

    def _next_line(self) -> str | None:
        """None when the person leaves.

        Ctrl-C drops a line that is begun. Otherwise it leaves, but not straight after a stop: that
        is the second press of somebody in a hurry. A correction that the task's end cut in two is
        run as a task only once the person has seen that it would be one.
        """
        prompt = [("bold", in_lang(tr("Enter your task: "), self.settings.lang))]
        while True:
            begun = self.reader.draft.strip()
            try:
                line = (self.reader.read([*prompt]) or "").strip("\ufeff")
                if begun and line.startswith(begun) and not command_in(line):
                    err.print(_ENDED_FIRST, style="yellow")
                    self.reader.draft = line
                    line = self.reader.read([*prompt]) or ""
                if line:
                    return line
            except (EOFError, Terminated):
                return None
            except KeyboardInterrupt:
                if not self.reader.draft and not self._just_stopped:
                    return None
                if not self.reader.draft:
                    err.print(tr("No task is running. To leave, type `quit` or press Ctrl-D."))
                self.reader.draft = ""

    def _start(self, task: str, live: LiveRun) -> dict[str, Run]:
        last = {serial: run.id for serial, run in self._stored().items()}
        return {
            serial: agent.start(task, **self.options(live.edit_plan, last.get(serial)))
            for serial, agent in self.agents.items()
        }

    def _obey(self, name: str, run: str | None, live: LiveRun) -> dict[str, Run]:
        if name == "resume":
            return self._resume(run, live)
        if name == "new":
            self.last = {}
            err.print(tr("The next task will know nothing of those before it."), style="dim")
        else:
            err.print(HELP if name == "help" else tr("No task is running."))
        return {}

    def _resume(self, named: str | None, live: LiveRun) -> dict[str, Run]:
        """With no run of its own yet, a lone phone's conversation goes on with a stored one."""
        lone = self.agents.get("")
        if lone and (named or (self.phone_lasts and not self.last)):
            return {"": lone.start_resume(named, edit=live.edit_plan)}
        stopped = {
            serial: run
            for serial, run in self._stored().items()
            if resumable(run) and (named or "") in run.id
        }
        if not stopped:
            raise BadInput(tr("There is no stopped task to go on with."))
        return {
            serial: self.agents[serial].start_resume(run, edit=live.edit_plan)
            for serial, run in stopped.items()
        }

    def _follow(self, live: LiveRun, runs: Mapping[str, Run]) -> dict[str, Outcome]:
        outcomes, quiet = live.follow(runs), self.settings.quiet
        ended = {serial: outcome.run for serial, outcome in outcomes.items() if outcome.run}
        self.last |= ended
        # A limit is raised by a flag, so only the shell's command can go on past one.
        at_a_limit = any(outcome.status is Status.LIMIT for outcome in outcomes.values())
        needs_shell = at_a_limit or live.wants_to_quit
        hinted = needs_shell and self.phone_lasts
        show_outcomes(outcomes, quiet=quiet, as_json=self.as_json, resumable=hinted)
        if not quiet:
            if ended and not needs_shell and any(map(resumable, self._stored().values())):
                err.print(tr("Type `resume` to go on with it."), style="dim")
            err.print()
        return outcomes

    def _stored(self) -> dict[str, StoredRun]:
        """Each phone's last run, unless it has been pruned since."""
        home = self.settings.home
        found = {serial: next(list_runs(home, id), None) for serial, id in self.last.items()}
        return {serial: run for serial, run in found.items() if run}
