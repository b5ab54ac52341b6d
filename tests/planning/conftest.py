import re
from collections import defaultdict

import pytest

from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.endpoint import text_of
from tests.harness import Rig

OPENINGS = {
    "plan": "You plan the work|为一个操作安卓手机的执行者做规划",
    "reflect": "has just ended one subtask|刚结束了计划中的一个子任务",
    "check": "says that it is met|并称已经达成|It says that it has finished",
    "answer": "Report to its user|请向用户汇报",
    "data": "Give the result as data|把结果写成数据",
}


class Stage(Rig):
    """A rig whose model has a script for each purpose: a list, or text -> reply."""

    def __init__(self, resources, monkeypatch):
        super().__init__(resources, monkeypatch)
        self.set(lang="en")
        self.attach(SimPhone("instant", lang="en", tree="shown"))
        self.endpoint = self.model(self.reply)
        self.script = {"answer": lambda text: {"answer": "Finished."}}
        self.asked = defaultdict(list)

    def reply(self, body):
        text = text_of(body)
        purpose = next((name for name, words in OPENINGS.items() if re.search(words, text)), "act")
        self.asked[purpose].append(text)
        script = self.script[purpose]
        return script(text) if callable(script) else script.pop(0)

    def agent(self, *listeners, **settings):
        usual = {"memory": False, "plan": True}
        return super().agent(listeners=listeners, catch_interrupt=True, **usual | settings)


@pytest.fixture
def stage(home, monkeypatch, resources):
    return Stage(resources, monkeypatch)
