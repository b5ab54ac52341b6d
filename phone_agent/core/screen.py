"""One moment of a phone's screen, and the things on it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from PIL.Image import Image

from phone_agent.actions import GRID, Point
from phone_agent.language import tr

HOME = "System Home"
"""The app's name while the launcher is in front, as AutoGLM-Phone knows it."""


def for_people(app: str) -> str:
    """The app in front, to show to a person. AutoGLM knows the home screen only in English."""
    return tr("System Home") if app == HOME else app


_Same = TypeVar("_Same", bound="Rectangle")


class Rectangle(NamedTuple):
    """Four sides in some unit. Each unit has a subclass, so the type checker keeps them apart."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def gaps(self, point: Point) -> tuple[float, float]:
        """How far outside the point is, across and down."""
        x, y = point
        return max(self.left - x, 0, x - self.right), max(self.top - y, 0, y - self.bottom)

    def distance(self, point: Point) -> float:
        """The larger of the two gaps."""
        return max(self.gaps(point))

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def contains(self: _Same, other: _Same) -> bool:
        return self.holds(other[:2]) and self.holds(other[2:])

    def overlaps(self: _Same, other: _Same) -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom


class Box(Rectangle):
    """A rectangle on the action grid, which runs from 0 to `GRID` both ways on any screen."""

    def within(self, image: Image) -> tuple[int, int, int, int]:
        """The same rectangle in an image of the whole screen, as Pillow takes it."""
        x, y = image.width / GRID, image.height / GRID
        return round(self[0] * x), round(self[1] * y), round(self[2] * x), round(self[3] * y)


WHOLE = Box(0, 0, GRID, GRID)


@dataclass(frozen=True)
class Element:
    """A line of text read from the picture, or a node of the UI tree, which knows the rest."""

    text: str
    box: Box
    id: str = ""
    description: str = ""
    clickable: bool = False
    editable: bool = False
    focused: bool = False
    password: bool = False
    checked: bool | None = None
    """None for what is no switch or tick box."""
    enabled: bool = True
    selected: bool = False
    depth: int = 0
    """How many nodes of the tree stand above it."""


@dataclass(frozen=True, eq=False)
class Screen:
    """One picture of the phone's screen, with the app that is in front."""

    image: Image
    """RGB, secrets masked: what may be sent and stored. From the stream, it is not full size."""
    package: str = ""
    app: str = ""
    """The name that the model knows the foreground app by."""
    changed: bool | None = None
    """Whether the screen reacted to the action just before it, if there was one."""
    blocked: Literal["secure", "locked"] | None = None
    unmasked: Image | None = None
    """The frame as captured, where `image` has a mask. It is for comparing frames alone."""
