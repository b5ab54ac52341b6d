"""pytest's `--phone-sandbox`. The flows' own plugin may not know the built-in phone."""

from contextlib import ExitStack

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("phone-agent").addoption
    add("--phone-sandbox", action="store_true", help="use the built-in phone")


def pytest_configure(config: pytest.Config) -> None:
    """Each process that runs tests gets a phone of its own."""
    if not config.option.phone_sandbox:
        return
    from phone_agent.cli.sandboxed import sandboxed
    from phone_agent.config.settings import load_settings
    from phone_agent.core.errors import Stop

    if config.option.phone_id:
        raise pytest.UsageError("Give either --phone-sandbox or --phone-id.")
    config.add_cleanup((stack := ExitStack()).close)
    try:
        staged = stack.enter_context(sandboxed(load_settings()))
    except Stop as stop:
        raise pytest.UsageError(str(stop)) from None
    config.option.phone_id = [f"{staged.device_id}@{staged.adb_host}:{staged.adb_port}"]
