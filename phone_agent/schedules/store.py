"""`schedules.json` in the data folder, which the command and `serve` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError

from phone_agent.config.files import read_text, write_private
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.language import relayed, tr
from phone_agent.notify import tell_of_missed
from phone_agent.schedules.schedule import Due, LastRun, Schedule

MOST = 200
LONGEST = 20_000  # characters of one schedule, so that no file outgrows what can be read
LARGEST_FILE = 10_000_000


class ScheduleFile(BaseModel, extra="forbid"):
    """The file's contents."""

    version: Literal[1] = 1
    schedules: list[Schedule] = []


class Schedules:
    """The schedules of one data folder.

    A time is claimed on disk just before its run starts. So no restart and no second server runs
    it again, and one that was still waiting for its phone is not lost.
    """

    def __init__(self, home: Path) -> None:
        self.path = home / "schedules.json"

    def all(self) -> list[Schedule]:
        text = read_text(self.path, LARGEST_FILE).strip() if self.path.exists() else ""
        try:
            return ScheduleFile.model_validate_json(text or "{}").schedules
        except ValidationError as error:
            problem = min(error.errors(), key=lambda one: one["loc"] != ("version",))
            place = ".".join(map(str, problem["loc"])) or "JSON"
            why = relayed(problem.get("ctx", {}).get("error", problem["msg"]))
            if place == "version":
                why = tr("This release reads version 1. If the file is of a newer one, upgrade.")
            raise BadInput(
                tr("{path} cannot be used. {place}: {why}", path=self.path, place=place, why=why)
            ) from None

    def add(self, schedule: Schedule) -> Schedule:
        try:
            length = len(schedule.model_dump_json(indent=2))
        except PydanticSerializationError:
            raise BadInput(tr("A text of the schedule is not UTF-8.")) from None
        if length > LONGEST:
            raise BadInput(tr("A schedule is at most {most:,} characters in all.", most=LONGEST))
        with self._changing() as schedules:
            if len(schedules) >= MOST:
                raise BadInput(
                    tr("There are {most} schedules, which is the limit. Remove one.", most=MOST)
                )
            schedules.append(schedule)
        return schedule

    def remove(self, id: str) -> Schedule:
        with self._changing() as schedules:
            for schedule in schedules:
                if schedule.id == id.strip().lower():
                    schedules.remove(schedule)
                    return schedule
            raise BadInput(
                tr("No schedule has the id {id!r}. `phone-agent schedule list` has them.", id=id)
            )

    def due(self, now: datetime | None = None) -> list[Due]:
        """Those whose time has come, oldest first. Each is given again until it is claimed."""
        found = (schedule.due(now) for schedule in self.all())
        return sorted(filter(None, found), key=lambda due: due.at.timestamp())

    def claim(self, due: Due, run: str | None = None) -> bool:
        """Take this time for oneself. False if it is taken already, or its schedule is removed."""
        with self._changing() as schedules:
            for one in schedules:
                taken = one.last and one.last.at.timestamp() >= due.at.timestamp()
                if one.id == due.schedule.id and not taken:
                    one.last = LastRun(at=due.at, status="started", run=run)
                    return True
        return False

    def record(self, due: Due, status: str, run: str | None = None) -> None:
        """Keep what came of a claimed time, unless a later one has been claimed since."""
        with self._changing() as schedules:
            for one in schedules:
                current = one.last and one.last.at.timestamp() == due.at.timestamp()
                if one.id == due.schedule.id and current:
                    one.last = LastRun(at=due.at, status=status, run=run)

    def end_claims(self) -> None:
        """Mark as cut off each time that an earlier `serve` claimed, and never saw the end of."""
        for schedule in self.all():
            if (last := schedule.last) and last.status == "started":
                self.record(Due(schedule, last.at, missed=False), "cut_off", last.run)

    @contextmanager
    def _changing(self) -> Iterator[list[Schedule]]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=30):
                schedules = self.all()
                yield schedules
                text = ScheduleFile(schedules=schedules).model_dump_json(
                    indent=2, exclude_none=True
                )
                write_private(self.path, text)
        except OSError as error:
            raise BadInput(
                tr("Cannot write {path}: {error}.", path=self.path, error=error)
            ) from error


def report_missed(settings: Settings, due: Due) -> bool:
    """Note a time that is too late to run, and tell the user, once. False if that was done."""
    schedules = Schedules(settings.home)
    if claimed := schedules.claim(due):
        schedules.record(due, "missed")
        tell_of_missed(settings, due.schedule.title, due.at)
    return claimed
