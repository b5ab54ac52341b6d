"""What the MCP tools do with the phone. All of it runs on the bridge's one thread."""

import io
from collections.abc import Callable

from mcp.server.mcpserver import Image
from mcp.types import CallToolResult, TextContent

from phone_agent.actions import Action, Type
from phone_agent.agent import Agent
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import Stop
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.protocols import Decision, Observation
from phone_agent.core.screen import Screen
from phone_agent.engine.loop import Loop
from phone_agent.engine.session import Session
from phone_agent.mcp.bridge import Job

IMAGE_SIDE = 1280


class ClientSession:
    """Single actions share one run, which holds the phone until `release`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._open: tuple[Session, Loop] | None = None
        self._seen: Observation | None = None

    def release(self, end: Answer | Stop | None = None) -> None:
        if self._open:
            (session, _), self._open = self._open, None
            session.close(end or Answer(message="The client has finished."))

    def delegate(self, job: Job, work: Callable[[Agent], Outcome]) -> CallToolResult:
        """Give a whole task or flow a run of its own."""
        self.release()
        self._seen = None
        try:
            outcome = work(Agent(self.settings, person=job, listeners=[job]))
        except Stop as stop:
            outcome = Outcome(**dict(Answer.of(stop)))
        return CallToolResult(
            content=[TextContent(text=outcome.model_dump_json())],
            structured_content=outcome.model_dump(mode="json"),
            is_error=not outcome.ok,
        )

    def act(self, job: Job, action: Action | None) -> CallToolResult:
        """Do one action, or none, and show the screen once it has settled."""
        try:
            session, loop = self._attach(job)
            step = None
            if action:
                if isinstance(action, Type):
                    session.secrets.allow(action.text)
                # The guards judge the action against the screen that the client last saw.
                seen = self._seen or loop.observe()
                step = loop.perform(seen, Decision(action=action, source="client"))
            self._seen = loop.observe()
        except Stop as stop:
            self.release(stop)
            return CallToolResult(content=[TextContent(text=str(stop))], is_error=True)
        screen = self._seen.screen
        text = session.secrets.scrub(render("mcp#screen", "en", screen=screen, step=step))
        content = [TextContent(text=text), _picture(screen).to_image_content()]
        return CallToolResult(content=list(content), is_error=bool(step and not step.ok))

    def _attach(self, job: Job) -> tuple[Session, Loop]:
        if not self._open:
            session = Session(self.settings, "Actions of an MCP client", mode="client")
            try:
                session.open()
            except Stop as stop:
                session.close(stop)
                raise
            session.listeners.insert(0, lambda record: self._job(record))
            self._job = job
            self._open = session, session.loop(session.task)
            if self._seen:
                self._seen = self._open[1].observe(self._seen.screen)
        self._job = self._open[0].ask.person = job
        return self._open


def _picture(screen: Screen) -> Image:
    image, data = screen.image.copy(), io.BytesIO()
    image.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
    image.save(data, "JPEG", quality=80)
    return Image(data=data.getvalue(), format="jpeg")
