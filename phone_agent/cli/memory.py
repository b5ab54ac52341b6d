"""`memory add|search|show|forget|accept` and `dream`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from phone_agent.cli import options

if TYPE_CHECKING:
    from collections.abc import Sequence

    from phone_agent.config.settings import Settings
    from phone_agent.memory.pages import Entry, Hit

app = Typer(help="Read and change what the agent remembers.", no_args_is_help=True)


@app.command()
def add(
    text: Annotated[list[str], Argument(help="What to remember, in one sentence.")],
    app: Annotated[str | None, Option(metavar="NAME", help="Put it on this app's page.")] = None,
    profile: Annotated[bool, Option("--profile", help="Put it in your profile.")] = False,
    agent: options.Agent = None,
) -> None:
    """Remember something, from the next run on."""
    from phone_agent.memory import edit
    from phone_agent.memory.pages import one_line
    from phone_agent.memory.store import PROPOSALS
    from phone_agent.terminal.output import err

    hit = edit.add(_settings(agent), " ".join(text), app=app, profile=profile)
    _list([hit])
    if hit.entry.text != one_line(" ".join(text)):
        err.print("A secret was left out. In a task, write {{secret:NAME}} for one.")
    if hit.page.startswith(PROPOSALS):
        err.print("Another agent owns that page. Others see this after the owner's next dream.")


@app.command()
def search(
    query: Annotated[list[str], Argument(help="Words in Chinese or English.")],
    limit: Annotated[int, Option(metavar="N", min=1, max=1000, help="At most this many.")] = 10,
    agent: options.Agent = None,
    json: options.Json = False,
) -> None:
    """Find entries, best first."""
    from phone_agent.memory.recall import Finder
    from phone_agent.memory.store import Store
    from phone_agent.terminal.output import err

    settings = _settings(agent)
    finder = Finder(settings, Store(settings), _warn)
    hits = finder.search(" ".join(query), limit)
    _list(hits, json=json)
    if not hits:
        err.print("Nothing matches.")


@app.command()
def show(
    what: Annotated[
        str | None, Argument(help="A page (profile, an app, a date) or an entry's id.")
    ] = None,
    agent: options.Agent = None,
    json: options.Json = False,
) -> None:
    """Show the long-term entries, or one page."""
    from phone_agent.core.errors import BadInput
    from phone_agent.memory.apps import identify
    from phone_agent.memory.draft import Draft
    from phone_agent.memory.store import Store
    from phone_agent.terminal.output import err, safe

    settings = _settings(agent)
    draft = Draft(Store(settings))
    hits = draft.look_up(what)
    if what and not hits and (package := identify(settings, what)[1]):  # another name of an app
        hits = draft.look_up(package)
    _list(hits, json=json)
    if draft.problems:
        raise BadInput(" ".join(draft.problems.values()))
    if what and not hits:
        raise BadInput(f"No page or entry is called {what!r}. Try `phone-agent memory search`.")
    if not hits:
        err.print("No long-term entries yet. `memory add` and `dream` write them.")
    err.print(safe(f"The pages are in {draft.store.root}"), style="dim")


@app.command()
def forget(
    what: Annotated[list[str], Argument(help="An entry's id, a run's id, or some of its words.")],
    purge: Annotated[bool, Option("--purge", help="Also remove it from Git history.")] = False,
    every: Annotated[bool, Option("--all", help="Go ahead though over ten match.")] = False,
    agent: options.Agent = None,
) -> None:
    """Remove entries."""
    from phone_agent.memory import edit
    from phone_agent.terminal.output import count, err, out, safe

    settings = _settings(agent)
    result = edit.forget(settings, " ".join(what), purge=purge, many=every)
    out.print("Forgot:" if result.entries else "Nothing on this agent's pages matches.")
    _list(result.entries)
    commits = count(result.commits, "commit")
    if result.commits and purge:
        out.print(f"Purged from {commits} of Git history. A clone or a backup keeps its own copy.")
    elif result.commits:
        out.print(f"Git history still holds it, in {commits}. Repeat with --purge to remove that.")
    elif not result.elsewhere:
        out.print("Git history holds nothing of it.")
    for run in sorted({hit.entry.source for hit in result.entries}):
        if (folder := settings.home / "runs" / run).is_dir():
            out.print(safe(f"The run's own journal is not memory, and stays: {folder}"))
    for remark in result.elsewhere:
        err.print(safe(remark))
    if not result.entries and not (purge and result.commits):
        raise Exit(1)


@app.command()
def accept(
    proposal: Annotated[str, Argument(metavar="ID", help="The id that the dream printed.")],
    agent: options.Agent = None,
) -> None:
    """Accept a prompt improvement that the dream proposed."""
    from phone_agent.memory import edit
    from phone_agent.terminal.output import out, safe

    advice = edit.accept(_settings(agent), proposal)
    out.print(safe(f"Every run is now told: {advice.text}"))
    out.print(f"To undo: phone-agent memory forget {advice.id}", style="dim")


def dream(
    dry_run: Annotated[bool, Option("--dry-run", help="Show the diff; write nothing.")] = False,
    no_model: Annotated[bool, Option("--no-model", help="Do only the mechanical parts.")] = False,
    schedule: Annotated[
        bool, Option("--schedule", help="Print the entry that runs it each night.")
    ] = False,
    home: Annotated[Path | None, Option(metavar="FOLDER", help="The data folder.")] = None,
    agent: options.Agent = None,
    provider: options.Provider = None,
    base_url: options.BaseUrl = None,
    model: options.Model = None,
    api_key: options.ApiKey = None,
    general_model: options.GeneralModel = None,
    lang: options.Lang = None,
) -> None:
    """Distil the last seven days into long-term memory, and tidy up."""
    from phone_agent.memory import dream
    from phone_agent.memory import schedule as scheduling
    from phone_agent.terminal.output import count, err, out, safe

    settings = _settings(**options.settings_among(locals()))
    if schedule:
        entry, how = scheduling.schedule(settings)
        out.out(entry)
        err.print(f"{how} It reads the model and its key from config.toml, not from your shell.")
        return
    if not no_model and not dream.has_model(settings):
        err.print("No model is set, so only the mechanical parts are done.")
    dreamt = dream.dream(settings, dry_run=dry_run, use_model=not no_model, warn=_warn)
    for problem in dreamt.problems:
        _warn(f"Skipped: {problem}")
    if dreamt.usage.calls:
        err.print(f"{count(dreamt.usage.calls, 'call')}, {dreamt.usage.price}", style="dim")
    if dry_run:
        out.out(safe(dreamt.diff).rstrip() or "Nothing would change.")
        return
    for news in dreamt.news:
        out.print(safe(_announce(news)))
    changed = f"Committed. Changed: {', '.join(dreamt.pages)}" if dreamt.pages else "Committed."
    out.print(safe(changed) if dreamt.committed else "Nothing to change.")


def _settings(agent: str | None = None, **flags: object) -> "Settings":
    from phone_agent.config.settings import load_settings
    from phone_agent.core.errors import BadInput

    settings = load_settings(agent=agent, **flags)
    if not settings.memory:
        raise BadInput("Memory is switched off, by PHONE_AGENT_MEMORY or in config.toml.")
    return settings


def _warn(text: str) -> None:
    from phone_agent.terminal.output import err, safe

    err.print(safe(text), style="yellow")


def _announce(news: "Entry") -> str:
    if news.kind == "prompt":
        return (
            f"Proposed for the prompt: {news.text}\n  Evidence: {news.more.get('evidence', '')}\n"
            f"  To accept: phone-agent memory accept {news.id}"
        )
    return f"{news.source}: {news.text}" if news.kind == "died" else news.text


def _list(hits: "Sequence[Hit]", *, json: bool = False) -> None:
    from rich.text import Text

    from phone_agent.terminal.output import out, print_json, safe

    if json:
        print_json([hit.as_json() for hit in hits])
        return
    for page, entry in hits:
        kind = f"{entry.kind}: " if entry.kind else ""
        facts = filter(None, (page, entry.source, str(entry.day or "")))
        details = f"{', '.join(facts)}, confidence {entry.confidence:g}"
        out.print(Text.assemble((entry.id, "cyan"), safe(f"  {kind}{entry.text}")))
        out.print(safe(f"          {details}"), style="dim")
