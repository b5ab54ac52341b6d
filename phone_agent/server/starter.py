"""Turns an order into a run, through the same `Agent` that Python programs use."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from phone_agent.adb.link import Link
from phone_agent.adb.server import Server
from phone_agent.agent import Agent
from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput, PhoneUnavailable, Stop
from phone_agent.core.outcome import Outcome
from phone_agent.engine.handle import Run
from phone_agent.flows.format.loading import load_flow
from phone_agent.language import tr
from phone_agent.notify import Notifier
from phone_agent.runs.lock import PhoneLock
from phone_agent.server.orders import RunOrder


class Demos(Protocol):
    """Tasks that a scripted stand-in does on the built-in phone, with no key."""

    @property
    def tasks(self) -> Mapping[str, str]:
        """Each demo's task, by its name."""

    def stand_in(self, name: str, phone: str, resumed: bool) -> AbstractContextManager[str]:
        """Set the phone up, and serve the stand-in at the URL that this gives."""


@dataclass
class Starter:
    """Starts runs with the settings of the moment, so that a change needs no restart."""

    flags: Mapping[str, Any]
    link: Callable[[str], str]
    """Gives the address of a question's own page, by the question's id."""
    demos: Demos | None = None

    def settings(self, **more: Any) -> Settings:
        return load_settings(**{**self.flags, **more})

    def is_busy(self, phone: str) -> bool:
        """Whether another process holds it. If it is absent, the run itself will say so."""
        settings = self.settings()
        try:
            identity = Link.find(Server(settings), phone or None).identity
        except PhoneUnavailable:
            return False
        return PhoneLock(settings.home, identity).is_taken()

    @contextmanager
    def start(self, order: RunOrder, follows: str | None) -> Iterator[tuple[Run, float]]:
        """The run, and how long its questions wait."""
        with ExitStack() as stack:
            settings = self.settings(device_id=order.phone or None, **order.settings)
            if self.demos and "memory" not in settings.model_fields_set:  # as for any --sandbox
                settings = settings.model_copy(update={"memory": False})
            if order.demo:
                settings = settings.model_copy(update=self._staged(order, stack))
            wait = settings.question_timeout
            agent = Agent(settings, answer_within=wait, link=self.link)
            if order.resume:
                yield agent.start_resume(order.id), wait
            elif order.flow:
                flow = load_flow(order.flow).granting(order.grants)
                yield agent.start_replay(flow, order.params, run_id=order.id), wait
            else:
                plan = order.mode == "plan"
                more: dict[str, Any] = {"grants": order.grants, "follows": follows}
                yield agent.start(order.task, plan=plan, run_id=order.id, **more), wait

    def failed(self, order: RunOrder, stop: Stop) -> Outcome:
        """The outcome of an order that made no run, and so has notified nobody."""
        outcome = Outcome.of(stop)
        with suppress(BadInput):  # the settings cannot be read, which is then the outcome too
            Notifier(self.settings(), order.task).close(outcome)
        return outcome

    def _staged(self, order: RunOrder, stack: ExitStack) -> dict[str, Any]:
        """A demo's settings. The user's models and keys have no part in it."""
        if not (self.demos and order.demo) or order.demo not in self.demos.tasks:
            raise BadInput(tr("That demo needs `serve --sandbox`."))
        url = stack.enter_context(self.demos.stand_in(order.demo, order.phone, order.resume))
        roles = ("general_", "fallback_")
        unset = [name for name in Settings.model_fields if name.startswith(roles)]
        unset += ["provider", "api_key", "dialect", "system_prompt"]
        own = {"base_url": url, "model": Settings.model_fields["model"].default, "extra_body": {}}
        return dict.fromkeys(unset) | own | {"verify": False, "memory": False}
