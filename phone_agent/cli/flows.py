"""`replay`, `test` and `check`."""

import os
from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from phone_agent.cli.options import LIMITS, MODELS, Flags, Json, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.core.errors import Status
from phone_agent.language import tr
from phone_agent.terminal.outcome import exit_code, show_outcomes
from phone_agent.terminal.output import out

Set = Annotated[
    list[str] | None,
    Option("--set", "--env", "-e", metavar="NAME=VALUE", help="Give a parameter a value."),
]
Grant = Annotated[
    list[str] | None,
    Option("--grant", metavar="LABEL", help="Let the flow press this risky control unasked."),
]


def replay(
    flow: Annotated[Path, Argument(metavar="FLOW", help="A flow file.")],
    assignments: Set = None,
    *,
    grants: Grant = None,
    heal: Annotated[
        bool, Option("--heal/--no-heal", help="Let the model mend a recording that is lost (on).")
    ] = True,
    json: Json = False,
    sandbox: UseSandbox = False,
    flags: Annotated[Flags, "device_id ui_dumps quiet lang", MODELS, LIMITS, "agent memory"],
) -> None:
    """Run one flow."""
    from phone_agent.flows.format.flow import parse_assignments
    from phone_agent.flows.format.loading import load_flow
    from phone_agent.terminal.agent import can_talk, make_agent
    from phone_agent.terminal.phones import agents_for, run_on_each

    phones = [] if sandbox else flags.take_phones()
    settings = flags.settings()
    params = parse_assignments(assignments or [])
    granted = load_flow(flow.absolute()).granting(grants) if grants else flow
    with sandboxed(settings, sandbox) as settings:
        if phones or can_talk():
            outcomes = run_on_each(
                agents_for(settings, phones),
                lambda agent, _: agent.start_replay(granted, params, heal=heal),
            )
        else:
            outcomes = {"": make_agent(settings).replay(granted, params, heal=heal)}
    show_outcomes(outcomes, quiet=settings.quiet, as_json=json, resumable=not sandbox)
    raise Exit(exit_code(outcomes))


def test(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Flows, folders of them, or Python tests.")
    ],
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    phones: Annotated[
        list[str] | None,
        Option("--device-id", "-d", metavar="ID[@HOST:PORT]", help="Repeat it to share the flows."),
    ] = None,
    tags: Annotated[
        list[str] | None,
        Option(
            "--tag", "--tags", "--include-tags", metavar="TAG", help="Only flows with this tag."
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option("--exclude-tag", "--exclude-tags", metavar="TAG", help="No flows with this tag."),
    ] = None,
    assignments: Set = None,
    heal: Annotated[
        bool, Option("--heal/--no-heal", help="Let the model mend a recording that is lost (off).")
    ] = False,
    reports: Annotated[
        Path | None, Option(metavar="FOLDER", help="Put the reports of failures here.")
    ] = None,
    sandbox: UseSandbox = False,
    *,
    grants: Grant = None,
    retries: Annotated[
        int, Option(metavar="N", min=0, max=10, help="Run a failed flow again, up to N times.")
    ] = 0,
    flags: Annotated[Flags, "quiet lang", MODELS, LIMITS],
) -> None:
    """Run flows as tests, across phones."""
    from phone_agent.flows.format.flow import parse_assignments
    from phone_agent.flows.testing.suite import choose, run_suite

    settings = flags.settings()
    # pytest's workers are other processes, and a key must not be on their command lines.
    os.environ.update({f"PHONE_AGENT_{name.upper()}": str(value) for name, value in flags.items()})
    suite = choose(paths, parse_assignments(assignments or []), _split(tags), _split(exclude))
    extra = ["-q" if settings.quiet else "-v", *(f"--phone-set={one}" for one in assignments or [])]
    extra += ["--phone-heal"] * heal + [f"--phone-retries={retries}"]
    extra += [f"--phone-grant={label}" for label in grants or []]
    with sandboxed(settings, sandbox) as staged:
        if sandbox:
            phones = [f"{staged.device_id}@{staged.adb_host}:{staged.adb_port}"]
        raise Exit(run_suite(suite, _split(phones), extra, junit=junit, reports=reports))


def check(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Flows, or folders of them.")],
    *,
    json: Json = False,
) -> None:
    """List the mistakes in flows, with no phone."""
    from phone_agent.flows.testing import finding
    from phone_agent.flows.testing.items import printable

    files = finding.check(paths)
    for file in files:
        file["path"], file["errors"] = printable(file["path"]), [*map(printable, file["errors"])]
    loaded = sum(file["ok"] for file in files)
    if json:
        echo(dumps(files, indent=2))
    else:
        for error in dict.fromkeys(error for file in files for error in file["errors"]):
            out.print(error)
        out.print(tr("{loaded} of {all} flows load.", loaded=loaded, all=len(files)))
    raise Exit(0 if loaded == len(files) else Status.BAD_INPUT.exit_code)


def _split(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]
