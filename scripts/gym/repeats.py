"""Does a task from its action list, and again in the same data folder, where its route now is."""

import shutil
import sys
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image

from gym.action_lists import ActionList
from gym.browser import Trial
from gym.command import Attempt, attempt
from gym.replays import ON_DATE, Replays, StandIn
from phone_agent.actions import Action, Finish, Type
from phone_agent.sandbox.endpoint import Body, Endpoint, Fault, Reply, image_of, text_of


@dataclass
class FirstRun:
    """What the stand-in saw when it did the whole task."""

    pictures: list[Image.Image] = field(default_factory=list)
    """Those on which it was asked for each action."""
    answers: list[str] = field(default_factory=list)
    """What the last one showed."""


class JoiningStandIn:
    """A stand-in that can be handed a task midway. Like a model, it has only its requests.

    It begins with the action whose picture in the first run is most like today's, but after any
    text that its history shows as typed, and goes on in order. It says done only on a screen that
    is most like the last one, with the answer that this shows. `swaps` are today's values.
    """

    def __init__(self, stored: ActionList, first: FirstRun, swaps: Mapping[str, str]) -> None:
        self._actions = [_with_values(action, swaps) for action in stored.actions]
        self._reader = StandIn(stored, acts=False)
        self._first, self._is_first = first, not first.pictures
        self._next: int | None = 0 if self._is_first else None

    def __call__(self, request: Body) -> Reply:
        if "tools" not in request or not (image := image_of(request)):
            return self._reader(request)
        picture = image.convert("RGB").resize((180, 400), Image.Resampling.BOX)
        if self._is_first:
            self._first.pictures.append(picture)
        gaps = [np.abs(np.asarray(one, int) - picture).mean() for one in self._first.pictures]
        first = self._first_open(request)
        likest = first + int(np.argmin(gaps[first:]))
        at = likest if self._next is None else self._next
        self._next = at + 1
        if at >= len(self._actions):
            return Fault(400, "The action list has no more actions.")
        if not isinstance(action := self._actions[at], Finish):
            return action
        if gaps[-1] > gaps[likest]:
            return Finish(message="This is not how the task ends.", success=False)
        answers = self._reader.answers_in(image)
        if self._is_first:
            self._first.answers = answers
        if len(answers) < len(self._first.answers):
            return Finish(message="The answer is not on this screen.", success=False)
        return _with_values(action, dict(zip(self._first.answers, answers, strict=False)))

    def _first_open(self, request: Body) -> int:
        """The action after the last text that has been typed."""
        told = "" if self._is_first else text_of(request)
        texts = ((at, one.text) for at, one in enumerate(self._actions) if isinstance(one, Type))
        return max((at + 1 for at, text in texts if f"type(text={text})" in told), default=0)


def _with_values(action: Action, swaps: Mapping[str, str]) -> Action:
    for old, new in swaps.items():
        if isinstance(action, Type):
            action = Type(text=action.text.replace(old, new))
        elif isinstance(action, Finish):
            action = Finish(message=action.message.replace(old, new), success=action.success)
    return action


class Repeats(Replays):
    async def of(self, task: str) -> AsyncIterator[Attempt]:
        """The first run, and if that passes, a repeat and one with the list's other values."""
        stored, seen = self.lists[task], FirstRun()
        shutil.rmtree(self.folder / task, ignore_errors=True)  # what an interrupted try left
        trial = Trial(task, stored.seed, clock=stored.clock)
        first, values = await self._ask(trial, "first run", JoiningStandIn(stored, seen, {}))
        yield first
        if first.result != "passed":
            return
        for variant, others in ("repeat", {}), ("other values", stored.other_values):
            if others or variant == "repeat":
                swaps = {str(values[name]): str(value) for name, value in others.items()}
                model = JoiningStandIn(stored, seen, swaps)
                yield (await self._ask(replace(trial, values=values | others), variant, model))[0]

    async def _ask(
        self, trial: Trial, variant: str, stand_in: JoiningStandIn
    ) -> tuple[Attempt, dict[str, Any]]:
        async with self.gym.episode(trial) as episode:
            with Endpoint(stand_in) as model:
                command = [sys.executable, str(ON_DATE), str(trial.clock), "run", "--json"]
                command += ["--base-url", model.url, "--model", "stand-in", "--dialect", "tools"]
                home, line = self.folder / trial.task, [*command, "--", episode.goal]
                done = await attempt(trial.task, episode, line, home, self.limit, memory=True)
        return done.model_copy(update={"variant": variant, "cost": 0}), episode.values
