"""`phone-agent serve`."""

from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from typer import Option, launch

from phone_agent.cli.options import LIMITS, MODELS, Flags
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.terminal.output import err, out

if TYPE_CHECKING:
    from phone_agent.server.console import Console

PORT = 8642


def serve(
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port, or 0 for any free one.")
    ] = PORT,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    show: Annotated[bool, Option("--open", help="Open it in the browser.")] = False,
    sandbox: Annotated[
        bool, Option("--sandbox", help="Use the built-in phone, and offer the demos.")
    ] = False,
    phones: Annotated[int, Option(metavar="N", min=1, max=8, help="How many built-in phones.")] = 1,
    *,
    flags: Annotated[Flags, "home lang device_id", MODELS, LIMITS, "agent memory"],
) -> None:
    """Serve the console: a page and an API for live runs, questions and schedules."""
    from phone_agent.server.serving import keep_time, serving

    if phones > 1 and not sandbox:
        raise BadInput(tr("--phones needs --sandbox."))
    if not host.strip():
        raise BadInput(tr("--host is empty. For every address, give 0.0.0.0."))
    settings, demos = flags.settings(), None
    with ExitStack() as stack:
        if sandbox:
            from phone_agent.cli.demo_phones import DemoPhones

            demos = stack.enter_context(DemoPhones(settings.lang, phones))
            flags = Flags(flags | demos.settings)
        console = stack.enter_context(serving(flags, host.strip(), port, demos))
        with suppress(KeyboardInterrupt):  # the usual way to end it
            _announce(console, show)
            keep_time(console, lambda text: err.print(text, style="yellow"))


def _announce(console: "Console", show: bool) -> None:
    """A token that the user chose is not printed: a service's output goes to a log."""
    access, settings = console.access, console.settings()
    signed_in = f"{access.url}/#token={quote(access.token, safe='')}"
    out.print(tr("The console is at {url}", url=access.url if settings.serve_token else signed_in))
    if not access.is_loopback:
        warning = tr(
            "Other computers can reach it, over plain HTTP, and whoever has the token can pay. "
            "On a network that you do not trust, use a tunnel instead."
        )
        err.print(warning, style="yellow")
    if settings.notify and not settings.serve_url:
        note = tr(
            "A notification's link leads to {url}. Set serve_url for another.", url=access.url
        )
        err.print(note, style="dim")
    if show:
        launch(signed_in)
