"""The answer of a run: prose that cites its findings, or data in the user's shape."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from phone_agent.actions import Finish
from phone_agent.config.prompts import render
from phone_agent.core.errors import NoUsableReply, Status, Stop
from phone_agent.core.outcome import Answer
from phone_agent.core.protocols import Step
from phone_agent.core.screen import for_people
from phone_agent.engine.session import Session
from phone_agent.language import in_lang, joined, tr
from phone_agent.planning.repeats import alike
from phone_agent.planning.replies import Report
from phone_agent.planning.schema import Schema, json_schema
from phone_agent.planning.state import Plan
from phone_agent.planning.wording import prompt, quote
from phone_agent.records.plan import Finding

_CITATION = re.compile(r"( ?)\[(F\d+(?:[,，、 ]+F\d+)*)\]")


def final_answer(session: Session, plan: Plan, schema: Schema | None) -> Answer:
    """The model's report on a plan that came to its own end, well or badly."""
    lang, met = session.settings.lang, plan.verdict != "impossible"
    report = session.models.ask_for("answer", prompt("answer", lang, plan, met=met), Report)
    text = _with_real_citations(report.answer, plan.findings)
    missed = [*report.not_done, *_left_undone(plan, met)] or ([] if met else [plan.goal])
    # A plain string: the user's language must not part the headings from the model's text.
    answer = Answer(message=in_lang(_lay_out(plan, text, [], missed), "en"))
    if not met:
        answer.status = Status.FAILED
    elif schema is not None:
        answer.data = _data(session, schema, prompt("data#plan", lang, plan, answer=text))
    return answer


def account(plan: Plan, why: str) -> str:
    """What a plan that was cut short has to show. No model writes it, so nothing is invented."""
    met = plan.verdict in ("met", "verified")
    done = [str(attempt.subtask) for attempt in plan.attempts if attempt.worked]
    missed = _left_undone(plan, met) or ([] if met else [plan.goal])
    return _lay_out(plan, why, done, missed)


def structured_answer(
    session: Session, finish: Finish, history: Sequence[Step], schema: Schema
) -> Answer:
    """The result of a task that had no plan, as data. A task that failed has none."""
    if not finish.success:
        return Answer.of(finish)
    task = session.dialogue.brief(session.task)
    values = {"task": task, "finish": finish, "steps": history, "quote": quote}
    question = render("planning/data#task", session.settings.lang, **values)
    try:
        return Answer(message=finish.message, data=_data(session, schema, question))
    except Stop as stop:
        return Answer(message=str(stop) + "\n\n" + finish.message, status=stop.status)


def _data(session: Session, schema: Schema, question: str) -> JsonValue:
    image, models = session.look().screen.image, session.models
    try:
        if isinstance(schema, dict):
            return models.ask_json("answer", question, json_schema(schema), image)
        data = models.ask_for("answer", question, schema, image)
    except NoUsableReply as error:
        raise NoUsableReply(
            tr("The task was done, but no answer fits the schema. {error}", error=error)
        ) from error
    return data.model_dump(mode="json", by_alias=True, round_trip=True)


def _with_real_citations(text: str, findings: list[Finding]) -> str:
    real = {f"F{finding.number}" for finding in findings}

    def checked(cited: re.Match[str]) -> str:
        names = [name for name in re.findall(r"F\d+", cited[2]) if name in real]
        return f"{cited[1]}[{', '.join(names)}]" if names else ""

    return _CITATION.sub(checked, text)


def _left_undone(plan: Plan, met: bool) -> list[str]:
    """Subtasks that failed and were not made good, and those that the goal still needed."""
    worked = [attempt.subtask for attempt in plan.attempts if attempt.worked]
    missed = {
        str(attempt.subtask): attempt.judged.reason if attempt.judged else ""
        for attempt in plan.attempts
        if not any(
            done.app == attempt.subtask.app and alike(done, attempt.subtask, plan)
            for done in worked
        )
    }
    for subtask in [] if met else [*plan.waiting, *plan.dropped]:
        missed.setdefault(str(subtask), "")
    return [task + ": " + why if why else task for task, why in missed.items()]


def _lay_out(plan: Plan, text: str, done: list[str], missed: list[str]) -> str:
    """The model writes in the goal's language, so a Chinese goal always has Chinese headings."""
    chinese = len(re.findall("[一-鿿]", plan.goal)) > len(re.findall("[A-Za-z]+", plan.goal))

    def cite(finding: Finding) -> str:
        step = "" if finding.step is None else ", " + tr("step {number}", number=finding.step)
        source = for_people(finding.origin) + step + "; " + finding.trust
        return f"[F{finding.number}] {finding.text} (" + source + ")"

    sections = {
        tr("Findings:"): [cite(finding) for finding in plan.findings],
        tr("Done:"): ["- " + task for task in done],
        tr("Not done:"): ["- " + task for task in dict.fromkeys(missed)],
    }
    parts = [joined("\n", [title, *lines]) for title, lines in sections.items() if lines]
    return joined("\n\n", [text, *(part.cn if chinese else part for part in parts)])
