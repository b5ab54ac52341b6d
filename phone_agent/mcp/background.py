"""Tasks that outlast a tool call. Desktop clients cancel a call after about a minute."""

import json
import uuid
from collections.abc import Callable

from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent

from phone_agent.config.prompts import render
from phone_agent.mcp.bridge import Bridge, Call, Job, Reply

KEPT = 20  # outcomes that can still be asked for


class BackgroundTasks:
    """The tasks whose ids a client holds. One runs at a time, since it has the phone."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._jobs: dict[str, Job] = {}

    @property
    def running(self) -> dict[str, Job]:
        return {id: job for id, job in self._jobs.items() if not job.result.done()}

    def refuse_if_busy(self) -> None:
        """Another call would only queue behind the task until its client gave up."""
        for id, job in self.running.items():
            if not job.cancelled:
                raise ToolError(render("mcp#busy", "en", id=id))

    async def start(
        self, call: Call, work: Callable[[Job], CallToolResult], seconds: float
    ) -> Reply:
        job = self._bridge.answered(call) or self._bridge.start(work)
        id = next((id for id, known in self._jobs.items() if known is job), uuid.uuid4().hex[:8])
        self._jobs = dict([*self._jobs.items()][-KEPT:]) | {id: job}
        try:
            return await self._follow(call, id, seconds)
        except BaseException:  # the client never got the id, so it could not stop the task
            job.cancel()
            raise

    async def wait(self, call: Call, id: str, seconds: float) -> Reply:
        """If the client cancels this call, the task goes on."""
        self._find(id)
        self._bridge.answered(call)
        return await self._follow(call, id, seconds)

    async def stop(self, call: Call, id: str, seconds: float) -> Reply:
        self._find(id).cancel()
        reply = await self._follow(call, id, seconds)
        return reply.model_copy(update={"is_error": False})  # it did what was asked

    async def _follow(self, call: Call, id: str, seconds: float) -> Reply:
        job = self._jobs[id]
        if reply := await self._bridge.follow(call, job, seconds):
            return reply
        state = {"status": "running", "id": id, "last_action": job.last_action}
        content = [json.dumps(state, ensure_ascii=False), render("mcp#running", "en")]
        return CallToolResult(
            content=[TextContent(text=text) for text in content], structured_content=state
        )

    def _find(self, id: str) -> Job:
        if id not in self._jobs:
            raise ToolError(f"No task has the id {id!r}. Known: {', '.join(self._jobs) or 'none'}.")
        return self._jobs[id]
