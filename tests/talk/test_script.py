"""The verbs of the `phone` fixture in a plain script, and what `tools=` says."""

import subprocess
import sys

import pytest

from phone_agent import Callbacks, Status, Stop
from phone_agent.actions import Finish
from tests.schedules.receiver import receiver
from tests.talk.test_handle import at_checkout

SCRIPT = """
import sys
from phone_agent import Agent

with Agent().phone() as phone:
    phone.launch("Settings")
    print(phone.see("Battery"), phone.see("Bananas", optional=True, timeout=0))
    print(phone.not_see("Battery", optional=True, timeout=0))
print(phone.outcome.status.value, "pytest" in sys.modules)
"""


@pytest.mark.slow
def test_a_script_needs_no_pytest_and_see_answers(rig):
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, encoding="utf-8")
    assert done.stdout.split() == ["True", "False", "False", "done", "False"], done.stderr


@pytest.mark.slow
def test_a_script_is_behind_the_gate(rig):
    at_checkout(rig.phone)
    with pytest.raises(Stop), rig.agent().phone() as phone:
        phone.tap("Pay now")
    assert phone.outcome.status is Status.NEEDS_PERSON and not rig.phone.payments
    with pytest.raises(Stop, match="inside its `with` block"):
        phone.tap("Pay now")
    with pytest.raises(Stop, match="is one run"), phone:
        pass
    with rig.agent(Callbacks(confirm=lambda question: True)).phone() as phone:
        phone.tap("Pay now")
    assert len(rig.phone.payments) == 1


def test_a_script_that_fails_sends_its_notification(quick):
    url, messages = quick.keep(receiver())
    with pytest.raises(KeyError), quick.agent(notify=[url]).phone():
        raise KeyError("price")
    assert messages.get_nowait()["title"] == "Not done"


@pytest.mark.parametrize(("plan", "said"), [(None, "turns the planner on"), (False, "not used")])
def test_tools_say_what_they_do_to_the_planner(quick, plan, said):
    def weather(city: str) -> str:
        """Today's weather."""
        return "Rain"

    quick.model([*[{"subtasks": []}] * (plan is None), Finish()])
    assert quick.agent().execute("Go", tools=[weather], plan=plan).ok
    assert any(said in notice.text for notice in quick.kinds("notice"))
