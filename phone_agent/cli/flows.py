"""`replay` and `test`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from phone_agent.cli.options import LIMITS, MODELS, Flags, Json, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.terminal.outcome import show_outcome

Set = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Give a parameter a value.")
]


def replay(
    flow: Annotated[Path, Argument(metavar="FLOW", help="A flow file.")],
    assignments: Set = None,
    *,
    heal: Annotated[
        bool, Option("--heal/--no-heal", help="Let the model mend a recording that is lost (on).")
    ] = True,
    json: Json = False,
    sandbox: UseSandbox = False,
    flags: Annotated[Flags, "device_id quiet lang", MODELS, LIMITS, "agent memory"],
) -> None:
    """Run one flow."""
    from phone_agent.flows.format.flow import parse_assignments
    from phone_agent.terminal.agent import make_agent

    settings = flags.settings()
    params = parse_assignments(assignments or [])
    with sandboxed(settings, sandbox) as settings:
        outcome = make_agent(settings).replay(flow, params, heal=heal)
    show_outcome(outcome, quiet=settings.quiet, as_json=json)
    raise Exit(outcome.exit_code)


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
        list[str] | None, Option("--tag", "--tags", metavar="TAG", help="Only flows with this tag.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option("--exclude-tag", metavar="TAG", help="No flows with this tag.")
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
    flags: Annotated[Flags, "quiet lang", MODELS, LIMITS],
) -> None:
    """Run flows as tests, across phones."""
    from phone_agent.flows.format.flow import parse_assignments
    from phone_agent.flows.testing.suite import choose, run_suite

    settings = flags.settings()
    # pytest's workers are other processes, and a key must not be on their command lines.
    os.environ.update({f"PHONE_AGENT_{name.upper()}": str(value) for name, value in flags.items()})
    files = choose(paths, parse_assignments(assignments or []), _split(tags), _split(exclude))
    extra = ["-q" if settings.quiet else "-v", *(f"--phone-set={one}" for one in assignments or [])]
    extra += ["--phone-heal"] * heal
    with sandboxed(settings, sandbox) as staged:
        if sandbox:
            phones = [f"{staged.device_id}@{staged.adb_host}:{staged.adb_port}"]
        raise Exit(run_suite(files, _split(phones), extra, junit=junit, reports=reports))


def _split(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]
