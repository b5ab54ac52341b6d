"""Starting, following, correcting, stopping and resuming runs."""

import re
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse, HTMLResponse, Response
from pydantic import BaseModel, Field

from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.engine.session import LONGEST_TASK
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.runner.preparing import prepare
from phone_agent.guards.secrets import Secrets
from phone_agent.language import tr
from phone_agent.runs.report import write_report
from phone_agent.server.api.common import JPEG, Localized, RequestBody
from phone_agent.server.api.flows import offered_flow, remembered_task
from phone_agent.server.console import Console, TheConsole
from phone_agent.server.errors import HttpError
from phone_agent.server.orders import RunOrder
from phone_agent.server.queued_run import RunLog, stored_log
from phone_agent.server.views import RunInfo
from phone_agent.server.wording import language_of

REPORT_LINK_SECONDS = 600
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; frame-ancestors 'self'"
)
"""A report has a script of its own, so it gets no origin, and cannot read the page's token."""

router = APIRouter(prefix="/runs", tags=["runs"])


class RunBody(RequestBody):
    """One of `task`, `flow`, `route` and `demo`."""

    task: str | None = Field(None, max_length=LONGEST_TASK)
    flow: str | None = Field(None, description="A `path` from /api/flows.")
    params: dict[str, str] = {}
    route: str | None = Field(None, description="An `id` from /api/routes.")
    demo: str | None = Field(None, description="A `name` from /api/console.")
    phone: str | None = Field(None, description="Needed if there are several, and no default.")
    follows: str | None = Field(None, description="The run that this one follows up on.")
    plan: bool | None = None
    fresh: bool | None = Field(None, description="Follow no remembered route.")
    lang: Literal["cn", "en"] | None = None


class CorrectionBody(RequestBody):
    """What the run should hear before its next action."""

    text: str


class ReportLink(BaseModel):
    """A `url` that opens one report, and nothing else, for ten minutes and with no token."""

    url: str


@router.post("", response_model=RunInfo)
def start_run(body: RunBody, console: TheConsole, respond: Localized) -> Response:
    """Put a run in its phone's queue."""
    settings = console.settings()
    order = _order(body, console, settings)
    followed = console.queues.history.get(body.follows) if body.follows else None
    order.phone = console.find_phone(body.phone or (followed.phone if followed else None))
    return respond(console.queues.add(Secrets(settings).scrub(order)).info())


@router.get("", response_model=list[RunInfo])
def list_runs(
    console: TheConsole,
    respond: Localized,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    phone: str | None = None,
) -> Response:
    """The runs of the data folder: those that have not ended, and then the newest first."""
    runs = (run for run in console.queues.history.newest_first() if phone in (None, run.phone))
    return respond(list(islice(runs, offset, offset + limit)))


@router.get("/{id}", response_model=RunInfo)
def get_run(id: str, console: TheConsole, respond: Localized) -> Response:
    return respond(console.queues.history.get(id))


@router.get("/{id}/records", response_model=RunLog)
def get_records(id: str, console: TheConsole, respond: Localized) -> Response:
    """All that the run has said. Its `record` events go on from the one that `event` names."""
    if queued := console.queues.runs().get(id):
        return respond(queued.log())
    began = console.queues.history.get(id).has_report
    return respond(
        stored_log(console.queues.history.stored(id).records if began else [], console.feed)
    )


@router.get("/{id}/pictures/{name}", response_class=Response, responses=JPEG)
def get_picture(id: str, name: str, console: TheConsole) -> Response:
    """The picture that a record names in `frame` or `picture`."""
    folder = console.queues.history.stored(id).folder
    if (
        not re.fullmatch(r"[\w-]{1,64}\.(jpe?g|png)", name, re.ASCII)
        or not (folder / name).is_file()
    ):
        raise HttpError(404, tr("There is no such picture."))
    return FileResponse(folder / name)


@router.post("/{id}/say", response_model=RunInfo)
def correct_run(id: str, body: CorrectionBody, console: TheConsole, respond: Localized) -> Response:
    """Correct a run. It answers no question."""
    info, queued = console.queues.history.get(id), console.queues.runs().get(id)
    if not (queued and queued.run and queued.run.say(body.text)):
        raise HttpError(409, tr("This run is not under way here. Send a follow-up."))
    return respond(info)


@router.post("/{id}/stop", response_model=RunInfo)
def stop_run(id: str, console: TheConsole, respond: Localized) -> Response:
    """End a run before its next action, or take it out of its queue."""
    if queued := console.queues.runs().get(id):
        console.queues.stop(queued)
    elif console.queues.history.get(id).status == "running":
        raise HttpError(409, tr("Another process has this run. Stop it there."))
    return respond(console.queues.history.get(id))


@router.post("/{id}/resume", response_model=RunInfo)
def resume_run(id: str, console: TheConsole, respond: Localized) -> Response:
    """Queue a stopped run again. No action that it may have sent is sent a second time."""
    info, earlier = console.queues.history.get(id), console.queues.orders().get(id)
    if not info.resumable:
        raise HttpError(409, tr("This run cannot be resumed."))
    own = earlier.model_dump(include={"demo", "follows", "schedule"}) if earlier else {}
    phone = console.find_phone(info.phone)
    order = RunOrder(id=id, phone=phone, task=info.task, mode=info.mode, resume=True, **own)
    return respond(console.queues.add(order).info())


@router.get(
    "/{id}/report", response_class=Response, responses={200: {"content": {"text/html": {}}}}
)
def get_report(id: str, request: Request, console: TheConsole) -> Response:
    """The run, frame by frame, as one HTML file."""
    return report_of(console, id, language_of(request))


@router.post("/{id}/report-link")
def link_to_report(id: str, request: Request, console: TheConsole) -> ReportLink:
    console.queues.history.stored(id)
    expires = round(time.time()) + REPORT_LINK_SECONDS
    signature = console.access.sign(f"report {id} {expires}")
    return ReportLink(url=f"/report/{id}/{expires}/{signature}?lang={language_of(request)}")


def report_of(console: Console, id: str, lang: str) -> Response:
    with TemporaryDirectory() as folder:
        run = console.queues.history.stored(id)
        path = write_report(run.folder, Path(folder, "report.html"), lang)
        return HTMLResponse(path.read_bytes(), headers={"Content-Security-Policy": _REPORT_POLICY})


def _order(body: RunBody, console: Console, settings: Settings) -> RunOrder:
    """Check all that can be checked now, since the run may wait long for its turn."""
    given = [what for what in (body.task, body.flow, body.route, body.demo) if what is not None]
    if len(given) != 1 or (body.params and not body.flow):
        raise BadInput(tr("Give one of task, flow, route and demo. Only a flow has params."))
    planned = settings.plan if body.plan is None else body.plan
    order = RunOrder(
        phone="",
        task=(body.task or "").strip(),
        mode="plan" if planned and not body.demo else "task",
        settings=body.model_dump(include={"fresh", "lang"}, exclude_none=True),
        follows=body.follows,
    )
    if body.flow:
        order.flow, order.params, order.mode = (
            offered_flow(settings, body.flow),
            body.params,
            "flow",
        )
        prepare(flow := load_flow(order.flow), body.params, Secrets(settings))
        order.task = flow.title_with(body.params)
    elif body.route:
        order.task = remembered_task(settings, body.route)
    elif body.demo:
        if not console.demos or body.demo not in console.demos.tasks:
            raise BadInput(tr("That demo needs `serve --sandbox`."))
        order.demo, order.task = body.demo, console.demos.tasks[body.demo]
    if not order.task:
        raise BadInput(tr("A task is 1 to {longest:,} characters long.", longest=LONGEST_TASK))
    Secrets(settings).allow(order.task)
    return order
