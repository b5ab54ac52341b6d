from dataclasses import dataclass, field

import pytest

from phone_agent import load_settings
from phone_agent.actions import Tap
from phone_agent.core.person import Callbacks
from phone_agent.core.protocols import Decision
from phone_agent.engine.session import RunSpec, Session
from phone_agent.flows.format.fields import WrittenGrant
from phone_agent.sandbox import SimPhone, languages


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
        grants = [WrittenGrant.model_validate(grant) for grant in grants]
        loop = self.session.loop("test", grants=grants)
        loop.prepare(seen := loop.observe())
        meanwhile()
        return loop.perform(seen, Decision(action=action))

    def check_out(self, form="button"):
        food = self.phone.food
        food.pay_form = form
        food.add("Sea Salt Coffee")
        food.check_out()
        return food.money(food.total)


@pytest.fixture
def stage(bare_rig, resources):
    def stage(tree="hidden", lang="en", **flags):
        if lang not in languages():
            pytest.skip("no Chinese font")
        scene = Scene(bare_rig.attach(SimPhone("instant", lang=lang, tree=tree)).phone)
        scene.phone.open(scene.phone.food.package)
        settings, person = (
            load_settings(lang=lang, **flags),
            Callbacks(scene.confirm, lambda request: True),
        )
        scene.session = Session(RunSpec(settings, "test", "client", person=person))
        resources.callback(scene.session.close, KeyboardInterrupt())
        return scene

    return stage
