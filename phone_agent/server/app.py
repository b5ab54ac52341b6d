"""Puts the routes together, and turns every failure into a plain error."""

from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.routing import compile_path

from phone_agent.core.errors import ActionFailed, BadInput, Stop, Unavailable
from phone_agent.language import relayed, tr
from phone_agent.server import links
from phone_agent.server.access import LARGEST_BODY, AccessMiddleware
from phone_agent.server.api import events, flows, memory, phones, questions, runs, schedules, setup
from phone_agent.server.api.common import Responses
from phone_agent.server.console import Console
from phone_agent.server.errors import HttpError, Problem, error_response

STATIC = Path(__file__).with_name("static")
_FAILURES: Responses = {
    "4XX": {"model": Problem, "description": "The request is refused."},
    503: {"model": Problem, "description": "A phone, a service or the disk cannot be used."},
}


def make_app(console: Console) -> FastAPI:
    """FastAPI's own pages for the description are off, since they load from a CDN."""
    app = FastAPI(
        title="phone-agent",
        version=version("phone-agent"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # an address may be a secret
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.console = console
    described_token = Depends(HTTPBearer(auto_error=False))  # the middleware checks it
    api = APIRouter(prefix="/api", dependencies=[described_token])
    for area in (runs, questions, events, phones, flows, schedules, memory, setup):
        api.include_router(area.router, responses=_FAILURES)
    app.include_router(api)
    app.include_router(links.router, include_in_schema=False)
    app.add_api_route("/", _page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (Stop, ActionFailed, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _tell)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_BODY)  # a chunked one
    app.add_middleware(AccessMiddleware, access=console.access)
    return app


async def _page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


async def _tell(request: Request, error: Exception) -> Response:
    """FastAPI's own answer to a bad body quotes it, and the body may hold a key."""
    match error:
        case Stop():
            stop = error
        case HTTPException():
            response = error_response(request, HttpError(error.status_code, relayed(error.detail)))
            if allowed := (error.headers or {}).get("Allow"):
                response.headers["Allow"] = _described_methods(request) or allowed
            return response
        case RequestValidationError():
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))[:100]
            stop = BadInput(
                tr("Bad request: {where}: {why}.", where=where, why=relayed(problem["msg"]))
            )
        case _:
            stop = Unavailable(str(error))
    return error_response(request, stop)


def _described_methods(request: Request) -> str:
    """Starlette's own `Allow` has only the method of the first route with that path."""
    return ", ".join(
        method.upper()
        for path, methods in request.app.openapi()["paths"].items()
        if compile_path(path)[0].match(request.scope["path"])
        for method in methods
    )
