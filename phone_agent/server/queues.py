"""The phones' queues. Each run has a thread, which waits for its turn and for the phone."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from phone_agent.core.errors import Interrupted, Status, Stop
from phone_agent.core.outcome import Outcome
from phone_agent.language import tr
from phone_agent.runs.store import StoredRun
from phone_agent.server.errors import HttpError
from phone_agent.server.feed import Feed
from phone_agent.server.history import RunHistory
from phone_agent.server.orders import RunOrder, end_abandoned, load_orders, save_orders
from phone_agent.server.queued_run import QueuedRun
from phone_agent.server.starter import Starter

LONGEST_QUEUE = 20
KEPT_ORDERS = 200
BUSY_POLL = 1  # seconds

log = logging.getLogger(__name__)


class Claim(Protocol):
    """A schedule's time, which is taken at the last moment so that a restart loses none."""

    def take(self) -> bool:
        """False if the run is no longer wanted."""

    def settle(self, outcome: Outcome) -> None:
        """Keep what came of it."""


class Queues:
    """The runs that have not ended, in the order given. A phone does one of them at a time."""

    def __init__(self, home: Path, feed: Feed, starter: Starter) -> None:
        self._home, self._feed, self._starter = home, feed, starter
        self._orders = {order.id: order for order in load_orders(home)}
        self.abandoned = end_abandoned(home, self._orders.values())
        """The orders that the last `serve` left unfinished, and that will not start again."""
        self._left_waiting = [order for order in self._orders.values() if order.state == "queued"]
        self._runs: dict[str, QueuedRun] = {}
        self._changed = threading.Condition()
        self._closing = False
        self.history = RunHistory(home, self.orders, self.runs)

    def open(self) -> None:
        """Go on with what the last `serve` left waiting."""
        with self._changed:
            if self.abandoned:
                save_orders(self._home, self._orders.values())
            for order in self._left_waiting:
                self._enqueue(order, None)

    def orders(self) -> dict[str, RunOrder]:
        with self._changed:
            return dict(self._orders)

    def runs(self) -> dict[str, QueuedRun]:
        with self._changed:
            return dict(self._runs)

    def on(self, phone: str) -> list[QueuedRun]:
        return [queued for queued in self.runs().values() if queued.order.phone == phone]

    def add(self, order: RunOrder, claim: Claim | None = None) -> QueuedRun:
        with self._changed:
            if self._closing:
                raise HttpError(503, tr("The console is stopping."))
            if order.id in self._runs:
                raise HttpError(409, tr("Run {id} has not ended.", id=order.id))
            if len(self.on(order.phone)) >= LONGEST_QUEUE and not claim:
                why = tr("A phone's queue holds {most} runs, and is full.", most=LONGEST_QUEUE)
                raise HttpError(429, why)
            ended = [id for id in self._orders if id not in self._runs]
            dropped = {order.id, *ended[:-KEPT_ORDERS]}
            orders = {id: old for id, old in self._orders.items() if id not in dropped}
            save_orders(self._home, [*orders.values(), order])
            self._orders = orders | {order.id: order}
            return self._enqueue(order, claim)

    def stop(self, queued: QueuedRun) -> None:
        with self._changed:
            queued.called_off.set()
            self._changed.notify_all()
            if queued.run:
                queued.run.stop()
            else:  # it leaves at once, and the caller should see that
                self._changed.wait_for(lambda: queued not in self._runs.values(), BUSY_POLL)

    def close(self) -> None:
        """Stop the runs, which can be resumed. Those that wait are left for the next `serve`."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
            for queued in self._runs.values():
                if queued.run:
                    queued.run.stop()
            self._changed.wait_for(lambda: not self._runs)

    def _enqueue(self, order: RunOrder, claim: Claim | None) -> QueuedRun:
        earlier = []
        with suppress(FileNotFoundError):  # it is new, or has been pruned
            earlier = StoredRun(self._home / "runs" / order.id).records
        with self._changed:
            queued = self._runs[order.id] = QueuedRun(order, self._feed, earlier)
            queued.announce()
        threading.Thread(
            target=self._see_through, args=[queued, claim], name="phone-agent-queue"
        ).start()
        return queued

    def _see_through(self, queued: QueuedRun, claim: Claim | None) -> None:
        order, outcome = queued.order, None
        try:
            outcome = self._run(queued, claim.take if claim else lambda: True)
        except Stop as stop:
            outcome = self._starter.failed(order, stop)
        except Exception as error:  # a fault in one run must not block its phone's queue
            log.exception("Run %s failed.", order.id)
            outcome = Outcome.of(error)
        try:
            if claim and outcome:
                claim.settle(outcome)
        finally:
            self._end(queued, outcome)

    def _run(self, queued: QueuedRun, is_wanted: Callable[[], bool]) -> Outcome | None:
        """None if the console closes while it waits."""
        order, called_off = queued.order, Outcome.of(Interrupted(tr("It was called off.")))
        while self._wait_for_phone(queued):
            if not is_wanted():
                return called_off
            with self._changed:
                order.state = "started"
                save_orders(self._home, self._orders.values())
            with self._starter.start(order, self._followed(order)) as (run, answer_within):
                queued.follow(run, answer_within)
                with self._changed:
                    if queued.called_off.is_set() or self._closing:
                        run.stop()
                outcome = run.wait()
            turned_away = outcome.status is Status.UNAVAILABLE and not outcome.run
            if not (turned_away and self._starter.is_busy(order.phone)):
                return outcome
            queued.run = None  # another process took the phone in the last instant
        return called_off if queued.called_off.is_set() else None

    def _wait_for_phone(self, queued: QueuedRun) -> bool:
        def must_leave() -> bool:
            return queued.called_off.is_set() or self._closing

        phone = queued.order.phone
        with self._changed:
            self._changed.wait_for(lambda: must_leave() or self.on(phone)[0] is queued)
        while not must_leave() and self._starter.is_busy(phone):
            queued.blocked = True
            with self._changed:
                self._changed.wait_for(must_leave, BUSY_POLL)
        queued.blocked = False
        return not must_leave()

    def _followed(self, order: RunOrder) -> str | None:
        """The newest run of the conversation that began. One that never did has nothing to tell."""
        id, orders = order.follows, self.orders()
        while id and not (self._home / "runs" / id).is_dir():
            id = orders[id].follows if id in orders else None
        return id

    def _end(self, queued: QueuedRun, outcome: Outcome | None) -> None:
        order = queued.order
        with self._changed:
            del self._runs[order.id]
            self._changed.notify_all()
            # Nobody meant to stop a schedule's run at a reboot, so the next `serve` tells of it.
            if outcome and not (self._closing and order.is_due and _was_stopped(outcome)):
                order.state, order.outcome = "ended", None if outcome.run else outcome
                if info := self.history.find(order.id):
                    self._feed.publish("run", info)
                save_orders(self._home, self._orders.values())


def _was_stopped(outcome: Outcome) -> bool:
    return outcome.status is Status.INTERRUPTED
