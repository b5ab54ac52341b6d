"""Every run that the API can tell of: the console's own, and those that are stored."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.runs.store import StoredRun, run_folders
from phone_agent.server.errors import HttpError
from phone_agent.server.orders import RunOrder
from phone_agent.server.queued_run import QueuedRun
from phone_agent.server.views import RunInfo, ordered_info, stored_info


@dataclass
class RunHistory:
    """Finds a run in the queues, in the journals, or among the orders that never began."""

    home: Path
    orders: Callable[[], dict[str, RunOrder]]
    unfinished: Callable[[], dict[str, QueuedRun]]

    def get(self, id: str) -> RunInfo:
        if info := re.fullmatch(r"[\w-]{1,64}", id, re.ASCII) and self.find(id):
            return info
        raise HttpError(404, tr("There is no such run."))

    def stored(self, id: str) -> StoredRun:
        if not self.get(id).has_report:
            raise HttpError(404, tr("This run has not begun, so nothing of it is stored."))
        return StoredRun(self.home / "runs" / id)

    def find(self, id: str) -> RunInfo | None:
        if queued := self.unfinished().get(id):
            return queued.info()
        stored, order = stored_info(self.home / "runs" / id), self.orders().get(id)
        if not order:
            return stored
        if not stored:
            return ordered_info(order, order.outcome) if order.outcome else None
        more: dict[str, object] = {"follows": order.follows, "schedule": order.schedule}
        if order.outcome and not order.is_journalled(self.home):  # a resume that did not begin
            more |= {"status": order.outcome.status, "message": order.outcome.message}
        return stored.model_copy(update=more)

    def newest_first(self) -> Iterator[RunInfo]:
        """Those that have not ended come before all others. An id begins with its time."""
        unfinished = self.unfinished()
        times = {id: order.at for id, order in self.orders().items()}
        ids = {folder.name for folder in run_folders(self.home)} | times.keys()

        def newness(id: str) -> tuple[bool, str, float]:
            return id in unfinished, id.rpartition("-")[0], times.get(id, 0)

        for id in sorted(ids, key=newness, reverse=True):
            with suppress(BadInput):  # it is of a newer format
                if info := self.find(id):
                    yield info
