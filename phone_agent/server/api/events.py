"""The one stream that tells of all runs and questions, so that a page needs one connection."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request
from fastapi.responses import StreamingResponse

from phone_agent.language import tr
from phone_agent.server.console import TheConsole
from phone_agent.server.errors import HttpError
from phone_agent.server.feed import MOST_VIEWERS
from phone_agent.server.wording import language_of

router = APIRouter(tags=["events"])


async def _counted(console: TheConsole) -> AsyncIterator[None]:
    """Counts a viewer from its request to its stream's end, so that no burst passes the limit."""
    if console.feed.viewers >= MOST_VIEWERS:
        raise HttpError(
            429, tr("{most} event streams are open, which is the limit.", most=MOST_VIEWERS)
        )
    console.feed.viewers += 1
    try:
        yield
    finally:
        console.feed.viewers -= 1


@router.get(
    "/events",
    dependencies=[Depends(_counted)],
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_events(
    request: Request, console: TheConsole, last_event_id: Annotated[int, Header()] = 0
) -> StreamingResponse:
    """Server-sent events: `run`, `record`, `question` and `question_closed`.

    They go on from `Last-Event-ID`. Where that cannot be done, `reset` says to fetch afresh.
    """
    return StreamingResponse(
        console.feed.stream(last_event_id, language_of(request)),
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},  # or nginx would hold the events back
    )
