import time

import pytest

PATIENCE = 120  # seconds; a state that is waited for comes far sooner on an idle machine


def until(condition):
    """What the condition gives, once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never came."
        time.sleep(0.01)
    return value


@pytest.fixture
def quick(rig):
    """A rig with no gate, for tests that press nothing: the gate's OCR would only slow them."""
    rig.set(confirm="never")
    return rig
