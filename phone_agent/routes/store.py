"""The routes in the data folder: `routes/AGENT/RUN/` holds `route.json` and its pictures.

A route is made elsewhere and moved here whole, under the id of its run, and `route.json` never
changes. So processes need no lock, and a folder that cannot be read is damaged, not half written.
"""

import json
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from phone_agent.actions import Type
from phone_agent.config.settings import Settings
from phone_agent.memory import words
from phone_agent.memory.pages import Entry, Hit, one_line
from phone_agent.memory.store import Store
from phone_agent.routes.sentences import is_same
from phone_agent.routes.trail import TrailStep

FORMAT = 1
FILE = "route.json"
PAGE = "routes"
"""What the `memory` commands list routes under."""
REPEAT_BONUS = 30 * 86_400  # seconds by which a route that came again counts as newer


class RememberedRoute(BaseModel, extra="forbid"):
    """How one run did its task."""

    version: int
    run: str
    task: str
    at: datetime
    notes: list[str] = []
    """The ids of the notes in memory that bore on the task."""
    steps: list[TrailStep] = Field(min_length=2)
    """The last one only says where the route ends."""

    @property
    def moves(self) -> int:
        return len(self.steps) - 1

    @property
    def apps(self) -> list[str]:
        return list(dict.fromkeys(step.app for step in self.steps[1:]))

    @property
    def typed(self) -> list[str]:
        return [step.action.text for step in self.steps if isinstance(step.action, Type)]

    @property
    def hit(self) -> Hit:
        """The route as the `memory` commands list it."""
        return Hit(PAGE, Entry(one_line(self.task), self.run, self.at.date(), kind="route"))


class Routes:
    """One agent's remembered routes."""

    def __init__(self, settings: Settings) -> None:
        self.root = settings.home / "routes" / Store(settings).agent
        self._most_bytes = settings.max_routes_mb * 1e6

    def all(self) -> list[RememberedRoute]:
        """The likeliest to come again first. A damaged one is dropped, and a newer format left."""
        routes = []
        for folder in _most_wanted_first(self.root):
            try:
                data = json.loads((folder / FILE).read_bytes())
                if isinstance(data, dict) and data.get("version", FORMAT) > FORMAT:
                    continue
                routes.append(RememberedRoute.model_validate({**data, "run": folder.name}))
            except (FileNotFoundError, ValueError, TypeError, RecursionError):
                shutil.rmtree(folder, ignore_errors=True)
            except OSError:
                continue  # it may be readable another time
        return routes

    def find(self, what: str) -> list[RememberedRoute]:
        """The routes with this id, from this run or with these words. `routes` gives all."""
        what = words.fold(one_line(what))

        def matches(entry: Entry) -> bool:
            is_named = what.lstrip("^") in (PAGE, entry.id, words.fold(entry.source))
            return is_named or words.has_phrase(words.fold(entry.text), what)

        return [route for route in self.all() if what and matches(route.hit.entry)]

    def add(self, route: RememberedRoute, draft: Path) -> None:
        """Take in the folder that has the route's pictures, in place of its task's older routes."""
        older = [one for one in self.all() if is_same(one.task, route.task)]
        (draft / FILE).write_text(route.model_dump_json(indent=1), "utf-8")
        for folder in (self.root.parent, self.root):
            folder.mkdir(mode=0o700, exist_ok=True)
        draft.rename(self.root / route.run)
        for one in older:
            shutil.rmtree(self.root / one.run, ignore_errors=True)
        self._prune()

    def mark_used(self, route: RememberedRoute) -> None:
        with suppress(OSError):
            (self.root / route.run / "used").touch()

    def forget(self, run: str) -> bool:
        """Remove the route that this run left, and say whether there was one."""
        folders = [folder for folder in _most_wanted_first(self.root) if folder.name == run]
        for folder in folders:
            with suppress(FileNotFoundError):  # another process is removing it too
                shutil.rmtree(folder)
        return bool(folders)

    def _prune(self) -> None:
        size = 0
        for folder in _most_wanted_first(self.root):
            with suppress(FileNotFoundError):
                size += sum(file.stat().st_size for file in folder.iterdir())
                if size > self._most_bytes:
                    shutil.rmtree(folder, ignore_errors=True)


def _most_wanted_first(root: Path) -> list[Path]:
    times = {}
    for folder in filter(Path.is_dir, root.glob("*")):
        with suppress(OSError):
            times[folder] = folder.stat().st_mtime
            times[folder] = (folder / "used").stat().st_mtime + REPEAT_BONUS
    return sorted(times, key=times.__getitem__, reverse=True)
