"""Does the tasks of the `run` command: one, several that are piped in, or a conversation."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Status
from phone_agent.core.outcome import Outcome
from phone_agent.language import tr
from phone_agent.model.messages import clip
from phone_agent.records import Started
from phone_agent.runs.store import StoredRun, run_folders
from phone_agent.terminal import plan_view
from phone_agent.terminal.agent import can_talk, make_agent
from phone_agent.terminal.outcome import exit_code, show_outcomes
from phone_agent.terminal.output import err
from phone_agent.terminal.phones import agents_for, run_on_each

if TYPE_CHECKING:
    from phone_agent.planning import Edit
    from phone_agent.planning.schema import Schema

TASK_SHOWN = 200  # characters


@dataclass
class TaskCommand:
    """What the command line says about its tasks. Each method gives the exit code."""

    settings: Settings
    phones: Sequence[str]
    """Every `--device-id`, if there are several."""
    schema: "Schema | None"
    edit_plan: bool
    save: Path | None
    follows: str | None
    as_json: bool
    in_sandbox: bool

    def do(self, task: str) -> int:
        return exit_code(self._do(task, attended=True))

    def do_typed(self, shell_commands: Collection[str]) -> int:
        """At a terminal the tasks are a conversation. From a pipe each stands alone."""
        if can_talk():
            return self._converse(shell_commands)
        code = 0
        for task in _typed_tasks():
            outcomes = self._do(task, attended=os.isatty(0))  # or a task could pass for an answer
            code = exit_code(outcomes) or code
            if {one.status for one in outcomes.values()} & {Status.INTERRUPTED, Status.UNAVAILABLE}:
                break
        return code

    def _do(self, task: str, *, attended: bool) -> dict[str, Outcome]:
        settings, follows = self.settings, self.follows
        if self.phones or can_talk():
            outcomes = run_on_each(
                agents_for(settings, self.phones),
                lambda agent, edit: agent.start(task, **self._options(edit, follows)),
                attended=attended,
            )
        else:
            options = self._options(plan_view.edit_plan, follows)
            outcomes = {"": make_agent(settings, attended=attended).execute(task, **options)}
        quiet, path, ok = settings.quiet, self.save, not exit_code(outcomes)
        show_outcomes(outcomes, quiet=quiet, as_json=self.as_json, resumable=not self.in_sandbox)
        if path and ok and not path.is_file():
            text = tr("{path} was not saved. The run's report says why.", path=path)
            err.print(text, style="yellow")
        elif path and ok and not quiet:
            err.print(tr("Saved. Repeat it with: phone-agent replay {path}", path=path))
        return outcomes

    def _converse(self, shell_commands: Collection[str]) -> int:
        from phone_agent.terminal.conversation import Conversation
        from phone_agent.terminal.prompt import line_reader

        agents = agents_for(self.settings, self.phones)
        with line_reader(self.settings) as reader:
            return Conversation(
                self.settings,
                agents,
                reader,
                self._options,
                dict.fromkeys(agents, self.follows) if self.follows else {},
                shell_commands,
                self.as_json,
                phone_lasts=not self.in_sandbox,
            ).hold()

    def _options(self, edit: "Edit", follows: str | None) -> dict[str, Any]:
        editor = edit if self.edit_plan else None
        return {"schema": self.schema, "edit": editor, "save": self.save, "follows": follows}


def last_run(settings: Settings) -> str:
    """For `--continue`: this agent's newest run that is over, unless a program drove it.

    A damaged run is not passed over, or "buy it" would be about something else.
    """
    unnamed = Settings.model_fields["agent"].default
    for run in map(StoredRun, run_folders(settings.home)):
        if not any(isinstance(record, Started) for record in run.records):
            if run.live:  # it is just starting
                continue
            raise BadInput(
                tr(
                    "The last run cannot be read: {run}. Give the whole task, with no --continue.",
                    run=run.folder,
                )
            )
        is_own = run.started.settings.get("agent", unnamed) == settings.agent
        if is_own and run.started.mode != "client" and run.state != "running":
            if not settings.quiet:
                task = clip(" ".join(run.started.task.split()), TASK_SHOWN)
                err.print(tr("Following up on: {task}", task=task), style="dim")
            return run.id
    raise BadInput(tr("There is no earlier run for --continue to follow up on."))


def _typed_tasks() -> Iterator[str]:
    while sys.stdin:
        err.print(tr("Enter your task: "), end="", style="bold")
        try:
            task = input().strip("\ufeff").strip()
        except (EOFError, KeyboardInterrupt):
            err.print()
            return
        if task.lower() in ("quit", "exit", "q", "退出"):
            return
        if task:
            yield task
