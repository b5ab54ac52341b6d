"""The phones, their live screens and controls, and connecting new ones."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Response
from pydantic import BaseModel

from phone_agent.adb import wireless
from phone_agent.adb.link import phones
from phone_agent.adb.server import Server
from phone_agent.core.prose import Prose
from phone_agent.flows import inspection
from phone_agent.language import tr
from phone_agent.server.api.common import JPEG, Localized, RequestBody
from phone_agent.server.console import TheConsole
from phone_agent.server.errors import HttpError

router = APIRouter(prefix="/phones", tags=["phones"])


class PhoneInfo(BaseModel):
    """A phone that adb sees. It can be used if its `state` is `device`."""

    id: str
    model: str
    state: str
    link: str
    fix: Prose
    run: str | None
    queue: list[str]
    busy: bool
    """Whether a run waits for another process to let go of it."""


class Connected(BaseModel):
    """A phone on Wi-Fi. One that is paired, and still has to be connected, has no `id`."""

    id: str | None


class ControlInfo(BaseModel):
    """One control or text. Its `box` is left, top, right and bottom, from 0 to 1000."""

    number: int
    text: str
    id: str
    state: list[str]
    box: list[int]
    target: str | dict[str, Any]
    step: str
    """The line of a flow that taps it."""


class Controls(BaseModel):
    """What is on a phone's screen."""

    app: str | None
    package: str | None
    elements: list[ControlInfo]


class ConnectBody(RequestBody):
    """With no address, the network is searched."""

    address: str | None = None


class PairBody(ConnectBody):
    """The six digits and the address of the phone's pairing dialog."""

    code: str


@router.get("", response_model=list[PhoneInfo])
def list_phones(console: TheConsole, respond: Localized) -> Response:
    """The phones, each with its queue. One on both USB and Wi-Fi is listed once."""
    server, found = Server(console.settings()), []
    for lines in phones(server, server.attached()):
        runs = [queued for line in lines for queued in console.queues.on(line.serial)]
        phone = PhoneInfo(
            id=lines[0].serial,
            model=lines[0].model,
            state=lines[0].state,
            link="+".join(dict.fromkeys("wifi" if line.wireless else "usb" for line in lines)),
            fix=lines[0].fix,
            run=next((queued.order.id for queued in runs if queued.run), None),
            queue=[queued.order.id for queued in runs if not queued.run],
            busy=any(queued.blocked for queued in runs),
        )
        found.append(phone)
    return respond(found)


@router.post("/connect")
def connect_phone(body: ConnectBody, console: TheConsole) -> Connected:
    """Connect to a phone over Wi-Fi."""
    return Connected(id=wireless.connect(Server(console.settings()), body.address))


@router.post("/pair")
def pair_phone(body: PairBody, console: TheConsole) -> Connected:
    """Pair with a phone, and connect to it if it announces itself."""
    code = "".join(body.code.split())
    return Connected(id=wireless.pair(Server(console.settings()), code, body.address))


@router.get("/{id}/screen", response_class=Response, responses=JPEG | {304: {}})
def get_screen(
    id: str, console: TheConsole, if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """The newest picture, or 304 if it is the one whose ETag is given. Ask again to follow it."""
    picture = console.screen(id).newest()
    if if_none_match == picture.tag:
        return Response(status_code=304, headers={"ETag": picture.tag})
    return Response(picture.jpeg, media_type="image/jpeg", headers={"ETag": picture.tag})


@router.get("/{id}/controls")
def get_controls(id: str, console: TheConsole) -> Controls:
    """What `inspect --json` gives, with a flow's `step` for each of the `elements`."""
    if any(queued.run and not queued.question for queued in console.queues.on(id)):
        raise HttpError(409, tr("A run is using this phone. Try again when it has ended."))
    screen, things = inspection.inspect_phone(console.settings(device_id=id))
    elements = [ControlInfo(**thing, step=inspection.step_for(thing)) for thing in things]
    return Controls(app=screen.app, package=screen.package, elements=elements)
