import pytest

from tests.schedules.receiver import receiver as receiving
from tests.server.serving import Inbox, Served


@pytest.fixture
def serve(bare_rig):
    """Starts the command, with the environment as it is at that moment."""
    return lambda *flags, **more: bare_rig.keep(Served(*flags, **more))


@pytest.fixture
def receiver(bare_rig):
    inbox = Inbox(*bare_rig.keep(receiving()))
    bare_rig.set(notify=inbox.url)
    return inbox
