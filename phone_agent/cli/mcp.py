"""Serves the phone to other agents over the Model Context Protocol."""

from phone_agent.cli import options


def mcp(
    device_id: options.DeviceId = None,
    confirm: options.Confirm = None,
    sandbox: options.UseSandbox = False,
) -> None:
    """Serve the phone to other agents, over MCP on stdio."""
    from phone_agent.cli.stage import sandboxed
    from phone_agent.config.settings import load_settings
    from phone_agent.mcp.tools import serve

    # The calling model may be able to write flow files, so a grant in one is not the user's.
    settings = load_settings(device_id=device_id, confirm=confirm, flow_grants=False)
    with sandboxed(settings, sandbox) as staged:
        serve(staged)
