"""Does the tasks of the `run` command: one, several that are piped in, or a conversation."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phone_agent.agent import Agent
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Status
from phone_agent.core.outcome import Outcome
from phone_agent.language import tr
from phone_agent.runs.store import list_runs
from phone_agent.terminal import plan_view
from phone_agent.terminal.agent import can_talk, make_agent
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.output import err
from phone_agent.terminal.phones import exit_code, run_on_each

if TYPE_CHECKING:
    from phone_agent.planning import Edit
    from phone_agent.planning.schema import Schema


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
        if can_talk() and not self.phones:
            return self._converse(shell_commands)
        code = 0
        for task in _typed_tasks():
            outcomes = self._do(task, attended=os.isatty(0))  # or a task could pass for an answer
            code = exit_code(outcomes) or code
            if any(one.status in (Status.INTERRUPTED, Status.UNAVAILABLE) for one in outcomes):
                break
        return code

    def _do(self, task: str, *, attended: bool) -> list[Outcome]:
        settings, options = self.settings, self._options(plan_view.edit_plan, self.follows)
        if self.phones:
            return run_on_each(
                settings,
                self.phones,
                lambda agent: agent.start(task, **options),
                attended=attended,
                as_json=self.as_json,
            )
        if can_talk():
            from phone_agent.terminal.live import attend

            outcome = attend(
                settings, lambda agent, edit: agent.start(task, **self._options(edit, self.follows))
            )
        else:
            outcome = make_agent(settings, attended=attended).execute(task, **options)
        quiet, path = settings.quiet, self.save
        show_outcome(outcome, quiet=quiet, as_json=self.as_json, resumable=not self.in_sandbox)
        if path and outcome.ok and not path.is_file():
            text = tr("{path} was not saved. The run's report says why.", path=path)
            err.print(text, style="yellow")
        elif path and outcome.ok and not quiet:
            err.print(tr("Saved. Repeat it with: phone-agent replay {path}", path=path))
        return [outcome]

    def _converse(self, shell_commands: Collection[str]) -> int:
        from phone_agent.terminal.conversation import Conversation
        from phone_agent.terminal.prompt import line_reader

        agent = Agent(self.settings, answer_within=None)
        with line_reader(self.settings) as reader:
            return Conversation(
                agent,
                reader,
                lambda task, last, live: agent.start(task, **self._options(live.edit_plan, last)),
                self.follows,
                shell_commands,
                self.as_json,
                phone_lasts=not self.in_sandbox,
            ).hold()

    def _options(self, edit: "Edit", follows: str | None) -> dict[str, Any]:
        editor = edit if self.edit_plan else None
        return {"schema": self.schema, "edit": editor, "save": self.save, "follows": follows}


def last_run(settings: Settings) -> str:
    """For `--continue`: this agent's newest run that is over, unless a program drove it."""
    unnamed = Settings.model_fields["agent"].default
    for run in list_runs(settings.home):
        is_own = run.started.settings.get("agent", unnamed) == settings.agent
        if is_own and run.started.mode != "client" and run.state != "running":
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
