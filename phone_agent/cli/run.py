"""`phone-agent [run] [TASK]`."""

from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Context, Exit, Option
from typer.core import TyperGroup

from phone_agent.cli.options import LIMITS, MODELS, Flags, Json, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.core.errors import BadInput
from phone_agent.language import tr


def run(
    context: Context,
    flags: Annotated[
        Flags,
        MODELS,
        "history lang device_id device_type ui_dumps",
        LIMITS,
        "verify plan agent memory fresh quiet",
    ],
    task: Annotated[str | None, Argument(help="What to do. With none, it asks for tasks.")] = None,
    follow_up: Annotated[bool, Option("--continue", help="Follow up on the last run.")] = False,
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
    from phone_agent.terminal import devices

    if ios_only:
        raise BadInput(
            tr("iOS is not supported. To pair an Android phone, use `phone-agent pair`.")
        )
    chore = connect or disconnect or enable_tcpip or list_apps
    phones = [] if chore or sandbox or save or edit_plan else flags.take_phones()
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

        from phone_agent.terminal.tasks import TaskCommand, last_run

        follows = last_run(settings) if follow_up else None
        command = TaskCommand(settings, phones, shape, edit_plan, save, follows, json, sandbox)
        shell_commands = cast(TyperGroup, context.find_root().command).commands
        code = command.do_typed(shell_commands) if task is None else command.do(task)
    raise Exit(code)
