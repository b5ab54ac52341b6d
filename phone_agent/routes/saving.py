"""`save`: writes a flow from a stored run."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from phone_agent.actions import Finish
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.flows.replay.recorder import Recorder
from phone_agent.language import tr
from phone_agent.records import Corrected
from phone_agent.routes.keeping import stands_alone
from phone_agent.routes.reading import read_trail
from phone_agent.routes.trail import trail_of
from phone_agent.runs.store import StoredRun


def save_run(
    settings: Settings, run: StoredRun, path: Path, tell: Callable[[str], None] = lambda text: None
) -> None:
    """Write the flow and its recordings, or raise `BadInput` with the reason why not."""
    if why := _obstacle(run):
        raise _cannot_save(run, why)
    recorder = Recorder(path)
    language = {"lang": run.started.settings.get("lang", settings.lang)}
    folders = [*settings.home.glob(f"routes/*/{run.id}"), run.folder]
    at = datetime.fromtimestamp(run.records[0].at)
    try:
        log = read_trail(settings.model_copy(update=language), trail_of(run.records), at, folders)
    except OSError as error:
        raise _cannot_save(run, tr("one of its pictures is missing or damaged")) from error
    recorder.save(log, run.started.task, tell)


def _obstacle(run: StoredRun) -> str:
    if run.started.mode == "flow":
        return tr("it ran a flow, which is saved already")
    if run.started.mode != "task":
        return tr("the planner or a client drove it, and a flow needs one task of the model's")
    if run.state != "done":
        return tr("it has not succeeded. A run that was stopped can be resumed first")
    if any(isinstance(record, Corrected) for record in run.records):
        return tr("it was corrected, so its task does not say what was done")
    steps = trail_of(run.records)
    if not steps or not isinstance(steps[-1].action, Finish):
        return tr("its journal is incomplete")
    if run.started.earlier and not stands_alone(run.started.task, steps):
        return tr("it followed up on another task, so its own does not say what was done")
    return ""


def _cannot_save(run: StoredRun, why: str) -> BadInput:
    return BadInput(tr("Run {run} cannot be saved as a flow: {why}.", run=run.id, why=why))
