"""Every setting. Flags win over `PHONE_AGENT_*` variables, and those over `config.toml`."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from phone_agent.config.files import read_toml
from phone_agent.config.lang import DEFAULT_LANG, as_lang, default_home
from phone_agent.config.misplaced import refuse_misplaced
from phone_agent.core.errors import BadInput
from phone_agent.language import relayed, tr

FORMAT = 1


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in re.split("[,，]", value) if part.strip()]
    return value


def _joined(value: object) -> object:
    """A list of URLs as one text, which Apprise takes apart. A URL may have commas of its own."""
    return " ".join(map(str, value)) if isinstance(value, list) else value


def _in_full(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError as error:  # ~nobody
        raise ValueError(error) from error


def _from_adb(variable: str, default: object = None) -> Any:
    return Field(default_factory=lambda: os.environ.get(variable) or default)


def _site(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+/?", url):
        raise ValueError(tr("give an address with no path, such as https://phone.example.com"))
    return url


AnyCase = BeforeValidator(_lower)
Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Place = Annotated[Path, AfterValidator(_in_full)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0, le=1e6)]


class Settings(BaseSettings):
    """Every setting, as docs/settings.md describes it. `load_settings` also reads the file."""

    model_config = SettingsConfigDict(
        env_prefix="PHONE_AGENT_",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        str_strip_whitespace=True,
    )

    home: Place = Field(default_factory=default_home)
    lang: Annotated[Literal["cn", "en"], BeforeValidator(as_lang)] = DEFAULT_LANG
    quiet: bool = False

    # The phone
    device_type: Annotated[Literal["adb", "hdc", "ios"], AnyCase] = "adb"
    device_id: str | None = _from_adb("ANDROID_SERIAL")
    adb_host: str = _from_adb("ANDROID_ADB_SERVER_HOST", "127.0.0.1")
    adb_port: Annotated[int, Field(gt=0, lt=65536)] = _from_adb("ANDROID_ADB_SERVER_PORT", 5037)
    app_aliases: dict[str, str] = {}
    screen_stream: bool = True
    ui_dumps: bool = True
    ui_dump_timeout: Annotated[float, Field(gt=0, le=300)] = 4

    # Open-AutoGLM's pauses, in seconds. Unset, there is no pause.
    tap_delay: NotNegative | None = None
    double_tap_delay: NotNegative | None = None
    double_tap_interval: NotNegative | None = None
    long_press_delay: NotNegative | None = None
    swipe_delay: NotNegative | None = None
    back_delay: NotNegative | None = None
    home_delay: NotNegative | None = None
    launch_delay: NotNegative | None = None
    keyboard_switch_delay: NotNegative | None = None
    text_clear_delay: NotNegative | None = None
    text_input_delay: NotNegative | None = None
    keyboard_restore_delay: NotNegative | None = None
    server_restart_delay: NotNegative | None = None
    adb_restart_delay: NotNegative | None = None

    # The model that acts. What is unset comes from the provider or the dialect.
    provider: Annotated[str | None, AnyCase] = None
    base_url: str | None = None
    model: str = "autoglm-phone-9b"
    api_key: SecretStr | None = None
    dialect: Annotated[str | None, AnyCase] = None
    system_prompt: Place | None = None
    history: Annotated[Literal["bounded", "full"], AnyCase] = "bounded"
    max_tokens: PositiveInt | None = None
    temperature: NotNegative | None = None
    top_p: NotNegative | None = None
    frequency_penalty: float | None = None
    extra_body: dict[str, JsonValue] = {}
    max_pixels: PositiveInt | None = None
    lossless_images: bool = False
    model_timeout: Annotated[float, Field(gt=0, le=86_400)] = 120
    retry_delay: NotNegative = 1
    prices: dict[str, tuple[NotNegative, NotNegative]] = {}

    # The model that plans, checks, reads and dreams
    general_provider: Annotated[str | None, AnyCase] = None
    general_base_url: str | None = None
    general_model: str | None = None
    general_api_key: SecretStr | None = None

    # The endpoint that takes over when the first stays down
    fallback_provider: Annotated[str | None, AnyCase] = None
    fallback_base_url: str | None = None
    fallback_model: str | None = None
    fallback_api_key: SecretStr | None = None

    # Guards
    confirm: Annotated[Literal["risky", "all", "never"], AnyCase] = "risky"
    confirm_sending: bool = False
    flow_grants: bool = True
    allow_apps: Names = []
    deny_apps: Names = []
    max_steps: PositiveInt = 100
    max_time: Positive = 3600
    max_cost: Positive = 10
    max_total_tokens: PositiveInt = 2_000_000
    verify: bool = False
    max_runs_mb: Positive = 500

    # Notifications
    notify: Annotated[SecretStr | None, BeforeValidator(_joined)] = None
    notify_on: Annotated[
        list[Annotated[Literal["question", "failure", "result"], AnyCase]],
        NoDecode,
        BeforeValidator(_split),
    ] = ["question", "failure"]
    notify_pictures: bool = False

    # Planning
    plan: bool = False
    read_folders: Names = []
    flow_folders: Names = []
    searxng_url: str | None = None
    tavily_api_key: SecretStr | None = None
    read_web: bool = False

    # The console
    serve_token: SecretStr | None = None
    serve_url: Annotated[str, AfterValidator(_site)] | None = None
    question_timeout: Annotated[float, Field(gt=0, le=86_400)] = 600

    # Memory
    memory: bool = True
    agent: str = "default"
    fresh: bool = False
    max_routes_mb: Positive = 200
    embeddings_base_url: str | None = None
    embeddings_model: str | None = None
    embeddings_api_key: SecretStr | None = None

    @property
    def checks_last_screen(self) -> bool:
        """`verify` where it was given; otherwise, whether a general model is there to do it."""
        return self.verify or ("verify" not in self.model_fields_set and bool(self.general_model))


def load_settings(**flags: Any) -> Settings:
    """The settings in force. A flag that is None was not given."""
    given = _validate({name: value for name, value in flags.items() if value is not None})
    path = given.home / "config.toml"
    if not path.exists():
        return given
    written = read_toml(path)
    stored = {key.lower().replace("-", "_"): value for key, value in written.items()}
    if len(stored) < len(written):
        raise BadInput(tr("{path} gives a setting twice, in two spellings.", path=path))
    if str(version := stored.pop("version", FORMAT)) != str(FORMAT):
        raise BadInput(
            tr(
                "{path} has version {version!r}; this release reads version {known}.",
                path=path,
                version=version,
                known=FORMAT,
            )
        )
    for name, value in stored.items():
        refuse_misplaced(value, name, Settings.model_fields, path)
    return _validate(
        overlay(stored, given.model_dump(exclude_unset=True)), tr(" in {path}", path=path)
    )


def overlay(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """`under | over`, but an endpoint is replaced whole, so that no key goes to another's host."""
    outdated = set()
    for role in ("", "general_", "fallback_"):
        place = {f"{role}provider", f"{role}base_url"}
        moved = {name for name in place & over.keys() if over[name] != under.get(name)}
        if moved and place & under.keys():
            outdated |= {*place, f"{role}api_key"}
            if f"{role}provider" in moved:
                outdated |= {f"{role}model", f"{role}dialect"}
    return {name: value for name, value in under.items() if name not in outdated} | over


def _validate(values: dict[str, Any], where: str = "") -> Settings:
    for name in values.keys() - Settings.model_fields.keys():
        near = get_close_matches(name, Settings.model_fields, 1)
        hint = tr(" Did you mean {near!r}?", near=near[0]) if near else ""
        raise BadInput(
            tr("Unknown setting {name!r}{where}.{hint}", name=name, where=where, hint=hint)
        )
    try:
        return Settings(**values)
    except SettingsError as error:
        raise BadInput(
            tr("A PHONE_AGENT_* variable is not valid JSON: {error}", error=error)
        ) from error
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        where = where or tr(" (a flag or PHONE_AGENT_{name})", name=name.upper())
        raise BadInput(
            tr(
                "Bad value for {name}{where}: {why}.",
                name=name,
                where=where,
                why=relayed(problem.get("ctx", {}).get("error", problem["msg"])),
            )
        ) from None
