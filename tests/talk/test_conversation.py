"""The conversation, on a real pseudo-terminal."""

import os
import signal
import threading

import pytest

from phone_agent.actions import Ask, Finish, Launch, TakeOver
from phone_agent.sandbox.endpoint import Slow, text_of
from tests.talk.conftest import PATIENCE, until
from tests.talk.test_handle import DONE, NEVER, at_checkout

if os.name == "nt":
    pytest.skip("Windows has no pseudo-terminal of this kind", allow_module_level=True)

from tests.talk.terminal import CTRL_C, CTRL_D, CTRL_U, UP, Terminal

pytestmark = pytest.mark.slow
PROMPT = "Enter your task:"


def done(message):
    return Finish(message=message, success=True)


def test_a_follow_up_a_correction_and_a_ctrl_c(quick):
    replies = [done("One latte"), Slow(Launch(app="Meituan"), 3600), Launch(app="Settings")]
    quick.set(dialect="tools")  # its finish has a status, so each reply is one request
    model = quick.model([*replies, done("One tea"), NEVER, done("Resumed"), done("Alone")], "tools")
    with Terminal() as terminal:
        terminal.wait_at(PROMPT)
        terminal.enter("Order a latte")
        terminal.wait_for("Result: One latte")

        terminal.wait_at(PROMPT)
        terminal.enter("同样的，再来一杯茶")
        until(lambda: len(model.requests) == 2)
        assert all(words in text_of(model.requests[1]) for words in ("a latte", "One latte", "茶"))
        terminal.enter("不要冰")
        terminal.wait_for("You said: 不要冰")
        terminal.wait_for("Result: One tea")
        assert all("不要冰" in text_of(request) for request in model.requests[2:])
        assert not quick.phone.food.running

        terminal.wait_at(PROMPT)
        terminal.enter("And a cake")
        until(lambda: len(model.requests) == 5)
        terminal.type("half a li" + CTRL_C + CTRL_C)
        terminal.wait_for("Type `resume`")
        terminal.wait_at(PROMPT)
        terminal.type(CTRL_C)
        terminal.wait_for("To leave")
        terminal.wait_at(PROMPT)
        for line, reply in [("hlep", "`help`?"), ("/sav", "no command"), ("doctor", "the shell")]:
            terminal.enter(line)
            terminal.wait_for(reply)
        terminal.enter("帮助")
        terminal.wait_for("Ctrl-D")
        assert len(model.requests) == 5
        terminal.enter("继续")
        terminal.wait_for("Result: Resumed")
        assert all(words in text_of(model.requests[5]) for words in ("cake", "One tea", "不要冰"))

        terminal.wait_at(PROMPT)
        terminal.enter("new")
        terminal.enter("Another thing")
        terminal.wait_for("Result: Alone")
        assert "cake" not in text_of(model.requests[6])
        terminal.wait_at(PROMPT)
        terminal.enter("resume")
        terminal.wait_for("no stopped task")
        terminal.enter("退出")
        assert terminal.exit_code() == 0


def test_no_line_that_was_begun_before_a_question_answers_it(rig):
    pay, release = at_checkout(rig.phone), threading.Semaphore(0)
    replies = iter([pay, pay, pay, TakeOver(message="Log in"), Ask(question="Size?"), DONE])

    def reply(request):
        assert len(model.requests) > 2 or release.acquire(timeout=PATIENCE)
        return next(replies)

    model = rig.model(reply)
    with Terminal("Pay", term="dumb") as terminal:
        terminal.enter("y")
        terminal.wait_for("typed before any question")
        terminal.type("yes")
        terminal.wait_at("» yes")
        release.release()
        terminal.wait_for("is no answer")
        terminal.enter(", but only if it is hot")
        terminal.wait_for("You said: yes, but only if it is hot")

        terminal.type("y")
        terminal.wait_at("» y")
        release.release()
        terminal.wait_for("is no answer")
        terminal.enter("")
        terminal.wait_at("[y/N]")
        assert not rig.phone.payments
        replies = iter([TakeOver(message="Log in"), Ask(question="Size?"), DONE])
        terminal.enter("y")
        terminal.wait_at("tell the model something:")
        terminal.enter("")
        terminal.wait_at("Your answer:")
        terminal.enter("Large")
        assert terminal.exit_code() == 0
    assert len(rig.phone.payments) == 1 and "Large" in text_of(model.requests[-1])


def test_history_and_continue_reach_back_to_another_process(quick, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_WORD", "tulip-42")
    model = quick.model([DONE, DONE, done("It is 18"), DONE])
    for task in "Type tulip-42", "My password is hunter22", "Price of a mocha?":
        quick.agent().execute(task)
    with Terminal("--continue") as terminal:
        terminal.wait_for("Following up on: Price of a mocha?")
        terminal.wait_at(PROMPT)
        terminal.type(UP)
        terminal.wait_at("Price of a mocha?")
        terminal.type(UP)
        terminal.wait_at("Type {{secret:WORD}}")
        terminal.enter(CTRL_U + "Buy it")
        terminal.wait_for("Result: ok")
        terminal.wait_at(PROMPT)
        terminal.type(CTRL_D)
        assert terminal.exit_code() == 0
    assert "It is 18" in text_of(model.requests[-1])


def test_a_signal_ends_the_conversation_and_the_run_is_stored(quick):
    model = quick.model([NEVER])
    with Terminal() as terminal:
        terminal.wait_at(PROMPT)
        terminal.enter("Buy it")
        until(lambda: model.requests)
        terminal.child.kill(signal.SIGTERM)
        assert terminal.exit_code() == 130
        assert "phone-agent resume" in terminal.text


def test_a_plan_is_edited_at_the_terminal(quick):
    quick.model([{"subtasks": [{"task": "Find coffee", "success": "Seen"}]}])
    with Terminal("--edit-plan", "Buy it") as terminal:
        terminal.wait_at("q quits:")
        terminal.enter("q")
        assert terminal.exit_code() == 5
