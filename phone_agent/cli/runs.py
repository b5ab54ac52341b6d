"""Commands for past runs."""

import time
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, launch

from phone_agent.cli.options import LIMITS, Flags, Json
from phone_agent.config.text import safe
from phone_agent.core.errors import BadInput
from phone_agent.language import in_lang, tr
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.output import err, out, print_json

Run = Annotated[str | None, Argument(help="A run's id, or a part of it. Default: the latest.")]


def runs(
    last: Annotated[int, Option(min=1, metavar="N", help="How many to list.")] = 20,
    json: Json = False,
) -> None:
    """List past runs, newest first."""
    from rich.table import Column, Table

    from phone_agent.records.tally import Tally
    from phone_agent.runs.store import list_runs

    found = list(islice(list_runs(Flags().settings().home), last))
    if json:
        print_json(
            [
                {
                    "run": run.id,
                    "status": run.state,
                    "task": run.started.task,
                    "started": time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(run.started.at)),
                    "outcome": run.outcome and run.outcome.model_dump(mode="json"),
                }
                for run in found
            ]
        )
        return
    if not found:
        err.print(tr("There are no runs yet."))
        return
    names = out.told(tr("Run"), tr("Status"), tr("Steps"), tr("Cost"))
    task = Column(in_lang(tr("Task"), out.lang), no_wrap=True, ratio=1)
    table = Table(*names, task, box=None, pad_edge=False, expand=True)
    for run in found:
        tally = Tally(run.records)
        spent = str(tally.steps), tally.total.price
        words = safe(run.started.task).split()
        table.add_row(*out.told(run.id, run.state_label, *spent, " ".join(words)))
    out.console.print(table, soft_wrap=False)


def resume(
    flags: Annotated[Flags, "device_id base_url model api_key", LIMITS, "quiet"],
    run: Run = None,
    json: Json = False,
) -> None:
    """Go on with a run that was stopped. Limits count the whole run."""
    from phone_agent.terminal.agent import can_talk, make_agent
    from phone_agent.terminal.phones import agents_for, run_on_each
    from phone_agent.terminal.plan_view import edit_plan

    settings = flags.settings()
    if can_talk():
        (outcome,) = run_on_each(
            agents_for(settings), lambda agent, edit: agent.start_resume(run, edit=edit, **flags)
        ).values()
    else:
        outcome = make_agent(settings).resume(run, edit=edit_plan, **flags)
    show_outcome(outcome, quiet=settings.quiet, as_json=json)
    raise Exit(outcome.exit_code)


def report(
    flags: Annotated[Flags, "lang"],
    run: Run = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: in the run's folder.")
    ] = None,
    show: Annotated[bool, Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Write a run as one offline HTML file."""
    from phone_agent.runs.report import write_report
    from phone_agent.runs.store import find_run

    path = write_report(find_run(flags.settings().home, run).folder, output, flags.get("lang", ""))
    out.print(str(path))
    if show:
        launch(path.resolve().as_uri())


def save(
    names: Annotated[
        list[str],
        Argument(metavar="[RUN] FLOW", help="A run's id (default: the latest), and a new file."),
    ],
) -> None:
    """Write a flow from a run that succeeded."""
    from phone_agent.routes.saving import save_run
    from phone_agent.runs.store import find_run, list_runs

    settings, (*named, flow) = Flags().settings(), names
    if len(named) > 1 or any(run.id == flow for run in list_runs(settings.home, flow)):
        raise BadInput(tr("Name the flow's file last: phone-agent save [RUN] FLOW"))
    run = find_run(settings.home, named[0] if named else None)
    save_run(settings, run, Path(flow), lambda text: err.print(text, style="yellow"))
    out.print(
        tr("Saved run {run}. Repeat it with: phone-agent replay {flow}", run=run.id, flow=flow)
    )
