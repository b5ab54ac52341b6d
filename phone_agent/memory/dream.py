"""The dream: turns the last days into lasting entries, tidies up, and commits once.

It works on a draft and saves at the end, a whole page at a time. Each stage can run again on
its own result and change nothing, so a dream that was killed is mended by the next.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import date
from statistics import mean

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Usage
from phone_agent.language import in_lang, tr
from phone_agent.memory import distil, history, words
from phone_agent.memory.diary import ENDINGS, STARTS, describe
from phone_agent.memory.draft import Draft
from phone_agent.memory.edit import storable
from phone_agent.memory.pages import BY_HAND, DREAMT, Entry, one_line
from phone_agent.memory.store import PROPOSALS, Store, stem
from phone_agent.runs.store import JOURNAL, StoredRun

WEEK, DAYS_KEPT = 7, 30
LIFETIME = 180  # days, times an entry's confidence
LASTS = 0.9  # the confidence from which an entry never goes stale
SHORT = 50  # entries in MEMORY.md
RECURRING = 3  # successes of one task, after which a flow is suggested
FAILURES_A_PAGE = 3


@dataclass
class DreamResult:
    """What a dream changed, or would change, and what it has to tell the person."""

    diff: str = ""
    pages: list[str] = field(default_factory=list)
    news: list[Entry] = field(default_factory=list)
    """For the person: runs that died, the week's figures, and what is suggested."""
    problems: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    committed: bool = False


def has_model(settings: Settings) -> bool:
    """Whether the user has named a model or an endpoint. The dream tries no default."""
    names = {
        f"{role}{name}" for role in ("", "general_") for name in ("base_url", "provider", "model")
    }
    return bool(names & settings.model_fields_set)


def dream(
    settings: Settings,
    *,
    dry_run: bool = False,
    use_model: bool = True,
    warn: Callable[[str], None] = lambda text: None,
) -> DreamResult:
    """Dream once. A dry run writes nothing, though it does call the model.

    If the model fails or talks nonsense, the rest is still done. The problem is in the result,
    and the next dream asks about those lines again.
    """
    store, today = Store(settings), date.today()
    if not store.root.exists():
        return DreamResult()
    distilled = distil.Distillation()
    if use_model and has_model(settings):
        draft = Draft(store)
        distilled = distil.distil(settings, draft, _diary(draft, today, WEEK), warn)
    with nullcontext() if dry_run else store.locked():
        draft = Draft(store)
        news = _note_deaths(settings, draft, today)
        distil.apply(draft, distilled)
        _copy_failures(draft, settings.lang)
        _take_proposals(draft)
        news += _add_figures(draft, today, settings.lang)
        _prune_days(draft, today)
        _prune_entries(draft, today)
        if draft.readable(store.suggestions):
            _suggest_flows(draft, today, settings.lang)
            news += draft[store.suggestions].entries
        problems = [*distilled.problems, *draft.problems.values()]
        result = DreamResult(draft.diff(), draft.touched(), news, problems, distilled.usage)
        if not dry_run:
            draft.save()
            result.committed = history.commit(store, f"Dream of {today} for {store.agent}")
    return result


def _diary(draft: Draft, today: date = date.min, days: int = 1) -> list[Entry]:
    """The lines of the last days or, with no date given, of all."""
    entries = (entry for _, page in draft.pages(draft.store.daily) for entry in page.entries)
    return [entry for entry in entries if entry.age(today) < days]


def _note_deaths(settings: Settings, draft: Draft, today: date) -> list[Entry]:
    last = {entry.source: entry for entry in _diary(draft) if entry.kind in STARTS + ENDINGS}
    page, deaths = f"{draft.store.daily}{today}.md", []
    for name, entry in last.items():
        run = StoredRun(settings.home / "runs" / name)
        if entry.kind in ENDINGS or not (run.folder / JOURNAL).is_file() or run.live:
            continue
        try:
            action = in_lang(describe(run.unsure.action), settings.lang) if run.unsure else ""
        except BadInput as error:
            draft.problems[name] = str(error)
            continue
        if not run.outcome and draft.readable(page):
            text = storable(settings, render("memory#died", settings.lang, action=action))
            deaths.append(Entry(text, name, today, 1.0, "died"))
            draft[page].add(deaths[-1])
    return deaths


def _copy_failures(draft: Draft, lang: str) -> None:
    """Where no model drew a lesson from a failed run, its own account is the lesson.

    It keeps its task, since nobody has judged that it holds for any other.
    """
    diary = _diary(draft)
    flows = {entry.source for entry in diary if entry.kind == "ran"}
    tasks = {entry.source: entry.text for entry in diary if entry.kind in STARTS}
    endings = {entry.source: entry for entry in diary if entry.kind in ENDINGS}

    def copy(entry: Entry) -> Entry:
        failed = entry.kind == "failed" and endings[entry.source] == entry
        dealt_with = entry.more.keys() & {"copied", "lesson"} or entry.more.get("dream") == "used"
        if not failed or dealt_with or entry.source in flows or entry.source == BY_HAND:
            return entry
        if not (name := draft.page_for(entry)):
            return entry
        text = render("memory#lesson", lang, text=one_line(entry.text, 400))
        task = {"task": one_line(re.sub(r"[\[\]`*]", " ", tasks.get(entry.source, "")), 150)}
        name = draft.put_in_wiki(name, Entry(text, entry.source, entry.day, 0.3, "failed", task))
        raw = [e for e in draft[name].entries if e.kind == "failed" and e.source != BY_HAND]
        draft[name].remove(lambda old: old in raw[:-FAILURES_A_PAGE])
        return replace(entry, more={**entry.more, "copied": "yes"})

    for _, page in draft.pages(draft.store.daily):
        page.revise(copy)


def _take_proposals(draft: Draft) -> None:
    """The owner's dream adds what others proposed. A proposal never replaces anything."""
    for name, page in list(draft.pages(PROPOSALS)):
        target = draft.wiki_page(page.front.get("app") or stem(name), stem(name))
        if draft.readable(target) and draft.owns(target):
            proposer = {"by": name.split("/")[-2]}
            draft.move_to(target, (replace(entry, more=proposer) for entry in page.entries))
            draft.delete(name)


def _add_figures(draft: Draft, today: date, lang: str) -> list[Entry]:
    week, name = _diary(draft, today, WEEK), draft.store.figures
    runs = list({entry.source: entry for entry in week if entry.kind in ENDINGS}.values())
    if not runs or not draft.readable(name):
        return []
    worked = sum(run.kind == "worked" for run in runs)
    steps, costs = _numbers(runs, "steps"), _numbers(runs, "cost")
    text = tr(
        "Week to {today}: success {worked} of {runs} ({share:.0%}), ",
        today=today,
        worked=worked,
        runs=len(runs),
        share=worked / len(runs),
    )
    text += tr("{steps:.1f} steps a task, ", steps=mean(steps)) if steps else ""
    text += tr("cost ${cost:.4f} a task", cost=mean(costs)) if costs else tr("cost unknown")
    text += (
        tr(" for the {n} with a known price", n=len(costs)) if 0 < len(costs) < len(runs) else ""
    )
    figures = Entry(in_lang(text, lang), DREAMT, today)
    draft[name].remove(lambda old: old != figures and (old.source, old.day) == (DREAMT, today))
    draft.put(name, figures)
    return [figures]


def _numbers(runs: Sequence[Entry], key: str) -> list[float]:
    values = (run.more.get(key, "") for run in runs)
    return [float(value) for value in values if re.fullmatch(r"\d+(\.\d+)?", value)]


def _prune_days(draft: Draft, today: date) -> None:
    """Old days go. A person's own lines, and words that no model has read, move to notes.md."""
    store = draft.store
    for name, page in list(draft.pages(store.daily, store.handoffs)):
        days = [entry.day for entry in page.entries if entry.day]
        newest = stem(name) if name.startswith(store.daily) else str(max(days, default=today))
        oldest_kept = str(date.fromordinal(today.toordinal() - DAYS_KEPT))
        old = re.fullmatch(r"\d{4}-\d\d-\d\d", newest) and newest < oldest_kept
        if old and draft.readable(store.notes):
            draft.move_to(store.notes, filter(_outlives_its_day, page.entries))
            draft.delete(name)


def _outlives_its_day(entry: Entry) -> bool:
    unread = entry.kind in ("said", "answered") and "dream" not in entry.more
    return unread or entry.source == BY_HAND


def _prune_entries(draft: Draft, today: date) -> None:
    store = draft.store

    def stale(entry: Entry) -> bool:
        return entry.confidence < LASTS and entry.age(today) > entry.confidence * LIFETIME

    for name, page in draft.pages():
        if draft.owns(name) and not name.startswith(store.daily):
            page.remove(stale)
    if draft.readable(store.memory) and draft.readable(store.notes):
        written = [entry for entry in draft[store.memory].entries if entry.source != BY_HAND]
        oldest = {entry.id for entry in written[:-SHORT]}
        draft.move_to(store.notes, draft[store.memory].remove(lambda entry: entry.id in oldest))


def _suggest_flows(draft: Draft, today: date, lang: str) -> None:
    diary, page = _diary(draft), draft[draft.store.suggestions]
    worked = {entry.source for entry in diary if entry.kind == "worked"}
    tasks = {e.source: e for e in diary if e.kind in ("wanted", "said") and e.source in worked}
    newest = {words.canonical(task.text): task for task in tasks.values()}
    suggestions = [
        Entry(
            in_lang(
                tr(
                    "“{task}” worked {times} times. "
                    "Run it with --save NAME.flow.yaml, and the flow replays with no model.",
                    task=newest[task].text,
                    times=times,
                ),
                lang,
            ),
            newest[task].source,
            newest[task].day or today,
            kind="flow",
        )
        for task, times in Counter(words.canonical(task.text) for task in tasks.values()).items()
        if times >= RECURRING
    ]
    page.remove(lambda old: old.kind == "flow" and old.source != BY_HAND and old not in suggestions)
    for suggestion in suggestions:
        draft.put(draft.store.suggestions, suggestion)
