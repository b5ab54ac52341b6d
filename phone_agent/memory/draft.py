"""Changes to several pages, made in memory first, so that they can be shown or saved together."""

from collections.abc import Iterable, Iterator
from difflib import unified_diff

from phone_agent.config.app_names import names_of
from phone_agent.core.errors import BadInput
from phone_agent.memory.pages import BY_HAND, Entry, Hit, MemoryPage
from phone_agent.memory.store import PROPOSALS, WIKI, Store, owner_of, page_name, stem
from phone_agent.memory.words import canonical


class Draft:
    """Pages with unsaved changes. To save it, hold the store's lock from before it is made."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.problems: dict[str, str] = {}
        """Why each page that was passed over could not be read."""
        self._pages: dict[str, MemoryPage] = {}
        self._before: dict[str, str] = {}
        self._new: set[str] = set()
        self._deleted: set[str] = set()

    def __getitem__(self, name: str) -> MemoryPage:
        if name not in self._pages:
            self._start(name, self.store.read(name))
            if not (self.store.root / name).exists():
                self._new.add(name)
        return self._pages[name]

    def pages(self, *folders: str) -> Iterator[tuple[str, MemoryPage]]:
        """The pages that can be read. One that cannot is never written either."""
        folders = folders or (self.store.part, WIKI)
        new = (name for name in self._new if name.startswith(folders) and self[name].entries)
        for name in sorted({*self.store.names(*folders), *new} - self._deleted):
            if self.readable(name):
                yield name, self[name]

    def readable(self, name: str) -> bool:
        try:
            self[name]
        except BadInput as error:
            self.problems[name] = str(error)
        return name not in self.problems

    def look_up(self, what: str | None) -> list[Hit]:
        """The entries of a page, or with an id, or from a run. With no name: the long-term tier."""
        store, wanted, hits = self.store, page_name((what or "").removesuffix(".md")), []
        for name, page in self.pages():
            path = name.removeprefix(store.part).removesuffix(".md")
            names = name.removesuffix(".md"), path, *path.split("/"), page.front.get("app", "")
            lasting = not name.startswith((store.daily, store.handoffs))
            whole = wanted in map(page_name, names) if what else lasting
            entries = (e for e in page.entries if whole or wanted in (e.id, page_name(e.source)))
            hits += [Hit(name, entry) for entry in entries]
        return hits

    def owns(self, name: str) -> bool:
        if name.startswith(WIKI):
            return not name.startswith(PROPOSALS) and owner_of(self[name]) == self.store.agent
        return name.startswith(self.store.part)

    def put(self, name: str, entry: Entry) -> None:
        """Add an entry. One that says the same is renewed instead, unless it is surer."""
        page, said = self[name], canonical(entry.text)
        same = [old for old in page.entries if canonical(old.text) == said]
        if not same:
            page.add(entry)
        elif same[0].source != BY_HAND and same[0].confidence <= entry.confidence:
            page.revise(lambda old: entry if old == same[0] else old)

    def move_to(self, name: str, entries: Iterable[Entry]) -> None:
        """Add entries from another page as they are, but for those that have already arrived."""
        there = {entry.id for entry in self[name].entries}
        for entry in {entry.id: entry for entry in entries if entry.id not in there}.values():
            self[name].add(entry)

    def wiki_page(self, app: str, package: str = "") -> str:
        """The name of an app's page. Whoever writes to it first becomes its owner."""
        wanted = page_name(package or app)
        called = {wanted, *map(page_name, (app, *names_of(package)))}
        for name, page in self.pages(WIKI):
            known = page_name(stem(name)), page_name(page.front.get("app", ""))
            if not name.startswith(PROPOSALS) and called.intersection(known):
                return name
        name = f"{WIKI}{wanted}.md"
        if self.readable(name) and name in self._new:
            self._start(name, MemoryPage.new(app, app=app, owner=self.store.agent))
        return name

    def page_for(self, line: Entry) -> str | None:
        """The wiki page of the app in which a diary line was written, if it can be read."""
        package = line.more.get("package")
        name = package and self.wiki_page(line.more.get("app", package), package)
        return name if name and self.readable(name) else None

    def put_in_wiki(self, name: str, entry: Entry) -> str:
        """Add to an app's page, or propose it to the owner. Gives the page that it went to."""
        if not self.owns(name):
            app = self[name].front.get("app", stem(name))
            name = f"{PROPOSALS}{self.store.agent}/{stem(name)}.md"
            if not self[name].entries and name in self._new:
                self._start(name, MemoryPage.new(f"Proposed for {app}", app=app))
        self.put(name, entry)
        return name

    def delete(self, name: str) -> None:
        self._deleted.add(name)

    def touched(self) -> list[str]:
        return sorted({*self._changed(), *self._deleted})

    def diff(self) -> str:
        lines: list[str] = []
        for name in self.touched():
            before = "" if name in self._new else self._before[name]
            after = "" if name in self._deleted else str(self[name])
            sides = before.splitlines(True), after.splitlines(True)
            lines += unified_diff(*sides, f"a/{name}", f"b/{name}", n=1)
        return "".join(lines)

    def save(self) -> None:
        """An entry reaches its new page before it leaves the old, so a kill loses none."""

        def order(name: str) -> tuple[bool, bool]:
            lost = set(self._before[name].splitlines()) - set(str(self[name]).splitlines())
            return name.startswith(self.store.daily), bool(lost) and name != self.store.notes

        for name in sorted(self._changed(), key=order):
            self.store.write(name, self[name])
        for name in sorted(self._deleted):
            (self.store.root / name).unlink(missing_ok=True)

    def _start(self, name: str, page: MemoryPage) -> None:
        self._pages[name], self._before[name] = page, str(page)

    def _changed(self) -> list[str]:
        kept = (item for item in self._pages.items() if item[0] not in self._deleted)
        return [name for name, page in kept if str(page) != self._before[name]]
