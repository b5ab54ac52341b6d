"""Notices a model that goes in circles: it is warned first, and then stopped.

A step makes progress if it changes the screen, unless the same action led to that very screen
before or the screen keeps coming back. So a long scroll and a counter are progress, and so is
backing out through known pages.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from phone_agent.actions import Action, Drag, Swipe, Touch
from phone_agent.config.prompts import render
from phone_agent.core.errors import WentInCircles
from phone_agent.core.protocols import Step
from phone_agent.core.screen import Screen
from phone_agent.guards.base import Guard
from phone_agent.language import tr
from phone_agent.perception.frames import difference, sketch

IDLE_STEPS = 5
REPEATS = 2
VISITS = 3
STEPS_AFTER_WARNING = 4
REMEMBERED = 16
NEAR = 40  # on the grid


class RepetitionGuard(Guard):
    """Counts the model's steps that make no progress."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._arrivals: deque[tuple[Action, NDArray[np.uint8]]] = deque(maxlen=REMEMBERED)
        self._judged = self._idle = self._repeats = self._warnings = 0

    def watch(self, screen: Screen, history: Sequence[Step]) -> str | None:
        if not history or history[-1].source != "model" or history[-1].number == self._judged:
            return None
        step, now = history[-1], sketch(screen.image)
        self._judged = step.number
        still = screen.changed is False
        earlier = [
            action for action, then in self._arrivals if not difference(now, then.astype(now.dtype))
        ]
        if still and self._idle:  # a playing video makes each frame new, but nothing reacted
            earlier.append(self._arrivals[-1][0])
        self._arrivals.append((step.action, now.astype(np.uint8)))  # half the memory
        repeat = any(_alike(action, step.action) for action in earlier)
        moved = screen.changed or (screen.changed is None and step.ok and not earlier)
        if moved and not repeat and len(earlier) < VISITS:
            self._idle = self._repeats = self._warnings = 0
            return None

        self._idle += 1
        self._repeats += repeat and step.action.kind != "wait"
        if self._repeats < REPEATS and self._idle < IDLE_STEPS:
            return None
        self._warnings += 1
        if self._warnings > STEPS_AFTER_WARNING:
            raise WentInCircles(
                tr(
                    "The task is not finished: the model went in circles for {n} steps, and a "
                    "warning did not help.",
                    n=self._idle,
                )
            )
        return render("loop#circling", self._lang)


def _alike(a: Action, b: Action) -> bool:
    if a.kind == b.kind and isinstance(a, Touch) and isinstance(b, Touch):
        return all(math.dist(*pair) <= NEAR for pair in zip(_points(a), _points(b), strict=True))
    return a == b


def _points(touch: Touch) -> list[tuple[float, float]]:
    return [touch.start, touch.end] if isinstance(touch, Swipe | Drag) else [touch.point]
