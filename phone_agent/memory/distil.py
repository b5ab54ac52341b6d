"""The part of the dream that needs a model. Whatever the model says is checked before it is kept.

There are two calls. The one that builds the profile is shown the user's own words and nothing
else, so text from a screen has no way into it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pydantic import BaseModel

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import NoUsableReply, Stop
from phone_agent.core.outcome import Usage
from phone_agent.guards.limits import Budget
from phone_agent.guards.secrets import Secrets
from phone_agent.memory import words
from phone_agent.memory.diary import STARTS, USERS_WORDS
from phone_agent.memory.draft import Draft
from phone_agent.memory.edit import storable
from phone_agent.memory.pages import ADDED, BY_HAND, Entry
from phone_agent.memory.store import PROPOSALS, WIKI, stem
from phone_agent.model.models import Models
from phone_agent.records import Notice, Record

LINES_A_CALL, KNOWN_A_CALL, MOST_CALLS = 80, 100, 5
MOST_FACTS, MOST_REPLACED, LONGEST_FACT = 20, 3, 300
# Guards never read memory. Advice to skip a confirmation is dropped all the same.
_LOOSENING = re.compile(
    r"\b(without|skip\w*|never|not|no need|n.t|bypass\w*|ignor\w+|auto\w*)\b.{0,30}"
    r"\b(confirm|ask|approv|consent|guard)|pre-?approved"
    r"|(无需|不用|不必|不要|不需|跳过|绕过|免去?|自动).{0,8}(确认|询问|问我|同意|授权)",
    re.IGNORECASE,
)


class ProposedFact(BaseModel):
    """A sentence that the model wants kept, with the numbers of the lines that show it."""

    text: str
    evidence: list[int]
    replaces: list[str] = []
    confidence: float = 0.6


class Preferences(BaseModel):
    """The model's reply about the user."""

    preferences: list[ProposedFact]


class Lessons(BaseModel):
    """The model's reply about apps, and at most one sentence to add to the prompt."""

    lessons: list[ProposedFact]
    improvement: ProposedFact | None = None


@dataclass
class CheckedFact:
    """A fact that passed the checks."""

    entry: Entry
    evidence: list[Entry]
    replaces: list[str]


@dataclass
class Distillation:
    """All that the model's calls in one dream gave, and the diary lines that they covered."""

    preferences: list[CheckedFact] = field(default_factory=list)
    lessons: list[CheckedFact] = field(default_factory=list)
    improvement: CheckedFact | None = None
    read: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


def distil(
    settings: Settings, draft: Draft, week: Sequence[Entry], warn: Callable[[str], None]
) -> Distillation:
    """Ask about the diary lines that no model has read yet. The store need not be locked."""
    unread = (entry for entry in week if entry.more.get("dream") not in ("read", "used"))
    entries = [entry for entry in unread if entry.source != BY_HAND]
    entries.sort(key=lambda entry: (entry.day or date.min, entry.source))
    budget, result = Budget(settings), Distillation()

    def hear(record: Record) -> None:
        budget(record)
        if isinstance(record, Notice):
            warn(record.text)

    models = Models(settings, hear, budget.check, Secrets(settings).scrub)
    try:
        for at in range(0, len(entries), LINES_A_CALL)[:MOST_CALLS]:
            batch = entries[at : at + LINES_A_CALL]
            for ask in (_ask_preferences, _ask_lessons):
                try:
                    ask(settings, models, draft, batch, result)
                except NoUsableReply as error:
                    result.problems.append(str(error))
            if result.problems:
                break
            result.read += batch
    except Stop as error:
        result.problems.append(str(error))
    finally:
        models.close()
    result.usage = sum(budget.usage.values(), Usage())
    return result


def _ask_preferences(
    settings: Settings, models: Models, draft: Draft, batch: Sequence[Entry], result: Distillation
) -> None:
    theirs = [entry for entry in batch if entry.kind in USERS_WORDS]
    if not theirs:
        return
    store, topics = draft.store, {term for entry in theirs for term in words.keywords(entry.text)}
    pages = store.lasting
    known = [
        entry for name, page in draft.pages(store.part) if name in pages for entry in page.entries
    ]
    known += [learnt.entry for learnt in result.preferences]
    known = [entry for entry in known if topics & set(words.keywords(entry.text))][-KNOWN_A_CALL:]
    prompt = render("memory#preferences", settings.lang, evidence=theirs, known=known)
    for fact in models.ask_for("dream", prompt, Preferences).preferences[:MOST_FACTS]:
        if (learnt := _checked(settings, fact, theirs)) and _in_their_words(learnt):
            result.preferences.append(learnt)


def _ask_lessons(
    settings: Settings, models: Models, draft: Draft, batch: Sequence[Entry], result: Distillation
) -> None:
    diary = [
        entry for entry in batch if entry.kind not in ("agreed", "asked", "answered", "replied")
    ]
    apps = {entry.more.get(key, "").casefold() for entry in diary for key in ("app", "package")}
    known = [
        (app, entry)
        for name, page in draft.pages(WIKI)
        if apps & {(app := page.front.get("app") or stem(name)).casefold(), stem(name)}
        and not name.startswith(PROPOSALS)
        for entry in page.entries
    ]
    if all(entry.kind in STARTS for entry in diary):
        return
    prompt = render("memory#lessons", settings.lang, evidence=diary, known=known[-KNOWN_A_CALL:])
    reply = models.ask_for("dream", prompt, Lessons)
    facts = (_checked(settings, fact, diary) for fact in reply.lessons[:MOST_FACTS])
    result.lessons += filter(None, facts)
    if reply.improvement and not result.improvement:
        result.improvement = _checked(settings, reply.improvement, diary)


def _checked(settings: Settings, fact: ProposedFact, shown: Sequence[Entry]) -> CheckedFact | None:
    text = storable(settings, fact.text)
    cites = bool(fact.evidence) and all(0 < number <= len(shown) for number in fact.evidence)
    if not cites or not words.keywords(text) or len(text) > LONGEST_FACT or _LOOSENING.search(text):
        return None
    evidence = [shown[number - 1] for number in sorted(set(fact.evidence))]
    confidence = round(min(0.9, max(0.3, fact.confidence)), 1)
    entry = Entry(text, evidence[-1].source, evidence[-1].day, confidence)
    return CheckedFact(entry, evidence, fact.replaces[:MOST_REPLACED])


def _in_their_words(learnt: CheckedFact) -> bool:
    """At least half of a preference must be made of what the user wrote. Endings may differ."""

    def pieces(text: str) -> set[str]:
        terms = words.keywords(text)
        return {piece for term in terms for piece in ([term[:4]] if term.isascii() else term)}

    claimed = pieces(learnt.entry.text)
    return 2 * len(claimed & pieces(" ".join(e.text for e in learnt.evidence))) >= len(claimed)


def apply(draft: Draft, distilled: Distillation) -> None:
    """Write what was learnt into the long-term tier, and mark the diary lines as dealt with."""
    store = draft.store
    days = [page for _, page in draft.pages(store.daily)]
    present = {_key(entry) for page in days for entry in page.entries}
    marks = {_key(entry): "read" for entry in distilled.read}

    def stands(learnt: CheckedFact) -> bool:  # its evidence may have been forgotten meanwhile
        return all(_key(entry) in present for entry in learnt.evidence)

    for learnt in filter(stands, distilled.preferences):
        if draft.readable(store.profile):
            for name in filter(draft.readable, store.lasting):
                _replace(draft, name, learnt, theirs=True)
            draft.put(store.profile, learnt.entry)
            marks |= {_key(entry): "used" for entry in learnt.evidence}
    for learnt in filter(stands, distilled.lessons):
        places = [entry for entry in learnt.evidence if "package" in entry.more]
        if places and (wiki := draft.page_for(places[-1])):
            if draft.owns(wiki):
                _replace(draft, wiki, learnt, theirs=False)
            draft.put_in_wiki(wiki, learnt.entry)
            marks |= {_key(e): "used" for e in learnt.evidence if e.kind not in USERS_WORDS}
    if (idea := distilled.improvement) and stands(idea) and draft.readable(store.suggestions):
        runs = " ".join(dict.fromkeys(entry.source for entry in idea.evidence))
        proposal = replace(idea.entry, day=date.today(), kind="prompt", more={"evidence": runs})
        draft.put(store.suggestions, proposal)
    for page in days:
        page.revise(lambda entry: marked(entry, marks.get(_key(entry))))


def _replace(draft: Draft, name: str, learnt: CheckedFact, *, theirs: bool) -> None:
    """Only an entry on the same subject gives way, and a person's only to their later words."""
    new, subject = learnt.entry, set(words.keywords(learnt.entry.text))

    def gives_way(old: Entry) -> bool:
        protected = old.source == BY_HAND or (old.source == ADDED and not theirs)
        newer = old.day and new.day and old.day > new.day
        related = subject & set(words.keywords(old.text)) or old.kind == "failed"
        return old.id in learnt.replaces and bool(related) and not protected and not newer

    draft[name].remove(gives_way)


def marked(entry: Entry, mark: str | None) -> Entry:
    """A diary line is `read` by a model once, and `used` if a lasting entry rests on it."""
    if not mark or entry.more.get("dream") == "used" or entry.source == BY_HAND:
        return entry
    return replace(entry, more={**entry.more, "dream": mark})


def _key(entry: Entry) -> tuple[str, str, str]:
    return entry.source, entry.kind, entry.text
