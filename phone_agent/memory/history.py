"""The store's Git history, through dulwich: no git program is needed. Hold the store's lock."""

import shutil
import stat
import struct
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dulwich.errors import ChecksumMismatch, FileFormatException, NotGitRepository, RefFormatError
from dulwich.file import FileLocked
from dulwich.gc import find_unreachable_objects
from dulwich.index import (
    Index,
    IndexEntry,
    UnsupportedIndexFormat,
    commit_tree,
    index_entry_from_stat,
)
from dulwich.object_store import iter_tree_contents
from dulwich.objects import Blob, Commit, ObjectID, Tag
from dulwich.refs import HEADREF
from dulwich.repo import Repo

from phone_agent.core.errors import BadInput, Unavailable
from phone_agent.language import tr
from phone_agent.memory.pages import Entry
from phone_agent.memory.store import Store

AUTHOR = b"phone-agent <phone-agent@localhost>"
IGNORED = ".cache/\n.obsidian/\n.trash/\n.DS_Store\n"
Unwanted = Callable[[str, Entry], bool]
"""Given a page's name and one of its entries."""

# What dulwich raises on a damaged file. It checks some formats with `assert`.
_TORN = (
    *(FileFormatException, ChecksumMismatch, UnsupportedIndexFormat),
    *(AssertionError, ValueError, LookupError, EOFError, StopIteration, struct.error, zlib.error),
)
_FAULTS = NotGitRepository, FileLocked, RefFormatError, *_TORN


def commit(store: Store, message: str) -> bool:
    """Commit all pages, a person's edits included. False if nothing has changed."""
    with _repository(store) as repo:
        tree = _stage(store, repo)
        parent = repo.refs.follow(HEADREF)[1]
        if parent and _commit(repo, parent).tree == tree:
            return False
        new = Commit()
        new.tree, new.parents = tree, [parent] if parent else []
        new.message = f"{message}\n".encode()
        new.author = new.committer = AUTHOR
        new.author_time = new.commit_time = int(time.time())
        new.author_timezone = new.commit_timezone = time.localtime().tm_gmtoff // 60 * 60
        repo.object_store.add_object(new)
        repo.refs[HEADREF] = new.id
        return True


def holding(store: Store, unwanted: Unwanted) -> int:
    """How many commits hold such an entry."""
    with _repository(store) as repo:
        filtered = _page_filter(repo, unwanted)
        return sum(
            any(filtered(path, blob) for path, _, blob in _files(repo, old))
            for old in _commits(repo)
        )


def refuse_stash(store: Store) -> None:
    """A purge deletes the reflogs, and Git keeps its list of stashes in one."""
    if (store.root / ".git/logs/refs/stash").exists():
        raise BadInput(
            tr(
                "{folder} has a Git stash, which a purge would lose. Pop or drop it.",
                folder=store.root,
            )
        )


def purge(store: Store, unwanted: Unwanted) -> None:
    """Write every commit again without such entries, and delete the old objects."""
    with _repository(store) as repo:
        objects, filtered = repo.object_store, _page_filter(repo, unwanted)
        renamed: dict[ObjectID, ObjectID] = {}
        for old in _commits(repo):
            name, files = old.id, []
            for path, mode, blob in _files(repo, old):
                if clean := filtered(path, blob):
                    objects.add_object(clean)
                files.append((path, clean.id if clean else blob, mode))
            new = old.copy()
            assert isinstance(new, Commit)
            new.tree = commit_tree(objects, files)
            new.parents = [renamed[parent] for parent in old.parents]
            objects.add_object(new)
            renamed[name] = new.id
        for ref, target in repo.refs.as_dict().items():
            tip = _peeled(repo, target)
            if renamed.get(tip, tip) != tip:
                repo.refs[ref] = renamed[tip]
        git = Path(repo.controldir())
        shutil.rmtree(git / "logs", ignore_errors=True)
        for leftover in ("ORIG_HEAD", "objects/info/commit-graph"):
            (git / leftover).unlink(missing_ok=True)
        staged = {blob for _, blob, _ in repo.open_index().iterobjects()}
        objects.repack(exclude=find_unreachable_objects(objects, repo.refs) - staged)


@contextmanager
def _repository(store: Store) -> Iterator[Repo]:
    git, busy = store.root / ".git", store.cache / "git-busy"
    if not git.exists():  # made aside and moved in, so that a kill leaves no half of one
        aside = store.cache / "new"
        shutil.rmtree(aside, ignore_errors=True)
        Repo.init(aside, mkdir=True, default_branch=b"main").close()
        (aside / ".git").rename(git)
        aside.rmdir()
    if busy.exists():  # we were killed in here, so these locks are our own
        for lock in git.rglob("*.lock"):
            lock.unlink()
    busy.touch()
    try:
        with Repo(store.root) as repo:
            yield repo
    except _FAULTS as error:
        raise Unavailable(
            tr(
                "The pages are saved, but Git cannot use {git} ({kind}: {error}). "
                "Repair it, or move it away to start a new history.",
                git=git,
                kind=type(error).__name__,
                error=error,
            )
        ) from error
    finally:
        busy.unlink()


def _stage(store: Store, repo: Repo) -> ObjectID:
    ignore = store.root / ".gitignore"
    if not ignore.exists() or not ignore.stat().st_size:
        ignore.write_bytes(IGNORED.encode())
    index = _index(repo)
    if index.has_conflicts():
        raise Unavailable(
            tr(
                "The pages are saved, but not committed: {folder} is in a conflict.",
                folder=store.root,
            )
        )
    for path in list(index):
        if not (store.root / path.decode(errors="surrogateescape")).exists():
            del index[path]
    for name in (ignore.name, *store.names("")):
        file = store.root / name
        if not file.is_symlink():
            status, blob = file.stat(), Blob.from_string(file.read_bytes())
            repo.object_store.add_object(blob)
            entry = index_entry_from_stat(status, blob.id, stat.S_IFREG | 0o644)
            index[name.encode(errors="surrogateescape")] = entry
    index.write()
    return index.commit(repo.object_store)


def _index(repo: Repo) -> Index:
    """One that a crash has torn is made again from the last commit, which loses nothing."""
    try:
        return repo.open_index()
    except _TORN:
        index = Index(repo.index_path(), read=False)
    if head := repo.refs.follow(HEADREF)[1]:
        for path, mode, blob in _files(repo, _commit(repo, head)):
            index[path] = IndexEntry(0, 0, 0, 0, mode, 0, 0, 0, blob)
    return index


def _page_filter(repo: Repo, unwanted: Unwanted) -> Callable[[bytes, ObjectID], Blob | None]:
    """A function that gives a page's blob without the entries, or None if it has none."""
    blobs: dict[tuple[bytes, ObjectID], Blob | None] = {}
    judged: dict[tuple[bytes, bytes], bool] = {}

    def is_unwanted(path: bytes, line: bytes) -> bool:
        if (path, line) not in judged:
            entry = Entry.parse(line.decode("utf-8-sig", "replace"))
            judged[path, line] = bool(entry and unwanted(path.decode(errors="replace"), entry))
        return judged[path, line]

    def filtered(path: bytes, blob: ObjectID) -> Blob | None:
        if path.lower().endswith(b".md") and (path, blob) not in blobs:
            lines = repo[blob].as_raw_string().splitlines(keepends=True)
            fences = [
                at for at, line in enumerate(lines) if line.strip(b"\xef\xbb\xbf \r\n") == b"---"
            ]
            body = fences[1] if fences[:1] == [0] and len(fences) > 1 else 0
            kept = lines[:body] + [line for line in lines[body:] if not is_unwanted(path, line)]
            blobs[path, blob] = Blob.from_string(b"".join(kept)) if kept != lines else None
        return blobs.get((path, blob))

    return filtered


def _commits(repo: Repo) -> list[Commit]:
    """Those of every branch and tag, parents first."""
    tips = {_peeled(repo, target) for target in repo.refs.as_dict().values()}
    heads = [tip for tip in tips if isinstance(repo[tip], Commit)]
    walk = repo.get_walker(heads, order="topo", reverse=True) if heads else ()
    return [step.commit for step in walk]


def _files(repo: Repo, at: Commit) -> Iterator[tuple[bytes, int, ObjectID]]:
    return ((e.path, e.mode, e.sha) for e in iter_tree_contents(repo.object_store, at.tree))


def _peeled(repo: Repo, name: ObjectID) -> ObjectID:
    return _peeled(repo, found.object[1]) if isinstance(found := repo[name], Tag) else name


def _commit(repo: Repo, name: ObjectID) -> Commit:
    found = repo[name]
    assert isinstance(found, Commit)
    return found
