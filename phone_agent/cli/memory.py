"""`memory add|search|show|forget|accept` and `dream`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from phone_agent.cli.options import ENDPOINT, Flags, Json, with_flags
from phone_agent.config.app_names import identify
from phone_agent.core.errors import BadInput
from phone_agent.language import listed, relayed, sentences, tr
from phone_agent.terminal.output import err, out, print_json

if TYPE_CHECKING:
    from collections.abc import Sequence

    from phone_agent.config.settings import Settings
    from phone_agent.memory.pages import Entry, Hit

app = Typer(help="Read and change what the agent remembers.", no_args_is_help=True)
AgentFlag = Annotated[Flags, "agent"]


@app.command()
@with_flags
def add(
    flags: AgentFlag,
    text: Annotated[list[str], Argument(help="What to remember, in one sentence.")],
    app: Annotated[str | None, Option(metavar="NAME", help="Put it on this app's page.")] = None,
    profile: Annotated[bool, Option("--profile", help="Put it in your profile.")] = False,
) -> None:
    """Remember something, from the next run on."""
    from phone_agent.memory import edit
    from phone_agent.memory.pages import one_line
    from phone_agent.memory.store import PROPOSALS

    hit = edit.add(_settings(flags), " ".join(text), app=app, profile=profile)
    _list([hit])
    if hit.entry.text != one_line(" ".join(text)):
        err.print(tr("A secret was left out. In a task, write {{{{secret:NAME}}}} for one."))
    if hit.page.startswith(PROPOSALS):
        err.print(tr("Another agent owns that page. Others see this after the owner's next dream."))


@app.command()
@with_flags
def search(
    flags: AgentFlag,
    query: Annotated[list[str], Argument(help="Words in Chinese or English.")],
    limit: Annotated[int, Option(metavar="N", min=1, max=1000, help="At most this many.")] = 10,
    json: Json = False,
) -> None:
    """Find entries, best first."""
    from phone_agent.memory.recall import Retriever
    from phone_agent.memory.store import Store

    settings = _settings(flags)
    hits = Retriever(settings, Store(settings), _warn).search(" ".join(query), limit)
    _list(hits, json=json)
    if not hits:
        err.print(tr("Nothing matches."))


@app.command()
@with_flags
def show(
    flags: AgentFlag,
    what: Annotated[
        str | None, Argument(help="A page (profile, an app, a date) or an entry's id.")
    ] = None,
    json: Json = False,
) -> None:
    """Show the long-term entries, or one page."""
    from phone_agent.memory.draft import Draft
    from phone_agent.memory.store import Store
    from phone_agent.routes.store import PAGE, Routes

    settings = _settings(flags)
    draft = Draft(Store(settings))
    hits = draft.look_up(what)
    if what and not hits and (package := identify(what, settings.app_aliases)[1]):
        hits = draft.look_up(package)
    routes = Routes(settings)
    hits += [route.hit for route in (routes.find(what) if what else routes.all())]
    _list(hits, json=json)
    if draft.problems:
        raise BadInput(sentences(*draft.problems.values()))
    if what and not hits and what != PAGE:
        raise BadInput(
            tr("No page or entry is called {what!r}. Try `phone-agent memory search`.", what=what)
        )
    if not hits:
        err.print(tr("No long-term entries yet. `memory add` and `dream` write them."))
    err.print(tr("The pages are in {folder}", folder=draft.store.root), style="dim")


@app.command()
@with_flags
def forget(
    flags: AgentFlag,
    what: Annotated[list[str], Argument(help="An entry's id, a run's id, or some of its words.")],
    purge: Annotated[bool, Option("--purge", help="Also remove it from Git history.")] = False,
    every: Annotated[bool, Option("--all", help="Go ahead though over ten match.")] = False,
) -> None:
    """Remove entries."""
    from phone_agent.memory import edit
    from phone_agent.routes.store import Routes

    settings = _settings(flags)
    routes = Routes(settings)
    found = routes.find(" ".join(what))
    result = edit.forget(settings, " ".join(what), purge=purge, many=every, others=len(found))
    result.entries += [route.hit for route in found if routes.forget(route.run)]
    out.print(tr("Forgot:") if result.entries else tr("Nothing on this agent's pages matches."))
    _list(result.entries)
    commits = tr("{n} commit" if result.commits == 1 else "{n} commits", n=result.commits)
    if result.commits and purge:
        out.print(
            tr(
                "Purged from {commits} of Git history. A clone or a backup keeps its own copy.",
                commits=commits,
            )
        )
    elif result.commits:
        out.print(
            tr(
                "Git history still holds it, in {commits}. Repeat with --purge to remove that.",
                commits=commits,
            )
        )
    elif not result.elsewhere:
        out.print(tr("Git history holds nothing of it."))
    for run in sorted({hit.entry.source for hit in result.entries}):
        if (folder := settings.home / "runs" / run).is_dir():
            out.print(tr("The run's own journal is not memory, and stays: {folder}", folder=folder))
    for remark in result.elsewhere:
        err.print(remark)
    if not result.entries and not (purge and result.commits):
        raise Exit(1)


@app.command()
@with_flags
def accept(
    flags: AgentFlag,
    proposal: Annotated[str, Argument(metavar="ID", help="The id that the dream printed.")],
) -> None:
    """Accept a prompt improvement that the dream proposed."""
    from phone_agent.memory import edit

    advice = edit.accept(_settings(flags), proposal)
    out.print(tr("Every run is now told: {text}", text=advice.text))
    out.print(tr("To undo: phone-agent memory forget {id}", id=advice.id), style="dim")


def dream(
    dry_run: Annotated[bool, Option("--dry-run", help="Show the diff; write nothing.")] = False,
    no_model: Annotated[bool, Option("--no-model", help="Do only the mechanical parts.")] = False,
    schedule: Annotated[
        bool, Option("--schedule", help="Print the entry that runs it each night.")
    ] = False,
    *,
    flags: Annotated[Flags, "home agent", ENDPOINT, "general_model lang"],
) -> None:
    """Distil the last seven days into long-term memory, and tidy up."""
    from phone_agent.memory import dream

    settings = _settings(flags)
    if schedule:
        from phone_agent.schedules.system import dream_entry

        entry, how = dream_entry(settings)
        out.print(entry)
        err.print(
            tr(
                "{how} It reads the model and its key from config.toml, not from your shell.",
                how=how,
            )
        )
        return
    if not no_model and not dream.has_model(settings):
        err.print(tr("No model is set, so only the mechanical parts are done."))
    result = dream.dream(settings, dry_run=dry_run, use_model=not no_model, warn=_warn)
    for problem in result.problems:
        _warn(tr("Skipped: {problem}", problem=problem))
    if result.usage.calls:
        err.print(listed([result.usage.calls_made, result.usage.price]), style="dim")
    if dry_run:
        out.print(result.diff.rstrip() or tr("Nothing would change."))
        return
    for news in result.news:
        out.print(_announce(news))
    changed = (
        tr("Committed. Changed: {pages}", pages=listed(result.pages))
        if result.pages
        else tr("Committed.")
    )
    out.print(changed if result.committed else tr("Nothing to change."))


def _settings(flags: Flags) -> "Settings":
    settings = flags.settings()
    if not settings.memory:
        raise BadInput(tr("Memory is switched off, by PHONE_AGENT_MEMORY or in config.toml."))
    return settings


def _warn(text: str) -> None:
    err.print(text, style="yellow")


def _announce(news: "Entry") -> str:
    if news.kind == "prompt":
        return tr(
            "Proposed for the prompt: {text}\n  Evidence: {evidence}\n"
            "  To accept: phone-agent memory accept {id}",
            text=news.text,
            evidence=news.more.get("evidence", ""),
            id=news.id,
        )
    return f"{news.source}: {news.text}" if news.kind == "died" else news.text


def _list(hits: "Sequence[Hit]", *, json: bool = False) -> None:
    if json:
        print_json([hit.as_json() for hit in hits])
        return
    for page, entry in hits:
        kind = relayed(entry.kind) + tr(": ") if entry.kind else ""
        facts = filter(None, (page, relayed(entry.source), str(entry.day or "")))
        details = tr(
            "{facts}, confidence {confidence:g}", facts=listed(facts), confidence=entry.confidence
        )
        out.print((entry.id, "cyan"), "  ", kind, entry.text)
        out.print("          ", details, style="dim")
