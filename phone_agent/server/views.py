"""A run and a question as the API gives them."""

import time
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, computed_field

from phone_agent.core.errors import Status
from phone_agent.core.outcome import Outcome
from phone_agent.core.prose import Prose
from phone_agent.records import Mode
from phone_agent.records.tally import Tally
from phone_agent.runs.store import JOURNAL, StoredRun
from phone_agent.server.orders import RunOrder

Unfinished = Literal["queued", "running", "waiting", "cut_off"]


class RunInfo(Outcome):
    """A run, with the fields of `--json`. Until it ends, its steps and usage are those so far."""

    status: Status | Unfinished  # type: ignore[assignment]
    id: str
    task: Prose
    mode: Mode
    phone: str
    started: str
    resumable: bool = False
    has_report: bool = False
    follows: str | None = None
    schedule: str | None = None
    question: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def exit_code(self) -> int | None:  # type: ignore[override]
        return self.status.exit_code if isinstance(self.status, Status) else None


class QuestionInfo(BaseModel):
    """A question that waits for its answer."""

    id: str
    run: str
    phone: str
    task: Prose
    form: Literal["confirm", "take_over", "choose"]
    text: Prose
    amount: str | None
    picture: str | None
    expires: float


def ordered_info(order: RunOrder, outcome: Outcome, **more: object) -> RunInfo:
    """A run that is known by its order: one that is under way, or that never began."""
    own = order.model_dump(include={"id", "task", "mode", "phone", "follows", "schedule"})
    return RunInfo.model_validate(dict(outcome) | own | {"started": _iso(order.at)} | more)


def stored_info(folder: Path) -> RunInfo | None:
    """A run as its journal has it, or None if it has none. A journal is read once per change."""
    try:
        written = (folder / JOURNAL).stat()
        info = _read(folder, written.st_mtime_ns, written.st_size)
    except FileNotFoundError:
        return None
    if info and info.status == "cut_off" and StoredRun(folder).live:
        return info.model_copy(update={"status": "running", "resumable": False})
    return info


def so_far(tally: Tally, run: str) -> Outcome:
    return Outcome(
        steps=tally.steps,
        seconds=round(tally.seconds, 2),
        usage=tally.total,
        usage_by_purpose=dict(tally.usage),
        done=list(tally.done),
        sent=tally.sent,
        run=run,
    )


@lru_cache(maxsize=2000)
def _read(folder: Path, *version: int) -> RunInfo | None:
    run = StoredRun(folder)
    if not any(record.kind == "started" for record in run.records):
        return None
    started, outcome = run.started, run.outcome
    facts = dict(outcome or so_far(Tally(run.records), run.id))
    return RunInfo(
        **facts | {"status": outcome.status if outcome else "cut_off"},
        id=run.id,
        task=started.task,
        mode=started.mode,
        phone=started.serial,
        started=_iso(run.records[0].at),
        resumable=started.mode != "client" and not (outcome and outcome.ok),
        has_report=True,
    )


def _iso(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(moment))
