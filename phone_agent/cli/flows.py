"""`replay` and `test`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from phone_agent.cli import options

Set = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Give a parameter a value.")
]


def replay(
    flow: Annotated[Path, Argument(metavar="FLOW", help="A flow file.")],
    assignments: Set = None,
    heal: Annotated[
        bool, Option("--heal/--no-heal", help="Let the model mend a recording that is lost (on).")
    ] = True,
    json: options.Json = False,
    sandbox: options.UseSandbox = False,
    device_id: options.DeviceId = None,
    quiet: options.Quiet = None,
    lang: options.Lang = None,
    provider: options.Provider = None,
    base_url: options.BaseUrl = None,
    model: options.Model = None,
    api_key: options.ApiKey = None,
    dialect: options.Dialect = None,
    general_model: options.GeneralModel = None,
    system_prompt: options.SystemPrompt = None,
    confirm: options.Confirm = None,
    max_steps: options.MaxSteps = None,
    max_time: options.MaxTime = None,
    max_cost: options.MaxCost = None,
    max_total_tokens: options.MaxTotalTokens = None,
    agent: options.Agent = None,
    memory: options.Memory = None,
) -> None:
    """Run one flow."""
    given = options.settings_among(locals())
    from phone_agent.cli.stage import sandboxed
    from phone_agent.config.settings import load_settings
    from phone_agent.flows.format.flow import parse_assignments
    from phone_agent.terminal.output import conclude, make_agent

    settings = load_settings(**given)
    params = parse_assignments(assignments or [])
    with sandboxed(settings, sandbox) as settings:
        outcome = make_agent(settings).replay(flow, params, heal=heal)
    conclude(outcome, settings, json)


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
    sandbox: options.UseSandbox = False,
    quiet: options.Quiet = None,
    lang: options.Lang = None,
    provider: options.Provider = None,
    base_url: options.BaseUrl = None,
    model: options.Model = None,
    api_key: options.ApiKey = None,
    dialect: options.Dialect = None,
    general_model: options.GeneralModel = None,
    system_prompt: options.SystemPrompt = None,
    confirm: options.Confirm = None,
    max_steps: options.MaxSteps = None,
    max_time: options.MaxTime = None,
    max_cost: options.MaxCost = None,
    max_total_tokens: options.MaxTotalTokens = None,
) -> None:
    """Run flows as tests, across phones."""
    given = options.settings_among(locals())
    from phone_agent.cli.stage import sandboxed
    from phone_agent.config.settings import load_settings
    from phone_agent.flows.format.flow import parse_assignments
    from phone_agent.flows.testing.suite import choose, run_suite

    settings = load_settings(**given)
    # pytest's workers are other processes, and a key must not be on their command lines.
    os.environ.update({f"PHONE_AGENT_{name.upper()}": str(value) for name, value in given.items()})
    files = choose(paths, parse_assignments(assignments or []), _split(tags), _split(exclude))
    extra = ["-q" if settings.quiet else "-v", *(f"--phone-set={one}" for one in assignments or [])]
    extra += ["--phone-heal"] * heal
    with sandboxed(settings, sandbox) as stage:
        if sandbox:
            phones = [f"{stage.device_id}@{stage.adb_host}:{stage.adb_port}"]
        raise Exit(run_suite(files, _split(phones), extra, junit=junit, reports=reports))


def _split(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]
