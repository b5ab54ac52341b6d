"""The MCP server's tools. What a client's model reads of them is in `prompts/mcp.md`."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import asdict
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from phone_agent.actions import Action, Coordinate, Key, Launch, Press, Swipe, Tap, Type
from phone_agent.adb.server import Server
from phone_agent.agent import Agent
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Stop
from phone_agent.engine.handle import Run
from phone_agent.flows import is_flow_file
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.format.targets import Target
from phone_agent.mcp.background import BackgroundTasks
from phone_agent.mcp.bridge import Bridge, Call, Job, Reply
from phone_agent.mcp.client_session import ClientSession

IDLE_SECONDS = 120
WAIT_SECONDS = 45  # well within the minute after which clients cancel a call
Seconds = Annotated[float, Field(ge=0, le=3600)]


class McpTools:
    """Each public method is one tool of the server."""

    def __init__(self, settings: Settings) -> None:
        self.client, self.bridge = ClientSession(settings), Bridge()
        self.tasks = BackgroundTasks(self.bridge)
        self._idle: asyncio.TimerHandle | None = None

    async def run_task(
        self,
        call: Call,
        task: str,
        plan: bool | None = None,
        schema: dict[str, Any] | None = None,
        wait_seconds: Seconds | None = None,
    ) -> Reply:
        return await self._delegate(
            call, lambda agent: agent.start(task, plan=plan, schema=schema), wait_seconds
        )

    async def replay_flow(
        self,
        call: Call,
        path: str,
        params: dict[str, str] | None = None,
        wait_seconds: Seconds | None = None,
    ) -> Reply:
        try:
            flow = load_flow(Path(path).absolute())
        except BadInput as error:  # it quotes the file, which may be any file of the user's
            named = is_flow_file(path)
            raise ToolError(str(error) if named else f"{path} is not a valid flow.") from None
        return await self._delegate(
            call, lambda agent: agent.start_replay(flow, params), wait_seconds
        )

    async def wait_task(self, call: Call, id: str, wait_seconds: Seconds = WAIT_SECONDS) -> Reply:
        return await self._then_idle(self.tasks.wait(call, id, wait_seconds))

    async def stop_task(self, call: Call, id: str) -> Reply:
        return await self._then_idle(self.tasks.stop(call, id, WAIT_SECONDS))

    def list_phones(self) -> list[dict[str, str]]:
        try:
            return [asdict(phone) for phone in Server(self.client.settings).attached()]
        except Stop as stop:
            raise ToolError(str(stop)) from stop

    async def look(self, call: Call, texts: bool = False) -> Reply:
        return await self._call(call, lambda job: self.client.act(job, None, texts=texts))

    async def tap(
        self,
        call: Call,
        x: Coordinate | None = None,
        y: Coordinate | None = None,
        text: str | None = None,
    ) -> Reply:
        if x is not None and y is not None:
            return await self._act(call, Tap(point=(x, y)))
        if x is None and y is None and text and text.strip():
            return await self._act(call, Target(text=text))
        raise ToolError("Give both x and y, or else a text.")

    async def type(self, call: Call, text: str) -> Reply:
        return await self._act(call, Type(text=text))

    async def swipe(
        self, call: Call, x1: Coordinate, y1: Coordinate, x2: Coordinate, y2: Coordinate
    ) -> Reply:
        return await self._act(call, Swipe(start=(x1, y1), end=(x2, y2)))

    async def press(self, call: Call, key: Key) -> Reply:
        return await self._act(call, Press(key=key))

    async def launch(self, call: Call, app: Annotated[str, Field(min_length=1)]) -> Reply:
        return await self._act(call, Launch(app=app))

    async def _act(self, call: Call, action: Action | Target) -> Reply:
        return await self._call(call, lambda job: self.client.act(job, action))

    async def _delegate(
        self, call: Call, run: Callable[[Agent], Run], seconds: float | None
    ) -> Reply:
        return await self._call(call, lambda job: self.client.delegate(job, run), seconds)

    async def _call(
        self, call: Call, work: Callable[[Job], CallToolResult], seconds: float | None = None
    ) -> Reply:
        if not call.request_state:  # else it brings an answer, and starts nothing
            self.tasks.refuse_if_busy()
        if seconds is None:
            return await self._then_idle(self.bridge.call(call, work))
        return await self._then_idle(self.tasks.start(call, work, seconds))

    async def _then_idle(self, reply: Awaitable[Reply]) -> Reply:
        """A client may stay connected for days, so an idle one gives the phone back."""
        try:
            return await reply
        finally:
            self._restart_idle_timer()

    def _restart_idle_timer(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._on_idle)

    def _on_idle(self) -> None:
        """A task in the background goes on, but nobody is there for its questions."""
        for job in self.tasks.running.values():
            job.pass_unheard()
            self._restart_idle_timer()
        self._give_back()

    def _give_back(self) -> "Future[None]":
        self.bridge.abandon()  # or the release would queue behind an unanswered question
        return self.bridge.worker.submit(self.client.release)


class _Server(MCPServer[None]):
    """Refuses unknown arguments to `run_task`, where a guessed limit would be silently ignored."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Call | None = None
    ) -> Reply:
        known = [*signature(McpTools.run_task).parameters][2:]
        if name == "run_task" and (unknown := sorted(arguments.keys() - known)):
            takes = f"It takes: {', '.join(known)}. Nothing was done."
            raise ToolError(f"run_task has no argument {', '.join(unknown)}. {takes}")
        return await super().call_tool(name, arguments, context)


def serve(settings: Settings) -> None:
    tools = McpTools(settings)
    server = _Server(
        "phone-agent",
        instructions=render("mcp#instructions", "en"),
        version=version("phone-agent"),
        log_level="WARNING",
    )
    for name in (name for name in vars(McpTools) if not name.startswith("_")):
        server.add_tool(
            getattr(tools, name),
            description=render(f"mcp#{name}", "en"),
            annotations=ToolAnnotations(read_only_hint=name in ("look", "list_phones")),
        )
    try:
        server.run("stdio")
    finally:
        for job in tools.tasks.running.values():
            job.cancel()
        tools._give_back().result()
