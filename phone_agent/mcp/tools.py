"""The MCP server's tools. What a client's model reads of them is in `prompts/mcp.md`."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from phone_agent.actions import Action, Coordinate, Key, Launch, Press, Swipe, Tap, Type
from phone_agent.adb.server import Server
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Stop
from phone_agent.flows import is_flow_file
from phone_agent.flows.format.flow import load_flow
from phone_agent.mcp.bridge import Bridge, Call, Job, Reply
from phone_agent.mcp.client_session import ClientSession

IDLE_SECONDS = 120


class McpTools:
    """Each public method is one tool of the server."""

    def __init__(self, settings: Settings) -> None:
        self.client, self.bridge = ClientSession(settings), Bridge()
        self._idle: asyncio.TimerHandle | None = None

    async def run_task(self, call: Call, task: str, plan: bool | None = None) -> Reply:
        return await self._call(
            call,
            lambda job: self.client.delegate(job, lambda agent: agent.execute(task, plan=plan)),
        )

    async def replay_flow(
        self, call: Call, path: str, params: dict[str, str] | None = None
    ) -> Reply:
        try:
            flow = load_flow(Path(path).absolute())
        except BadInput as error:  # it quotes the file, which may be any file of the user's
            named = is_flow_file(path)
            raise ToolError(str(error) if named else f"{path} is not a valid flow.") from None
        return await self._call(
            call, lambda job: self.client.delegate(job, lambda agent: agent.replay(flow, params))
        )

    def list_phones(self) -> list[dict[str, str]]:
        try:
            return [asdict(phone) for phone in Server(self.client.settings).attached()]
        except Stop as stop:
            raise ToolError(str(stop)) from stop

    async def look(self, call: Call) -> Reply:
        return await self._act(call, None)

    async def tap(self, call: Call, x: Coordinate, y: Coordinate) -> Reply:
        return await self._act(call, Tap(point=(x, y)))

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

    async def _act(self, call: Call, action: Action | None) -> Reply:
        return await self._call(call, lambda job: self.client.act(job, action))

    async def _call(self, call: Call, work: Callable[[Job], CallToolResult]) -> Reply:
        """A client may stay connected for days, so an idle one gives the phone back."""
        try:
            return await self.bridge.call(call, work)
        finally:
            if self._idle:
                self._idle.cancel()
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._give_back)

    def _give_back(self) -> "Future[None]":
        self.bridge.abandon()  # or the release would queue behind an unanswered question
        return self.bridge.worker.submit(self.client.release)


def serve(settings: Settings) -> None:
    tools = McpTools(settings)
    server: MCPServer[None] = MCPServer(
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
        tools._give_back().result()
