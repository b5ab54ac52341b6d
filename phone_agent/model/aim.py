"""One tap on one frame: whether the model, read in this dialect, hits what it is asked to."""

import math
import time
from dataclasses import dataclass

from phone_agent.actions import GRID, Action, Point, Tap
from phone_agent.core.errors import NoUsableReply
from phone_agent.core.screen import Box, Screen
from phone_agent.language import joined, tr
from phone_agent.model.decider import ModelDecider
from phone_agent.model.dialects import dialects_that_read
from phone_agent.model.messages import clip
from phone_agent.model.models import Models
from phone_agent.perception.observation import Observation


@dataclass(frozen=True)
class Aim:
    """Whether a model's tap hit its target, and that in a sentence."""

    hit: bool
    summary: str


def try_aim(models: Models, screen: Screen, task: str, target: Box) -> Aim:
    """One paid call. After a miss, the same reply is read in the other dialects."""
    models.check()
    began = time.monotonic()
    try:
        dialect, reply, size = ModelDecider(models).sample(Observation(task, screen))
    except NoUsableReply as error:
        return Aim(False, str(error))
    seconds, readings = time.monotonic() - began, dialects_that_read(reply, size)
    action = readings.get(dialect.name.lower())
    hit = _hits(action, target)
    if isinstance(action, Tap):
        distance = math.dist(_pixels(action.point, screen), _pixels(target.centre, screen))
        found = tr(
            "Its tap hit, {distance:.0f} px from the target's centre"
            if hit
            else "Its tap missed, {distance:.0f} px from the target's centre",
            distance=distance,
        )
    elif action:
        found = tr("It answered {action} instead of tapping", action=action)
    else:
        found = tr("Its reply could not be read: {reply!r}", reply=clip(reply, 200))
    summary = tr(
        "{found} (dialect {dialect}, {seconds:.1f} s).",
        found=found,
        dialect=dialect.name,
        seconds=seconds,
    )
    if not hit:
        better = [name for name, other in readings.items() if _hits(other, target)]
        summary += (
            tr(
                " Read as {dialects} it hits: try --dialect {best}.",
                dialects=joined(tr(" or "), better),
                best=better[0],
            )
            if better
            else tr(" Check --dialect; if the server shrinks images, set PHONE_AGENT_MAX_PIXELS.")
        )
    return Aim(hit, summary)


def _hits(action: Action | None, target: Box) -> bool:
    return isinstance(action, Tap) and target.holds(action.point)


def _pixels(point: Point, screen: Screen) -> Point:
    return point[0] * screen.image.width / GRID, point[1] * screen.image.height / GRID
