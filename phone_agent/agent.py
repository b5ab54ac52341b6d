"""The Python entry point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.person import Person
from phone_agent.engine.session import RunSpec, Session, run_session
from phone_agent.records import Listener, Notice
from phone_agent.runs.store import StoredRun, find_run, resumable

if TYPE_CHECKING:
    from phone_agent.flows.format.flow import Flow
    from phone_agent.planning import Edit, ToolLike
    from phone_agent.planning.schema import Schema

File = str | PathLike[str]


class Agent:
    """Does tasks on one phone. It prints nothing, and by default it has nobody to ask.

    However a run ends, the call returns an `Outcome`; but a Ctrl-C is raised again once the run
    is stored, unless `catch_interrupt` is set, so that a script does not go on to its next task.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        person: Person | None = None,
        listeners: Iterable[Listener] = (),
        catch_interrupt: bool = False,
    ) -> None:
        self.settings = settings or load_settings()
        self.person, self.listeners = person, list(listeners)
        self.catch_interrupt = catch_interrupt

    def execute(
        self,
        task: str,
        *,
        plan: bool | None = None,
        schema: "Schema | None" = None,
        tools: Sequence["ToolLike"] = (),
        edit: "Edit | None" = None,
        save: File | None = None,
    ) -> Outcome:
        """Do a task. `tools` and `edit` are the planner's; `save` names a flow file to write."""
        planned = bool(self.settings.plan or tools or edit) if plan is None else plan
        if planned and save:
            raise BadInput("A planned task cannot be saved as a flow. Save each of its parts.")
        options: dict[str, Any] = {"edit": bool(edit), "save": bool(save)}
        if schema is not None:
            from phone_agent.planning.schema import json_schema

            options["schema"] = json_schema(schema)
        spec = RunSpec(self.settings, task, "plan" if planned else "task", options)
        work = partial(_do, schema=schema, tools=tools, edit=edit)
        if not save:
            return self._run(spec, work)

        from phone_agent.flows.replay.recorder import Recorder

        return self._run(spec, partial(Recorder(Path(save)).record, work))

    def replay(
        self, flow: "File | Flow", params: Mapping[str, str] | None = None, *, heal: bool = True
    ) -> Outcome:
        """Run a flow file. Where its recording is lost, the model takes over if `heal` is set."""
        return self._replay(self.settings, flow, params or {}, heal)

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
        if not isinstance(run, StoredRun):
            run = find_run(self.settings.home, run, unfinished=True)
        if not resumable(run):
            why = "a client drove it" if run.started.mode == "client" else f"it is {run.state}"
            raise BadInput(f"Run {run.id} cannot be resumed: {why}.")
        started = run.started
        options: dict[str, Any] = started.options
        given = self.settings.model_dump(exclude_unset=True)
        settings = load_settings(**run.settings_over(given) | changes)
        if started.mode == "flow":
            return self._replay(settings, options["flow"], options["params"], options["heal"], run)
        shape, editor = schema or options.get("schema"), edit if options.get("edit") else None

        def go_on(session: Session) -> Answer:
            if options.get("save"):
                session.emit(Notice(text="No flow will be saved: that takes an unbroken run."))
            return _do(session, shape, tools, editor)

        return self._run(RunSpec(settings, started.task, started.mode, options, resumed=run), go_on)

    def _replay(
        self,
        settings: Settings,
        flow: "File | Flow",
        params: Mapping[str, str],
        heal: bool,
        resumed: StoredRun | None = None,
    ) -> Outcome:
        from phone_agent.flows.format.flow import Flow
        from phone_agent.flows.format.loading import load_flow
        from phone_agent.flows.runner.runner import flow_spec, run_flow

        flow = flow if isinstance(flow, Flow) else load_flow(Path(flow).absolute())
        spec = replace(flow_spec(settings, flow, params, heal), resumed=resumed)
        return self._run(spec, partial(run_flow, flow=flow, params=params, heal=heal))

    def _run(self, spec: RunSpec, work: Callable[[Session], Answer]) -> Outcome:
        """Run it with this agent's person, listeners and memory."""
        memory = spec.settings.memory
        spec = replace(spec, person=self.person, listeners=self.listeners, memory=memory)
        return run_session(spec, work, catch_interrupt=self.catch_interrupt)


def _do(
    session: Session, schema: "Schema | None", tools: Sequence["ToolLike"], edit: "Edit | None"
) -> Answer:
    if session.mode == "plan":
        from phone_agent.planning import run_plan

        return run_plan(session, tools=tools, schema=schema, edit=edit)
    finish, history = session.carry_out(session.task, session.earlier)
    if schema is None:
        return Answer.of(finish)

    from phone_agent.planning import structured_answer

    return structured_answer(session, finish, history, schema)
