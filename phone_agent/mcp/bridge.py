"""Runs blocking work for a tool call, and carries its progress, questions and cancellation."""

import asyncio
import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import (
    CallToolResult,
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitResult,
    InputRequiredResult,
)

from phone_agent.core.errors import Interrupted
from phone_agent.core.person import Question, takeover_answer, where_marked
from phone_agent.engine.handle import Run
from phone_agent.language import tr
from phone_agent.records import Asked, Called, Decided, Ended, Record, Result

Call = Context[Any, Any]
Reply = CallToolResult | InputRequiredResult


@dataclass
class _Form:
    """A form that a job waits for the person to fill in."""

    form: ElicitRequestFormParams
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Job:
    """One tool call's work, seen from its thread: the run's person, and a listener."""

    def __init__(self) -> None:
        self.events: asyncio.Queue[Decided | _Form | None] = asyncio.Queue()
        self.answers: SimpleQueue[object] = SimpleQueue()
        self.result: asyncio.Future[CallToolResult] = asyncio.Future()
        self.run: Run | None = None
        """The run of a whole task or flow. Single actions share a session instead."""
        self.cancelled = False
        self.last_action = ""
        self.following = asyncio.Lock()
        """Held by the call that passes this job's events on."""
        self._loop = asyncio.get_running_loop()

    def cancel(self) -> None:
        self.cancelled = True
        if self.run:
            self.run.stop()
        self.answers.put(None)

    def pass_unheard(self) -> None:
        """Drop the events that no call has come for. A question among them gets no answer."""
        while not self.following.locked() and not self.events.empty():
            if isinstance(self.events.get_nowait(), _Form):
                self.answers.put(None)

    def __call__(self, record: Record) -> None:
        if self.cancelled and not isinstance(record, Called | Asked | Result | Ended):
            raise Interrupted(tr("The client cancelled the call."))
        if isinstance(record, Decided):
            self.last_action = str(record.decision.action)
            self._loop.call_soon_threadsafe(self.events.put_nowait, record)

    def confirm(self, question: Question) -> bool:
        picture = question.picture and where_marked(question.picture)
        allow = {"type": "boolean", "title": "Allow", "default": False}
        return self._ask(f"{question}\n{picture or ''}".strip(), answer=allow).get("answer") is True

    def take_over(self, request: str) -> bool | str:
        """Words go to the model, which also hears if the box was left empty."""
        filled = self._ask(
            request,
            answer={"type": "boolean", "title": "I have done it"},
            words={"type": "string", "title": "Anything that the model should know"},
        )
        done, words = filled.get("answer") is True, filled.get("words")
        said = takeover_answer(words) if isinstance(words, str) else True
        if isinstance(said, bool):
            return done and said
        return said if done else f"I have not done it. {said}"

    def choose(self, question: str) -> str | None:
        answer = self._ask(question, answer={"type": "string", "title": "Answer"}).get("answer")
        return answer if isinstance(answer, str) else None

    def _ask(self, text: str, **fields: Mapping[str, object]) -> Mapping[str, object]:
        """The form as it was filled in. It is empty if the person declined, or is not there."""
        schema = {"type": "object", "properties": fields, "required": ["answer"]}
        form = ElicitRequestFormParams(message=text, requested_schema=schema)
        self._loop.call_soon_threadsafe(self.events.put_nowait, _Form(form))
        reply = self.answers.get()
        if isinstance(reply, ElicitResult) and reply.action == "accept" and reply.content:
            return reply.content
        return {}


class Bridge:
    """One thread does all the work, so calls reach the phone one at a time.

    From protocol 2026-07-28 on, a server cannot ask in mid-call. It returns the question, and the
    client calls again with the answer. The job waits meanwhile; any other call cancels it.
    """

    def __init__(self) -> None:
        self.worker = ThreadPoolExecutor(1, "phone-agent-mcp")
        self._waiting: dict[str, Job] = {}

    async def call(self, call: Call, work: Callable[[Job], CallToolResult]) -> Reply:
        """Do the work within this call. Cancelling the call cancels it."""
        job = self.answered(call) or self.start(work)
        try:
            return await self.follow(call, job) or job.result.result()
        except BaseException:
            job.cancel()
            raise

    def answered(self, call: Call) -> Job | None:
        """The job whose question this call answers, if it answers one."""
        job = self._waiting.pop(call.request_state or "", None)
        if call.request_state and not job:  # starting again would repeat its actions
            raise ToolError("The answer came too late: that call was cancelled.")
        self.abandon()
        if job:
            job.answers.put((call.input_responses or {}).get("person"))
        return job

    def abandon(self) -> None:
        while self._waiting:
            self._waiting.popitem()[1].cancel()

    def start(self, work: Callable[[Job], CallToolResult]) -> Job:
        job = Job()
        job.result = asyncio.wrap_future(self.worker.submit(work, job))
        job.result.add_done_callback(lambda _: job.events.put_nowait(None))
        return job

    async def follow(self, call: Call, job: Job, seconds: float | None = None) -> Reply | None:
        """Pass on the job's progress and questions. None if it is still going after `seconds`."""
        until = None if seconds is None else time.monotonic() + seconds
        if job.following.locked():  # another call has its events
            await asyncio.wait([job.result], timeout=seconds)
            return job.result.result() if job.result.done() else None
        async with job.following:
            while event := await _next_event(job, until):
                if isinstance(event, Decided):
                    await call.report_progress(event.step, message=str(event.decision.action))
                elif job.cancelled or not _has_person(call):
                    job.answers.put(None)
                elif call.session.can_send_request:
                    answer = None
                    try:
                        answer = await _elicit(call, event.form)
                    finally:  # a cancelled call must not leave the job waiting
                        job.answers.put(answer)
                else:
                    self._waiting[event.id] = job
                    asked = {"person": ElicitRequest(params=event.form)}
                    return InputRequiredResult(input_requests=dict(asked), request_state=event.id)
        return job.result.result() if job.result.done() else None


async def _next_event(job: Job, until: float | None) -> Decided | _Form | None:
    """None once the job has ended or the time is up."""
    if not job.events.empty():
        return job.events.get_nowait()
    if job.result.done():
        return None
    try:
        return await asyncio.wait_for(job.events.get(), until and until - time.monotonic())
    except asyncio.TimeoutError:
        return None


def _has_person(call: Call) -> bool:
    offered = call.client_capabilities.elicitation if call.client_capabilities else None
    return offered is not None and (offered.form is not None or offered.url is None)


async def _elicit(call: Call, form: ElicitRequestFormParams) -> ElicitResult | None:
    try:
        result: ElicitResult = await call.session.elicit_form(
            form.message, form.requested_schema, call.request_id
        )
    except MCPError:  # the client could not ask, and no answer is a no
        return None
    return result
