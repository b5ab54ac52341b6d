"""Schedules, and the service entry that keeps them running."""

from fastapi import APIRouter, Request, Response
from pydantic import AwareDatetime, BaseModel, Field

from phone_agent.core.errors import BadInput
from phone_agent.language import in_lang, tr
from phone_agent.schedules import Schedule, Schedules, new_schedule
from phone_agent.schedules.schedule import LATE_MINUTES
from phone_agent.schedules.system import service_entry
from phone_agent.server.api.common import Localized, RequestBody
from phone_agent.server.api.flows import offered_flow
from phone_agent.server.console import Console, TheConsole
from phone_agent.server.errors import HttpError
from phone_agent.server.timetable import order_of
from phone_agent.server.views import RunInfo
from phone_agent.server.wording import language_of

router = APIRouter(tags=["schedules"])


class ScheduleInfo(Schedule):
    """A schedule, as `schedule list --json` gives it. `next` is null once its time has passed."""

    title_: str = Field(alias="title")
    next: AwareDatetime | None


class ServiceInfo(BaseModel):
    """The `entry` that has the system keep this console running, and `how` to install it."""

    entry: str
    how: str


class GrantBody(RequestBody):
    """A risky control that may be pressed unasked, and the most that the page's total may be."""

    text: str
    max: str


class ScheduleBody(RequestBody):
    """A time, as `schedule add` takes it, and one of `task`, `flow` and `dream`."""

    when: str
    task: str | None = None
    flow: str | None = None
    params: dict[str, str] = {}
    dream: bool = False
    zone: str | None = None
    device_id: str | None = None
    grants: list[GrantBody] = []
    late_minutes: int = LATE_MINUTES


@router.get("/schedules", response_model=list[ScheduleInfo])
def list_schedules(console: TheConsole) -> list[dict[str, object]]:
    """What `schedule list --json` gives."""
    return [schedule.as_json() for schedule in Schedules(console.home).all()]


@router.post("/schedules", response_model=ScheduleInfo)
def add_schedule(body: ScheduleBody, console: TheConsole) -> dict[str, object]:
    if body.flow:
        offered_flow(console.settings(), body.flow)
    return Schedules(console.home).add(new_schedule(**body.model_dump())).as_json()


@router.delete("/schedules/{id}", status_code=204)
def remove_schedule(id: str, console: TheConsole) -> None:
    Schedules(console.home).remove(_find(console, id).id)


@router.post("/schedules/{id}/run", response_model=RunInfo)
def run_schedule(id: str, console: TheConsole, respond: Localized) -> Response:
    """Run it now, with its grants. Its own times stay as they are."""
    if (schedule := _find(console, id)).dream:
        raise BadInput(tr("The dream is not a run. Start it with `phone-agent dream`."))
    order = order_of(schedule, console.find_phone(schedule.device_id), console.settings())
    return respond(console.queues.add(order).info())


@router.get("/service")
def get_service_entry(request: Request, console: TheConsole) -> ServiceInfo:
    flags = ["--host", console.access.host, "--port", str(console.access.port)]
    entry, how = service_entry(console.settings(), flags + ["--sandbox"] * bool(console.demos))
    return ServiceInfo(entry=entry, how=in_lang(how, language_of(request)))


def _find(console: Console, id: str) -> Schedule:
    for schedule in Schedules(console.home).all():
        if schedule.id == id:
            return schedule
    raise HttpError(404, tr("There is no such schedule."))
