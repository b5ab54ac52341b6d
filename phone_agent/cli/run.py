"""`phone-agent [run] [TASK]`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from phone_agent.cli.options import LIMITS, MODELS, Flags, Json, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.core.errors import BadInput, Status
from phone_agent.language import tr
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.output import err


def run(
    flags: Annotated[
        Flags,
        MODELS,
        "history lang device_id device_type ui_dumps",
        LIMITS,
        "verify plan agent memory fresh quiet",
    ],
    task: Annotated[str | None, Argument(help="What to do. With none, it asks for tasks.")] = None,
    sandbox: UseSandbox = False,
    edit_plan: Annotated[bool, Option("--edit-plan", help="Plan, and let me edit it.")] = False,
    schema: Annotated[Path | None, Option(metavar="FILE", help="The answer's JSON Schema.")] = None,
    save: Annotated[Path | None, Option(metavar="FLOW", help="Save the run as a flow.")] = None,
    json: Json = False,
    connect: Annotated[
        str | None, Option("--connect", "-c", metavar="ADDRESS", help="Connect first, and use it.")
    ] = None,
    disconnect: Annotated[
        str | None, Option(metavar="[ADDRESS]", help="Disconnect it (or all) and exit.")
    ] = None,
    enable_tcpip: Annotated[
        int | None, Option(metavar="[PORT]", min=1, max=65535, help="Turn on Wi-Fi adb and exit.")
    ] = None,
    list_devices: Annotated[bool, Option("--list-devices", help="List phones and exit.")] = False,
    list_apps: Annotated[bool, Option("--list-apps", help="List app names and exit.")] = False,
    wda_url: Annotated[str | None, Option(hidden=True)] = None,  # ignored, as for Android it was
    ios_only: Annotated[bool, Option("--pair", "--wda-status", hidden=True)] = False,
) -> None:
    """Do a task."""
    from phone_agent.adb.server import Server
    from phone_agent.terminal import devices, plan_view
    from phone_agent.terminal.agent import make_agent

    if ios_only:
        raise BadInput(
            tr("iOS is not supported. To pair an Android phone, use `phone-agent pair`.")
        )
    with sandboxed(flags.settings(), sandbox, traps=True) as settings:
        Server(settings)  # refuses HarmonyOS and iOS
        if connect:
            serial = devices.connect_to(settings, connect)
            settings = settings.model_copy(update={"device_id": serial})
        if list_devices:
            return devices.list_devices(settings, json)
        if list_apps:
            return devices.list_known_apps(settings)
        if disconnect:
            return devices.disconnect(settings, disconnect)
        if enable_tcpip:
            return devices.enable_tcpip(settings, enable_tcpip)
        if save and task is None:
            raise BadInput(tr("--save needs a task."))
        shape = None
        if schema:
            from phone_agent.planning import load_schema

            shape = load_schema(schema)
        edit = plan_view.edit_plan if edit_plan else None
        # Piped-in tasks must never be taken for answers.
        agent = make_agent(settings, attended=task is not None or os.isatty(0))
        code = 0
        for text in _typed_tasks() if task is None else [task]:
            outcome = agent.execute(text, schema=shape, edit=edit, save=save)
            show_outcome(outcome, quiet=settings.quiet, as_json=json, resumable=not sandbox)
            if save and outcome.ok and not save.is_file():
                err.print(
                    tr("{path} was not saved. The run's report says why.", path=save),
                    style="yellow",
                )
            elif save and outcome.ok and not settings.quiet:
                err.print(tr("Saved. Repeat it with: phone-agent replay {path}", path=save))
            code = outcome.exit_code or code
            if outcome.status in (Status.INTERRUPTED, Status.UNAVAILABLE):
                break
    raise Exit(code)


def _typed_tasks() -> Iterator[str]:
    while sys.stdin:
        err.print("Enter your task: ", end="", style="bold")
        try:
            task = input().strip("\ufeff").strip()
        except (EOFError, KeyboardInterrupt):
            err.print()
            return
        if task.lower() in ("quit", "exit", "q"):
            return
        if task:
            yield task
