"""The handle on a run: listen, answer, take over, stop, wait and await."""

import asyncio
import threading

import pytest

from phone_agent import Agent, Callbacks, Status, Stop, load_settings
from phone_agent.actions import Ask, Finish, Launch, Press, TakeOver, Tap, Type, Wait
from phone_agent.core.protocols import Decision
from phone_agent.runs.store import find_run, resumable
from phone_agent.sandbox.endpoint import Slow, text_of
from tests.talk.conftest import PATIENCE, until

DONE, NEVER = Finish(message="ok"), Slow(Finish(), 3600)


def at_checkout(phone):
    phone.open(phone.food.package)
    phone.food.add("Sea Salt Coffee")
    phone.food.check_out()
    return Tap(point=phone.point("Pay now"))


def test_a_late_listener_hears_every_record_once(quick, home):
    quick.model([Decision(action=Ask(question="Size?"), thinking="I must ask."), DONE])
    run, heard, ended = quick.agent().start("Buy it"), [], []
    run.on_end(ended.append)
    question = until(lambda: run.question)
    assert (run.state, run.outcome, question.form) == ("waiting", None, "choose")
    assert find_run(home, run.id).state == "running"
    with pytest.raises(TimeoutError):
        run.wait(0)
    run.listen(heard.append)
    run.answer(question, "Large")
    assert run.wait(PATIENCE).run == run.id and run.state == "ended" and run.outcome.ok
    assert [(r.kind, r.at) for r in heard] == [(r.kind, r.at) for r in quick.records]
    assert "I must ask." in "".join(r.text for r in heard if r.kind == "thinking")
    assert until(lambda: ended) == [run] and not run.say("Too late")


def test_a_late_answer_never_answers_the_next_question(quick):
    model = quick.model([Ask(question="Size?"), Ask(question="Ice?"), DONE])
    run = quick.agent().start("Buy it")
    first = until(lambda: run.question)
    assert run.answer(first.id, "Large")
    second = until(lambda: run.question)
    assert not run.answer(first.id, "Small") and run.question == second
    assert run.answer(second.id, "None") and run.wait(PATIENCE).ok
    assert "Small" not in text_of(model.requests[-1])


@pytest.mark.parametrize("reply", [NEVER, Ask(question="Size?"), Wait(seconds=60)], ids=type)
def test_stop_ends_any_wait_and_the_run_can_be_resumed(quick, reply):
    model = quick.model([reply, DONE])
    run = quick.agent().start("Buy it")
    until(lambda: model.requests if reply is NEVER else quick.kinds("intent"))
    run.stop()
    assert run.wait(50).status is Status.INTERRUPTED and run.question is None
    resumed = quick.agent().start_resume()
    assert resumed.id == run.id and resumed.wait(PATIENCE).ok


@pytest.mark.slow
def test_a_question_shows_its_sum_and_counts_as_no_after_its_time(rig, home):
    pay = at_checkout(rig.phone)
    rig.model([pay, pay, DONE])
    agent = Agent(load_settings(), listeners=[rig.records.append], answer_within=0.1)
    run = agent.start("Pay")
    assert run.wait(PATIENCE).status is Status.NEEDS_PERSON and not rig.phone.payments
    (question,) = rig.kinds("asking")
    assert question.amount == "$18.00" and question.picture.endswith(".jpeg")
    assert not run.answer(question, True) and resumable(find_run(home, run.id))

    run = rig.agent().start_resume(run.id)
    run.listen(lambda record: record.kind == "asking" and run.answer(record, True))
    assert run.wait(PATIENCE).ok and len(rig.phone.payments) == 1


@pytest.mark.slow
def test_a_task_keeps_its_capped_grant_when_resumed(rig):
    pay, grants = at_checkout(rig.phone), [{"text": "Pay now", "max": "$20"}]
    rig.model([pay, pay, DONE])
    rig.phone.food.fee = 162
    assert rig.agent().execute("Pay", grants=grants).status is Status.NEEDS_PERSON
    rig.phone.food.fee = 0
    assert rig.agent().resume().ok
    assert [order.amount for order in rig.phone.payments] == [18]


@pytest.mark.parametrize(
    "bad", [{"grants": [{"text": "Pay", "max": "cheap"}]}, {"run_id": "../x"}, {"follows": "none"}]
)
def test_bad_input_is_refused_before_the_start(bad):
    with pytest.raises(Stop) as refusal:
        Agent().start("Pay", **bad)
    assert refusal.value.status is Status.BAD_INPUT


def test_only_a_takeover_lets_the_person_act_and_nothing_of_it_is_stored(quick, home):
    phone = quick.phone
    phone.open(phone.food.package)
    phone.food.go("login")
    model = quick.model([Ask(question="Now?"), TakeOver(message="Log in"), DONE])
    run, field = quick.agent().start("Log in", run_id="mine-1"), Tap(point=phone.point("password"))
    choice = until(lambda: run.question)
    assert not run.act(choice, field) and not phone.touches
    run.answer(choice, "Now")
    takeover = until(lambda: run.question)
    assert run.act(takeover, field) and run.act(takeover, Type(text="tulip-42"))
    run.answer(takeover, True)
    assert not run.act(takeover, Type(text="late")) and run.wait(PATIENCE).run == "mine-1"
    assert phone.food.fields["password"].text == "tulip-42"
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"tulip" not in stored and "tulip" not in f"{quick.records}{text_of(model.requests[-1])}"


def test_cancelling_the_awaiting_task_stops_the_run_and_frees_the_phone(quick):
    model = quick.model([NEVER, DONE])

    async def main():
        run = quick.agent().start("Buy it")
        waiting = asyncio.ensure_future(run)
        await asyncio.to_thread(until, lambda: model.requests)
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting
        return run.outcome.status, (await quick.agent().start("Again")).status

    assert asyncio.run(main()) == (Status.INTERRUPTED, Status.DONE)


@pytest.mark.parametrize("way", ["execute", "wait", "await", "execute in a loop", "wait in a loop"])
def test_async_callbacks_are_awaited_in_order(quick, way):
    model, heard, threads = quick.model([Ask(question="Size?"), DONE]), [], set()

    async def listener(record):
        await asyncio.sleep(0.002 * (record.kind == "started"))
        heard.append(record.kind)

    async def choose(question):
        threads.add(threading.current_thread())
        return "Large"

    agent = quick.agent(Callbacks(choose=choose), [listener])

    def block():
        return agent.execute("Buy") if "execute" in way else agent.start("Buy").wait(PATIENCE)

    async def main():
        return await agent.start("Buy") if way == "await" else block()

    assert (block() if way in ("execute", "wait") else asyncio.run(main())).ok
    assert "Large" in text_of(model.requests[1])
    assert heard == [record.kind for record in quick.records]
    assert way != "await" or threads == {threading.main_thread()}


def test_a_callbacks_error_is_raised_by_wait_and_the_run_is_stored(quick, home):
    quick.model([Launch(app="Settings"), Ask(question="Size?")])
    run = quick.agent(Callbacks(choose=lambda question: 1 / 0)).start("Buy it")
    with pytest.raises(ZeroDivisionError):
        run.wait(PATIENCE)
    assert find_run(home, run.id).state == "failed" == run.outcome.status


@pytest.mark.slow
def test_stop_does_not_wait_for_a_phone_that_hangs(quick, resources):
    hanging, released = threading.Event(), threading.Event()
    resources.callback(released.set)

    class Commands(list):
        def append(self, command):
            if command[0] == "input":
                hanging.set()
                released.wait(PATIENCE)

    quick.phone.commands = Commands()
    quick.model([Press(key="back"), DONE])
    run = quick.agent().start("Go back")
    assert hanging.wait(PATIENCE)
    run.stop()
    outcome = run.wait(9)  # a command's own deadline is 10 s
    assert outcome.status is Status.INTERRUPTED and "may have landed" in outcome.sent[0]


def test_an_async_listeners_error_stops_the_run_and_is_raised(quick):
    quick.model([NEVER])

    async def listener(record):
        raise ValueError(record.kind)

    async def main():
        await quick.agent(listeners=[listener]).start("Buy it")

    with pytest.raises(ValueError, match="started"):
        asyncio.run(main())


def test_an_async_persons_error_is_raised_by_await_and_on_end_is_awaited(quick):
    quick.model([Ask(question="Size?")])

    async def choose(question):
        raise LookupError(question)

    async def main():
        ended = asyncio.Queue()
        run = quick.agent(Callbacks(choose=choose)).start("Buy it")
        run.on_end(ended.put)
        with pytest.raises(LookupError, match="Size"):
            await run
        return await asyncio.wait_for(ended.get(), PATIENCE)

    assert asyncio.run(main()).outcome.status is Status.FAILED


@pytest.mark.parametrize("way", ["await", "execute in a loop"])
def test_a_tool_and_a_plans_editor_may_be_async(quick, way):
    turns = [{"tool": {"name": "weather", "arguments": {}}}, {"subtasks": []}]
    quick.model(turns)
    threads = []

    async def weather() -> str:
        threads.append(threading.current_thread())
        return "Rain"

    async def edit(subtasks):
        threads.append(threading.current_thread())

    async def main():
        agent, own = quick.agent(), {"tools": [weather], "edit": edit}
        return await agent.start("Go", **own) if way == "await" else agent.execute("Go", **own)

    assert asyncio.run(main()).status is Status.NEEDS_PERSON
    assert quick.kinds("tool_used")[0].output == "Rain" and len(threads) == 2
    assert way != "await" or set(threads) == {threading.main_thread()}


def test_stop_does_not_wait_for_a_tool_that_hangs(quick, resources):
    hanging, released = threading.Event(), threading.Event()
    resources.callback(released.set)

    def weather() -> None:
        hanging.set()
        released.wait()

    quick.model([{"tool": {"name": "weather", "arguments": {}}}])
    run = quick.agent().start("Go", tools=[weather])
    assert hanging.wait(PATIENCE)
    run.stop()
    assert run.wait(PATIENCE).status is Status.INTERRUPTED
