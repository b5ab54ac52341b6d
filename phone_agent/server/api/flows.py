"""The flows and the remembered routes that can be run with one request."""

import re
from datetime import datetime
from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import BaseModel

from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.core.prose import Prose
from phone_agent.flows.format.loading import faults_of, load_flow
from phone_agent.flows.testing.finding import flows_in
from phone_agent.language import tr
from phone_agent.memory.private import HIDDEN
from phone_agent.routes.saving import save_run
from phone_agent.routes.store import Routes
from phone_agent.server.api.common import Localized, RequestBody
from phone_agent.server.console import TheConsole
from phone_agent.server.errors import HttpError

router = APIRouter(tags=["flows"])


class FlowInfo(BaseModel):
    """A flow file. A parameter whose default is null must be given."""

    path: str
    name: str
    params: dict[str, str | None] = {}
    steps: int = 0
    errors: list[Prose] = []


class FlowList(BaseModel):
    """The flows, and the folders that they are looked for in."""

    folders: list[str]
    flows: list[FlowInfo]


class RouteInfo(BaseModel):
    """A remembered route. Its `id` is that of the run that found it."""

    id: str
    task: str
    at: datetime
    moves: int
    apps: list[str]


class SaveBody(RequestBody):
    """The new flow's name, which is its file's too."""

    name: str


@router.get("/flows", response_model=FlowList)
def list_flows(console: TheConsole, respond: Localized) -> Response:
    """The flows in the data folder's `flows`, and in the folders of `flow_folders`."""
    settings = console.settings()
    flows = list(map(_flow_info, _flow_files(settings)))
    return respond(FlowList(folders=list(map(str, _folders(settings))), flows=flows))


@router.post("/runs/{id}/save", response_model=FlowInfo)
def save_as_flow(id: str, body: SaveBody, console: TheConsole, respond: Localized) -> Response:
    """Write a flow from a finished run."""
    settings, name = console.settings(), body.name.strip().removesuffix(".flow.yaml")
    if not re.fullmatch(r"\w[\w -]{0,59}", name):
        raise BadInput(tr("A flow's name is 1 to 60 letters, digits, spaces and hyphens."))
    run, folder = console.queues.history.stored(id), _folders(settings)[0]
    folder.mkdir(exist_ok=True)
    save_run(settings, run, path := folder / f"{name}.flow.yaml")
    return respond(_flow_info(path))


@router.get("/routes")
def list_routes(console: TheConsole) -> list[RouteInfo]:
    """The tasks that were done before, and that need few model calls or none the next time."""
    return [
        RouteInfo(id=one.run, task=one.task, at=one.at.astimezone(), moves=one.moves, apps=one.apps)
        for one in Routes(console.settings()).all()
    ]


@router.delete("/routes/{id}", status_code=204)
def forget_route(id: str, console: TheConsole) -> None:
    if not Routes(console.settings()).forget(id):
        raise HttpError(404, tr("There is no such route."))


def offered_flow(settings: Settings, path: str) -> Path:
    """Only a listed flow can be run, since the errors of any other file would quote it."""
    for file in _flow_files(settings):
        if str(file) == path:
            return file
    raise HttpError(404, tr("There is no such flow. Add its folder to the setting flow_folders."))


def remembered_task(settings: Settings, id: str) -> str:
    for route in Routes(settings).all():
        if route.run == id and HIDDEN in route.task:
            raise BadInput(tr("A part of this route's task was not stored. Type the task in full."))
        if route.run == id:
            return route.task
    raise HttpError(404, tr("There is no such route."))


def _folders(settings: Settings) -> list[Path]:
    named = (Path(name).expanduser() for name in settings.flow_folders)
    return [folder.absolute() for folder in (settings.home / "flows", *named)]


def _flow_files(settings: Settings) -> list[Path]:
    return list(dict.fromkeys(file for folder in _folders(settings) for file in flows_in(folder)))


def _flow_info(path: Path) -> FlowInfo:
    try:
        flow = load_flow(path)
    except BadInput as error:
        return FlowInfo(path=str(path), name=path.name, errors=faults_of(error))
    return FlowInfo(path=str(path), name=flow.title, params=flow.params, steps=len(flow.all_steps))
