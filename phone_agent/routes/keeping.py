"""Makes a route of a run that has succeeded, without what the run was told in confidence."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from phone_agent.actions import Finish, Launch
from phone_agent.memory import private
from phone_agent.perception import wording
from phone_agent.routes.confidences import without_confidences
from phone_agent.routes.sentences import refers_back
from phone_agent.routes.store import FORMAT, RememberedRoute
from phone_agent.routes.trail import TrailStep
from phone_agent.runs.store import StoredRun


def route_of(run: StoredRun, draft: Path, notes: list[str]) -> RememberedRoute | None:
    """The run's route, if it has one. The folder of copies is left with just its pictures."""
    task = run.started.task
    steps, credentials = without_confidences(run, [draft, run.folder])
    if len(steps) < 2 or (run.started.earlier and not stands_alone(task, steps)):
        return None
    last, ending = steps[-1].action, None
    if isinstance(last, Finish):
        ending = Finish(message=private.hide(last.message, credentials))
    steps[-1] = steps[-1].model_copy(update={"action": ending})

    draft.mkdir(mode=0o700, exist_ok=True)
    for picture in {*draft.iterdir()} - {draft / step.copy_name for step in steps}:
        picture.unlink()
    for step in steps:
        if not (draft / step.copy_name).exists():  # as for the steps before a resume
            shutil.copy(run.folder / step.frame, draft)
    at = datetime.fromtimestamp(run.records[0].at)
    task = private.hide(task, credentials)
    return RememberedRoute(version=FORMAT, run=run.id, task=task, at=at, notes=notes, steps=steps)


def stands_alone(task: str, steps: Sequence[TrailStep]) -> bool:
    """Whether a task in a conversation owes nothing to those before it.

    It must name the app that it opens, and point back at nothing.
    """
    first = steps[0].action
    names = [*(step.app for step in steps[1:2]), first.app if isinstance(first, Launch) else ""]
    names_its_app = any(wording.mentions(task, name) for name in names)
    return names_its_app and not refers_back(task)
