"""Serves the phone to other agents over the Model Context Protocol."""

import os
from typing import Annotated

from phone_agent.cli.options import Flags, UseSandbox
from phone_agent.cli.sandboxed import sandboxed
from phone_agent.core.errors import Status


def mcp(flags: Annotated[Flags, "device_id confirm"], sandbox: UseSandbox = False) -> None:
    """Serve the phone to other agents, over MCP on stdio."""
    from phone_agent.mcp.tools import serve

    # The calling model may be able to write flow files, so a grant in one is not the user's.
    with sandboxed(flags.settings(flow_grants=False), sandbox) as settings:
        try:
            serve(settings)
        except KeyboardInterrupt:  # the phone is put back; a normal exit would wait for stdin
            os._exit(Status.INTERRUPTED.exit_code)
