"""How a failure is told over HTTP."""

from http import HTTPStatus

from pydantic import BaseModel
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from phone_agent.core.errors import BadInput, Status, Stop
from phone_agent.language import in_lang
from phone_agent.server.wording import language_of

_CODES = {Status.BAD_INPUT: HTTPStatus.BAD_REQUEST, Status.NEEDS_PERSON: HTTPStatus.CONFLICT}


class HttpError(BadInput):
    """A request that is turned down with a status of its own, such as 404."""

    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


class Problem(BaseModel):
    """The body of every error."""

    error: str
    status: Status


def error_response(request: HTTPConnection, stop: Stop) -> JSONResponse:
    usual = _CODES.get(stop.status, HTTPStatus.SERVICE_UNAVAILABLE)
    code = stop.code if isinstance(stop, HttpError) else usual
    text = in_lang(stop, language_of(request)).encode(errors="replace").decode()
    challenge = {"WWW-Authenticate": "Bearer"} if code == HTTPStatus.UNAUTHORIZED else None
    return JSONResponse({"error": text, "status": stop.status.value}, code, challenge)
