"""`inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from phone_agent.cli.options import Flags, Json, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.config.text import padded
from phone_agent.core.errors import BadInput
from phone_agent.language import listed, tr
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
    from phone_agent.core.screen import for_people
    from phone_agent.flows import inspection

    if picture and picture.suffix.lower() != ".png":
        raise BadInput(
            tr("--picture takes a file that ends in .png, not {picture}.", picture=picture)
        )
    with sandboxed(flags.settings(), sandbox) as settings:
        screen, things = inspection.inspect_phone(settings)
    if picture:
        inspection.marked(screen.image, things).save(picture)
    if json:
        return print_json({"app": screen.app, "package": screen.package, "elements": things})
    out.print((for_people(screen.app), "bold"), (f"  {screen.package}", "dim"))
    for thing in things:
        short_id = thing["id"].rpartition("/")[2]
        facts = [thing["text"], short_id and f"id {short_id}", *thing["state"]]
        step = f"{thing['number']:3}  {inspection.step_for(thing)}"
        out.print(padded(step, 56), ("  # " + listed(filter(None, facts)), "dim"))
    return None
