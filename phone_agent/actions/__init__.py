"""What a phone can be asked to do.

Points are on a grid of 0 to 1000 along each side, whatever the screen. Only the device layer
knows pixels. An action is one touch or one key, so that the guards see each of them.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from phone_agent.language import Phrase, joined, relayed, tr

GRID = 1000
Coordinate = Annotated[float, Field(ge=0, le=GRID)]
Point = tuple[Coordinate, Coordinate]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Key = Literal["back", "home", "enter", "menu", "recents", "volume_up", "volume_down"]
FocusKey = Literal["tab", "escape"]
PhoneMode = Literal["dark_mode", "airplane_mode"]
Orientation = Literal["portrait", "landscape_left", "upside_down", "landscape_right"]


class _Action(BaseModel):
    """What all actions share: they never change, and read as one line."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @property
    def verb(self) -> str:
        return relayed(type(self).__name__)

    def __str__(self) -> str:
        """One line for people, such as `Tap (500, 320)`."""
        fields = self.model_dump(exclude={"kind"}, exclude_defaults=True)
        return joined(" ", [self.verb, *(_show(name, value) for name, value in fields.items())])

    def named(self, label: str) -> str:
        """The same with the name of what it touched, if that is known: `Tap Add to cart`."""
        return self.verb + " " + label if label else str(self)


def _show(field: str, value: object) -> str:
    if isinstance(value, tuple):
        return "({:.0f}, {:.0f})".format(*value)
    if isinstance(value, float):
        return tr("{seconds:g} s", seconds=value)
    if field in ("key", "mode", "orientation"):
        return Phrase(repr(value), relayed(value).cn)
    if field == "on":
        return Phrase(repr(value), tr("on" if value else "off").cn)
    return Phrase(repr(value), tr("failed").cn) if field == "success" else repr(value)


class Launch(_Action):
    """Open an app by its name, alias or package."""

    kind: Literal["launch"] = "launch"
    app: str = Field(min_length=1)


class Tap(_Action):
    """Tap a point. A `warning` means that the model itself wants a person to agree first."""

    kind: Literal["tap"] = "tap"
    point: Point
    warning: str | None = None


class DoubleTap(_Action):
    """Tap a point twice in quick succession."""

    kind: Literal["double_tap"] = "double_tap"
    point: Point


class LongPress(_Action):
    """Hold a finger on a point."""

    kind: Literal["long_press"] = "long_press"
    point: Point
    seconds: Seconds = 0.8


class Swipe(_Action):
    """Move a finger from one point to another, as for scrolling."""

    kind: Literal["swipe"] = "swipe"
    start: Point
    end: Point


class Drag(_Action):
    """Hold until the thing under the finger lifts, then move it."""

    kind: Literal["drag"] = "drag"
    start: Point
    end: Point


class Type(_Action):
    """Replace the text of the focused field. It never submits: that is `Press(key="enter")`."""

    kind: Literal["type"] = "type"
    text: str


class Press(_Action):
    """Press one of the phone's keys."""

    kind: Literal["press"] = "press"
    key: Key


class Wait(_Action):
    """Do nothing for a while."""

    kind: Literal["wait"] = "wait"
    seconds: Seconds = 1.0


# Flows alone ask for the actions from here to `OpenLink`: no dialect gives them to a model.


class Append(Type):
    """Add text at the focused field's cursor. To the guards it is typing like any other."""

    kind: Literal["append"] = "append"  # type: ignore[assignment]


class TimedSwipe(Swipe):
    """A swipe that takes a given time, so that a quick one flings."""

    kind: Literal["timed_swipe"] = "timed_swipe"  # type: ignore[assignment]
    seconds: Seconds


class Erase(_Action):
    """Delete characters before the focused field's cursor."""

    kind: Literal["erase"] = "erase"
    count: int = Field(ge=0)


class MoveFocus(_Action):
    """Press a key that moves or drops the focus, and so can press no control."""

    kind: Literal["move_focus"] = "move_focus"
    key: FocusKey


class SetMode(_Action):
    """Turn one of the phone's modes on or off."""

    kind: Literal["set_mode"] = "set_mode"
    mode: PhoneMode
    on: bool


class Rotate(_Action):
    """Turn the screen, and keep it so."""

    kind: Literal["rotate"] = "rotate"
    orientation: Orientation


class AddMedia(_Action):
    """Put a picture or a video of this computer in the phone's gallery."""

    kind: Literal["add_media"] = "add_media"
    path: str


class KillApp(_Action):
    """End an app's process if it is in the background, as Android does when memory is short."""

    kind: Literal["kill_app"] = "kill_app"
    app: str


class HideKeyboard(_Action):
    """Close the on-screen keyboard, if it is open."""

    kind: Literal["hide_keyboard"] = "hide_keyboard"


class StopApp(_Action):
    """Force an app to stop."""

    kind: Literal["stop_app"] = "stop_app"
    app: str


class ClearState(_Action):
    """Delete an app's data."""

    kind: Literal["clear_state"] = "clear_state"
    app: str


class Install(_Action):
    """Install an APK file of this computer."""

    kind: Literal["install"] = "install"
    path: str


class SetPermissions(_Action):
    """Grant (true) or revoke (false) permissions, named like `camera`, in full, or `all`."""

    kind: Literal["set_permissions"] = "set_permissions"
    app: str
    permissions: dict[str, bool]


class OpenLink(_Action):
    """Open a URL or a deep link."""

    kind: Literal["open_link"] = "open_link"
    url: str


# The loop does the rest itself, without the phone.


class TakeOver(_Action):
    """Hand the phone to a person, for a login or a check, and then go on."""

    kind: Literal["take_over"] = "take_over"
    message: str = ""


class Ask(_Action):
    """Have a person choose or answer. With no question, the decider's thinking is shown."""

    kind: Literal["ask"] = "ask"
    question: str = ""


class Note(_Action):
    """Remember the page."""

    kind: Literal["note"] = "note"
    message: str = ""


class Summarize(_Action):
    """Have a model sum up the page and the notes."""

    kind: Literal["summarize"] = "summarize"
    instruction: str


class Finish(_Action):
    """End the task, with an answer or with the reason why it failed."""

    kind: Literal["finish"] = "finish"
    message: str = ""
    success: bool = True


Touch = Tap | DoubleTap | LongPress | Swipe | Drag
Drastic = ClearState | Install | SetPermissions | SetMode | Rotate | AddMedia
"""What changes the phone beyond the run."""
Upkeep = (
    Append | TimedSwipe | Erase | MoveFocus | HideKeyboard | StopApp | KillApp | OpenLink | Drastic
)
"""What only a flow may ask for."""
PhoneAction = Touch | Launch | Type | Press | Wait | Upkeep
Action = Annotated[
    PhoneAction | TakeOver | Ask | Note | Summarize | Finish, Field(discriminator="kind")
]
