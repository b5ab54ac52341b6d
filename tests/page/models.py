"""A model that goes at the test's pace, so that a page is looked at in a known state."""

import queue

from phone_agent.sandbox.endpoint import Chunks
from tests.server.serving import PATIENCE


def paced_model(rig):
    """A model that waits for the test to give it each reply. Gives it, and its queue."""
    replies = queue.Queue()
    endpoint = rig.model(lambda body: replies.get(timeout=PATIENCE))
    return endpoint, replies


def streamed(thought, go_on, action):
    """A reply that pauses after its thought, until the event `go_on` is set."""

    def chunks():
        yield {"choices": [{"index": 0, "delta": {"content": f"{thought}\n"}}]}
        go_on.wait(PATIENCE)
        yield {"choices": [{"index": 0, "delta": {"content": action}, "finish_reason": "stop"}]}

    return Chunks(chunks())
