"""Reads stored runs, and prunes them."""

import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue, TypeAdapter, ValidationError

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings, overlay
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Outcome
from phone_agent.core.protocols import Step
from phone_agent.language import tr
from phone_agent.records import FORMAT, Decided, Ended, Intent, Looked, Record, Result, Started
from phone_agent.runs.lock import is_held

JOURNAL, LOCK = "journal.jsonl", "lock"

# What a resumed run keeps. Steps and time are not kept, or a run that they stopped would stop
# again at once. Of those that it was given, today's variables may change only the first set.
_KEPT = {
    *("provider", "base_url", "model", "dialect", "history", "system_prompt"),
    *("general_provider", "general_base_url", "general_model", "allow_apps", "deny_apps"),
}
_FIRM = {
    *("confirm", "confirm_sending", "flow_grants", "verify", "max_cost"),
    *("lang", "agent", "memory"),
}

_RECORD: TypeAdapter[Record] = TypeAdapter(Record)


class _Envelope(BaseModel):
    """What is read of a journal's line before the record: its format, and its Chinese."""

    format: int = FORMAT
    cn: dict[str, str] = {}


@dataclass(frozen=True)
class StoredRun:
    """A run's folder: its journal, its frames and its lock."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @cached_property
    def records(self) -> list[Record]:
        """Every whole line. One torn by a kill or a full disk is passed over."""
        try:
            lines = (self.folder / JOURNAL).read_bytes().splitlines()
        except OSError:  # pruned just now, or another user's; with no start, it is in no list
            return []
        records = []
        for line in lines:
            with suppress(ValidationError):
                envelope = _Envelope.model_validate_json(line)
                if envelope.format > FORMAT:
                    raise BadInput(
                        tr("Run {run} was stored by a newer phone-agent. Upgrade.", run=self.id)
                    )
                records.append(_RECORD.validate_json(line, context=envelope.cn))
        return records

    @property
    def started(self) -> Started:
        """The newest start, which has the settings of the last resume."""
        return [record for record in self.records if isinstance(record, Started)][-1]

    @property
    def outcome(self) -> Outcome | None:
        """None while it runs, and if it was killed."""
        last = self.records[-1]
        return last.outcome if isinstance(last, Ended) else None

    @property
    def live(self) -> bool:
        return is_held(self.folder / LOCK)

    @property
    def state(self) -> str:
        if self.outcome:
            return self.outcome.status.value
        return "running" if self.live else "cut_off"

    @property
    def state_label(self) -> str:
        """The state, for people."""
        if self.outcome:
            return self.outcome.status.label
        return tr("running") if self.live else tr("cut off")

    @property
    def unsure(self) -> Intent | None:
        """The last action, if the run ended between its intent and its result."""
        marks = [record for record in self.records if isinstance(record, Intent | Result)]
        return marks[-1] if marks and isinstance(marks[-1], Intent) else None

    def settings_over(self, today: dict[str, Any]) -> dict[str, Any]:
        """The settings to resume with."""
        kept = self.started.settings
        firm = {name: kept[name] for name in kept.keys() & _FIRM}
        return overlay(kept, today) | firm | {"device_id": self.started.serial}


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def list_runs(home: Path, name: str = "") -> Iterator[StoredRun]:
    """Newest first, each read when its turn comes. One of a later format is refused if named.

    The run whose whole id is `name` comes before those that only have it in theirs.
    """
    folders = sorted(run_folders(home), key=lambda folder: folder.name != name)
    for run in (StoredRun(folder) for folder in folders if name in folder.name):
        with suppress(*[] if name else [BadInput]):
            if any(isinstance(record, Started) for record in run.records):
                yield run


def find_run(home: Path, name: str | None = None, *, unfinished: bool = False) -> StoredRun:
    """The newest run whose id has `name` in it. Unnamed and `unfinished`: one to resume."""
    for run in list_runs(home, name or ""):
        if name or not unfinished or resumable(run):
            return run
    which = (
        tr("run {name}", name=name) if name else tr("run to resume") if unfinished else tr("run")
    )
    raise BadInput(
        tr(
            "There is no {which} in {folder}. `phone-agent runs` lists them.",
            which=which,
            folder=home / "runs",
        )
    )


def resumable(run: StoredRun) -> bool:
    return run.state not in ("done", "running") and run.started.mode != "client"


def history_of(records: Iterable[Record], lang: str) -> list[Step]:
    """The steps that were tried. One with an intent and no result is marked as unsure."""
    steps: dict[int, Step] = {}
    app, step = "", None
    for record in records:
        match record:
            case Looked():
                app = record.app
                if step and record.changed is not None:
                    step.changed = record.changed
            case Decided():
                step = Step(number=record.step, app=app, **dict(record.decision))
            case Intent() if step:
                step.ok, step.feedback = None, render("loop#cut_off", lang)
                steps[step.number] = step
            case Result() if step:
                step.ok, step.feedback = record.ok, record.feedback
                steps[step.number] = step
    return list(steps.values())


def kept_settings(settings: Settings) -> dict[str, JsonValue]:
    """A URL with a user or a query in it may hold a key, so it must be given again."""
    kept = settings.model_dump(mode="json", include=_KEPT | _FIRM, exclude_unset=True)
    keyed = {name for name in kept if name.endswith("_url") and set("@?") & set(str(kept[name]))}
    return {name: value for name, value in kept.items() if name not in keyed}


def prune(home: Path, megabytes: float) -> None:
    """Delete the oldest runs until the rest fit. A live run stays."""
    size = 0
    for folder in run_folders(home):
        with suppress(FileNotFoundError):  # another process is pruning too
            size += sum(file.stat().st_size for file in folder.iterdir())
            if size > megabytes * 1e6 and not StoredRun(folder).live:
                shutil.rmtree(folder, ignore_errors=True)


def run_folders(home: Path) -> list[Path]:
    """The folder of each stored run, the last written first."""
    written = {}
    for journal in home.glob(f"runs/*/{JOURNAL}"):
        with suppress(FileNotFoundError):
            written[journal.parent] = journal.stat().st_mtime_ns
    return sorted(written, key=lambda folder: (written[folder], folder.name), reverse=True)
