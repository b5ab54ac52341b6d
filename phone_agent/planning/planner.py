"""Plan, execute, reflect, and again until the goal is met.

Each turn reads where the plan stands, does one thing and emits a record of it. Nothing else
is remembered between turns, which is why a run can be resumed between any two.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial

from phone_agent.core.errors import Failed, LimitReached, Refused, Stop
from phone_agent.core.outcome import Answer
from phone_agent.engine.session import Session
from phone_agent.language import in_lang, tr
from phone_agent.planning.answer import account, final_answer, structured_answer
from phone_agent.planning.executor import execute, saved_flows
from phone_agent.planning.reflector import reflect, verify
from phone_agent.planning.repeats import repeated
from phone_agent.planning.replies import PlannerTurn, ToolFact
from phone_agent.planning.schema import Schema, json_schema
from phone_agent.planning.state import Plan
from phone_agent.planning.tools import Toolbox, ToolLike
from phone_agent.planning.tools.builtin import builtin_tools
from phone_agent.planning.wording import prompt
from phone_agent.records import Asked, Recalled
from phone_agent.records.plan import (
    Concluded,
    Learned,
    Planned,
    RepeatRefused,
    Subtask,
    SubtaskStarted,
)

MOST_STALLS = 5
Edit = Callable[[list[Subtask]], Sequence[Subtask] | None]
"""Sees the first plan and gives the one to run, or None to call the run off."""


def run_plan(
    session: Session,
    *,
    tools: Sequence[ToolLike] = (),
    schema: Schema | None = None,
    edit: Edit | None = None,
) -> Answer:
    planner = Planner(session, tools, schema, edit)
    try:
        with session.listening(planner.plan):
            return planner.run()
    except (Stop, KeyboardInterrupt) as stop:
        if planner.plan.simple:
            raise
        why = str(stop) or tr("Interrupted before the task was finished.")
        stop.args = (account(planner.plan, why),)
        raise


class Planner:
    """Takes a planned run from wherever its plan stands to its answer."""

    def __init__(
        self, session: Session, tools: Sequence[ToolLike], schema: Schema | None, edit: Edit | None
    ) -> None:
        settings = session.settings
        self.session, self.schema, self.edit = session, schema, edit
        self.shape = None if schema is None else json_schema(schema)
        tools = [*builtin_tools(settings), *tools]
        self.toolbox = Toolbox(tools, settings.lang, session.secrets.scrub, session.call)
        self.flows = saved_flows(session)
        self.plan = Plan(session.task, session.dialogue.brief)
        for record in session.earlier:
            self.plan(record)
        self.plan.go_on()

    def run(self) -> Answer:
        session, plan = self.session, self.plan
        think = session.dialogue.think
        while not plan.simple:
            session.dialogue.hear()
            if plan.current and not plan.current.ended:
                session.emit(execute(session, plan, plan.current, self.flows))
            elif plan.current:
                if judged := think(partial(reflect, session, plan, plan.current, self.shape)):
                    session.emit(judged)
            elif plan.verdict == "met" and (session.settings.checks_last_screen or not plan.acted):
                self._verify()
            elif plan.verdict in ("met", "verified", "impossible"):
                if answer := think(partial(final_answer, session, plan, self.schema)):
                    return answer
            elif plan.stalls >= MOST_STALLS:
                raise LimitReached(
                    tr("The plan was stopped: {n} tries made no progress.", n=MOST_STALLS)
                )
            elif plan.waiting:
                self._start(plan.waiting[0])
            else:
                self._take_turn()
        finish, history = session.carry_out(session.task, session.earlier)
        if self.schema is None:
            return Answer.of(finish)
        return structured_answer(session, finish, history, self.schema)

    def _take_turn(self) -> None:
        """One turn of the planner: one tool, or the next subtasks, or the end."""
        session, plan = self.session, self.plan
        if not (turn := session.dialogue.think(self._ask)):
            return
        if findings := plan.news(self._sourced(turn.findings)):
            session.emit(Learned(findings=findings))
        # The planner's word alone does not make a success: something must have worked.
        met = turn.end == "met" and plan.has_results
        if turn.tool:
            session.emit(self.toolbox.use(turn.tool.name, turn.tool.arguments, plan.lookups))
        elif turn.subtasks or not (met or turn.end == "impossible" or plan.attempts):
            self._adopt([Subtask(**dict(proposal)) for proposal in turn.subtasks], turn.reason)
        else:
            session.emit(Concluded(verdict="met" if met else "impossible", reason=turn.reason))

    def _ask(self) -> PlannerTurn:
        session, plan, apps = self.session, self.plan, self.session.phone.apps
        screen = session.look().screen
        notes = list(session.recall(plan.goal, None))
        if notes and not plan.attempts and not plan.lookups:
            session.emit(Recalled(notes=notes))
        question = prompt(
            "plan",
            session.settings.lang,
            plan,
            today=time.strftime("%Y-%m-%d, %A"),
            app=screen.app,
            installed=list(map(apps.local_name, apps.installed())),
            notes=notes,
            shape=self.shape,
            tools=self.toolbox.tools.values(),
            flows=self.flows,
        )
        return session.models.ask_for("plan", question, PlannerTurn, screen.image)

    def _sourced(self, facts: list[ToolFact]) -> Iterator[tuple[ToolFact, str, None]]:
        """A fact with no successful lookup behind it is the model's own idea, and is dropped."""
        lookups = dict(enumerate(self.plan.lookups, 1))
        for fact in facts:
            used = lookups.get(len(lookups) if fact.lookup is None else fact.lookup)
            if used and used.ok:
                listed = fact.url.startswith("http") and fact.url in used.output.splitlines()
                yield fact, fact.url if listed else used.origin, None

    def _adopt(self, subtasks: list[Subtask], reason: str) -> None:
        plan = self.plan
        if not subtasks and plan.lookups:  # only a subtask is told the findings
            subtasks = [Subtask(task=plan.goal)]
        if self.edit and not plan.attempts:
            subtasks = self._edited(self.edit, plan.number(subtasks))
        self.session.emit(Planned(subtasks=plan.number(subtasks), reason=reason))

    def _edited(self, edit: Edit, subtasks: list[Subtask]) -> list[Subtask]:
        began, edited = time.monotonic(), None
        try:
            edited = self.session.call(partial(edit, deepcopy(subtasks)))
        finally:  # the wait for a person is not the run's time
            waited = time.monotonic() - began
            answer: bool | str = edited is not None
            if edited and list(edited) != subtasks:
                answer = "; ".join(map(str, edited))
            self.session.emit(
                Asked(
                    form="confirm",
                    question=in_lang(tr("Run this plan?"), self.session.settings.lang),
                    answer=answer,
                    seconds=waited,
                )
            )
        if edited is None:
            raise Refused(tr("The plan was not run, because nobody said yes to it."))
        return list(edited)

    def _start(self, subtask: Subtask) -> None:
        earlier = repeated(subtask, self.plan, self.session.phone.package_of)
        if earlier is None:
            self.session.emit(SubtaskStarted(subtask=subtask))
            return
        rest = self.plan.waiting[1:] if earlier.worked else []  # it may build on this one
        number = earlier.subtask.number
        self.session.emit(RepeatRefused(subtask=subtask, repeats=number, waiting=rest))

    def _verify(self) -> None:
        conclusion = self.session.dialogue.think(partial(verify, self.session, self.plan))
        if not conclusion:
            return
        self.session.emit(conclusion)
        if conclusion.verdict == "doubted":
            raise Failed(
                tr("The check does not find the task done: {reason}", reason=conclusion.reason)
            )
