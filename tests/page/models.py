"""A model that goes at the test's pace, so that a page is looked at in a known state."""

import queue

from tests.server.serving import PATIENCE


def paced_model(rig):
    """A model that waits for the test to give it each reply. Gives it, and its queue."""
    replies = queue.Queue()
    endpoint = rig.model(lambda body: replies.get(timeout=PATIENCE))
    return endpoint, replies
