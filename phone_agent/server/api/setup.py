"""What the console can do, and first use: the model, its key, notifications and `doctor`."""

from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from tzlocal import get_localzone_name

from phone_agent.config.settings import Settings
from phone_agent.core.prose import Prose
from phone_agent.doctor import examine
from phone_agent.engine.session import LONGEST_TASK
from phone_agent.model.providers import PROVIDERS
from phone_agent.notify import send_test
from phone_agent.server import first_use
from phone_agent.server.access import LARGEST_BODY
from phone_agent.server.api.common import Localized, RequestBody
from phone_agent.server.console import Console, TheConsole
from phone_agent.server.feed import MOST_VIEWERS
from phone_agent.server.queues import LONGEST_QUEUE

router = APIRouter(tags=["setup"])


class DemoInfo(BaseModel):
    """A task that needs no key."""

    name: str
    task: str


class ConsoleInfo(BaseModel):
    """What this console offers. `lang` is null until the user has chosen one."""

    version: str
    lang: Literal["cn", "en"] | None
    sandbox: bool
    demos: list[DemoInfo]
    model_ready: bool
    memory: bool
    zone: str
    question_timeout: float
    limits: dict[str, int]


class ProviderInfo(BaseModel):
    """A known host of models, and its name for the default model."""

    name: str
    url: str
    needs_key: bool
    model: str | None


class SetupInfo(BaseModel):
    """The settings of first use. Of a key, only that there is one; of `notify`, how many URLs."""

    provider: str | None
    base_url: str | None
    model: str
    has_key: bool
    lang: str
    notify: int
    fixed: list[str]
    """Those that a flag or a variable decides, and that cannot be changed here."""
    providers: list[ProviderInfo]


class SetupBody(RequestBody):
    """The settings to change. An empty one is cleared."""

    provider: str | None = None
    base_url: str | None = None
    model: str | None = None
    api_key: str | None = Field(None, json_schema_extra={"writeOnly": True})
    lang: Literal["cn", "en"] | None = None
    notify: list[str] | None = Field(None, json_schema_extra={"writeOnly": True})


class DoctorBody(RequestBody):
    """With `aim`, the model is tried on one frame, which is a paid call."""

    phone: str | None = None
    aim: bool = False


class CheckInfo(BaseModel):
    """What one of `doctor`'s checks found."""

    check: str
    status: Literal["ok", "warn", "fail", "skip"]
    detail: Prose


@router.get("/console")
def get_console(console: TheConsole) -> ConsoleInfo:
    settings, demos = console.settings(), console.demos.tasks if console.demos else {}
    return ConsoleInfo(
        version=version("phone-agent"),
        lang=settings.lang if "lang" in settings.model_fields_set else None,
        sandbox=console.demos is not None,
        demos=[DemoInfo(name=name, task=task) for name, task in demos.items()],
        model_ready=first_use.has_model(settings),
        memory=settings.memory,
        zone=get_localzone_name() or "UTC",
        question_timeout=settings.question_timeout,
        limits={
            "body": LARGEST_BODY,
            "task": LONGEST_TASK,
            "queue": LONGEST_QUEUE,
            "streams": MOST_VIEWERS,
        },
    )


@router.get("/setup")
def get_setup(console: TheConsole) -> SetupInfo:
    return _setup_info(console, console.settings())


@router.put("/setup")
def change_setup(body: SetupBody, console: TheConsole) -> SetupInfo:
    """Write to config.toml. A new address drops the stored key, unless a key comes with it."""
    first_use.change(console.flags, body.model_dump(exclude_none=True))
    return _setup_info(console, console.settings())


@router.post("/doctor", response_model=list[CheckInfo])
def run_doctor(console: TheConsole, respond: Localized, body: DoctorBody | None = None) -> Response:
    """Check adb, the phone and the model, as `doctor` does."""
    body = body or DoctorBody()
    settings = console.settings(**{"device_id": body.phone} if body.phone else {})
    return respond([CheckInfo(**found._asdict()) for found in examine(settings, body.aim)])


@router.post("/notify/test", status_code=204)
def try_notifications(console: TheConsole) -> None:
    """Send a message to each URL of `notify`."""
    send_test(console.settings())


def _setup_info(console: Console, settings: Settings) -> SetupInfo:
    return SetupInfo(
        provider=settings.provider,
        base_url=first_use.shown_url(settings),
        model=settings.model,
        has_key=first_use.has_key(settings),
        lang=settings.lang,
        notify=settings.notify.get_secret_value().count("://") if settings.notify else 0,
        fixed=sorted(first_use.fixed(console.flags)),
        providers=[
            ProviderInfo(name=name, url=it.url, needs_key=bool(it.key_variable), model=it.autoglm)
            for name, it in PROVIDERS.items()
        ],
    )
