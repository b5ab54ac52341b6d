"""Stored action lists: what a model did on a task, and how to vary that task for a replay."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from phone_agent.actions import Action
from phone_agent.config.files import read_text
from phone_agent.core.errors import BadInput
from phone_agent.records import Intent
from phone_agent.runs.store import StoredRun


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Edit(_Strict):
    """A change to one value in MobileGym's state, or to one row of a list there."""

    path: str
    """Such as `apps.clock.alarms`."""
    where: dict[str, Any] = {}
    """Picks the row."""
    to: Any
    """The new value, or the row's new fields."""
    add: bool = False
    """Leave the row as it is, and put a changed copy of it at the top."""

    def patch(self, state: dict[str, Any]) -> dict[str, Any]:
        """What MobileGym's `set_state` takes."""
        keys, value = self.path.split("."), self.to
        if self.where:
            rows: Any = state
            for key in keys:
                rows = rows[key]
            chosen = next(row for row in rows if self.where.items() <= row.items())
            changed = chosen | self.to
            value = [changed, *rows] if self.add else [changed if r is chosen else r for r in rows]
        for key in reversed(keys):
            value = {key: value}
        return dict(value)


class ActionList(_Strict):
    version: Literal[1]
    task: str
    seed: int
    clock: datetime
    actions: list[Action]
    answers: list[str] = []
    """A regular expression for each value that the task reads, whose last group is the value."""
    secrets: dict[str, str] = {}
    """The values of the secrets that stand for the task's credentials in its flow."""
    other_values: dict[str, Any] = {}
    """Other values for those of the task's parameters that are typed."""
    changes: dict[Literal["row added", "already set", "row replaced"], list[Edit]] = {}

    @classmethod
    def of(cls, task: str, seed: int, run: StoredRun) -> "ActionList":
        actions = [record.action for record in run.records if isinstance(record, Intent)]
        clock = datetime.fromtimestamp(round(run.started.at))
        return cls(version=1, task=task, seed=seed, clock=clock, actions=actions)

    def save(self, folder: Path) -> None:
        """One action to a line."""
        head = self.model_dump_json(indent=1, exclude={"actions"}, exclude_defaults=True)
        actions = ",\n".join(f"  {one.model_dump_json(exclude_none=True)}" for one in self.actions)
        folder.mkdir(parents=True, exist_ok=True)
        text = f'{head[:-2]},\n "actions": [\n{actions}\n ]\n}}\n'
        (folder / f"{self.task}.json").write_text(text, "utf-8")


def load_all(folder: Path) -> dict[str, ActionList]:
    found = {}
    for path in sorted(folder.glob("*.json")):
        try:
            one = ActionList.model_validate_json(read_text(path))
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise BadInput(f"{path} is not an action list: {place} {problem['msg']}.") from None
        found[one.task] = one
    if not found:
        raise BadInput(f"{folder} has no action lists. `score` writes them to OUT/actions.")
    return found
