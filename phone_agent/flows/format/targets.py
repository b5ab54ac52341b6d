"""The ways in which a flow names something on the screen."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from phone_agent.flows.format.fields import AnyText, Direction, Part, Text
from phone_agent.language import joined, tr

SIDES = ("below", "above", "left_of", "right_of", "in_row_of")
KIN = ("child_of", "parent_of")
_STATE_WORDS = {
    "checked": (tr("checked"), tr("not checked")),
    "enabled": (tr("enabled"), tr("not enabled")),
    "focused": (tr("focused"), tr("not focused")),
    "selected": (tr("selected"), tr("not selected")),
}
STATES = tuple(_STATE_WORDS)
SPOT = re.compile(r"(\d*\.?\d+) *(%?) *, *(\d*\.?\d+) *\2")


def state_in_words(key: str, holds: bool) -> str:
    when_on, when_off = _STATE_WORDS[key]
    return when_on if holds else when_off


def _placed(key: str, other: "Target") -> str:
    return {
        "below": tr("below {other}", other=other),
        "above": tr("above {other}", other=other),
        "left_of": tr("left of {other}", other=other),
        "right_of": tr("right of {other}", other=other),
        "in_row_of": tr("in row of {other}", other=other),
        "child_of": tr("child of {other}", other=other),
        "parent_of": tr("parent of {other}", other=other),
    }[key]


def _spot(text: str) -> str:
    found = SPOT.fullmatch(text)
    if "{{" not in text and (not found or (found[2] and max(map(float, found.group(1, 3))) > 100)):
        raise ValueError(
            tr('a point is `"50%, 90%"`, with at most 100%, or `"540, 1200"` in pixels.')
        )
    return text


Spot = Annotated[Text, AfterValidator(_spot)]


class Target(Part):
    """Something to find on the screen."""

    short = "text"
    text: Text | None = None
    """Text on the screen, or a control's description."""
    pattern: Text | None = None
    """A regular expression that matches the whole of a text or description."""
    id: Text | None = None
    """A resource id, with or without its package."""
    id_pattern: Text | None = None
    """A regular expression that matches the whole of a resource id."""
    index: int | None = Field(default=None, ge=0)
    """Which of several matches, counted from 0 in reading order."""
    from_end: bool = False
    """Count the index from the last match."""
    exact: bool = False
    """Match only the whole of a text, never some of its words."""
    below: "Target | None" = None
    above: "Target | None" = None
    left_of: "Target | None" = None
    right_of: "Target | None" = None
    in_row_of: "Target | None" = None
    """Level with this, or on the same card of a list."""
    child_of: "Target | None" = None
    """Anywhere inside this node of the UI tree."""
    parent_of: "Target | None" = None
    """Directly above this node of the UI tree."""
    containing: Annotated[
        list["Target"], BeforeValidator(lambda one: one if isinstance(one, list) else [one])
    ] = Field(default=[])
    """With all of these somewhere inside it."""
    checked: bool | None = None
    enabled: bool | None = None
    focused: bool | None = None
    selected: bool | None = None
    point: Spot | None = None
    """Where to touch: within the match, or on the screen if nothing else is given."""

    @model_validator(mode="after")
    def _names_something(self) -> "Target":
        if not self.is_sought and not self.point:
            raise ValueError(tr("give a `text` or an `id` to look for."))
        if self.text and self.pattern:
            raise ValueError(tr("give a `text` or a `pattern`, not both."))
        if not all(other.is_sought for other in self.others()):
            raise ValueError(tr("a `point` alone cannot be a neighbour."))
        return self

    def others(self) -> Iterator["Target"]:
        """The targets by which this one is placed."""
        yield from filter(None, (getattr(self, key) for key in (*SIDES, *KIN)))
        yield from self.containing

    @property
    def states(self) -> dict[str, bool]:
        return {key: state for key in STATES if (state := getattr(self, key)) is not None}

    @property
    def is_sought(self) -> bool:
        """Whether it names more than a point."""
        return bool(self.text or self.pattern or self.is_a_node or any(self.others()))

    @property
    def is_a_node(self) -> bool:
        """Whether only the UI tree can have it."""
        kin = self.child_of or self.parent_of or self.containing
        return bool(self.id or self.id_pattern or self.states or kin)

    def __str__(self) -> str:
        words, ids = self.text or self.pattern, self.id or self.id_pattern
        placed = ((key, getattr(self, key)) for key in (*SIDES, *KIN))
        parts = [
            f'"{words}"' if words else "",
            f"id {ids}" if ids else "",
            *(state_in_words(key, state) for key, state in self.states.items()),
            *(_placed(key, other) for key, other in placed if other),
            *(tr("containing {other}", other=other) for other in self.containing),
            "" if self.index is None else tr("index {index}", index=self.index),
            tr("at {point}", point=self.point) if self.point else "",
        ]
        return joined(tr(", "), filter(None, parts))


def _sought(target: Target) -> Target:
    if not target.is_sought:
        raise ValueError(tr("a `point` is always there. Give a `text` or an `id` to look for."))
    return target


Sought = Annotated[Target, AfterValidator(_sought)]


class FarTarget(Target):
    """A target that may have to be scrolled to."""

    direction: Direction = "down"
    """Where the target lies."""
    centre: bool = False
    """Then bring it to the middle of the screen."""

    @model_validator(mode="after")
    def _is_sought(self) -> "FarTarget":
        _sought(self)
        return self


class Condition(Part):
    """What the screen must show, or not show, for a step to run."""

    short = "see"
    see: Sought | None = None
    not_see: Sought | None = None
    value: AnyText | None = None
    """A {{name}} that must not be empty, 0, false, null or undefined."""

    @model_validator(mode="after")
    def _asks_something(self) -> "Condition":
        if not self.see and not self.not_see and self.value is None:
            raise ValueError(tr("`when` needs `see` or `not_see`."))
        return self
