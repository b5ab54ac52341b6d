"""Records a task from its action list, and replays the recording under changed conditions."""

import json
import re
import shutil
import sys
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from PIL.Image import Image

from gym.action_lists import ActionList, Edit
from gym.browser import Gym, Trial
from gym.command import Attempt, attempt
from phone_agent.flows.format.loading import load_flow
from phone_agent.perception import ocr
from phone_agent.sandbox.endpoint import Body, Endpoint, Fault, Reply, image_of, text_of

ON_DATE = Path(__file__).parents[1] / "on_date.py"
LATER = timedelta(days=9, hours=-5, minutes=17)  # another weekday, and another time of day
IDLE_MINUTES = 7  # from the set-up to a later replay, so that "3 minutes ago" reads otherwise


class StandIn:
    """Takes the model's place: it gives the stored actions in turn, and reads stored answers."""

    def __init__(self, stored: ActionList, acts: bool) -> None:
        self._actions, self._answers = iter(stored.actions if acts else ()), stored.answers

    def __call__(self, request: Body) -> Reply:
        if "tools" in request:
            return next(self._actions, Fault(400, "The action list has no more actions."))
        schema, image = re.search(r"\{.*\}", text_of(request), re.S), image_of(request)
        wanted = json.loads(schema[0])["properties"] if schema and image else {}
        found = self.answers_in(image) if image and wanted else []
        return dict.fromkeys(wanted) | dict(zip(wanted, found, strict=False))

    def answers_in(self, image: Image) -> list[str]:
        shown = " ".join(line.text for line in ocr.read(image)) if self._answers else ""
        matches = filter(None, (re.search(answer, shown) for answer in self._answers))
        return [match[match.lastindex or 0] for match in matches]


@dataclass(frozen=True)
class Replays:
    gym: Gym
    lists: dict[str, ActionList]
    folder: Path
    limit: float

    async def of(self, task: str) -> AsyncIterator[Attempt]:
        """The recording, and if that passes, each replay of it."""
        stored, folder = self.lists[task], self.folder / task
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted try left
        flow, trial = folder / "task.flow.yaml", Trial(task, stored.seed, clock=stored.clock)
        recorded, values = await self._run(trial, "recorded", ["run", "--save", str(flow)])
        yield recorded
        if recorded.result == "passed":
            for name, varied, flags in _variants(stored, trial, values, load_flow(flow).params):
                yield (await self._run(varied, name, ["replay", str(flow), "--no-heal", *flags]))[0]

    async def _run(
        self, trial: Trial, variant: str, arguments: list[str]
    ) -> tuple[Attempt, dict[str, Any]]:
        records = arguments[0] == "run"
        secrets = {} if records else self.lists[trial.task].secrets
        async with self.gym.episode(trial) as episode:
            with Endpoint(StandIn(self.lists[trial.task], acts=records)) as model:
                flags = ["--json", "--base-url", model.url, "--model", "stand-in"]
                flags += ["--dialect", "tools", *["--", episode.goal] * records]
                command = [sys.executable, str(ON_DATE), str(trial.clock), *arguments, *flags]
                done = await attempt(
                    trial.task, episode, command, self.folder / trial.task, self.limit, secrets
                )
        return done.model_copy(update={"variant": variant, "cost": 0}), episode.values


def _variants(
    stored: ActionList, trial: Trial, values: dict[str, Any], params: dict[str, str | None]
) -> Iterator[tuple[str, Trial, list[str]]]:
    """`values` are the task's parameters, and `params` those of the saved flow."""
    trial = replace(trial, values=values)
    yield "at once", trial, []
    yield "later", replace(trial, clock=stored.clock + LATER, change=_let_time_pass), []
    if stored.other_values:
        new = {str(values[name]): value for name, value in stored.other_values.items()}
        flags = [f"--set={name}={new[old]}" for name, old in params.items() if old in new]
        yield "other values", replace(trial, values=values | stored.other_values), flags
    for name, edits in stored.changes.items():
        yield name, replace(trial, change=partial(_apply, edits)), []


async def _apply(edits: list[Edit], env: Any) -> None:
    for edit in edits:
        await env.set_state(edit.patch(await env.get_state()))


async def _let_time_pass(env: Any) -> None:
    skip = "ms => __SIM_TIME__.setSimulatedTime(__SIM_TIME__.now() + ms)"
    await env.page.evaluate(skip, IDLE_MINUTES * 60_000)
