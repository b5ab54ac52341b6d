"""How the end of a run is shown."""

from typing import TYPE_CHECKING

from phone_agent.core.errors import Status
from phone_agent.terminal.output import count, err, out, print_json

if TYPE_CHECKING:
    from phone_agent.core.outcome import Outcome

_RESUMABLE = (Status.LIMIT, Status.NEEDS_PERSON, Status.INTERRUPTED, Status.UNAVAILABLE)


def show_outcome(
    outcome: "Outcome", *, quiet: bool = False, as_json: bool = False, resumable: bool = True
) -> None:
    """Only success is a `Result:` on stdout, so that nothing else can be taken for it.

    A run on the built-in phone is not `resumable`, since that phone is gone.
    """
    if outcome.run and not quiet:
        _show_summary(outcome)
    try:
        _show_result(outcome, as_json)
    except OSError as error:  # the exit code must still tell the truth, or a retry does it twice
        out.discard()
        err.print(f"The result could not be printed: {error.strerror}.", style="yellow")
    if outcome.ok:
        return
    lead = "Not done: " if outcome.run else "Error: "
    err.print((lead, "bold red"), outcome.message or "The model gave up.")
    if outcome.run and not quiet:
        err.print(outcome.account())
        if resumable and outcome.status in _RESUMABLE:
            err.print(f"To go on: phone-agent resume {outcome.run}", style="dim")


def _show_result(outcome: "Outcome", as_json: bool) -> None:
    if as_json:
        print_json(outcome.model_dump(mode="json") | {"exit_code": outcome.exit_code})
    elif outcome.ok:
        out.print(f"Result: {outcome.message or 'Task completed'}")
        if outcome.data is not None:
            print_json(outcome.data)


def _show_summary(outcome: "Outcome") -> None:
    usage = outcome.usage
    facts = [count(outcome.steps, "step"), f"{outcome.seconds:.1f} s", count(usage.calls, "call")]
    if usage.calls:
        facts += [f"{usage.tokens:,} tokens", usage.price]
    stopped = f"Stopped ({outcome.status.value.replace('_', ' ')})"
    head = ("Done", "bold green") if outcome.ok else (stopped, "bold red")
    err.print("\n", head, f": {', '.join(facts)}", (f"  run {outcome.run}", "dim"))
    if outcome.grounds:
        err.print(outcome.grounds, style="dim")
