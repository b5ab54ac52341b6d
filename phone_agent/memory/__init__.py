"""What the agent knows of its user and their apps, in Markdown files that a person can read."""

from collections.abc import Iterator
from contextlib import contextmanager

from phone_agent.config.settings import Settings
from phone_agent.core.errors import Stop
from phone_agent.core.screen import Screen
from phone_agent.language import tr
from phone_agent.memory.diary import Diary
from phone_agent.memory.recall import Retriever
from phone_agent.memory.store import Store
from phone_agent.records import Listener, Notice, Record, Started
from phone_agent.runs.store import JOURNAL, StoredRun

PATIENCE = 10  # seconds that a run waits for the store


class Memory:
    """A run's side of memory: notes for the model, and a listener. Its faults end no run."""

    def __init__(self, settings: Settings, emit: Listener = lambda record: None) -> None:
        self._settings, self._emit = settings, emit
        self._store = Store(settings, PATIENCE)
        self._retriever = Retriever(settings, self._store, self._warn)
        self._working = settings.memory
        self._diary: Diary | None = None
        self._notes: dict[tuple[str, str, str], list[str]] = {}
        self._warned: set[str] = set()

    def recall(self, task: str, screen: Screen | None = None) -> list[str]:
        """The notes in force. The store is searched once for each task and app."""
        key = (task, screen.app, screen.package) if screen else (task, "", "")
        if self._working and key not in self._notes:
            with self._guarded():
                self._notes[key] = self._retriever.notes(
                    *key, self._diary.run if self._diary else ""
                )
        return self._notes.get(key, [])

    def __call__(self, record: Record) -> None:
        if isinstance(record, Started):
            self._working, self._notes = self._settings.memory, {}
            self._diary = Diary(self._store, self._settings.lang, record)
        if self._working and self._diary:
            with self._guarded():
                if isinstance(record, Started) and (run := self._stored(record.run)):
                    for earlier in run.records:  # it may be resumed
                        self._diary.note_credentials(earlier)
                self._diary(record)

    def handoff(self) -> str | None:
        """What the latest unfinished run left. Each is given once."""
        store = self._store
        folder = store.root / store.handoffs
        with self._guarded():
            if not self._working or not any(folder.glob("*.md")):
                return None
            with store.locked():
                paths = sorted(folder.glob("*.md"), key=lambda path: path.stat().st_mtime_ns)
                paths = [p for p in paths if not ((run := self._stored(p.stem)) and run.live)]
                (folder / "mentioned").mkdir(exist_ok=True)
                moved = [path.replace(folder / "mentioned" / path.name) for path in paths]
                if moved:
                    page = store.read(moved[-1].relative_to(store.root).as_posix())
                    parts = dict.fromkeys(("left", "done", "next"), "")
                    parts |= {entry.kind: entry.text for entry in page.entries}
                    return tr(
                        "An earlier run is unfinished: {left}\n  Done: {done}\n  Next: {next}",
                        **parts,
                    )
        return None

    def drop_handoffs(self, serial: str) -> None:
        """For a phone that is gone for good, whose runs can never be resumed."""
        with self._guarded():
            for path in (self._store.root / self._store.handoffs).glob("*.md"):
                if (run := self._stored(path.stem)) and run.started.serial == serial:
                    path.unlink(missing_ok=True)

    def _stored(self, run: str) -> StoredRun | None:
        folder = self._settings.home / "runs" / run
        return StoredRun(folder) if (folder / JOURNAL).is_file() else None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (Stop, OSError) as error:
            self._working = False
            self._warn(tr("This run goes on without memory. {error}", error=error))

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._emit(Notice(text=text))
