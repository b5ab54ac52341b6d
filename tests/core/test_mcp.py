import asyncio
import json
import threading

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from phone_agent.actions import Finish, Launch, TakeOver, Tap
from phone_agent.runs.store import find_run
from phone_agent.sandbox import Solver, start_task
from phone_agent.sandbox.endpoint import Slow
from tests.support import COMMAND, environment

pytestmark = pytest.mark.slow


def with_client(work, **options):
    async def connect():
        env = environment()
        server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=env)
        async with Client(server, **options) as client:
            return await work(client)

    return asyncio.run(connect())


def as_call(action):
    match action.kind:
        case "tap":
            return "tap", dict(zip("xy", action.point, strict=True))
        case "wait":
            return "look", {}
    return action.kind, action.model_dump(exclude={"kind"})


def at_the_pay_page(phone):
    phone.open(phone.food.package)
    phone.food.add("Sea Salt Coffee")
    phone.food.check_out()
    return as_call(Tap(point=phone.point("pay")))


def test_a_client_orders_by_single_actions_and_is_refused_at_the_pay_button(rig, home):
    solver = Solver(start_task("coffee", rig.phone))

    async def work(client):
        phones = await client.call_tool("list_phones")
        assert json.loads(phones.content[0].text)["serial"] == rig.phone.serial
        while not isinstance(action := solver().action, Finish):
            result = await client.call_tool(*as_call(action))
            assert (result.is_error, result.content[1].type) == (False, "image")
        assert rig.agent().execute("Me too").exit_code == 3
        rig.phone.food.check_out()
        await client.call_tool("look")
        return await client.call_tool(*as_call(Tap(point=rig.phone.point("pay"))))

    refusal = with_client(work)
    assert refusal.is_error and "nobody said yes" in refusal.content[0].text
    assert (rig.phone.food.cart, rig.phone.payments) == ({"Sea Salt Coffee": 1}, [])
    assert find_run(home).state == "needs_person"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_consent_goes_to_the_clients_person(rig, mode):
    pay, questions = at_the_pay_page(rig.phone), []
    answers = [
        ElicitResult(action="decline"),
        ElicitResult(action="accept", content={"answer": False}),
        ElicitResult(action="accept", content={"answer": True}),
    ]

    async def person(context, params):
        assert rig.phone.payments == []
        questions.append(params.message)
        return answers[len(questions) - 1]

    async def work(client):
        return [(await client.call_tool(*pay)).is_error for _ in answers]

    assert with_client(work, mode=mode, elicitation_callback=person) == [True, True, False]
    assert len(rig.phone.payments) == 1
    assert "Pay" in questions[0]


def test_a_task_reports_progress_and_can_be_cancelled(rig, home):
    thinking, progress = threading.Event(), []
    script = iter([Launch(app="Settings"), Finish(message="Open"), Slow(Tap(point=(5, 500)), 2)])

    def model(request):
        if isinstance(reply := next(script), Slow):
            thinking.set()
        return reply

    async def note(step, total, message):
        progress.append(message)

    async def work(client):
        done = await client.call_tool("run_task", {"task": "Open it"}, progress_callback=note)
        second = asyncio.create_task(client.call_tool("run_task", {"task": "Tap"}))
        await asyncio.to_thread(thinking.wait, 120)
        second.cancel()
        await client.call_tool("look")
        return done.structured_content

    rig.model(model)
    assert with_client(work)["message"] == "Open"
    assert progress[0] == "Launch 'Settings'"
    assert (find_run(home, unfinished=True).state, rig.phone.touches) == ("interrupted", [])


def test_a_flow_cannot_grant_consent_over_mcp(rig, tmp_path):
    at_the_pay_page(rig.phone)
    flow = tmp_path / "pay.flow.yaml"
    flow.write_text("grant: [Pay now]\nsteps:\n  - tap: {id: pay}\n")
    result = with_client(lambda client: client.call_tool("replay_flow", {"path": str(flow)}))
    assert (result.structured_content["status"], rig.phone.payments) == ("needs_person", [])
    assert rig.agent().replay(flow).ok
    assert len(rig.phone.payments) == 1


def test_a_file_that_is_no_flow_is_not_quoted(rig, tmp_path):
    (private := tmp_path / "notes.txt").write_text("token: abcdef\n")
    result = with_client(lambda client: client.call_tool("replay_flow", {"path": str(private)}))
    assert result.is_error and "abcdef" not in result.content[0].text


def test_a_late_answer_does_not_start_the_task_again(rig):
    model = rig.model(lambda request: TakeOver(message="Log in"))

    async def work(client):
        async def slow_person(context, params):
            await client.call_tool("look")
            return ElicitResult(action="accept", content={"answer": True})

        people.append(slow_person)
        return await client.call_tool("run_task", {"task": "Log in"})

    people = []
    result = with_client(work, elicitation_callback=lambda *asked: people[0](*asked))
    assert result.is_error and "too late" in result.content[0].text
    assert len(model.requests) == 1
