"""Turns what a caller asks for into a run's spec and its work: a task, a flow or a resume."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Answer
from phone_agent.engine.follow_up import exchanges_after
from phone_agent.engine.handle import Work
from phone_agent.engine.session import RunSpec, Session
from phone_agent.language import tr
from phone_agent.records import Mode, Notice
from phone_agent.routes import running
from phone_agent.runs.store import StoredRun, find_run, resumable

if TYPE_CHECKING:
    from phone_agent.flows.format.fields import WrittenGrant
    from phone_agent.flows.format.flow import Flow
    from phone_agent.planning import Edit, ToolLike
    from phone_agent.planning.schema import Schema

File = str | PathLike[str]
_TOOLS_PLAN = tr("`tools=` turns the planner on, since only the planner uses tools.")
_TOOLS_UNUSED = tr("With `plan=False` the tools are not used: only the planner uses tools.")


class RunJob(NamedTuple):
    """A run that has been checked as far as is possible without a phone."""

    spec: RunSpec
    work: Work


def task_job(
    settings: Settings,
    task: str,
    plan: bool | None,
    schema: "Schema | None",
    tools: Sequence["ToolLike"],
    edit: "Edit | None",
    save: File | None,
    grants: Sequence[object],
    follows: str | None,
) -> RunJob:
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
        return RunJob(spec, work)

    from phone_agent.flows.replay.recorder import Recorder

    return RunJob(spec, partial(Recorder(Path(save)).record, work))


def flow_job(
    settings: Settings,
    flow: "File | Flow",
    params: Mapping[str, str],
    heal: bool,
    resumed: StoredRun | None = None,
) -> RunJob:
    from phone_agent.flows.format.flow import Flow
    from phone_agent.flows.format.loading import load_flow
    from phone_agent.flows.runner.preparing import flow_spec
    from phone_agent.flows.runner.runner import run_flow

    flow = flow if isinstance(flow, Flow) else load_flow(Path(flow).absolute())
    spec = replace(flow_spec(settings, flow, params, heal), resumed=resumed)
    return RunJob(spec, partial(run_flow, flow=flow, params=params, heal=heal))


def resumed_job(
    today: Settings,
    run: str | StoredRun | None,
    schema: "Schema | None",
    tools: Sequence["ToolLike"],
    edit: "Edit",
    changes: dict[str, Any],
) -> RunJob:
    if not isinstance(run, StoredRun):
        run = find_run(today.home, run, unfinished=True)
    if not resumable(run):
        why = (
            tr("a client drove it")
            if run.started.mode == "client"
            else tr("it is {state}", state=run.state_label)
        )
        raise BadInput(tr("Run {run} cannot be resumed: {why}.", run=run.id, why=why))
    started = run.started
    options: dict[str, Any] = started.options
    given = today.model_dump(exclude_unset=True)
    settings = load_settings(**run.settings_over(given) | changes)
    if started.mode == "flow":
        return flow_job(settings, options["flow"], options["params"], options["heal"], run)
    shape, editor = schema or options.get("schema"), edit if options.get("edit") else None

    def go_on(session: Session) -> Answer:
        if options.get("save"):
            hint = tr("No flow will be saved now. Afterwards, `phone-agent save` writes one.")
            session.emit(Notice(text=hint))
        return _do(session, shape, tools, editor)

    spec = RunSpec(settings, started.task, started.mode, options, resumed=run)
    grants = _read_grants(options.get("grants", ()))
    return RunJob(replace(spec, follows=started.earlier, grants=grants), go_on)


def _after_notice(text: str, work: Work, session: Session) -> Answer:
    session.emit(Notice(text=text))
    return work(session)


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
