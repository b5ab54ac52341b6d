"""The steps of a flow. These models are the format: they check a file and give its JSON Schema."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    model_validator,
)

from phone_agent.flows.format.fields import (
    Allowed,
    AnyText,
    Direction,
    Grants,
    KeyName,
    Name,
    Part,
    Text,
    Timeout,
    UnknownKey,
    Written,
)
from phone_agent.flows.format.source import as_key


class Target(Part):
    """Something to find on the screen."""

    short = "text"
    text: Text | None = None
    """Text on the screen, or a control's description."""
    id: Text | None = None
    """A resource id, with or without its package."""
    index: int | None = Field(default=None, ge=0)
    """Which of several matches, counted from 0 in reading order."""
    exact: bool = False
    """Match only the whole of a text, never some of its words."""

    @model_validator(mode="after")
    def _names_something(self) -> "Target":
        if not self.text and not self.id:
            raise ValueError("give a `text` or an `id` to look for.")
        return self

    def __str__(self) -> str:
        parts = [
            f'"{self.text}"' if self.text else "",
            f"id {self.id}" if self.id else "",
            "" if self.index is None else f"index {self.index}",
        ]
        return ", ".join(filter(None, parts))


class FarTarget(Target):
    """A target that may have to be scrolled to."""

    direction: Direction = "down"
    """Where the target lies."""


class Condition(Part):
    """What the screen must show, or not show, for a step to run."""

    short = "see"
    see: Target | None = None
    not_see: Target | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> "Condition":
        if not self.see and not self.not_see:
            raise ValueError("`when` needs `see` or `not_see`.")
        return self


class Inclusion(Part):
    """Another flow file, with the values to run it with."""

    short = "file"
    file: Written
    """Relative to this flow."""
    params: dict[Name, AnyText] = Field(default={})


class BaseStep(Part):
    """The options that every step has. A step's own key is its last field."""

    optional: bool = False
    """Go on if this step fails."""
    timeout: Timeout | None = None
    """How long the step may wait, in seconds."""
    when: Condition | None = None
    """Skip the step unless the screen shows this."""
    grant: Grants = Field(default=[])
    """Risky controls that this step may press without asking."""
    _line: int = PrivateAttr(0)

    @classmethod
    def kind(cls) -> str:
        return list(cls.model_fields)[-1]

    @property
    def line(self) -> int:
        return self._line

    def written(self) -> Any:
        """The step as plain data, as short as a file can have it."""
        data = self.model_dump(exclude_defaults=True)
        value = data.pop(self.kind(), None)
        return self.kind() if value is None and not data else {self.kind(): value, **data}

    def __str__(self) -> str:
        """One line for people, such as `tap: OK`."""
        value = self.model_dump(exclude_defaults=True).get(self.kind())
        if isinstance(value, dict):
            value = ", ".join(f"{key} = {item}" for key, item in value.items())
        return self.kind() if value is None else f"{self.kind()}: {' '.join(value.split())}"


class DoStep(BaseStep):
    """A step that a model does, or its recording."""

    do: Text
    """A task for the model. It is recorded on the first run and replayed after."""


class CheckStep(BaseStep):
    """A step that has a model judge the screen."""

    check: Text
    """A statement that the model judges on the screenshot."""


class ReadStep(BaseStep):
    """A step that has a model read values from the screen."""

    read: dict[Name, Text] = Field(min_length=1)
    """Names, and what the model should read from the screen for each."""


class TapStep(BaseStep):
    """A step that taps a target."""

    tap: Target
    """Wait for this and tap it."""


class LongPressStep(BaseStep):
    """A step that holds a target."""

    long_press: Target
    """Wait for this and hold it."""


class SeeStep(BaseStep):
    """A step that expects a target."""

    see: Target
    """Wait until this is on the screen."""


class NotSeeStep(BaseStep):
    """A step that expects a target to be absent."""

    not_see: Target
    """Wait until this is not on the screen."""


class ScrollUntilStep(BaseStep):
    """A step that scrolls to a target."""

    scroll_until: FarTarget
    """Scroll until this is on the screen."""


class TypeStep(BaseStep):
    """A step that types."""

    type: AnyText
    """Replace the text of the focused field."""


class PressStep(BaseStep):
    """A step that presses a key."""

    press: KeyName
    """Press a key."""


class SwipeStep(BaseStep):
    """A step that swipes."""

    swipe: Direction
    """Move a finger this way across the screen."""


class HideKeyboardStep(BaseStep):
    """A step that closes the keyboard."""

    hide_keyboard: Annotated[
        None,
        BeforeValidator(
            lambda value: None if str(value).lower() in ("true", "null", "~", "{}") else value,
            json_schema_input_type=Literal[True] | None,
        ),
    ] = None
    """Close the keyboard if it is open."""


class LaunchStep(BaseStep):
    """A step that opens an app."""

    launch: Text | None = None
    """Open an app, by its name or package."""


class StopStep(BaseStep):
    """A step that stops an app."""

    stop: Text | None = None
    """Force an app to stop."""


class ClearStateStep(BaseStep):
    """A step that deletes an app's data."""

    clear_state: Text | None = None
    """Delete all of an app's data."""


class InstallStep(BaseStep):
    """A step that installs an app."""

    install: Text
    """Install an APK file, relative to this flow."""


class Permissions(BaseModel):
    """An app, and which of its permissions to allow or deny."""

    model_config = ConfigDict(frozen=True, extra="allow")
    __pydantic_extra__: dict[str, Allowed]
    app: Text | None = None

    @model_validator(mode="after")
    def _names_one(self) -> "Permissions":
        if not self.model_extra:
            raise ValueError("name a permission, such as `camera: allow` or `all: deny`.")
        return self


class PermissionsStep(BaseStep):
    """A step that sets an app's permissions."""

    permissions: Permissions
    """Allow or deny an app's permissions: `camera: allow`, `all: deny`."""


class OpenLinkStep(BaseStep):
    """A step that opens a link."""

    open_link: Text
    """Open a URL or a deep link."""


class IncludeStep(BaseStep):
    """A step that runs another flow."""

    include: Inclusion
    """Run the steps of another file."""


Step = (
    DoStep
    | CheckStep
    | ReadStep
    | TapStep
    | LongPressStep
    | SeeStep
    | NotSeeStep
    | ScrollUntilStep
    | TypeStep
    | PressStep
    | SwipeStep
    | HideKeyboardStep
    | LaunchStep
    | StopStep
    | ClearStateStep
    | InstallStep
    | PermissionsStep
    | OpenLinkStep
    | IncludeStep
)
KINDS: dict[str, type[Step]] = {step.kind(): step for step in get_args(Step)}


def parse_step(data: object) -> Step:
    """A step from what a file has: `"hide_keyboard"`, `{"tap": "OK", "optional": True}`."""
    if isinstance(data, Step):
        return data
    if isinstance(data, str):
        if found := re.match(r"(\w+)\s*[:：]", data):
            raise ValueError(f"write `{found[1]}: ` with a plain colon and a space after it.")
        data = {data: None}
    if not isinstance(data, dict) or not data:
        raise ValueError("a step is a key and its value, such as `tap: OK`.")
    keys = [key for key in data if as_key(key) in KINDS]
    if len(keys) > 1:
        raise ValueError(f"`{keys[0]}` and `{keys[1]}` are two steps. Start each with `- `.")
    if not keys:
        key = next((key for key in data if as_key(key) not in BaseStep.model_fields), None)
        if key is None:
            raise ValueError("these options belong to no step. Remove the `- ` before them.")
        if as_key(key).startswith(("wait", "sleep")):
            raise ValueError(f"there is no `{key}` step: `see` and `not_see` wait for the screen.")
        raise UnknownKey(key, KINDS, "step")
    step, value = KINDS[as_key(keys[0])], data[keys[0]]
    if isinstance(value, dict) and step is not ReadStep:  # Maestro has the options in the map
        options = {key: item for key, item in value.items() if as_key(key) in BaseStep.model_fields}
        rest = {key: item for key, item in value.items() if key not in options}
        if rest and step is LaunchStep:
            raise ValueError("`launch` takes only an app. Put `stop` or `clear_state` before it.")
        data = {**options, **data, keys[0]: rest or None}
    return step.model_validate(data)
