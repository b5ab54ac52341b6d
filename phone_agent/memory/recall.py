"""Finds entries by their words and meaning, and picks the few that a model should hear."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from phone_agent.config.app_names import names_of
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import Stop
from phone_agent.core.screen import HOME
from phone_agent.language import tr
from phone_agent.memory import words
from phone_agent.memory.index import LASTING, RECENT, SHELVES, Index, Row, open_index, parsed
from phone_agent.memory.pages import BY_HAND, Entry, Hit, one_line
from phone_agent.memory.store import Store, page_name, stem

if TYPE_CHECKING:
    from phone_agent.memory.meaning import SemanticSearch

MOST_NOTES = 8
BUDGET = 1500  # characters, for all the notes together
LONGEST_NOTE = 500
FOR_THE_TASK = 5  # notes that share a keyword with the task, or are near it in meaning
FOR_AN_APP = 3  # about the app that is on screen, or that the task names
ADVICE = 2  # pieces of standing advice, which the person has accepted


class Retriever:
    """Searches memory by words and, if an embeddings model is set, by meaning too."""

    def __init__(self, settings: Settings, store: Store, warn: Callable[[str], None]) -> None:
        self._lang, self._store, self._warn = settings.lang, store, warn
        self._meaning: SemanticSearch | None = None
        self._rows: dict[str, Row] = {}
        self._state: object = None
        if settings.embeddings_model or settings.embeddings_base_url:
            from phone_agent.memory import meaning

            self._meaning = meaning.SemanticSearch(settings, store)

    def search(self, query: str, limit: int) -> list[Hit]:
        """For a person: among everything that the agent may read."""
        if not self._store.root.exists():
            return []
        with open_index(self._store, self._warn) as index:
            found = index.matching(words.keywords(query), SHELVES, limit)
            found = found or index.matching([" ".join(words.terms(query))], SHELVES, limit)
            rows = self._candidates(index, SHELVES)
        return _fuse(found, self._by_meaning(query, rows, limit))[:limit]

    def notes(self, task: str, app: str = "", package: str = "", run: str = "") -> list[str]:
        """For a model: what bears on this task in this app, except what this run wrote."""
        if not self._store.root.exists():
            return []
        own, terms, spare = (LASTING, RECENT), words.keywords(task), 4 * FOR_THE_TASK
        with open_index(self._store, self._warn) as index:
            apps = index.apps()
            by_words = index.matching(terms, own, spare)
            rows = self._candidates(index, own)
            for_app = _for_app(index, task, terms, app, package)
            advice = index.advice(ADVICE)
        news = [
            hit
            for hit in _fuse(by_words, self._by_meaning(task, rows, spare, strict=True))
            if hit.entry.source != run and words.canonical(hit.entry.text) != words.canonical(task)
        ]
        notes: dict[str, str] = {}
        for hit in chain(*zip_longest(news[:FOR_THE_TASK], for_app, advice)):
            if hit and len(notes) < MOST_NOTES:
                text = one_line(hit.entry.text, LONGEST_NOTE)
                about = apps.get(hit.page, "")
                note = render("memory#note", self._lang, entry=hit.entry, text=text, app=about)
                if sum(map(len, notes.values())) + len(note) <= BUDGET:
                    notes.setdefault(words.canonical(text), note)
        return list(notes.values())

    def bearing_on(self, task: str) -> list[str]:
        """For a route: the ids of the person's notes that share a keyword with the task."""
        if not self._store.root.exists():
            return []
        with open_index(self._store, self._warn) as index:
            hits = index.matching(words.keywords(task), (LASTING, RECENT), 4 * FOR_THE_TASK)
        return sorted({hit.entry.id for hit in hits})

    def _candidates(self, index: Index, shelves: Sequence[str]) -> dict[str, Row]:
        """What to search by meaning. To read it all takes as long as the search, so it is kept."""
        if self._meaning and (state := index.state(shelves)) != self._state:
            self._state, self._rows = state, index.shelved(shelves)
        return self._rows

    def _by_meaning(
        self, query: str, rows: Mapping[str, Row], limit: int, strict: bool = False
    ) -> list[Hit]:
        """It may wait for a model, so the index must be closed and the store free."""
        if not self._meaning:
            return []
        try:
            texts = self._meaning.nearest(query, list(rows), limit, strict)
            return parsed(rows[text] for text in texts)
        except Stop as error:
            self._meaning = None
            self._warn(tr("Memory is searched by words alone. {error}", error=error))
            return []


def _for_app(index: Index, task: str, terms: Sequence[str], app: str, package: str) -> list[Hit]:
    """Lessons about the app on screen or, until there are some, about one that the task names."""
    here = {page_name(name) for name in (app, package, *names_of(package)) if name}
    apps = index.apps()
    pages = [page for page, name in apps.items() if here & {page_name(stem(page)), page_name(name)}]
    pages = pages or [
        page
        for page, name in apps.items()
        if any(words.has_phrase(task, n) for n in (name, *names_of(stem(page))) if len(n) > 1)
    ]
    related = [index.matching(terms, SHELVES, FOR_AN_APP - 1, page) for page in pages]
    surest = [index.most_confident(page, FOR_AN_APP) for page in pages]
    called = [name for name in (app, *names_of(package)) if words.keywords(name) and name != HOME]
    phrases = [" ".join(words.terms(name)) for name in called]
    hits = _fuse(*related, *surest, index.matching(phrases, [LASTING], 1))
    aim = words.fold(task)
    for name in {*called, *(n for page in pages for n in (apps[page], *names_of(stem(page))))}:
        aim = aim.replace(words.fold(name), " ")
    return [hit for hit in hits if _bears_on(hit.entry, aim)][:FOR_AN_APP]


def _bears_on(entry: Entry, aim: str) -> bool:
    """A failed run's own account is for tasks that share more with it than the app."""
    if entry.kind != "failed" or entry.source == BY_HAND:
        return True
    about = words.terms(f"{entry.more.get('task', '')} {entry.text}")
    return not set(words.keywords(aim)).isdisjoint(about)


def _fuse(*rankings: Sequence[Hit]) -> list[Hit]:
    """Reciprocal rank fusion. It needs no common scale, and each text counts once a ranking."""
    hits: dict[str, Hit] = {}
    scores: dict[str, float] = defaultdict(float)
    for ranking in rankings:
        for hit in ranking:
            hits.setdefault(hit.entry.text, hit)
        for rank, text in enumerate(dict.fromkeys(hit.entry.text for hit in ranking)):
            scores[text] += 1 / (10 + rank)
    return [hits[text] for text in sorted(scores, key=lambda text: -scores[text])]
