"""`phone-agent demo`: the whole loop on the built-in phone, with no phone and no key."""

import locale
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Exit

from phone_agent.cli.options import Flags, Json
from phone_agent.cli.sandboxed import new_phone, sandboxed
from phone_agent.config.text import padded
from phone_agent.core.errors import Status
from phone_agent.language import joined, tr
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.output import err, out, print_json, speak

if TYPE_CHECKING:
    from phone_agent.config.settings import Settings
    from phone_agent.core.outcome import Outcome


def demo(flags: Annotated[Flags, "lang quiet"], json: Json = False) -> None:
    """Order a coffee on the built-in phone and replay it. Needs no phone and no key."""
    from phone_agent.config.settings import Settings

    own = flags.settings()
    chinese = (locale.getlocale()[0] or "").lower().startswith(("zh", "chinese"))
    lang = own.lang if "lang" in own.model_fields_set or chinese else "en"
    speak(lang)
    # Defaults alone: the user's endpoints, keys and prices have no part in a demo.
    settings = Settings.model_construct(home=own.home, lang=lang, quiet=own.quiet)
    runs: dict[str, Outcome] = {}
    with TemporaryDirectory() as folder:
        for name in (tr("first run"), tr("replay")):
            outcome = runs[name] = _order(settings, Path(folder, "coffee.flow.yaml"))
            if not outcome.ok:
                show_outcome(outcome, quiet=own.quiet, as_json=json)
                raise Exit(outcome.exit_code)
    if json:
        first, replay = (run.model_dump(mode="json") for run in runs.values())
        return print_json(first | {"exit_code": 0, "replay": replay})
    out.print(
        tr("\nChecked on the phone: each time, the cart holds one sea-salt coffee and no more.")
    )
    for title, run in runs.items():
        n = run.usage.calls
        calls = tr("{n} model call" if n == 1 else "{n} model calls", n=n)
        seconds = tr("{seconds:5.1f} s", seconds=run.seconds)
        out.print("  ", padded(title, 11), padded(calls, 15), seconds)
    out.print(tr("The stand-in answers at once. A real model adds seconds to each call."))
    return out.print(
        tr("See it frame by frame: phone-agent report --open {run}", run=runs["first run"].run)
    )


def _order(settings: "Settings", flow: Path) -> "Outcome":
    """On a new phone: by the stand-in the first time, and then from the flow that it left."""
    from phone_agent.sandbox import Solver, start_task
    from phone_agent.sandbox.endpoint import Endpoint
    from phone_agent.terminal.agent import make_agent

    if not settings.quiet:
        first = tr(
            "A simulated phone, and a scripted stand-in for the model, which answers over HTTP."
        )
        err.print(
            tr("\nAgain, from the recording.") if flow.exists() else first, style="bold yellow"
        )
    phone = new_phone(settings.lang)
    task = start_task("coffee", phone)
    with sandboxed(settings, phone=phone) as staged, Endpoint(Solver(task)) as endpoint:
        agent = make_agent(staged.model_copy(update={"base_url": endpoint.url}), attended=False)
        outcome = (
            agent.replay(flow, heal=False) if flow.exists() else agent.execute(task.goal, save=flow)
        )
    if outcome.ok and (faults := task.faults()):
        outcome.status, outcome.message = (
            Status.FAILED,
            tr("The phone has {faults}.", faults=joined(tr("; "), faults)),
        )
    return outcome
