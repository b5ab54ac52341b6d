"""The steps of a flow. These models are the format: they check a file and give its JSON Schema."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from phone_agent.flows.format.base_step import BaseStep
from phone_agent.flows.format.device_steps import DeviceStep, LaunchStep
from phone_agent.flows.format.fields import (
    AnyText,
    Count,
    Direction,
    KeyName,
    Name,
    Nothing,
    Part,
    Text,
    Timeout,
    UnknownKey,
    Written,
)
from phone_agent.flows.format.source import as_key
from phone_agent.flows.format.targets import Condition, FarTarget, Sought, Spot, Target
from phone_agent.language import tr


class Inclusion(Part):
    """Another flow file, with the values to run it with."""

    short = "file"
    file: Written
    """Relative to this flow."""
    params: dict[Name, AnyText] = Field(default={})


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

    times: Count = 1
    """How often to tap the place where it was found."""
    tap: Target
    """Wait for this and tap it."""


class DoubleTapStep(BaseStep):
    """A step that taps a target twice."""

    double_tap: Target
    """Wait for this and tap it twice, quickly."""


class LongPressStep(BaseStep):
    """A step that holds a target."""

    long_press: Target
    """Wait for this and hold it."""


class SeeStep(BaseStep):
    """A step that expects a target."""

    see: Sought
    """Wait until this is on the screen."""


class NotSeeStep(BaseStep):
    """A step that expects a target to be absent."""

    not_see: Sought
    """Wait until this is not on the screen."""


class ScrollUntilStep(BaseStep):
    """A step that scrolls to a target."""

    scroll_until: FarTarget
    """Scroll until this is on the screen."""


class TypeStep(BaseStep):
    """A step that types."""

    type: AnyText
    """Replace the text of the focused field."""


class AppendStep(BaseStep):
    """A step that adds text."""

    append: AnyText
    """Type at the focused field's cursor, and keep what is there."""


class MadeUp(Part):
    """A text that is made up anew on each run."""

    short = "kind"
    kind: Literal["text", "number", "email", "person", "city", "country", "color"]
    length: Count = 8
    """Of a text or a number."""


class AppendRandomStep(BaseStep):
    """A step that adds a random text."""

    append_random: MadeUp
    """Type a made-up text at the focused field's cursor."""


class EraseStep(BaseStep):
    """A step that deletes text."""

    erase: Count = 50
    """Delete this many characters before the cursor."""


class CopyStep(BaseStep):
    """A step that takes values from the screen with no model."""

    copy_text: dict[Name, Sought] = Field(min_length=1)
    """Names, and the target whose whole text each is to hold."""


class SetStep(BaseStep):
    """A step that gives names their values."""

    set: dict[Name, AnyText] = Field(min_length=1)
    """Names, and their values for later steps."""


class Picture(Part):
    """A PNG file, and the part of the screen that it shows."""

    short = "file"
    file: Text
    of: Sought | None = None
    """Only this, not the whole screen."""


class StoredPicture(Picture):
    """A picture to compare the screen with."""

    match: float = Field(default=99.5, ge=0, le=100)
    """The share of the pixels that must be alike, in per cent."""


class ScreenshotStep(BaseStep):
    """A step that takes a screenshot."""

    screenshot: Picture
    """Write the screen to this file."""


class LooksLikeStep(BaseStep):
    """A step that expects a picture."""

    looks_like: StoredPicture
    """Wait until the screen is like this file."""


class SettleStep(BaseStep):
    """A step that waits out a long animation."""

    settle: Nothing = None
    """Wait until nothing moves, or until the timeout. It never fails."""


class PressStep(BaseStep):
    """A step that presses a key."""

    press: KeyName
    """Press a key."""


class Stroke(Part):
    """A finger's way across the screen."""

    short = "direction"
    direction: Direction | None = None
    origin: Target | None = Field(default=None, alias="from")
    """What the finger starts on."""
    start: Spot | None = None
    end: Spot | None = None
    duration: Timeout | None = None

    @model_validator(mode="after")
    def _has_one_way(self) -> "Stroke":
        by_points = self.start and self.end and not self.direction and not self.origin
        if not by_points and (not self.direction or self.start or self.end):
            raise ValueError(tr("a swipe needs either a `direction`, or a `start` and an `end`."))
        return self


class SwipeStep(BaseStep):
    """A step that swipes."""

    swipe: Stroke
    """Move a finger this way across the screen."""


class IncludeStep(BaseStep):
    """A step that runs another flow."""

    include: Inclusion
    """Run the steps of another file."""


class Block(Part):
    """Steps that are written inside another."""

    params: dict[Name, AnyText] = Field(default={})
    """Values for these steps alone."""
    steps: Annotated[
        list[Annotated["Step", BeforeValidator(lambda step: parse_step(step))]],
        PlainSerializer(lambda steps: [step.written() for step in steps]),
    ] = Field(default=[])

    @model_validator(mode="before")
    @classmethod
    def _from_a_list(cls, data: Any) -> Any:
        return {"steps": data} if isinstance(data, list) else {} if data is None else data


class Rounds(Block):
    """Steps, and how often to run them."""

    times: Count | None = None
    condition: Condition | None = Field(default=None, alias="while")

    @model_validator(mode="after")
    def _ends(self) -> "Rounds":
        if self.times is None and not self.condition:
            raise ValueError(tr("`repeat` needs `times` or `while`."))
        return self


class Tries(Block):
    """Steps, and how often they may start again."""

    retries: int = Field(default=1, ge=0, le=10)


class GroupStep(BaseStep):
    """A step that holds others, so that they share its options."""

    group: Block
    """Run these steps."""


class RepeatStep(BaseStep):
    """A step that runs others again and again."""

    repeat: Rounds
    """Run these steps so many times, or while a condition holds."""


class RetryStep(BaseStep):
    """A step that starts others again if one fails."""

    retry: Tries
    """Run these steps, and again from the first if one fails."""


BlockStep = GroupStep | RepeatStep | RetryStep
NamingStep = ReadStep | CopyStep | SetStep
"""The steps whose map has the flow's own names as its keys."""
Step = (
    DoStep
    | CheckStep
    | NamingStep
    | TapStep
    | DoubleTapStep
    | LongPressStep
    | SeeStep
    | NotSeeStep
    | ScrollUntilStep
    | TypeStep
    | AppendStep
    | AppendRandomStep
    | EraseStep
    | PressStep
    | SwipeStep
    | ScreenshotStep
    | LooksLikeStep
    | SettleStep
    | DeviceStep
    | IncludeStep
    | BlockStep
)
KINDS: dict[str, type[Step]] = {step.kind(): step for step in get_args(Step)}


def parse_step(data: object) -> Step:
    """A step from what a file has: `"hide_keyboard"`, `{"tap": "OK", "optional": True}`."""
    if isinstance(data, Step):
        return data
    if isinstance(data, str):
        if found := re.match(r"(\w+)\s*[:：]", data):
            raise ValueError(
                tr("write `{key}: ` with a plain colon and a space after it.", key=found[1])
            )
        data = {data: None}
    if not isinstance(data, dict) or not data:
        raise ValueError(tr("a step is a key and its value, such as `tap: OK`."))
    keys = [key for key in data if as_key(key) in KINDS]
    if len(keys) > 1:
        raise ValueError(
            tr(
                "`{first}` and `{second}` are two steps. Start each with `- `.",
                first=keys[0],
                second=keys[1],
            )
        )
    if not keys:
        key = next((key for key in data if as_key(key) not in BaseStep.model_fields), None)
        if key is None:
            raise ValueError(tr("these options belong to no step. Remove the `- ` before them."))
        if as_key(key).startswith(("wait", "sleep")):
            raise ValueError(
                tr("there is no `{key}` step: `see` and `not_see` wait for the screen.", key=key)
            )
        raise UnknownKey(key, KINDS, tr("step"))
    step, value = KINDS[as_key(keys[0])], data[keys[0]]
    if isinstance(value, dict) and not issubclass(step, NamingStep):  # options may be in the map
        names = step.model_fields.keys() - {step.kind()}
        options = {key: item for key, item in value.items() if as_key(key) in names}
        rest = {key: item for key, item in value.items() if key not in options}
        if rest and step is LaunchStep:
            raise ValueError(
                tr("`launch` takes only an app. Put `stop` or `clear_state` before it.")
            )
        data = {**options, **data, keys[0]: rest or None}
    if step is EraseStep and data[keys[0]] is None:
        data = {key: item for key, item in data.items() if key != keys[0]}
    return step.model_validate(data)


for _model in (Block, Rounds, Tries, *get_args(BlockStep)):
    _model.model_rebuild()
