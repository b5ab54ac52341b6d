"""What the console has been asked to run, kept in `serve/orders.json` so that a restart knows."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from phone_agent.config.files import read_text, write_private
from phone_agent.core.errors import BadInput, Interrupted
from phone_agent.core.outcome import Outcome
from phone_agent.language import tr
from phone_agent.records import Mode
from phone_agent.runs.store import JOURNAL, new_run_id

STALE = 3600  # seconds
LARGEST_FILE = 100_000_000


class RunOrder(BaseModel):
    """One run to start or to resume. Once it has begun, its journal says all the rest."""

    id: str = Field(default_factory=new_run_id)
    at: float = Field(default_factory=time.time)
    state: Literal["queued", "started", "ended"] = "queued"
    """`started` is on disk before the run starts, so no restart starts it again."""
    phone: str
    task: str
    """For a flow, its title."""
    mode: Mode = "task"
    flow: Path | None = None
    params: dict[str, str] = {}
    grants: list[dict[str, str]] = []
    settings: dict[str, str | bool] = {}
    demo: str | None = None
    follows: str | None = None
    schedule: str | None = None
    is_due: bool = False
    """Whether the schedule's time gave the order, and not a person."""
    resume: bool = False
    outcome: Outcome | None = None
    """How it ended, if no journal says so."""

    def is_journalled(self, home: Path) -> bool:
        """Whether the run's journal has been written to since this order was given."""
        journal = home / "runs" / self.id / JOURNAL
        return journal.is_file() and journal.stat().st_mtime >= self.at


class OrderFile(BaseModel):
    """The file's contents."""

    version: Literal[1] = 1
    orders: list[RunOrder] = []


def save_orders(home: Path, orders: Iterable[RunOrder]) -> None:
    """A schedule that still waits is left out: it is unclaimed, and so comes due again."""
    kept = [order for order in orders if not (order.is_due and order.state == "queued")]
    write_private(_path(home), OrderFile(orders=kept).model_dump_json(exclude_none=True))


def load_orders(home: Path) -> list[RunOrder]:
    """The orders of the last `serve`, as it left them."""
    path = _path(home)
    try:
        text = read_text(path, LARGEST_FILE) if path.exists() else "{}"
        return OrderFile.model_validate_json(text).orders
    except ValidationError:
        why = tr("{path} is damaged, or of a newer phone-agent. Delete it, or upgrade.", path=path)
        raise BadInput(why) from None


def end_abandoned(home: Path, orders: Iterable[RunOrder]) -> list[RunOrder]:
    """End the orders that the last `serve` had started, or that are stale, and give those."""
    abandoned = [
        order
        for order in orders
        if order.state == "started" or (order.state == "queued" and time.time() - order.at > STALE)
    ]
    for order in abandoned:
        order.state = "ended"
        if not order.is_journalled(home):
            why = tr("The console stopped before this run began.")
            order.outcome = Outcome.of(Interrupted(why))
    return abandoned


def _path(home: Path) -> Path:
    return home / "serve" / "orders.json"
