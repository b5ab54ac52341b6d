"""One schedule: what it runs, when, and when it last did."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    model_validator,
)
from tzlocal import get_localzone_name

from phone_agent.core.errors import BadInput
from phone_agent.engine.session import LONGEST_TASK
from phone_agent.flows.format.fields import WrittenGrant
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.runner.preparing import check_params
from phone_agent.guards.consent.grants import read_cap
from phone_agent.language import tr
from phone_agent.memory.private import credentials
from phone_agent.schedules.times import read_time

LATE_MINUTES = 60
LATEST = 7 * 24 * 60
_ONE_THING = tr("A schedule runs one thing: a task, a flow or the dream.")
_NO_CAP = tr("A schedule's grant needs a label and a cap: the most that it may pay.")


def _zone(name: str) -> str:
    """The zone's name in its own letter case."""
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.lower():
                return known
    raise ValueError(tr("{name!r} is not a time zone. Name one such as Asia/Shanghai.", name=name))


class LastRun(BaseModel):
    """What came of the newest time that a schedule was due."""

    at: AwareDatetime
    status: str
    """`started`, `missed`, `cut_off`, or the status with which the run ended."""
    run: str | None = None

    @property
    def in_words(self) -> str:
        known = {"started": tr("started"), "missed": tr("missed"), "done": tr("done")}
        return known.get(self.status, tr("not done")) + f" {self.run or ''}".rstrip()


class Schedule(BaseModel):
    """A task, a flow or the dream, and its times. `new_schedule` makes one from a user's words."""

    model_config = ConfigDict(extra="forbid")

    id: str
    when: str
    """As the user wrote it. `cron` or `once` is what it was taken to mean."""
    cron: str | None = None
    once: AwareDatetime | None = None
    zone: Annotated[str, AfterValidator(_zone)]
    """The user's, kept because a service may be started in another."""
    task: str | None = None
    flow: Path | None = None
    params: dict[str, str] = {}
    dream: bool = False
    device_id: str | None = None
    agent: str | None = None
    grants: list[WrittenGrant] = []
    late_minutes: Annotated[int, Field(ge=1, le=LATEST)] = LATE_MINUTES
    """How late a missed run may still start. A breakfast must not be ordered at midnight."""
    created: AwareDatetime
    last: LastRun | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> "Schedule":
        if sum(map(bool, (self.task, self.flow, self.dream))) != 1:
            raise ValueError(_ONE_THING)
        if not all(grant.max for grant in self.grants):
            raise ValueError(_NO_CAP)
        try:
            self.next_time()
        except (CronSimError, OverflowError):
            raise ValueError(tr("It needs `once`, or five fields in `cron`.")) from None
        return self

    @property
    def title(self) -> str:
        return self.task or (self.flow.name if self.flow else tr("The dream"))

    def next_time(self, now: datetime | None = None) -> datetime | None:
        """When it is next due, in its own zone. None once a single run's time has passed."""
        now = self._local(now)
        if self.once:
            return self._local(self.once) if self.once.timestamp() > now.timestamp() else None
        return next(CronSim(self.cron or "", now), None)

    def due(self, now: datetime | None = None) -> "Due | None":
        """Its newest time that has come and is not dealt with. All earlier ones count as that."""
        now = self._local(now)
        just_after = now + timedelta(microseconds=1)
        at = self.once or next(CronSim(self.cron or "", just_after, reverse=True), None)
        since = self.last.at if self.last else self.created
        # By timestamps, since two times of one zone are compared by the clock on the wall.
        if not at or not since.timestamp() < at.timestamp() <= now.timestamp():
            return None
        late = now.timestamp() - at.timestamp() > self.late_minutes * 60
        return Due(self, self._local(at), missed=late and not self.dream)

    def as_json(self) -> dict[str, object]:
        following = self.next_time()
        more = {"title": self.title, "next": following and following.isoformat()}
        return self.model_dump(mode="json") | more

    def _local(self, moment: datetime | None) -> datetime:
        return (moment or datetime.now(timezone.utc)).astimezone(ZoneInfo(self.zone))


class Due(NamedTuple):
    """A schedule whose time has come. If it is `missed`, it is too late to run."""

    schedule: Schedule
    at: datetime
    missed: bool


def new_schedule(
    when: str,
    task: str | None = None,
    *,
    flow: str | Path | None = None,
    params: Mapping[str, str] | None = None,
    dream: bool = False,
    zone: str | None = None,
    device_id: str | None = None,
    agent: str | None = None,
    grants: Sequence[Mapping[str, str]] = (),
    late_minutes: int = LATE_MINUTES,
    now: datetime | None = None,
) -> Schedule:
    """Check now all that can be checked, since nobody will be there when it runs."""
    task, params = (task or "").strip() or None, dict(params or {})
    _check_work(task, flow, params, dream)
    if not 1 <= late_minutes <= LATEST:
        raise BadInput(tr("A run may be 1 to {latest:,} minutes late.", latest=LATEST))
    try:
        zone = _zone(zone or get_localzone_name() or "UTC")
        capped = [_capped(grant) for grant in grants]
    except (ValueError, ZoneInfoNotFoundError) as error:
        raise BadInput(str(error)) from None
    now = (now or datetime.now(timezone.utc)).astimezone(ZoneInfo(zone))
    time = read_time(when, now)
    if isinstance(time, datetime) and time <= now:
        raise BadInput(
            tr(
                "{when!r} has passed. It is {now:%Y-%m-%d %H:%M} in {zone}.",
                when=when,
                now=now,
                zone=zone,
            )
        )
    return Schedule(
        id=secrets.token_hex(3),
        when=when.strip(),
        cron=time if isinstance(time, str) else None,
        once=None if isinstance(time, str) else time,
        zone=zone,
        task=task,
        flow=Path(flow).absolute() if flow else None,
        params=params,
        dream=dream,
        device_id=device_id,
        agent=agent,
        grants=capped,
        late_minutes=late_minutes,
        created=now,
    )


def _capped(grant: Mapping[str, str]) -> WrittenGrant:
    label, cap = grant.get("text", "").strip(), grant.get("max", "").strip()
    if not (label and cap):
        raise ValueError(_NO_CAP)
    read_cap(cap)
    return WrittenGrant(text=label, max=cap)


def _check_work(
    task: str | None, flow: str | Path | None, params: dict[str, str], dream: bool
) -> None:
    if sum(map(bool, (task, flow, dream))) != 1:
        raise BadInput(_ONE_THING)
    if task and len(task) > LONGEST_TASK:
        raise BadInput(tr("A task is 1 to {longest:,} characters long.", longest=LONGEST_TASK))
    if params and not flow:
        raise BadInput(tr("Only a flow has parameters."))
    if any(map(credentials, [task or "", *(f"{name}: {value}" for name, value in params.items())])):
        raise BadInput(
            tr("A schedule is kept in a file, so write {{{{secret:NAME}}}} for a password.")
        )
    if flow:
        check_params(load_flow(Path(flow).absolute()), params)
