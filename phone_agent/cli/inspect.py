"""`inspect`."""

from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Option

from phone_agent.cli.options import Flags, Json, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.core.errors import BadInput
from phone_agent.terminal.output import out, print_json


def inspect(
    flags: Annotated[Flags, "device_id lang"],
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="Write a PNG with each control's number.")
    ] = None,
    sandbox: UseSandbox = False,
    json: Json = False,
) -> None:
    """List what is on the screen, with a flow's target for each control. Nothing is touched."""
    from phone_agent.adb.phone import Phone
    from phone_agent.core.errors import NeedsPerson
    from phone_agent.core.person import BLOCKED
    from phone_agent.flows import inspection
    from phone_agent.flows.runner.failure import without_secrets
    from phone_agent.guards.secrets import Secrets
    from phone_agent.perception.reader import ScreenReader

    if picture and picture.suffix.lower() != ".png":
        raise BadInput(f"--picture takes a file that ends in .png, not {picture}.")
    with sandboxed(flags.settings(), sandbox) as settings:
        phone, secrets = Phone.find(settings), Secrets(settings)
        try:
            screen, tree = phone.look(), phone.screens.tree()
        finally:
            phone.link.join_workers()
    if screen.blocked:
        raise NeedsPerson(BLOCKED[screen.blocked])
    reader = ScreenReader(lambda: without_secrets(tree, screen, secrets))
    screen = secrets.mask(screen, lambda shown: reader.view(shown.image).lines())
    things = inspection.inspect(reader.view(screen.image))
    if picture:
        inspection.marked(screen.image, things).save(picture)
    if json:
        return print_json({"app": screen.app, "package": screen.package, "elements": things})
    out.print((screen.app, "bold"), (f"  {screen.package}", "dim"))
    for thing in things:
        short_id = thing["id"].rpartition("/")[2]
        facts = [thing["text"], short_id and f"id {short_id}", *thing["state"]]
        step = f"{thing['number']:3}  - tap: {_as_yaml(thing['target'])}"
        out.print(f"{step:56}", (f"  # {', '.join(filter(None, facts))}", "dim"))
    return None


def _as_yaml(target: object) -> str:
    if isinstance(target, dict):
        return f"{{{', '.join(f'{key}: {_as_yaml(item)}' for key, item in target.items())}}}"
    return dumps(target, ensure_ascii=False)
