"""The Python entry point."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Outcome
from phone_agent.core.person import Person
from phone_agent.engine.callbacks import blocking, blocking_person
from phone_agent.engine.handle import ANSWER_WITHIN, Run
from phone_agent.engine.session import RunSpec, run_session
from phone_agent.jobs import File, RunJob, flow_job, resumed_job, task_job
from phone_agent.language import tr
from phone_agent.notify import Link, Notifier
from phone_agent.records import Listener
from phone_agent.runs.store import StoredRun

if TYPE_CHECKING:
    from phone_agent.flows.format.flow import Flow
    from phone_agent.flows.script import PhoneScript
    from phone_agent.planning import Edit, ToolLike
    from phone_agent.planning.schema import Schema

_RUN_ID = re.compile(r"[A-Za-z0-9-]{1,64}")


class Agent:
    """Does tasks on one phone. It prints nothing, and by default it has nobody to ask.

    However a run ends, the call returns an `Outcome`; but a Ctrl-C is raised again once the run
    is stored, unless `catch_interrupt` is set, so that a script does not go on to its next task.
    The methods named `start` return at once with a `Run`, whose questions wait `answer_within`
    seconds for an answer. `link` gives the address that a question's notification points to.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        person: Person | None = None,
        listeners: Iterable[Listener] = (),
        catch_interrupt: bool = False,
        answer_within: float | None = ANSWER_WITHIN,
        link: Link | None = None,
    ) -> None:
        self.settings = settings or load_settings()
        self.person, self.listeners, self.link = person, list(listeners), link
        self.catch_interrupt, self.answer_within = catch_interrupt, answer_within

    def execute(
        self,
        task: str,
        *,
        plan: bool | None = None,
        schema: "Schema | None" = None,
        tools: Sequence["ToolLike"] = (),
        edit: "Edit | None" = None,
        save: File | None = None,
        grants: Sequence[object] = (),
        follows: str | None = None,
    ) -> Outcome:
        """Do a task. `tools` and `edit` are the planner's, and either turns it on.

        `save` names a flow file to write, `grants` are written as in a flow, and `follows` is
        the id of the run that this one follows up on.
        """
        return self._run(
            task_job(self.settings, task, plan, schema, tools, edit, save, grants, follows)
        )

    def start(
        self,
        task: str,
        *,
        plan: bool | None = None,
        schema: "Schema | None" = None,
        tools: Sequence["ToolLike"] = (),
        edit: "Edit | None" = None,
        save: File | None = None,
        grants: Sequence[object] = (),
        follows: str | None = None,
        run_id: str | None = None,
    ) -> Run:
        """Begin what `execute` does. `run_id` is for a caller that has handed one out already."""
        job = task_job(self.settings, task, plan, schema, tools, edit, save, grants, follows)
        return self._start(job, run_id)

    def replay(
        self, flow: "File | Flow", params: Mapping[str, str] | None = None, *, heal: bool = True
    ) -> Outcome:
        """Run a flow file. Where its recording is lost, the model takes over if `heal` is set."""
        return self._run(flow_job(self.settings, flow, params or {}, heal))

    def start_replay(
        self,
        flow: "File | Flow",
        params: Mapping[str, str] | None = None,
        *,
        heal: bool = True,
        run_id: str | None = None,
    ) -> Run:
        """Begin what `replay` does."""
        return self._start(flow_job(self.settings, flow, params or {}, heal), run_id)

    def resume(
        self,
        run: str | StoredRun | None = None,
        *,
        schema: "Schema | None" = None,
        tools: Sequence["ToolLike"] = (),
        edit: "Edit" = lambda subtasks: None,
        **changes: Any,
    ) -> Outcome:
        """Go on with a stored run, by default the newest that did not succeed.

        It keeps its phone, guards and cost limit, unless `changes` has new settings. `edit`
        is asked only if the run was to show its first plan, and nobody has said yes to one yet.
        """
        return self._run(resumed_job(self.settings, run, schema, tools, edit, changes))

    def start_resume(
        self,
        run: str | StoredRun | None = None,
        *,
        schema: "Schema | None" = None,
        tools: Sequence["ToolLike"] = (),
        edit: "Edit" = lambda subtasks: None,
        **changes: Any,
    ) -> Run:
        """Begin what `resume` does."""
        return self._start(resumed_job(self.settings, run, schema, tools, edit, changes))

    def phone(self, *, heal: bool = True) -> "PhoneScript":
        """The verbs of the `phone` fixture, for a `with` block, which is one run."""
        from phone_agent.flows.script import PhoneScript

        file = Path(getattr(sys.modules["__main__"], "__file__", None) or "script.py").absolute()
        spec = self._blocking(RunSpec(self.settings, file.name, "client"))
        return PhoneScript(replace(spec, memory=False), file, heal=heal)

    def _own(self, spec: RunSpec) -> RunSpec:
        """The spec with this agent's person, listeners, memory and notifications."""
        memory = spec.settings.memory
        if spec.settings.notify:
            spec = replace(spec, notifier=Notifier(spec.settings, spec.task, self.link))
        return replace(spec, person=self.person, listeners=self.listeners, memory=memory)

    def _blocking(self, spec: RunSpec) -> RunSpec:
        """The same for a run on the caller's thread, where the callbacks are called too."""
        person = self.person and blocking_person(self.person)
        return replace(self._own(spec), person=person, listeners=[*map(blocking, self.listeners)])

    def _run(self, job: RunJob) -> Outcome:
        spec = self._blocking(job.spec)
        return run_session(spec, job.work, catch_interrupt=self.catch_interrupt)

    def _start(self, job: RunJob, run_id: str | None = None) -> Run:
        settings = job.spec.settings
        if run_id and (not _RUN_ID.fullmatch(run_id) or (settings.home / "runs" / run_id).exists()):
            raise BadInput(
                tr("A run's id is letters, digits and hyphens, and must be new: {id}", id=run_id)
            )
        return Run(replace(self._own(job.spec), id=run_id or ""), job.work, self.answer_within)
