"""Two shops and a message. The model knows a price only from the screen or from its prompt."""

import json
import re
import subprocess

import pytest

from phone_agent.actions import Finish
from phone_agent.runs.report import write_report
from phone_agent.runs.store import find_run
from phone_agent.sandbox import start_task
from phone_agent.sandbox.moves import Moves
from tests.support import COMMAND, environment, run_cli

pytestmark = pytest.mark.slow

HEADSET = "Aria Headset"
MARKUP = "<img src=x>[red]\x1b[2J"


@pytest.fixture
def task(stage):
    task, go = start_task("compare-two", stage.phone), Moves(stage.phone)
    shops = {shop.name: shop for shop in stage.phone.shops[:2]}

    def plan(text):
        if lowest := re.search(r'calculate .* -> "(\d+)"', text):
            send = {"task": "Send Li the lowest price", "app": "Messages", "success": "Sent"}
            return {"subtasks": [send], "findings": [{"text": f"Lowest {lowest[1]}", "lookup": 1}]}
        if prices := re.findall(r"It costs (\d+)", text):
            arguments = {"expression": f"min({', '.join(prices)})"}
            return {"tool": {"name": "calculate", "arguments": arguments}}
        look = {"task": "Read the headset's price", "success": f"A price {MARKUP}"}
        return {"subtasks": [look | {"app": name} for name in shops]}

    def act(text):
        if lowest := re.search(r"Lowest (\d+)", text):
            return go.send("Li", lowest[1]) or Finish(message="Sent it")
        shop = shops[re.search("App: (.+)", text)[1]]
        if move := go.search(shop, HEADSET):
            return move
        price = re.search(r"\d+", stage.phone.find("price", HEADSET).text)[0]
        return Finish(message=f"I saw {price}")

    def reflect(text):
        facts = [{"text": f"It costs {price}"} for price in set(re.findall(r"I saw (\d+)", text))]
        return {"worked": True, "findings": facts, "progress": 40, "goal_met": "Sent it" in text}

    stage.script |= {"plan": plan, "act": act, "reflect": reflect}
    stage.script["answer"] = lambda text: {"answer": "I sent the lower price [F3, F8] [F9]."}
    return task


def test_the_lower_price_is_sent_and_cited(stage, task, home):
    outcome = stage.agent(prices={"autoglm-phone-9b": (1, 1)}).execute(task.goal)

    assert outcome.ok
    assert task.passed(outcome.message), task.faults(outcome.message)
    assert outcome.message.startswith("I sent the lower price [F3].\n")
    assert re.search(r"\[F1\] It costs \d+ \(Taobao, step 5; medium confidence\)", outcome.message)
    assert re.search(r"\[F2\] It costs \d+ \(JD, step 10; ", outcome.message)
    assert re.search(r"\[F3\] Lowest \d+ \(calculate min\(\d+, \d+\); ", outcome.message)
    assert "Not done" not in outcome.message
    calls = {purpose: usage.calls for purpose, usage in outcome.usage_by_purpose.items()}
    assert calls == {"plan": 3, "act": outcome.steps, "check": 3, "reflect": 3, "answer": 1}

    second_shop = stage.asked["act"][5]
    assert task.goal in second_shop
    assert "It costs" in second_shop
    assert "I will search" in stage.asked["act"][4]
    assert "I will search" not in second_shop

    report = write_report(find_run(home).folder).read_text(encoding="utf-8")
    tree = report[report.index('<ul class="plan">') :]
    assert tree.count('<li class="worked">') == 3
    assert tree.count("<ul") == tree.count("</ul>")
    assert "act: 5 calls, 5,250 tokens, $0.0052" in tree.replace("$0.0053", "$0.0052")
    assert "<img" not in tree


def test_a_killed_plan_resumes_without_redoing_a_finished_subtask(stage, task):
    act = stage.script["act"]

    def kill_in_the_second_shop(text):
        if stage.phone.front.name == "JD":
            process.kill()
        return act(text)

    stage.script["act"] = kill_in_the_second_shop
    command = [*COMMAND, "--plan", task.goal, "--confirm", "never"]  # the gate has no part in this
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE) as process:
        shown = process.communicate(timeout=240)[1].decode()
    assert process.returncode
    assert not stage.phone.messages.sent
    assert "[ ] 2. Read the headset's price (JD)" in shown
    assert "[x] 1. Read the headset's price (Taobao)" in shown
    assert "<img src=x>[red][2J" in shown

    stage.script["act"] = act
    stage.asked.clear()
    resumed = run_cli("resume", "--json")
    assert resumed.returncode == 0, resumed.stderr
    assert task.passed(json.loads(resumed.stdout)["message"])
    assert not any("App: Taobao" in text for text in stage.asked["act"])
    assert "I need JD" in stage.asked["act"][0]
    assert len(stage.asked["reflect"]) == 2


def test_a_plan_cut_off_before_each_of_its_records_sends_one_message(stage, task):
    kinds = "planned subtask_started subtask_ended reflected tool_used learned"
    offered = []

    def lose_every_other(record):
        """Listeners come before the journal, so the record is never stored."""
        if record.kind in kinds.split():
            offered.append(record)
            if len(offered) % 2:
                raise KeyboardInterrupt

    agent = stage.agent(lose_every_other)
    outcomes = [agent.execute(task.goal)]
    while outcomes[-1].exit_code == 130 and len(outcomes) < 20:
        outcomes.append(agent.resume())

    assert [outcome.exit_code for outcome in outcomes] == [130] * 13 + [0]
    assert task.passed(outcomes[-1].message)
    assert outcomes[-1].steps == len(stage.asked["act"]) == 16
    assert "It costs" in outcomes[5].message
