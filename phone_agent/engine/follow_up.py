"""What a follow-up knows of the tasks before it.

Each run stores what it was told, so the run before is all that a follow-up needs to read.
"""

from phone_agent.memory import private
from phone_agent.model.messages import clip
from phone_agent.records import Asked, Corrected, Exchange, Intent
from phone_agent.runs.store import StoredRun

MOST_EXCHANGES = 8
MOST_CORRECTIONS, MOST_CHOICES = 5, 3
# In characters.
LONGEST_TASK, LONGEST_CORRECTION, LONGEST_ANSWER = 500, 200, 1500
ALL_TOGETHER = 4000


def exchanges_after(run: StoredRun) -> list[Exchange]:
    """The conversation up to the end of this run. The oldest tasks go until the rest fit."""
    said = [record for record in run.records if isinstance(record, Corrected)][-MOST_CORRECTIONS:]
    words = [clip(correction.text, LONGEST_CORRECTION) for correction in said]
    heeded = len(said)
    if run.state == "done" and run.started.mode != "plan":  # a planner goes on past the last step
        finish = max((one.step for one in run.records if isinstance(one, Intent)), default=0)
        heeded = sum(correction.step < finish for correction in said)
    chosen = [
        f"{clip(asked.question, LONGEST_CORRECTION // 2)} → {asked.answer}"
        for asked in run.records
        if isinstance(asked, Asked) and asked.form == "choose" and isinstance(asked.answer, str)
        if not private.is_credential(asked.question, asked.answer)
    ]
    last = Exchange(
        task=clip(run.started.task, LONGEST_TASK),
        corrections=words[:heeded],
        choices=[clip(text, LONGEST_CORRECTION) for text in chosen[-MOST_CHOICES:]],
        done=run.state == "done",
        answer=clip(run.outcome.message if run.outcome else "", LONGEST_ANSWER),
        too_late=words[heeded:],
    )
    exchanges = [*run.started.earlier, last][-MOST_EXCHANGES:]
    while sum(map(_length, exchanges)) > ALL_TOGETHER:
        del exchanges[0]
    return exchanges


def _length(exchange: Exchange) -> int:
    said = [*exchange.corrections, *exchange.choices, *exchange.too_late]
    return sum(map(len, [exchange.task, exchange.answer, *said]))
