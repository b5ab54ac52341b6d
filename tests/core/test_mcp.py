import asyncio
import json
import re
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


def test_a_long_task_gives_its_id_and_can_be_waited_for_or_stopped(rig):
    go_on, schema = threading.Event(), {"type": "object", "required": ["level"]}
    script = iter([Finish(message="82%"), {"level": 82}])

    def model(request):
        go_on.wait(120)
        return next(script, Slow(Tap(point=(5, 500)), 1))

    async def work(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        assert "no argument max_steps" in await call("run_task", task="Go", max_steps=3)
        assert "not a JSON Schema" in await call("run_task", task="Go", schema={"type": 5})
        assert not endpoint.requests

        first = await call("run_task", task="The battery?", schema=schema, wait_seconds=0)
        assert first["status"] == "running"
        assert await call("wait_task", id=first["id"], wait_seconds=0.1) == first
        assert first["id"] in await call("look")
        given_up = asyncio.create_task(call("wait_task", id=first["id"]))
        assert first["id"] in await call("wait_task", id="another")
        given_up.cancel()
        go_on.set()
        for _ in range(2):
            assert (await call("wait_task", id=first["id"]))["data"] == {"level": 82}

        second = await call("run_task", task="Tap", wait_seconds=0)
        assert (await call("stop_task", id=second["id"]))["status"] == "interrupted"

    endpoint = rig.model(model)
    with_client(work)
    assert rig.phone.touches == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_long_tasks_question_reaches_the_person_while_the_client_waits(rig, mode):
    at_the_pay_page(rig.phone)
    rig.model([Tap(point=rig.phone.point("pay")), Finish(message="Paid")])

    async def person(context, params):
        assert rig.phone.payments == []
        return ElicitResult(action="accept", content={"answer": True})

    async def work(client):
        started = await client.call_tool("run_task", {"task": "Pay", "wait_seconds": 0})
        waiting = {"id": started.structured_content["id"], "wait_seconds": 300}
        return (await client.call_tool("wait_task", waiting)).structured_content

    assert with_client(work, mode=mode, elicitation_callback=person)["message"] == "Paid"
    assert len(rig.phone.payments) == 1


def test_a_client_reads_texts_and_taps_one_behind_the_gate(rig):
    rig.phone.open(rig.phone.settings_app.package)

    async def work(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.is_error, result.content[0].text

        assert "Battery" not in (await call("look"))[1]
        _, listed = await call("look", texts=True)
        y = int(re.search(r"\(\d+, (\d+)\) Battery", listed)[1])
        assert y == pytest.approx(rig.phone.point("Battery")[1], abs=20)
        failed, why = await call("tap", text="Teleport")
        assert failed and "not on the screen" in why and "Battery" in why
        assert (await call("tap", x=5))[0] and rig.phone.touches == []
        assert not (await call("tap", text="battery"))[0] and len(rig.phone.touches) == 1
        at_the_pay_page(rig.phone)
        assert "nobody said yes" in (await call("tap", text="Pay now"))[1]

    with_client(work)
    assert rig.phone.payments == []
