"""What the MCP tools do with the phone. All of it runs on the bridge's one thread."""

import io
from collections.abc import Callable, Sequence

from mcp.server.mcpserver import Image
from mcp.types import CallToolResult, TextContent

from phone_agent.actions import Action, Tap, Type
from phone_agent.agent import Agent
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import Stop
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.person import Callbacks
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import Element, Screen
from phone_agent.engine.handle import Run
from phone_agent.engine.loop import Loop
from phone_agent.engine.session import RunSpec, Session
from phone_agent.flows.format.targets import Target
from phone_agent.flows.runner.targets import TargetSearch
from phone_agent.language import tr
from phone_agent.mcp.bridge import Job
from phone_agent.perception.observation import Observation
from phone_agent.records import Listener

IMAGE_SIDE = 1280
TASK = "Actions of an MCP client"


class ClientSession:
    """Single actions share one run, which holds the phone until `release`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._open: tuple[Session, Loop] | None = None
        self._seen: Observation | None = None

    def release(self, end: Answer | Stop | None = None) -> None:
        if self._open:
            (session, _), self._open = self._open, None
            session.close(end or Answer(message=tr("The client has finished.")))

    def delegate(self, job: Job, start: Callable[[Agent], Run]) -> CallToolResult:
        """Give a whole task or flow a run of its own."""
        self.release()
        self._seen = None
        try:
            job.run = start(Agent(self.settings, person=job, listeners=[job], answer_within=None))
            outcome = job.run.wait()
        except Stop as stop:
            outcome = Outcome.of(stop)
        return CallToolResult(
            content=[TextContent(text=outcome.model_dump_json())],
            structured_content=outcome.model_dump(mode="json"),
            is_error=not outcome.ok,
        )

    def act(self, job: Job, action: Action | Target | None, texts: bool = False) -> CallToolResult:
        """Do one action, or none, and show the screen once it has settled. A target is tapped."""
        step, problem = None, ""
        try:
            session, loop = self._attach(job)
            if isinstance(action, Target):
                self._seen = loop.observe()
                action, problem = _tap_on(action, self._seen)
            if action:
                if isinstance(action, Type):
                    session.secrets.allow(action.text)
                # The guards judge the action against the screen that the client last saw.
                seen = self._seen or loop.observe()
                step = loop.perform(seen, Decision(action=action, source="client"))
            self._seen = loop.observe()
            loop.prepare(self._seen)
            lines = self._seen.view.lines() if texts else []
        except Stop as stop:
            self.release(stop)
            text = f"The action was done. {stop}" if step and step.ok else str(stop)
            return CallToolResult(content=[TextContent(text=text)], is_error=True)
        screen = self._seen.screen
        text = render("mcp#screen", "en", screen=screen, step=step, problem=problem)
        text = session.secrets.scrub(f"{text}\n{_listed(lines)}" if texts else text)
        content = [TextContent(text=text), _picture(screen).to_image_content()]
        failed = bool(problem or (step and not step.ok))
        return CallToolResult(content=list(content), is_error=failed)

    def _attach(self, job: Job) -> tuple[Session, Loop]:
        """The open run. It outlives a call, so it asks and tells whichever job is the latest."""
        self._job = job
        if not self._open:
            person = Callbacks(
                lambda question: self._job.confirm(question),
                lambda request: self._job.take_over(request),
            )
            listeners: list[Listener] = [lambda record: self._job(record)]
            session = Session(RunSpec(self.settings, TASK, "client", {}, person, listeners))
            self._open = session, session.loop(TASK)
            if self._seen:
                self._seen = self._open[1].observe(self._seen.screen)
        return self._open


def _tap_on(target: Target, seen: Observation) -> tuple[Tap | None, str]:
    """The tap, or why there is none. Of several matches, the client must choose by a point."""
    search = TargetSearch(seen.view, target)
    found = search.matches()
    if len(found) == 1:
        return Tap(point=found[0].box.centre), ""
    there = _listed(found or seen.view.lines())
    return None, render("mcp#not_one_match", "en", target=target, count=len(found), there=there)


def _listed(elements: Sequence[Element]) -> str:
    return render("mcp#texts", "en", elements=elements)


def _picture(screen: Screen) -> Image:
    image, data = screen.image.copy(), io.BytesIO()
    image.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
    image.save(data, "JPEG", quality=80)
    return Image(data=data.getvalue(), format="jpeg")
