"""A checkout of MobileGym: its apps, its tasks, and which of them this copy has the data for."""

import re
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from phone_agent.core.errors import BadInput

# Copies that leave out large files lack these. A build then needs empty ones in their place.
LARGE_DATA = {
    "bilibili": "Bilibili/data/videos.json",
    "ebay": "Ebay/data/products.json",
    "map": "Map/data/routes.json",
    "railway12306": "Railway12306/data/catalog/trainCatalog.json",
    "redbook": "RedBook/data/notes.json",
    "reddit": "Reddit/data/posts.json",
    "x": "X/data/posts.json",
}
EMPTY_FILE = 1000  # bytes; the real ones have megabytes


class Checkout:
    """Making one lets Python import MobileGym's `bench_env`."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "bench_env" / "task").is_dir():
            raise BadInput(f"{folder} is not a checkout of MobileGym: it has no bench_env/task.")
        self.folder = folder
        sys.path.append(str(folder.resolve()))
        try:
            from bench_env.task import TaskRegistry
        except ImportError as error:
            raise BadInput(
                f"MobileGym's tasks cannot be imported: {error}. They need Python 3.11 or later, "
                "and `uv run --group mobilegym`."
            ) from error
        self._registry = TaskRegistry()
        self._unloadable: dict[str, str] = {}
        """Suites that read a data file as they are imported, and the file that is missing."""

    def apps(self) -> list[dict[str, str]]:
        """The id, package and label in each app's manifest."""
        manifests = [
            *self.folder.glob("apps/*/manifest.ts"),
            *self.folder.glob("system/*/manifest.ts"),
        ]
        keys = {"id": "id", "package": "packageName", "label": "displayName"}
        return [
            {name: re.findall(rf"\b{key}: ['\"](.+?)['\"]", text)[0] for name, key in keys.items()}
            for text in (path.read_text("utf-8") for path in sorted(manifests))
        ]

    def choose(self, names: list[str]) -> list[str]:
        """The tasks of these ids, suites (`clock`) and splits (`test`)."""
        suites = self._registry.list_suites(include_generated=False)
        known = [task for suite in suites for task in self._tasks_of(suite)]
        chosen = []
        for name in names:
            split = self.folder / "bench_env" / "splits" / f"{name}.txt"
            wanted = split.read_text("utf-8").split() if split.is_file() else [name]
            found = [task for task in known if {task, task.partition(".")[0]} & {*wanted}]
            found += [task for task in wanted if task.partition(".")[0] in self._unloadable]
            if not found:
                near = ", ".join(get_close_matches(name, [*known, *suites])) or "a suite's name"
                raise BadInput(f"MobileGym has no task, suite or split {name!r}. Try: {near}.")
            chosen += found
        return list(dict.fromkeys(chosen))

    def task(self, name: str, seed: int, values: dict[str, Any]) -> Any:
        """`values` fix some of its parameters, and the seed decides the rest."""
        return self._registry.get_by_id(name)(_seed=seed, **values)

    def lacks(self, name: str) -> str:
        """The data file that the task needs and this copy does not have, if any."""
        if file := self._unloadable.get(name.partition(".")[0]):
            return file
        apps = self._registry.get_by_id(name).apps
        for file in (Path("apps", LARGE_DATA[app]) for app in apps if app in LARGE_DATA):
            if not (path := self.folder / file).is_file() or path.stat().st_size < EMPTY_FILE:
                return file.as_posix()
        return ""

    def _tasks_of(self, suite: str) -> list[str]:
        try:
            return [f"{suite}.{name}" for name in self._registry.list_tasks(suite)]
        except FileNotFoundError as error:
            self._unloadable[suite] = Path(*Path(error.filename).parts[-4:]).as_posix()
            return []
