"""The console's events: one ring that runs write to, and that each viewer reads at its own pace.

A writer never waits for a viewer, and a viewer holds nothing but its place. One that falls off the
end of the ring is told to fetch everything afresh.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator
from itertools import islice
from typing import Any, NamedTuple

from pydantic import BaseModel

from phone_agent.server.wording import as_json

KEPT_EVENTS = 2000
MOST_VIEWERS = 32
BATCH = 100  # events
POLL, HEARTBEAT = 0.05, 15  # seconds


class FeedEvent(NamedTuple):
    """One server-sent event. It is encoded by each viewer, and so not on a run's time."""

    id: int
    name: str
    data: BaseModel | dict[str, Any]

    def encoded(self, lang: str) -> bytes:
        data = as_json(self.data, lang)
        return b"id: %d\nevent: %b\ndata: %b\n\n" % (self.id, self.name.encode(), data)


class Feed:
    """The newest events. Ids begin at the time of day, so that they rise across a restart too."""

    def __init__(self) -> None:
        self.last_id = time.time_ns() // 1000
        self.viewers = 0
        self.closed = False
        self._events: deque[FeedEvent] = deque(maxlen=KEPT_EVENTS)
        self._lock = threading.Lock()

    def publish(self, name: str, data: BaseModel | dict[str, Any]) -> None:
        with self._lock:
            self.last_id += 1
            self._events.append(FeedEvent(self.last_id, name, data))

    def after(self, seen: int) -> list[FeedEvent]:
        """The next events for a viewer, or a `reset` if the ring does not reach back to its id."""
        with self._lock:
            start = len(self._events) - (self.last_id - seen)
            if not 0 <= start <= len(self._events):
                return [FeedEvent(self.last_id, "reset", {})]
            return list(islice(self._events, start, start + BATCH))

    async def stream(self, seen: int, lang: str) -> AsyncIterator[bytes]:
        spoke_at = time.monotonic() - HEARTBEAT
        while not self.closed:
            events = self.after(seen) if seen != self.last_id else []
            if events or time.monotonic() - spoke_at >= HEARTBEAT:
                seen, spoke_at = events[-1].id if events else seen, time.monotonic()
                yield b"".join(event.encoded(lang) for event in events) or b": alive\n\n"
            await asyncio.sleep(0 if len(events) == BATCH else POLL)
