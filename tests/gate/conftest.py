from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest

from phone_agent import load_settings
from phone_agent.actions import Tap
from phone_agent.core.person import Callbacks
from phone_agent.core.protocols import Decision
from phone_agent.engine.session import Session
from phone_agent.sandbox import Sandbox, SimPhone, languages


@dataclass
class Scene:
    """A real session on the built-in phone, driven one action at a time."""

    phone: SimPhone
    session: Session = None
    questions: list = field(default_factory=list)
    answer = staticmethod(lambda: False)

    def confirm(self, question):
        self.questions.append(question)
        return self.answer()

    def say_yes(self, after=lambda: None):
        self.answer = lambda: after() or True

    def tap(self, label, row="", **more):
        return Tap(point=self.phone.point(label, row), **more)

    def do(self, action, meanwhile=lambda: None, grants=()):
        """One step. `meanwhile` happens between the look and the decision."""
        loop = self.session.loop("test", decider=self, grants=grants)
        seen = loop.observe()
        meanwhile()
        return loop.perform(seen, Decision(action=action))

    def check_out(self, form="button"):
        food = self.phone.food
        food.pay_form = form
        food.add("Sea Salt Coffee")
        food.check_out()
        return food.money(food.total)


@pytest.fixture
def stage(monkeypatch):
    with ExitStack() as stack:

        def stage(tree="hidden", lang="en", **flags):
            if lang not in languages():
                pytest.skip("no Chinese font")
            scene = Scene(SimPhone("instant", lang=lang, tree=tree))
            for name, value in stack.enter_context(Sandbox(scene.phone)).env.items():
                monkeypatch.setenv(name, value)
            scene.phone.open(scene.phone.food.package)
            settings, person = load_settings(lang=lang, **flags), Callbacks(scene.confirm)
            scene.session = Session(settings, "test", mode="client", person=person)
            stack.callback(scene.session.close, KeyboardInterrupt())
            scene.session.open()
            return scene

        yield stage
