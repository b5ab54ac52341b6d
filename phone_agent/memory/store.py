"""The folder of pages: where each lives, whose it is, and how it is written without loss."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout

from phone_agent.config.files import read_text
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Unavailable
from phone_agent.language import tr
from phone_agent.memory.pages import Entry, MemoryPage

LARGEST_PAGE = 20_000_000
WIKI, PROPOSALS = "wiki/", "wiki/proposals/"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # by Windows


def file_name(name: str) -> str:
    """A form of the name that is one and the same file on every system."""
    name = re.sub(r"[^\w.-]+", "-", name.casefold())[:60].strip(".-")
    return f"_{name}" if not name or _RESERVED.fullmatch(name) else name


def page_name(app: str) -> str:
    """An app's `file_name`. Where that loses more than spaces, a hash keeps Disney+ from Disney."""
    name, plain = file_name(app), "-".join(app.casefold().split())
    digest = hashlib.sha256(plain.encode(errors="replace")).hexdigest()
    return name if name == plain else f"{name[:50]}-{digest[:6]}"


def stem(name: str) -> str:
    return name.rpartition("/")[2].rpartition(".")[0]


def owner_of(page: MemoryPage) -> str:
    return file_name(page.front.get("owner") or "default")


class Store:
    """One agent's view of the folder. A page's name is its path from there, with `/`."""

    def __init__(self, settings: Settings, patience: float = 60) -> None:
        self.agent = file_name(settings.agent)
        if self.agent != settings.agent.casefold().replace(" ", "-"):
            raise BadInput(
                tr(
                    "{agent!r} cannot name an agent. Use up to 60 letters, digits, - and _.",
                    agent=settings.agent,
                )
            )
        self.root = settings.home / "memory"
        self.cache = self.root / ".cache"
        self.part = f"agents/{self.agent}/"
        self.daily, self.handoffs = f"{self.part}daily/", f"{self.part}handoffs/"
        self.memory, self.profile = f"{self.part}MEMORY.md", f"{self.part}profile.md"
        self.notes, self.figures = f"{self.part}notes.md", f"{self.part}figures.md"
        self.suggestions = f"{self.part}suggestions.md"
        self.lasting = self.notes, self.memory, self.profile
        self._lock = FileLock(self.cache / "lock", timeout=patience)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held for every change, and never during a model call. It dies with its process."""
        try:
            if not self.cache.exists():  # a new store, or one that was just cloned or copied
                self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.cache.mkdir(parents=True, exist_ok=True)
                self.root.chmod(0o700)
            with self._lock:
                yield
        except Timeout as error:
            raise Unavailable(
                tr("Another process keeps {folder} locked. Try again.", folder=self.root)
            ) from error
        except OSError as error:
            raise Unavailable(
                tr("Cannot use the memory in {folder}: {error}", folder=self.root, error=error)
            ) from error

    def names(self, *folders: str) -> list[str]:
        """The pages in some folders, by default all that this agent may read."""
        found = []
        for folder in folders or (self.part, WIKI):
            for parent, children, files in os.walk(self.root / folder):
                children[:] = [child for child in children if not child.startswith(".")]
                inside = Path(parent).relative_to(self.root).as_posix()
                pages = (file for file in files if file.lower().endswith(".md") and file[0] != ".")
                found += [f"{inside}/{file}".removeprefix("./") for file in pages]
        return sorted(found)

    def read(self, name: str) -> MemoryPage:
        """The page, or an empty one if there is none yet."""
        path = self.root / name
        if not path.exists():
            return MemoryPage.new(stem(name).capitalize())
        return MemoryPage.parse(read_text(path, LARGEST_PAGE), str(path))

    def write(self, name: str, page: MemoryPage, *, durable: bool = True) -> None:
        """Replace a page in one step, so that a kill leaves either the old or the new.

        A page that is a link stays one, and what it points to is replaced.
        """
        with self.locked():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            path = Path(os.path.realpath(self.root / name))
            is_ours = path.is_relative_to(self.root.resolve())  # else it may be on another disk
            draft = self.cache / "page.tmp" if is_ours else path.with_name(f".{path.name}.tmp")
            with open(draft, "wb", opener=_private) as file:
                file.write(str(page).encode())
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            if not is_ours and path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)

    def log(self, entry: Entry) -> None:
        """Append to the day's page."""
        name = f"{self.daily}{entry.day or date.today()}.md"
        with self.locked():
            if not (self.root / name).exists():
                self.write(name, self.read(name), durable=False)
            with (self.root / name).open("ab+") as file:
                file.seek(max(0, file.tell() - 1))
                gap = "" if file.read(1) in b"\n" else "\n"  # an editor or a crash left none
                file.write(f"{gap}{entry}\n".encode())


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
