"""How the end of a run is shown."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from phone_agent.core.errors import Status
from phone_agent.language import joined, relayed, tr
from phone_agent.terminal.output import err, out, print_json

if TYPE_CHECKING:
    from phone_agent.core.outcome import Outcome

_RESUMABLE = (Status.LIMIT, Status.NEEDS_PERSON, Status.INTERRUPTED, Status.UNAVAILABLE)


def show_outcome(
    outcome: "Outcome",
    *,
    quiet: bool = False,
    as_json: bool = False,
    resumable: bool = True,
    serial: str = "",
) -> None:
    """Only success is a `Result:` on stdout, so that nothing else can be taken for it.

    Open-AutoGLM's scripts look for that word, so it is the same in each language.
    A run on the built-in phone is not `resumable`, since that phone is gone. A `serial` says
    which of several phones this is.
    """
    if serial and not quiet:
        err.print(f"\n[{serial}]", style="bold", end="" if outcome.run else "\n")
    if outcome.run and not quiet:
        _show_summary(outcome)
    try:
        _show_result(outcome, as_json, serial)
    except OSError as error:  # the exit code must still tell the truth, or a retry does it twice
        out.discard()
        err.print(
            tr("The result could not be printed: {why}.", why=relayed(error.strerror)),
            style="yellow",
        )
    if outcome.ok:
        return
    lead = tr("Not done: " if outcome.run else "Error: ")
    which = f"[{serial}] " if serial and quiet else ""
    err.print(which, (lead, "bold red"), outcome.reason)
    if outcome.run and not quiet:
        err.print(outcome.account())
        if resumable and outcome.status in _RESUMABLE:
            err.print(tr("To go on: phone-agent resume {run}", run=outcome.run), style="dim")


def show_outcomes(
    outcomes: "Mapping[str, Outcome]", *, quiet: bool, as_json: bool, resumable: bool
) -> None:
    """Each phone's outcome, under its serial."""
    for serial, outcome in outcomes.items():
        show_outcome(outcome, quiet=quiet, as_json=as_json, resumable=resumable, serial=serial)


def exit_code(outcomes: "Mapping[str, Outcome]") -> int:
    """That of the first run that did not succeed."""
    return next((outcome.exit_code for outcome in outcomes.values() if not outcome.ok), 0)


def _show_result(outcome: "Outcome", as_json: bool, serial: str) -> None:
    if as_json:
        which = {"device_id": serial} if serial else {}
        print_json(outcome.model_dump(mode="json") | {"exit_code": outcome.exit_code} | which)
    elif outcome.ok:
        out.print("Result: ", f"[{serial}] " if serial else "", outcome.message or "Task completed")
        if outcome.data is not None:
            print_json(outcome.data)


def _show_summary(outcome: "Outcome") -> None:
    usage = outcome.usage
    steps = tr("{n} step" if outcome.steps == 1 else "{n} steps", n=outcome.steps)
    facts = [steps, tr("{seconds:.1f} s", seconds=outcome.seconds), usage.calls_made]
    if usage.calls:
        facts += [tr("{n:,} tokens", n=usage.tokens), usage.price]
    stopped = tr("Stopped ({status})", status=outcome.status.label)
    head = (tr("Done"), "bold green") if outcome.ok else (stopped, "bold red")
    run = tr("run {name}", name=outcome.run)
    err.print("\n", head, tr(": "), joined(tr(", "), facts), ("  " + run, "dim"))
    if outcome.ok and (n := outcome.replayed):
        err.print(tr("Model calls saved by a remembered route: {n}", n=n))
    if outcome.grounds:
        err.print(outcome.grounds, style="dim")
