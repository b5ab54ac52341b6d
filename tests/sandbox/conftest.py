import pytest
from adbutils import AdbClient

from phone_agent.sandbox import SimPhone


@pytest.fixture
def attach(bare_rig):
    """Gives a phone, and a real adbutils client for it. Pages change at once unless told."""

    def attach(profile="default", **changes):
        box = bare_rig.attach(SimPhone(profile, **{"slide": 0, "load": 0, **changes}))
        return box.phone, AdbClient("127.0.0.1", box.port).device(box.phone.serial)

    return attach
