"""What the routes share."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic import BaseModel, ConfigDict

from phone_agent.server.access import LARGEST_BODY
from phone_agent.server.wording import as_json, language_of

Respond = Callable[[BaseModel | dict[str, Any] | list[Any]], Response]
Responses = dict[int | str, dict[str, Any]]
JPEG: Responses = {200: {"content": {"image/jpeg": {}}}}


class RequestBody(BaseModel):
    """A misspelt field is refused, since a run without it may not be what was meant.

    Giving texts a length also has pydantic refuse half a surrogate pair, which no file can hold.
    """

    model_config = ConfigDict(extra="forbid", strict=True, str_max_length=LARGEST_BODY)


async def _responder(request: Request) -> Respond:
    lang = language_of(request)
    return lambda value: Response(as_json(value, lang), media_type="application/json")


Localized = Annotated[Respond, Depends(_responder)]
"""Makes a JSON response in the client's language."""
