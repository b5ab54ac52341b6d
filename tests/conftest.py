import os
import signal
from contextlib import ExitStack

import pytest

from phone_agent.sandbox import SimPhone
from tests.harness import Rig

collect_ignore_glob = ["*.flow.yaml"]  # these are data, not tests
OUTSIDE = ("PHONE_AGENT_", "ANDROID_", "NO_COLOR", "FORCE_COLOR")


def pytest_configure():
    """Let Ctrl-C reach the tests and the processes that they start.

    A shell starts a background job with SIGINT ignored. Children inherit an ignored signal, and
    Python then raises no KeyboardInterrupt; a signal that has a handler is reset for them.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(request, tmp_path_factory, monkeypatch):
    """A data folder of the test's own, and none of the developer's settings or keys."""
    if not request.node.get_closest_marker("real_phone"):
        for name in list(os.environ):
            if name.startswith(OUTSIDE) or name.endswith("_API_KEY"):
                monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("数据")
    monkeypatch.setenv("PHONE_AGENT_HOME", str(folder))
    monkeypatch.setenv("ADB_LOCAL_TRANSPORT_MAX_PORT", "0")  # adb looks for no emulator
    return folder


@pytest.fixture
def resources():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def bare_rig(home, monkeypatch, resources):
    """A rig with no phone yet."""
    return Rig(resources, monkeypatch)


@pytest.fixture
def rig(bare_rig):
    """A rig in English, with a phone whose pages change at once."""
    bare_rig.set(lang="en")
    bare_rig.attach(SimPhone("instant", lang="en"))
    return bare_rig


@pytest.fixture(scope="module")
def browser():
    """One Chromium for a file's tests. Selenium is imported only where it is needed."""
    from tests.browser import chromium

    with chromium() as driver:
        yield driver
