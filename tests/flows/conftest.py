from pathlib import Path

import pytest

from phone_agent.records import FlowStep
from phone_agent.sandbox import SimPhone
from tests.harness import Rig


class FlowRig(Rig):
    """A rig that runs the text of a flow, with the food app open."""

    def __init__(self, resources, monkeypatch):
        super().__init__(resources, monkeypatch)
        self.set(lang="en", memory=False)
        self.food = self.attach(SimPhone("instant")).phone.food
        self.phone.open(self.food.package)

    def agent(self, listener=lambda record: None, **more):
        return super().agent(listeners=[listener], catch_interrupt=True, **more)

    def run(self, text, params=None, **more):
        Path("a.flow.yaml").write_text(text, encoding="utf-8")
        return self.agent(**more).replay("a.flow.yaml", params)

    def states(self):
        steps = (record for record in self.records if isinstance(record, FlowStep))
        return [step.state for step in steps if step.state != "started"]

    def at_checkout(self):
        self.food.logged_in = True
        self.food.add("Mocha")
        self.food.check_out()


@pytest.fixture
def rig(home, monkeypatch, resources, tmp_path):
    monkeypatch.chdir(tmp_path)
    return FlowRig(resources, monkeypatch)
