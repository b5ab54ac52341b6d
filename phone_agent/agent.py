"""The Python entry point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phone_agent.actions import Finish
from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput, Status
from phone_agent.core.lazy import exports
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.person import Person
from phone_agent.engine.session import Session
from phone_agent.memory import Memory
from phone_agent.records import Listener, Notice
from phone_agent.runs.store import StoredRun, find_run, resumable

if TYPE_CHECKING:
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
        options = {"edit": bool(edit), "save": bool(save)}
        session = self.session(task, mode="plan" if planned else "task", options=options)
        if schema is not None:
            from phone_agent.planning.schema import json_schema

            session.options["schema"] = json_schema(schema)
        if not save:
            return self._run(session, lambda session: _do(session, schema, tools, edit))

        from phone_agent.flows.replay import Recorder

        recorder = Recorder(session, Path(save))

        def do_and_save(session: Session) -> Answer:
            answer = _do(session, schema, tools, edit)
            if answer.status is Status.DONE:
                recorder.save()
            return answer

        return self._run(session, do_and_save)

    def replay(
        self, flow: File, params: Mapping[str, str] | None = None, *, heal: bool = True
    ) -> Outcome:
        """Run a flow file. Where its recording is lost, the model takes over if `heal` is set."""
        options = {"flow": str(Path(flow).absolute()), "params": dict(params or {}), "heal": heal}
        return self._replay(options)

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
            return self._replay(options, settings=settings, resumed=run)
        session = self.session(
            started.task, settings=settings, mode=started.mode, options=options, resumed=run
        )
        if options.get("save"):
            session.emit(Notice(text="No flow will be saved: that takes an unbroken run."))
        shape, editor = schema or options.get("schema"), edit if options.get("edit") else None
        return self._run(session, lambda session: _do(session, shape, tools, editor))

    def session(self, task: str, *, settings: Settings | None = None, **more: Any) -> Session:
        """A session, not yet open, with this agent's person, listeners and memory."""
        settings = settings or self.settings
        session = Session(settings, task, person=self.person, listeners=self.listeners, **more)
        if settings.memory:
            memory = Memory(settings, session.emit)
            session.recall = memory.recall
            session.listeners.append(memory)
            if not session.resumed and (handoff := memory.handoff()):
                session.emit(Notice(text=handoff))
        return session

    def _replay(self, options: dict[str, Any], **more: Any) -> Outcome:
        from phone_agent.flows.format.flow import load_flow
        from phone_agent.flows.runner.runner import prepare, run_flow

        flow, params = load_flow(Path(options["flow"])), options["params"]
        session = self.session(flow.title_with(params), mode="flow", options=options, **more)
        prepare(flow, params, session.secrets)
        return self._run(session, lambda _: run_flow(session, flow, params, heal=options["heal"]))

    def _run(self, session: Session, work: Callable[[Session], Answer | Finish]) -> Outcome:
        outcome = session.run(work)
        if isinstance(session.end, KeyboardInterrupt) and not self.catch_interrupt:
            raise session.end
        return outcome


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


__getattr__ = exports({"compat.agent": "AgentConfig PhoneAgent StepResult"})
