import shutil
from contextlib import ExitStack

import pytest

from phone_agent.actions import Finish
from phone_agent.sandbox import SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import text_of
from tests.harness import Rig

UNGATED = {"confirm": "never"}  # for a run that only prepares a test, since the gate reads screens


class RouteRig(Rig):
    """A rig whose runs follow routes."""

    def __init__(self, resources, monkeypatch):
        super().__init__(resources, monkeypatch)
        self.set(lang="en", fresh=False)

    def stage(self, name="coffee", lang="en", words="", **parameters):
        """A task on a new phone, and a model that solves it and ends with these words."""
        task = start_task(name, SimPhone("instant", lang=lang), **parameters)
        task.phone.traps, solver = set(), Solver(task)

        def script(request):
            if "JSON Schema" in text_of(request):
                return {"done": not task.faults(), "harmless": True}
            decision = solver(request)
            if words and decision.action.kind == "finish":
                decision.action = Finish(message=words)
            return decision

        self.attach(task.phone)
        self.endpoint = self.model(script)
        self.records.clear()
        return task

    def sources(self):
        return [record.decision.source for record in self.kinds("decided")]


@pytest.fixture
def rig(home, monkeypatch, resources):
    return RouteRig(resources, monkeypatch)


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """A data folder in which the coffee task was done once."""
    folder = tmp_path_factory.mktemp("first")
    with ExitStack() as resources, pytest.MonkeyPatch.context() as monkeypatch:
        rig = RouteRig(resources, monkeypatch)
        goal = rig.stage().goal
        assert rig.agent(home=folder, **UNGATED).execute(goal).usage.calls == 6
    return folder


@pytest.fixture
def route(first_run, home):
    """The folder of the coffee task's route, in this test's data folder."""
    shutil.copytree(first_run, home, dirs_exist_ok=True)
    [folder] = home.glob("routes/default/*")
    return folder
