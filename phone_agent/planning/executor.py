"""Runs one subtask: through the loop with a fresh history, or as a saved flow."""

from collections.abc import Mapping
from pathlib import Path

from phone_agent.core.errors import BadInput, Failed, LimitReached, Status
from phone_agent.engine.dialogue import Unheeded
from phone_agent.engine.session import Session
from phone_agent.flows import is_flow_file
from phone_agent.flows.format.flow import Flow
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.runner.runner import run_flow
from phone_agent.language import tr
from phone_agent.planning.state import Attempt, Plan
from phone_agent.planning.tools.files import named_folders
from phone_agent.planning.wording import prompt, quote
from phone_agent.records import Notice
from phone_agent.records.plan import SubtaskEnded


def saved_flows(session: Session) -> dict[str, Flow]:
    """The flows that the user offers to the planner, by file name. A broken one is left out."""
    flows: dict[str, Flow] = {}
    for folder in named_folders(session.settings.flow_folders, "flow_folders"):
        for path in sorted(path for path in folder.glob("*") if is_flow_file(path.name)):
            try:
                flows.setdefault(Path(path.stem).stem, load_flow(path))
            except BadInput as error:
                session.emit(
                    Notice(text=tr("The planner cannot use this flow: {error}", error=error))
                )
    return flows


def execute(
    session: Session, plan: Plan, attempt: Attempt, flows: Mapping[str, Flow]
) -> SubtaskEnded:
    """A subtask's own trouble is its failure. A refusal or the run's limit ends the run.

    It may use half of what is left of each limit, or a third while two more are waiting. The
    planner is never asked for a way round a refusal.
    """
    try:
        with session.budget.share(1 / max(2, len(plan.waiting) + 1)):
            if attempt.subtask.flow:
                return _replay(session, plan, attempt, flows)
            task = prompt("subtask", session.settings.lang, plan, subtask=attempt.subtask)
            finish, _ = session.carry_out(task, attempt.records)
            return SubtaskEnded(ok=finish.success, message=finish.message)
    except LimitReached as limit:
        session.budget.check("act")  # raises if it is the whole run's limit
        return SubtaskEnded(ok=False, message=str(limit))
    except (Failed, Unheeded) as failure:
        return SubtaskEnded(ok=False, message=str(failure))


def _replay(
    session: Session, plan: Plan, attempt: Attempt, flows: Mapping[str, Flow]
) -> SubtaskEnded:
    name, params = attempt.subtask.flow, attempt.subtask.params
    if name not in flows:
        raise Failed(prompt("tools#no_flow", session.settings.lang, plan, flow=name))
    try:
        answer = run_flow(session, flows[name], params, heal=False, earlier=[*attempt.records])
    except BadInput as error:
        raise Failed(str(error)) from error
    read = f" {quote(answer.data)}" if answer.data else ""
    return SubtaskEnded(ok=answer.status is Status.DONE, message=answer.message + read)
