"""A SQLite FTS5 index of the pages that one agent may read. It is only a cache of them."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from phone_agent.core.errors import BadInput, Unavailable
from phone_agent.language import tr
from phone_agent.memory import words
from phone_agent.memory.pages import Entry, Hit, MemoryPage
from phone_agent.memory.store import PROPOSALS, WIKI, Store, stem

MOST_TERMS = 200
SHELVES = LASTING, RECENT, APPS, RECORD = "lasting", "recent", "apps", "record"
"""Long-term entries; the user's words that no dream has used yet; the wiki; all the rest."""
Row = tuple[str, str]
"""A page's name, and one of its lines."""

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS pages (name TEXT PRIMARY KEY, stamp TEXT, app TEXT);
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, page TEXT, line TEXT, text TEXT, shelf TEXT, kind TEXT,
    day TEXT, confidence REAL
);
CREATE INDEX IF NOT EXISTS by_page ON entries (page);
CREATE INDEX IF NOT EXISTS by_shelf ON entries (shelf, kind);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (terms, tokenize = 'porter unicode61');
"""


class Index:
    """Queries over the entries, by their words and by the shelf (see `SHELVES`) that each is on."""

    def __init__(self, store: Store, database: sqlite3.Connection) -> None:
        self._store, self._db = store, database

    def matching(
        self, terms: Sequence[str], shelves: Sequence[str], limit: int, page: str = ""
    ) -> list[Hit]:
        """The best entries that have any of the terms. A term with spaces is a phrase."""
        if not terms:
            return []
        return self._hits(
            "FROM words CROSS JOIN entries ON id = words.rowid WHERE words MATCH ? "
            f"AND shelf IN ({_marks(shelves)}) AND ? IN ('', page) "
            "ORDER BY bm25(words), day DESC, id DESC LIMIT ?",
            *(" OR ".join(f'"{term}"' for term in terms[:MOST_TERMS]), *shelves, page, limit),
        )

    def most_confident(self, page: str, limit: int) -> list[Hit]:
        order = "ORDER BY confidence DESC, day DESC, id DESC"
        return self._hits(f"FROM entries WHERE page = ? {order} LIMIT ?", page, limit)

    def advice(self, limit: int) -> list[Hit]:
        where = "WHERE kind = 'advice' AND shelf = ?"
        return self._hits(f"FROM entries {where} ORDER BY id DESC LIMIT ?", LASTING, limit)

    def shelved(self, shelves: Sequence[str]) -> dict[str, Row]:
        """All on these shelves by their text, and not parsed: there may be thousands."""
        query = f"SELECT text, page, line FROM entries WHERE shelf IN ({_marks(shelves)})"
        return {text: (page, line) for text, page, line in self._db.execute(query, shelves)}

    def state(self, shelves: Sequence[str]) -> tuple[object, ...]:
        """It changes whenever an entry comes to these shelves or leaves them."""
        query = f"SELECT count(*), max(id) FROM entries WHERE shelf IN ({_marks(shelves)})"
        return *shelves, *self._db.execute(query, shelves).fetchone()

    def apps(self) -> dict[str, str]:
        """The wiki's pages and this agent's proposals, each with the name of its app."""
        return dict(self._db.execute("SELECT name, app FROM pages WHERE app != ''"))

    def refresh(self, warn: Callable[[str], None]) -> None:
        """Catch up with the files, a person's edits included. Only changed lines are parsed."""
        store = self._store
        known = dict(self._db.execute("SELECT name, stamp FROM pages"))
        for name in store.names():
            if name.startswith(PROPOSALS) and not name.startswith(f"{PROPOSALS}{store.agent}/"):
                continue
            try:
                status = (store.root / name).stat()
                stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
                if known.get(name) != stamp:
                    self._update(name, store.read(name), stamp)
                known.pop(name, None)
            except (BadInput, OSError) as error:
                warn(tr("Memory skips a page. {error}", error=error))
            except UnicodeEncodeError:
                warn(tr("Memory skips a page. The name {name!a} is not UTF-8.", name=name))
        for name in known:
            self._update(name, MemoryPage("", {}, []), "")
            self._db.execute("DELETE FROM pages WHERE name = ?", [name])

    def _update(self, name: str, page: MemoryPage, stamp: str) -> None:
        run = self._db.execute
        app = page.front.get("app") or stem(name) if name.startswith(WIKI) else ""
        run("REPLACE INTO pages VALUES (?, ?, ?)", [name, stamp, app])
        old = dict(run("SELECT line, id FROM entries WHERE page = ?", [name]))
        for line in old.keys() - page.lines:
            run("DELETE FROM entries WHERE id = ?", [old[line]])
            run("DELETE FROM words WHERE rowid = ?", [old[line]])
        for line in dict.fromkeys(page.lines):
            if line not in old and (entry := Entry.parse(line)):
                shelf, day = self._shelf(name, entry), str(entry.day or "")
                row = [name, line, entry.text, shelf, entry.kind, day, entry.confidence]
                number = run(
                    "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row
                ).lastrowid
                terms = words.indexed(entry.text)
                run("INSERT INTO words (rowid, terms) VALUES (?, ?)", [number, terms])

    def _shelf(self, name: str, entry: Entry) -> str:
        store = self._store
        if name.startswith(WIKI):
            return APPS
        if name.startswith(store.daily):
            theirs = entry.kind in ("said", "answered", "")
            return RECENT if theirs and entry.more.get("dream") != "used" else RECORD
        return (
            RECORD
            if name.startswith((store.handoffs, store.figures, store.suggestions))
            else LASTING
        )

    def _hits(self, query: str, *values: object) -> list[Hit]:
        return parsed(self._db.execute(f"SELECT page, line {query}", values))


def parsed(rows: Iterable[Row]) -> list[Hit]:
    return [Hit(page, entry) for page, line in rows if (entry := Entry.parse(line))]


@contextmanager
def open_index(store: Store, warn: Callable[[str], None]) -> Iterator[Index]:
    """The index, up to date. A missing or damaged one is built again from the pages."""
    path = store.cache / f"index-1-{store.agent}.sqlite"

    def refresh() -> None:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(_SCHEMA)
            Index(store, database).refresh(warn)

    with store.locked():
        try:
            try:
                refresh()
            except sqlite3.DatabaseError:
                path.unlink(missing_ok=True)
                refresh()
            with closing(sqlite3.connect(path)) as database:
                yield Index(store, database)
        except sqlite3.Error as error:
            path.unlink(missing_ok=True)
            raise Unavailable(
                tr("The memory's index failed, and will be rebuilt: {error}", error=error)
            ) from error


def _marks(values: Sequence[str]) -> str:
    return ", ".join("?" * len(values))
