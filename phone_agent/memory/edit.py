"""What a person does to the store: add an entry, accept a proposal, forget."""

import re
from dataclasses import dataclass, replace
from datetime import date

from phone_agent.config.app_names import identify
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.guards.secrets import Secrets
from phone_agent.language import tr
from phone_agent.memory import history, private, words
from phone_agent.memory.draft import Draft
from phone_agent.memory.pages import ADDED, BY_HAND, DREAMT, Entry, Hit, MemoryPage, one_line
from phone_agent.memory.store import PROPOSALS, WIKI, Store, file_name, owner_of

LONGEST_ENTRY = 500
MANY = 10


def storable(settings: Settings, text: str) -> str:
    """The text on one line, without the secrets that are declared or can be recognised."""
    scrub = Secrets(settings).scrub
    return private.hide(scrub(one_line(scrub(text))))


def add(settings: Settings, text: str, *, app: str | None = None, profile: bool = False) -> Hit:
    entry = Entry(storable(settings, text), ADDED, date.today())
    if not 0 < len(entry.text) <= LONGEST_ENTRY:
        raise BadInput(tr("An entry is 1 to {most} characters long.", most=LONGEST_ENTRY))
    if app is not None and (profile or not app.strip()):
        raise BadInput(tr("Give --app with an app's name or package, or --profile, but not both."))
    store = Store(settings)
    with store.locked():
        draft = Draft(store)
        if app:
            page = draft.wiki_page(*identify(storable(settings, app), settings.app_aliases))
            page = draft.put_in_wiki(page, entry)
        else:
            page = store.profile if profile else store.memory
            draft.put(page, entry)
        draft.save()
        history.commit(store, f"Add an entry to {page}")
    return Hit(page, entry)


def accept(settings: Settings, entry_id: str) -> Entry:
    """Make a prompt improvement that the dream proposed a piece of standing advice."""
    store = Store(settings)
    with store.locked():
        draft = Draft(store)
        wanted = entry_id.strip().lstrip("^").lower()
        found = draft[store.suggestions].remove(lambda e: e.kind == "prompt" and e.id == wanted)
        if not found:
            raise BadInput(
                tr(
                    "No proposal has the id {id}. See `phone-agent memory show suggestions`.",
                    id=entry_id,
                )
            )
        advice = replace(found[0], kind="advice", day=date.today(), confidence=1.0, more={})
        draft.put(store.memory, advice)
        draft.save()
        history.commit(store, "Accept a prompt improvement")
    return advice


@dataclass
class ForgetResult:
    """The entries that `forget` removed, and where their text is still held."""

    entries: list[Hit]
    commits: int
    """How many commits hold them or, after a purge, held them."""
    elsewhere: list[str]
    """About each page that may still have them: it is another agent's, or cannot be read."""


def forget(
    settings: Settings, what: str, *, purge: bool = False, many: bool = False, others: int = 0
) -> ForgetResult:
    """Remove the entries that have this id, come from this run, or contain these words.

    An id names one entry; the day's line that it came from goes only by its text or its run.
    `others` counts what the caller is about to remove with them.
    """
    store, what = Store(settings), words.fold(one_line(what))
    if not what:
        raise BadInput(tr("Say what to forget: an entry's id, a run's id, or some of its text."))
    if not store.root.exists():
        return ForgetResult([], 0, [])

    def matches(entry: Entry) -> bool:
        run = "" if entry.source in (ADDED, BY_HAND, DREAMT) else entry.source.lower()
        return what in (entry.id, f"^{entry.id}", run) or words.has_phrase(
            words.fold(entry.text), what
        )

    with store.locked():
        if purge:
            history.refuse_stash(store)
        draft = Draft(store)
        pages = dict(draft.pages(""))
        owners = {name: _owner(name, page) or store.agent for name, page in pages.items()}
        foreign = {name: owner for name, owner in owners.items() if owner != store.agent}
        elsewhere = [
            tr(
                "{page} has it too. That is not this agent's page: use --agent {owner}.",
                page=name,
                owner=owner,
            )
            for name, owner in foreign.items()
            if any(map(matches, pages[name].entries))
        ]
        ours = (name for name in pages if name not in foreign)
        gone = [Hit(name, entry) for name in ours for entry in pages[name].remove(matches)]
        if (count := len(gone) + others) > MANY and not many:
            raise BadInput(tr("{n} entries match. Say more exactly which, or add --all.", n=count))

        def unwanted(name: str, entry: Entry) -> bool:
            return name not in foreign and matches(entry)  # a page may have had another name

        draft.save()
        if gone or purge:
            history.commit(store, "Forget")
            for cache in store.cache.glob("*.sqlite*" if purge else "index-*"):
                cache.unlink()
        commits = history.holding(store, unwanted)
        if purge and (gone or commits):
            history.purge(store, unwanted)
    return ForgetResult(gone, commits, [*elsewhere, *draft.problems.values()])


def _owner(name: str, page: MemoryPage) -> str:
    """Nobody owns a page that a person put outside the agents' parts and the wiki."""
    if part := re.match(f"(?:agents/|{PROPOSALS})([^/]+)/", name):
        return file_name(part[1])
    return owner_of(page) if name.startswith(WIKI) else ""
