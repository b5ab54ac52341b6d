"""All that one `serve` holds, which the routes are handed."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Request
from PIL.Image import Image

from phone_agent.adb.link import Link
from phone_agent.adb.server import Server
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.server.access import Access
from phone_agent.server.errors import HttpError
from phone_agent.server.feed import Feed
from phone_agent.server.queued_run import QueuedRun
from phone_agent.server.queues import Queues
from phone_agent.server.screens import LiveScreen
from phone_agent.server.starter import Demos, Starter
from phone_agent.server.views import QuestionInfo


class Console:
    """The queues, events and screens of one `serve`. `flags` are settings that it was given."""

    def __init__(self, flags: Mapping[str, Any], access: Access, demos: Demos | None) -> None:
        self.flags, self.access, self.demos = flags, access, demos
        starter = Starter(flags, self.question_link, demos)
        self.settings = starter.settings
        at_start = self.settings()
        self.home, self._lang = at_start.home, at_start.lang
        self.feed = Feed()
        self.queues = Queues(self.home, self.feed, starter)
        self._screens: dict[str, LiveScreen] = {}

    @property
    def lang(self) -> str:
        """A question's page must work, and tell a stranger nothing, while config.toml is broken."""
        with suppress(BadInput):
            self._lang = self.settings().lang
        return self._lang

    def find_phone(self, wanted: str | None) -> str:
        """The serial of the phone asked for, or of the default one, or of the only one."""
        settings = self.settings()
        return Link.find(Server(settings), wanted or settings.device_id).serial

    def screen(self, phone: str) -> LiveScreen:
        if phone not in self._screens:
            phone = self.find_phone(phone)
            settings = partial(self.settings, device_id=phone)
            self._screens.setdefault(phone, LiveScreen(settings, partial(self._of_run, phone)))
        return self._screens[phone]

    def questions(self) -> list[tuple[QueuedRun, QuestionInfo]]:
        asking = ((queued, queued.question) for queued in self.queues.runs().values())
        return [(queued, question) for queued, question in asking if question]

    def question(self, id: str) -> tuple[QueuedRun, QuestionInfo]:
        for queued, question in self.questions():
            if question.id == id:
                return queued, question
        raise HttpError(404, tr("That question is not open. It was answered, or it expired."))

    def question_link(self, id: str) -> str:
        """It is good for as long as its question is open, so once, and for a limited time."""
        base = (self.access.outside_url or self.access.url).rstrip("/")
        return f"{base}/q/{self.access.sign(f'question {id}')}"

    def linked_question(self, secret: str) -> tuple[QueuedRun, QuestionInfo] | None:
        for queued, question in self.questions():
            if self.access.has_signed(f"question {question.id}", secret):
                return queued, question
        return None

    def _of_run(self, phone: str) -> Image | None:
        runs = (queued.run for queued in self.queues.on(phone))
        return next((run.picture for run in runs if run), None)


async def _console_of(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


TheConsole = Annotated[Console, Depends(_console_of)]
