"""The Python entry point."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.person import Person
from phone_agent.engine.callbacks import blocking, blocking_person
from phone_agent.engine.follow_up import exchanges_after
from phone_agent.engine.handle import ANSWER_WITHIN, Run, Work
from phone_agent.engine.session import RunSpec, Session, run_session
from phone_agent.language import tr
from phone_agent.notify import Link, Notifier
from phone_agent.records import Listener, Mode, Notice
from phone_agent.routes import running
from phone_agent.runs.store import StoredRun, find_run, resumable

if TYPE_CHECKING:
    from phone_agent.flows.format.fields import WrittenGrant
    from phone_agent.flows.format.flow import Flow
    from phone_agent.flows.script import PhoneScript
    from phone_agent.planning import Edit, ToolLike
    from phone_agent.planning.schema import Schema

File = str | PathLike[str]
_RUN_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_TOOLS_PLAN = tr("`tools=` turns the planner on, since only the planner uses tools.")
_TOOLS_UNUSED = tr("With `plan=False` the tools are not used: only the planner uses tools.")


class _Job(NamedTuple):
    """A run that has been checked as far as is possible without a phone."""

    spec: RunSpec
    work: Work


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
        return self._run(self._task(task, plan, schema, tools, edit, save, grants, follows))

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
        job = self._task(task, plan, schema, tools, edit, save, grants, follows)
        return self._start(job, run_id)

    def replay(
        self, flow: "File | Flow", params: Mapping[str, str] | None = None, *, heal: bool = True
    ) -> Outcome:
        """Run a flow file. Where its recording is lost, the model takes over if `heal` is set."""
        return self._run(_flow(self.settings, flow, params or {}, heal))

    def start_replay(
        self,
        flow: "File | Flow",
        params: Mapping[str, str] | None = None,
        *,
        heal: bool = True,
        run_id: str | None = None,
    ) -> Run:
        """Begin what `replay` does."""
        return self._start(_flow(self.settings, flow, params or {}, heal), run_id)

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
        return self._run(self._resumed(run, schema, tools, edit, changes))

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
        return self._start(self._resumed(run, schema, tools, edit, changes))

    def phone(self, *, heal: bool = True) -> "PhoneScript":
        """The verbs of the `phone` fixture, for a `with` block, which is one run."""
        from phone_agent.flows.script import PhoneScript

        file = Path(getattr(sys.modules["__main__"], "__file__", None) or "script.py").absolute()
        spec = self._blocking(RunSpec(self.settings, file.name, "client"))
        return PhoneScript(replace(spec, memory=False), file, heal=heal)

    def _task(
        self,
        task: str,
        plan: bool | None,
        schema: "Schema | None",
        tools: Sequence["ToolLike"],
        edit: "Edit | None",
        save: File | None,
        grants: Sequence[object],
        follows: str | None,
    ) -> _Job:
        settings = self.settings
        planned = bool(settings.plan or tools or edit) if plan is None else plan
        if planned and save:
            raise BadInput(tr("A planned task cannot be saved as a flow. Save each of its parts."))
        options: dict[str, Any] = {"edit": bool(edit), "save": bool(save)}
        if schema is not None:
            from phone_agent.planning.schema import json_schema

            options["schema"] = json_schema(schema)
        if granted := _read_grants(grants):
            options["grants"] = [grant.model_dump(exclude_defaults=True) for grant in granted]
        earlier = exchanges_after(find_run(settings.home, follows)) if follows else []
        mode: Mode = "plan" if planned else "task"
        spec = RunSpec(settings, task, mode, options, follows=earlier, grants=granted)
        work: Work = partial(_do, schema=schema, tools=tools, edit=edit, fresh=bool(save))
        if tools and not plan and not (planned and settings.plan):
            work = partial(_after_notice, _TOOLS_PLAN if planned else _TOOLS_UNUSED, work)
        if not save:
            return _Job(spec, work)

        from phone_agent.flows.replay.recorder import Recorder

        return _Job(spec, partial(Recorder(Path(save)).record, work))

    def _resumed(
        self,
        run: str | StoredRun | None,
        schema: "Schema | None",
        tools: Sequence["ToolLike"],
        edit: "Edit",
        changes: dict[str, Any],
    ) -> _Job:
        if not isinstance(run, StoredRun):
            run = find_run(self.settings.home, run, unfinished=True)
        if not resumable(run):
            why = (
                tr("a client drove it")
                if run.started.mode == "client"
                else tr("it is {state}", state=run.state_label)
            )
            raise BadInput(tr("Run {run} cannot be resumed: {why}.", run=run.id, why=why))
        started = run.started
        options: dict[str, Any] = started.options
        given = self.settings.model_dump(exclude_unset=True)
        settings = load_settings(**run.settings_over(given) | changes)
        if started.mode == "flow":
            return _flow(settings, options["flow"], options["params"], options["heal"], run)
        shape, editor = schema or options.get("schema"), edit if options.get("edit") else None

        def go_on(session: Session) -> Answer:
            if options.get("save"):
                hint = tr("No flow will be saved now. Afterwards, `phone-agent save` writes one.")
                session.emit(Notice(text=hint))
            return _do(session, shape, tools, editor)

        spec = RunSpec(settings, started.task, started.mode, options, resumed=run)
        grants = _read_grants(options.get("grants", ()))
        return _Job(replace(spec, follows=started.earlier, grants=grants), go_on)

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

    def _run(self, job: _Job) -> Outcome:
        spec = self._blocking(job.spec)
        return run_session(spec, job.work, catch_interrupt=self.catch_interrupt)

    def _start(self, job: _Job, run_id: str | None = None) -> Run:
        settings = job.spec.settings
        if run_id and (not _RUN_ID.fullmatch(run_id) or (settings.home / "runs" / run_id).exists()):
            raise BadInput(
                tr("A run's id is letters, digits and hyphens, and must be new: {id}", id=run_id)
            )
        return Run(replace(self._own(job.spec), id=run_id or ""), job.work, self.answer_within)


def _after_notice(text: str, work: Work, session: Session) -> Answer:
    session.emit(Notice(text=text))
    return work(session)


def _flow(
    settings: Settings,
    flow: "File | Flow",
    params: Mapping[str, str],
    heal: bool,
    resumed: StoredRun | None = None,
) -> _Job:
    from phone_agent.flows.format.flow import Flow
    from phone_agent.flows.format.loading import load_flow
    from phone_agent.flows.runner.runner import flow_spec, run_flow

    flow = flow if isinstance(flow, Flow) else load_flow(Path(flow).absolute())
    spec = replace(flow_spec(settings, flow, params, heal), resumed=resumed)
    return _Job(spec, partial(run_flow, flow=flow, params=params, heal=heal))


def _read_grants(written: Sequence[object]) -> "list[WrittenGrant]":
    if not written:
        return []
    from phone_agent.flows.format.fields import Grants, explain

    plain = written if isinstance(written, str | dict) else [_plain(one) for one in written]
    try:
        return TypeAdapter(Grants).validate_python(plain)
    except ValidationError as error:
        raise BadInput(tr("A grant cannot be read: {why}", why=explain(error)[1])) from None


def _plain(grant: object) -> object:
    return grant.model_dump(exclude_defaults=True) if isinstance(grant, BaseModel) else grant


def _do(
    session: Session,
    schema: "Schema | None",
    tools: Sequence["ToolLike"],
    edit: "Edit | None",
    fresh: bool = False,
) -> Answer:
    if session.mode == "plan":
        from phone_agent.planning import run_plan

        return run_plan(session, tools=tools, schema=schema, edit=edit)
    if session.settings.memory:
        finish, history = running.carry_out(session, fresh=fresh or session.settings.fresh)
    else:
        finish, history = session.carry_out(session.task, session.earlier)
    if schema is None:
        return Answer.of(finish)

    from phone_agent.planning import structured_answer

    return structured_answer(session, finish, history, schema)
