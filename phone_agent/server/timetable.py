"""Puts the schedules that are due in their phones' queues."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from phone_agent.config.settings import Settings
from phone_agent.core.errors import PhoneUnavailable, Status, Stop
from phone_agent.core.outcome import Outcome
from phone_agent.language import joined, tr
from phone_agent.memory.dream import dream
from phone_agent.notify import Notifier
from phone_agent.schedules import Due, Schedule, Schedules, report_missed
from phone_agent.server.console import Console
from phone_agent.server.orders import RunOrder


@dataclass
class DueClaim:
    """One schedule's time. If later ones pass while it waits, the one run counts for them all."""

    schedules: Schedules
    id: str
    run: str | None = None
    taken: Due | None = None

    def take(self) -> bool:
        if not self.taken:
            due = (one for one in self.schedules.due() if one.schedule.id == self.id)
            self.taken = next((one for one in due if self.schedules.claim(one, self.run)), None)
        return self.taken is not None

    def settle(self, outcome: Outcome) -> None:
        """A run that was called off while it waited uses its time up too."""
        if self.take() and self.taken:
            self.schedules.record(self.taken, outcome.status.value, outcome.run)


class Timetable:
    """The console's side of the schedules."""

    def __init__(self, console: Console, warn: Callable[[str], None]) -> None:
        self._console, self._warn = console, warn
        self._schedules = Schedules(console.home)
        self._dreaming: threading.Thread | None = None
        self._last_problem, self._has_begun = "", False

    def tick(self) -> None:
        """Start what is due. A file that cannot be used is told of once, and tried again."""
        problem = ""
        try:
            self._tell_of_abandoned()
            runs = self._console.queues.runs().values()
            waiting = {queued.order.schedule for queued in runs if queued.order.is_due}
            for due in self._schedules.due():
                if due.schedule.id not in waiting:
                    self._begin(due)
        except (Stop, OSError) as error:
            if (problem := Outcome.of(error).message) != self._last_problem:
                self._warn(problem)
        self._last_problem = problem

    def _tell_of_abandoned(self) -> None:
        """A `serve` that was killed could tell nobody, and left its schedule's time as started."""
        queues = self._console.queues
        while queues.abandoned:
            settings, order = self._console.settings(), queues.abandoned.pop(0)
            if not (run := queues.history.find(order.id)):
                continue
            if run.status in ("cut_off", Status.INTERRUPTED):
                cut_off = tr("The console stopped during this run. It can be resumed.")
                why = order.outcome.message if order.outcome else cut_off
                told = Outcome(status=Status.FAILED, message=why, run=run.run)
                for problem in Notifier(settings, order.task).close(told):
                    self._warn(problem)
        if not self._has_begun:
            self._schedules.end_claims()
            self._has_begun = True

    def _begin(self, due: Due) -> None:
        schedule, console = due.schedule, self._console
        claim = DueClaim(self._schedules, schedule.id)
        if due.missed:
            report_missed(console.settings(), due)
        elif not schedule.dream:
            phone = schedule.device_id or ""
            with suppress(PhoneUnavailable):  # the run will fail for it, and tell the user
                phone = console.find_phone(phone)
            order = order_of(schedule, phone, console.settings())
            claim.run = order.id
            console.queues.add(order.model_copy(update={"is_due": True}), claim)
        elif not (self._dreaming and self._dreaming.is_alive()):
            settings = console.settings(**_own_settings(schedule))
            if claim.take():
                self._dreaming = threading.Thread(
                    target=_dream, args=[settings, claim], daemon=True
                )
                self._dreaming.start()


def order_of(schedule: Schedule, phone: str, settings: Settings) -> RunOrder:
    return RunOrder(
        phone=phone,
        task=schedule.title,
        mode="flow" if schedule.flow else "plan" if settings.plan else "task",
        flow=schedule.flow,
        params=schedule.params,
        grants=[grant.model_dump() for grant in schedule.grants],
        settings=_own_settings(schedule),
        schedule=schedule.id,
    )


def _own_settings(schedule: Schedule) -> dict[str, str | bool]:
    return {"agent": schedule.agent} if schedule.agent else {}


def _dream(settings: Settings, claim: DueClaim) -> None:
    try:
        problems = dream(settings).problems
        status = Status.FAILED if problems else Status.DONE
        outcome = Outcome(status=status, message=joined("\n", problems))
    except (Stop, OSError) as error:
        outcome = Outcome.of(error)
    claim.settle(outcome)
    if not outcome.ok:
        Notifier(settings, "dream").close(outcome)
