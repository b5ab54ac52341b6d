"""Corrections and follow-ups reach the model, the journal and memory."""

import pytest

from phone_agent import Callbacks, Status
from phone_agent.actions import Ask, Finish, Launch, Note, Press
from phone_agent.engine.follow_up import ALL_TOGETHER, MOST_EXCHANGES
from phone_agent.memory.diary import USERS_WORDS
from phone_agent.memory.store import Store
from phone_agent.model import DIALECTS
from phone_agent.runs.store import find_run
from phone_agent.sandbox.endpoint import Slow, text_of
from tests.planning.conftest import stage  # noqa: F401 - a fixture
from tests.talk.conftest import PATIENCE, until
from tests.talk.test_handle import DONE, NEVER, at_checkout

WORDS = "Make it lemon tea instead"


def correcting(rig, when, begin=lambda agent: agent.start("Buy coffee")):
    """A run that is corrected at the first record of which `when` is true."""
    runs, said = [], []

    def listener(record):
        if not said and when(record):
            said.append(until(lambda: runs)[0].say(WORDS))

    agent = rig.agent()
    agent.listeners.append(listener)
    runs.append(begin(agent))
    return runs[0]


def test_a_correction_drops_a_call_under_way_and_is_kept(quick, home):
    model = quick.model([Slow(Launch(app="Meituan"), 3600), Launch(app="Settings"), DONE])
    agent = quick.agent()
    run = agent.start("Buy coffee")
    until(lambda: model.requests)
    assert run.say(WORDS) and run.wait(PATIENCE).ok
    assert [intent.action for intent in quick.kinds("intent")][:-1] == [Launch(app="Settings")]
    assert [text_of(request).count(WORDS) for request in model.requests] == [0, 2, 1]
    assert [r.text for r in find_run(home, run.id).records if r.kind == "corrected"] == [WORDS]
    store = Store(agent.settings)
    pages = [
        store.read(path.relative_to(store.root).as_posix()) for path in store.root.rglob("*.md")
    ]
    (entry,) = [entry for page in pages for entry in page.entries if WORDS in entry.text]
    assert entry.kind in USERS_WORDS


@pytest.mark.parametrize(
    "decided", [Launch(app="Meituan"), Finish(), Ask(question="Size?")], ids=str
)
def test_a_correction_drops_a_decision_that_is_made(quick, decided):
    model = quick.model([decided, DONE])
    assert correcting(quick, lambda record: record.kind == "decided").wait(PATIENCE).ok
    assert [intent.action.message for intent in quick.kinds("intent")] == ["ok"]
    assert WORDS in text_of(model.requests[-1], -1)


@pytest.mark.slow
def test_a_correction_answers_no_question_but_withdraws_a_request_for_a_yes(rig):
    rig.model([at_checkout(rig.phone), DONE])
    run = rig.agent().start("Pay")
    question = until(lambda: run.question)
    run.say("yes")
    assert until(lambda: rig.kinds("asked"))[0].answer is None and not run.answer(question, True)
    assert run.wait(PATIENCE).ok and not rig.phone.payments


def test_a_correction_does_not_answer_a_choice(quick):
    quick.model([Ask(question="Size?"), DONE])
    run = quick.agent().start("Buy it")
    question = until(lambda: run.question)
    run.say(WORDS)
    until(lambda: quick.kinds("corrected"))
    assert run.answer(question, "Large") and run.wait(PATIENCE).ok


@pytest.mark.parametrize("dialect", {type(one): name for name, one in DIALECTS.items()}.values())
def test_every_dialect_is_told_the_earlier_task_and_the_correction(quick, dialect):
    quick.set(dialect=dialect, memory=False)
    back = Press(key="back")
    model = quick.model([Finish(message="It is 18"), back, back, DONE], dialect)
    first = quick.agent().execute("Price of a mocha?")
    correcting(
        quick,
        lambda record: record.kind == "started",
        lambda agent: agent.start("Buy it", follows=first.run),
    ).wait(PATIENCE)
    told = text_of(model.requests[-1])
    assert all(words in told for words in ("Price of a mocha?", "It is 18", "Buy it", WORDS))


def test_a_correction_and_the_earlier_tasks_survive_a_resume(quick):
    quick.set(history="bounded", memory=False)
    model = quick.model([DONE, NEVER, *[Note()] * 3, DONE])
    first = quick.agent().execute("Price of a mocha?")
    run = quick.agent().start("Buy it", follows=first.run)
    until(lambda: len(model.requests) == 2)
    run.say(WORDS)
    run.stop()
    assert run.wait(PATIENCE).status is Status.INTERRUPTED
    assert quick.agent().resume().ok
    assert WORDS in text_of(model.requests[-1]) and "mocha" in text_of(model.requests[-1])


def test_a_secret_in_a_correction_is_hidden(quick, home, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_DRINK", "lemon tea")
    model = quick.model([DONE])
    assert correcting(quick, lambda record: record.kind == "started").wait(PATIENCE).ok
    assert "Make it {{secret:DRINK}} instead" in text_of(model.requests[0])
    assert not any(b"lemon" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_correction_stops_a_flow(quick, tmp_path):
    (flow := tmp_path / "two.flow.yaml").write_text("- launch: Settings\n- launch: Meituan")
    run = correcting(quick, lambda r: r.kind == "result", lambda agent: agent.start_replay(flow))
    outcome = run.wait(PATIENCE)
    assert outcome.status is Status.NEEDS_PERSON and WORDS in outcome.message
    assert quick.phone.front.name == "Settings"


@pytest.mark.parametrize("moment", ["decided", "subtask_ended", "reflected"])
def test_a_correction_has_the_planner_plan_again(stage, moment):  # noqa: F811
    stage.set(confirm="never")  # nothing is pressed
    plans = [("Find the drink", "Pay for coffee"), ("Find the drink: tea",)]
    stage.script |= {
        "plan": [{"subtasks": [{"task": t, "success": "Seen"} for t in tasks]} for tasks in plans],
        "act": lambda text: DONE,
        "reflect": lambda text: {"worked": True, "progress": 50, "goal_met": ": tea" in text},
    }
    assert correcting(stage, lambda record: record.kind == moment).wait(PATIENCE).ok
    assert [r.subtask.task for r in stage.kinds("subtask_started")] == [p[0] for p in plans]
    assert all(
        WORDS in stage.asked[purpose][-1] for purpose in ("plan", "act", "reflect", "answer")
    )


def test_a_follow_up_knows_a_bounded_past(quick, home):
    quick.set(memory=False)
    answers = [*["Short"] * (MOST_EXCHANGES + 1), *[" ".join(map(str, range(600)))] * 4, "End"]
    quick.model([Finish(message=answer) for answer in answers])
    last = None
    for number in range(len(answers)):
        last = quick.agent().execute(f"Task {number}", follows=last).run
    known = [started.earlier for started in quick.kinds("started")]
    assert max(map(len, known)) == MOST_EXCHANGES
    assert known[-1][-1].task == f"Task {len(answers) - 2}" and len(known[-1]) < MOST_EXCHANGES
    assert sum(len(one.answer) for one in known[-1]) <= ALL_TOGETHER


def test_a_follow_up_knows_what_the_person_chose_but_no_code(quick):
    model = quick.model([Ask(question="Size?"), Ask(question="The SMS?"), DONE, DONE])
    agent = quick.agent(
        Callbacks(choose={"Size?": "Venti", "The SMS?": "483920"}.get), memory=False
    )
    agent.execute("The same again", follows=agent.execute("Buy it").run)
    assert "Size? → Venti" in (told := text_of(model.requests[-1])) and "483920" not in told


def test_a_correction_after_the_finish_is_said_to_be_late(quick):
    model = quick.model([DONE, DONE])
    outcome = correcting(quick, lambda record: record.kind == "result").wait(PATIENCE)
    assert outcome.ok and "too late" in quick.kinds("notice")[-1].text
    quick.agent(memory=False).execute("Put it right", follows=outcome.run)
    told = text_of(model.requests[-1])
    assert f"too late for it to be followed: {WORDS}" in told and "corrected it" not in told


def test_a_correction_while_the_answer_is_shaped_is_said_to_be_late(quick):
    quick.model([DONE, {"price": 18}])
    schema = {"type": "object", "properties": {"price": {"type": "number"}}}
    run = correcting(quick, lambda r: r.kind == "result", lambda a: a.start("Look", schema=schema))
    assert run.wait(PATIENCE).ok and "too late" in quick.kinds("notice")[-1].text


def test_a_correction_while_an_action_is_sent_comes_before_the_next(quick):
    model = quick.model([Launch(app="Settings"), DONE])
    assert correcting(quick, lambda record: record.kind == "intent").wait(PATIENCE).ok
    assert quick.phone.front.name == "Settings" and WORDS in text_of(model.requests[1], -1)
    assert not any("too late" in notice.text for notice in quick.kinds("notice"))


def test_a_follow_up_is_on_the_run_with_that_very_id(quick):
    quick.set(memory=False)
    model = quick.model([DONE] * 3)
    for task, id in ("Find a mocha", "job-1"), ("Find a hotel", "job-10"):
        quick.agent().start(task, run_id=id).wait(PATIENCE)
    quick.agent().execute("Buy it", follows="job-1")
    assert "mocha" in text_of(model.requests[-1])


def test_a_bare_code_that_is_said_is_not_remembered(quick, home):
    model = quick.model([NEVER, DONE])
    run = quick.agent().start("Log in")
    until(lambda: model.requests)
    assert run.say("483920") and run.wait(PATIENCE).ok
    assert not any("483920" in page.read_text("utf-8") for page in home.rglob("*.md"))
