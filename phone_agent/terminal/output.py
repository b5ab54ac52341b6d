"""The terminal: progress and questions on stderr, the result on stdout."""

import json
from typing import TYPE_CHECKING, NoReturn

from rich.console import Console
from rich.text import Text
from typer import Exit

from phone_agent.config.settings import Settings
from phone_agent.config.text import CONTROL
from phone_agent.config.text import safe as safe
from phone_agent.core.errors import Status
from phone_agent.core.outcome import Outcome

if TYPE_CHECKING:
    from phone_agent.agent import Agent

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_RESUMABLE = (Status.LIMIT, Status.NEEDS_PERSON, Status.INTERRUPTED, Status.UNAVAILABLE)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def print_json(value: object) -> None:
    """Escaped where the console's encoding could lose a character."""
    text = json.dumps(value, ensure_ascii=not out.encoding.startswith("utf"))
    out.out(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def make_agent(settings: Settings, *, attended: bool = True) -> "Agent":
    from phone_agent.agent import Agent
    from phone_agent.terminal.person import TerminalPerson
    from phone_agent.terminal.progress import Progress

    return Agent(
        settings,
        person=TerminalPerson(settings.lang) if attended else None,
        listeners=[] if settings.quiet else [Progress()],
        catch_interrupt=True,
    )


def show_outcome(
    outcome: Outcome, *, quiet: bool = False, as_json: bool = False, lasting: bool = True
) -> None:
    """Only success is a `Result:` on stdout, so that nothing else can be taken for it.

    A run on the built-in phone is not `lasting`: that phone is gone, so it cannot be resumed.
    """
    if outcome.run and not quiet:
        err.print(_summary(outcome))
    if as_json:
        print_json(outcome.model_dump(mode="json") | {"exit_code": outcome.exit_code})
    elif outcome.ok:
        out.out(f"Result: {safe(outcome.message) or 'Task completed'}")
        if outcome.data is not None:
            print_json(outcome.data)
    if outcome.ok:
        return
    lead = "Not done: " if outcome.run else "Error: "
    err.print(Text.assemble((lead, "bold red"), safe(outcome.message) or "The model gave up."))
    if outcome.run and not quiet:
        done = "\n  ".join(outcome.done)
        err.print(f"Last actions done:\n  {safe(done)}" if done else "No action was done.")
        if lasting and outcome.status in _RESUMABLE:
            err.print(f"To go on: phone-agent resume {outcome.run}", style="dim")


def conclude(outcome: Outcome, settings: Settings, json: bool = False) -> NoReturn:
    show_outcome(outcome, quiet=settings.quiet, as_json=json)
    raise Exit(outcome.exit_code)


def _summary(outcome: Outcome) -> Text:
    usage = outcome.usage
    facts = [count(outcome.steps, "step"), f"{outcome.seconds:.1f} s", count(usage.calls, "call")]
    if usage.calls:
        facts += [f"{usage.tokens:,} tokens", usage.price]
    head = "Done" if outcome.ok else f"Stopped ({outcome.status.value.replace('_', ' ')})"
    return Text.assemble(
        "\n",
        (head, "bold green" if outcome.ok else "bold red"),
        f": {', '.join(facts)}",
        (f"  run {outcome.run}", "dim"),
    )
