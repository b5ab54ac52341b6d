from contextlib import closing

import pytest
from PIL import Image

from phone_agent.config.settings import load_settings
from phone_agent.core.protocols import Step
from phone_agent.core.screen import Screen
from phone_agent.model.decider import ModelDecider
from phone_agent.model.models import Models
from phone_agent.perception.observation import Observation
from phone_agent.sandbox.endpoint import Endpoint


class Run:
    """The loop's side of a decider, with no phone: every action simply gets a result."""

    def __init__(self, endpoint, size=(108, 240), task="打开美团", scrub=str, **settings):
        self.endpoint, self.requests, self.task = endpoint, endpoint.requests, task
        self.records, self.history, self.asked = [], [], []
        settings = load_settings(**{"base_url": endpoint.url, "retry_delay": 0, **settings})
        self.models = Models(settings, self.records.append, self.asked.append, scrub)
        self.decider = ModelDecider(self.models)
        self.screen = Screen(Image.new("RGB", size, "white"), app="美团")

    def step(self, notes=(), warnings=(), **result):
        seen = Observation(self.task, self.screen, self.history, notes, warnings)
        decision = self.decider.decide(seen)
        number = len(self.history) + 1
        self.history.append(Step(number=number, app="美团", **dict(decision), **result))
        return decision

    def of(self, kind):
        return [record for record in self.records if record.kind == kind]


@pytest.fixture
def serve(resources):
    return lambda *args, **more: resources.enter_context(Endpoint(*args, **more))


@pytest.fixture
def start(serve, resources):
    def start(script, **settings):
        if not isinstance(script, Endpoint):
            script = serve(script, settings.get("dialect"))
        run = Run(script, **settings)
        resources.enter_context(closing(run.models))
        return run

    return start
