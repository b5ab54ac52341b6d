"""What counts as a person's answer, and what the person is shown."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from mcp.types import ElicitResult
from PIL import Image

from phone_agent import Callbacks
from phone_agent.actions import Finish, Launch, TakeOver, Tap
from phone_agent.compat.person import person_of
from phone_agent.mcp.bridge import Job
from phone_agent.runs.report import write_report
from tests.support import environment

WORDS = "can't log in, don't buy"
ASKING = """
import json, sys
from phone_agent.terminal.person import TerminalPerson
for form in open(int(sys.argv[1])):
    print(json.dumps(getattr(TerminalPerson("en"), form.strip())("Well?")), flush=True)
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminal of this kind")
def test_only_what_is_typed_after_a_question_answers_it(resources):
    (keyboard, terminal), (forms, next_form) = os.openpty(), os.pipe()
    child = subprocess.Popen(
        [sys.executable, "-c", ASKING, str(forms)],
        stdin=terminal,
        stderr=terminal,
        stdout=subprocess.PIPE,
        pass_fds=[forms],
        env=environment(),
    )
    resources.enter_context(child)
    resources.callback(child.kill)
    os.close(terminal)
    for descriptor in keyboard, forms, next_form:
        resources.callback(os.close, descriptor)

    def wait_for(text):
        shown = b""
        while text.encode() not in shown:
            shown += os.read(keyboard, 1)

    def answer(form, early, late):
        os.write(keyboard, early.encode())
        wait_for(early.strip())  # its echo
        os.write(next_form, f"{form}\n".encode())
        wait_for("Well?")
        os.write(keyboard, f"{late}\n".encode())
        return json.loads(child.stdout.readline())

    for early in "y\n", "好\n", "yes":
        assert answer("confirm", early, "") is False
    assert answer("confirm", "half a li", "y") is True
    assert answer("choose", "early\n", "late") == "late"
    assert answer("take_over", "done\n", WORDS) == WORDS
    assert answer("take_over", "", "n") is False
    assert answer("take_over", "", "") is True


def test_words_at_a_takeover_reach_the_model_and_a_no_ends_the_run(rig):
    model = rig.model([TakeOver(message="Log in"), Finish(success=False), TakeOver()])
    rig.agent(Callbacks(take_over=lambda request: WORDS)).execute("Buy it")
    heard = json.dumps(model.requests[1])
    assert WORDS in heard and "has done their part" not in heard
    assert rig.agent(Callbacks(take_over=lambda request: "No.")).execute("Buy it").exit_code == 5


def test_words_at_a_locked_screen_come_before_the_next_action(rig, tmp_path):
    def unlock(request):
        rig.phone.take_over()
        return WORDS

    model = rig.model([Launch(app="Meituan"), Finish(success=False)])
    (flow := tmp_path / "buy.flow.yaml").write_text("- launch: Meituan")
    rig.phone.locked = True
    rig.agent(Callbacks(take_over=unlock)).execute("Buy it")
    assert WORDS in json.dumps(model.requests[1])
    assert rig.kinds("result")[0].ok is False

    for person in unlock, lambda request: WORDS:  # no model can heed them, so they end the run
        rig.phone.locked = True
        outcome = rig.agent(Callbacks(take_over=person)).replay(flow)
        assert outcome.exit_code == 5 and WORDS in outcome.message


@pytest.mark.parametrize(
    ("given", "meant"), [(None, True), ("", True), (False, False), ("n", False), (WORDS, WORDS)]
)
def test_what_an_open_autoglm_takeover_callback_may_return(given, meant):
    assert person_of("en", None, lambda request: given).take_over("Log in") == meant


@pytest.mark.parametrize(
    ("form", "meant"),
    [
        ({"answer": True}, True),
        ({"answer": False, "words": ""}, False),
        ({"answer": True, "words": WORDS}, WORDS),
        ({"answer": False, "words": WORDS}, f"I have not done it. {WORDS}"),
    ],
)
def test_an_mcp_takeover_has_room_for_words(form, meant):
    async def answer():
        job = Job()
        job.answers.put(ElicitResult(action="accept", content=form))
        return job.take_over("Log in")

    assert asyncio.run(answer()) == meant


@pytest.mark.slow
def test_a_question_has_a_masked_picture_with_the_control_marked(rig, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_WORD", "Tulip Garden")
    food, questions = rig.phone.food, []
    rig.phone.open(food.package)
    food.go("login")
    food.fields["username"].set("Tulip Garden")
    x, y = rig.phone.point("login")
    rig.model([Tap(point=(x, y), warning="It logs in")])
    rig.agent(Callbacks(confirm=questions.append)).execute("Log in")

    path = questions[0].picture
    assert Path(rig.kinds("asked")[0].picture) == path
    assert str(path) in write_report(path.parent).read_text("utf-8")
    picture = np.asarray(Image.open(path).resize((1000, 1000))).astype(int)
    rows, columns = np.nonzero(np.abs(picture - (255, 0, 200)).max(axis=2) < 60)
    assert columns.min() < x < columns.max() and y - 60 < rows.min() < y < rows.max() < y + 60
    field = picture[round(rig.phone.point("username")[1]) - 10 :][:20, 100:300]
    assert (np.abs(field - 0xD8).max(axis=2) < 6).mean() > 0.3  # the mask's grey
