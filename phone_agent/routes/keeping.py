"""Makes a route of a run that has succeeded, without what the run was told in confidence."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from phone_agent.actions import Ask, Finish, Launch, TakeOver, Type
from phone_agent.guards import masking
from phone_agent.memory import private
from phone_agent.perception import keypad, wording
from phone_agent.perception.view import ScreenView
from phone_agent.records import Asked, Decided, Record
from phone_agent.routes.sentences import refers_back
from phone_agent.routes.store import FORMAT, RememberedRoute
from phone_agent.routes.trail import TrailStep, trail_of
from phone_agent.runs.store import StoredRun


def route_of(run: StoredRun, draft: Path) -> RememberedRoute | None:
    """The run's route, if it has one. The folder of copies is left with just its pictures."""
    task = run.started.task
    steps = _before_a_person(trail_of(run.records), run.records)
    said = [task, *(text for one in run.started.earlier for text in (one.task, *one.corrections))]
    if credentials := private.credentials("\n".join(said)):
        steps = _before_a_credential(steps, credentials, [draft, run.folder])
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
    return RememberedRoute(
        version=FORMAT, run=run.id, task=private.hide(task, credentials), at=at, steps=steps
    )


def _before_a_person(steps: list[TrailStep], records: Sequence[Record]) -> list[TrailStep]:
    """The steps up to where a person first had a part. What they said or did may be secret."""
    ends = [step.number for step in steps if isinstance(step.action, Ask | TakeOver)]
    number = 0
    for record in records:
        if isinstance(record, Decided):
            number = record.step
        elif isinstance(record, Asked) and isinstance(record.answer, str):
            ends.append(number)
    return [step for step in steps if not ends or step.number <= min(ends)]


def _before_a_credential(
    steps: list[TrailStep], credentials: set[str], folders: Sequence[Path]
) -> list[TrailStep]:
    """The steps up to where a PIN or a password is entered, and before any screen shows one.

    If that place cannot be found, there are none: some taps may spell it on an unknown keypad.
    """
    for at, step in enumerate(steps):
        lines = ScreenView(step.screen(folders).image).lines()
        if any(masking.showing(lines, value, loosely=True) for value in credentials):
            return steps[:at]
        typed = step.action.text if isinstance(step.action, Type) else ""
        is_typed = any(wording.plain(value) in wording.plain(typed) for value in credentials)
        if is_typed or keypad.keys((line.text, line.box.centre) for line in lines):
            return steps[: at + 1]
    return []


def stands_alone(task: str, steps: Sequence[TrailStep]) -> bool:
    """Whether a task in a conversation owes nothing to those before it.

    It must name the app that it opens, and point back at nothing.
    """
    first = steps[0].action
    names = [*(step.app for step in steps[1:2]), first.app if isinstance(first, Launch) else ""]
    names_its_app = any(wording.mentions(task, name) for name in names)
    return names_its_app and not refers_back(task)
