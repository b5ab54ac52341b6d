"""Runs the console until it is interrupted."""

import mimetypes
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import uvicorn

from phone_agent.config.settings import load_settings
from phone_agent.core.errors import Unavailable
from phone_agent.language import tr
from phone_agent.runs.lock import try_lock
from phone_agent.server.access import Access, token_of
from phone_agent.server.app import make_app
from phone_agent.server.console import Console
from phone_agent.server.starter import Demos
from phone_agent.server.timetable import Timetable

MOST_CONNECTIONS = 200
TICK = 1  # seconds between two looks at the schedules


@contextmanager
def serving(
    flags: Mapping[str, Any], host: str, port: int, demos: Demos | None
) -> Iterator[Console]:
    """The console, answering on a thread. On leaving, its runs are stopped and stored."""
    settings = load_settings(**flags)
    with ExitStack() as stack:
        for folder in (settings.home, settings.home / "serve"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (lock := try_lock(settings.home / "serve" / "lock")):
            raise Unavailable(
                tr(
                    "Another `serve` is using {home}. Stop it, or give this one another --home.",
                    home=settings.home,
                )
            )
        stack.callback(lock.release)
        listening = stack.enter_context(_listen(host, port))
        access = Access(token_of(settings), host, listening.getsockname()[1], settings.serve_url)
        console = Console(flags, access, demos)
        stack.enter_context(_answering(console, listening))
        stack.callback(console.queues.close)
        console.queues.open()
        yield console


def keep_time(console: Console, warn: Callable[[str], None]) -> None:
    """Run the schedules, until a Ctrl-C."""
    timetable = Timetable(console, warn)
    while True:
        timetable.tick()
        time.sleep(TICK)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the second for a name that cannot be encoded
        raise Unavailable(
            tr(
                "Cannot listen on {host}:{port}: {why}. Give another --host or --port.",
                host=host,
                port=port,
                why=error,
            )
        ) from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


@contextmanager
def _answering(console: Console, listening: socket.socket) -> Iterator[None]:
    """There is no access log, since the address of a question's page is its secret."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    config = uvicorn.Config(
        make_app(console),
        log_level="error",
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        console.feed.closed = server.should_exit = True
        thread.join(2)  # a viewer that has stopped reading is not waited for
