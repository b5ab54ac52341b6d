"""Judges a subtask, and the goal, from the screen and not from the word of whoever acted."""

from typing import Any

from phone_agent.engine.session import Session
from phone_agent.planning.replies import PLAN_LENGTH, GoalCheck, Reflection
from phone_agent.planning.state import FAILURES_PER_APPROACH, Attempt, Plan
from phone_agent.planning.wording import prompt
from phone_agent.records.plan import Concluded, Reflected, Subtask
from phone_agent.runs.store import history_of


def reflect(
    session: Session, plan: Plan, attempt: Attempt, shape: dict[str, Any] | None
) -> Reflected:
    lang, screen = session.settings.lang, session.look().screen
    steps = history_of(attempt.records, lang)
    shown = {"attempt": attempt, "steps": steps, "app": screen.app, "shape": shape}
    question = prompt("reflect", lang, plan, **shown)
    reply = session.models.ask_for("reflect", question, Reflection, screen.image)

    reply.goal_met &= reply.worked  # after a failure, that is for the planner to say

    def origin(number: int | None) -> tuple[str, int | None]:
        """The app of that step, or else of the last screen, by the plan's name for it."""
        step = next((step for step in steps if step.number == number), None)
        app, planned = (step or screen).app, attempt.subtask.app
        package = planned and session.phone.package_of(planned)
        name = planned if package and package == session.phone.package_of(app) else app
        return name, step.number if step else session.budget.steps or None

    findings = plan.news((fact, *origin(fact.step)) for fact in reply.findings)
    return Reflected(
        subtask=attempt.subtask,
        worked=reply.worked,
        reason=reply.reason,
        findings=findings,
        progress=100 if reply.goal_met else round(reply.progress),
        goal_met=reply.goal_met,
        waiting=_what_next(plan, reply),
    )


def verify(session: Session, plan: Plan) -> Concluded:
    question = prompt("verify", session.settings.lang, plan)
    check = session.models.ask_for("check", question, GoalCheck, session.look().screen.image)
    return Concluded(verdict="verified" if check.met else "doubted", reason=check.reason)


def _what_next(plan: Plan, reply: Reflection) -> list[Subtask]:
    """The subtasks that wait now. With none, and the goal not met, the planner has its turn."""
    first_failure = plan.failures + 1 < FAILURES_PER_APPROACH
    if reply.goal_met or not (reply.worked or (reply.follow_up and first_failure)):
        return []
    follow_up = plan.number([Subtask(**dict(reply.follow_up))] if reply.follow_up else [])
    return [*follow_up, *([] if reply.replan else plan.waiting)][:PLAN_LENGTH]
