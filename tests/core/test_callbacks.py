"""Only a real yes from an Open-AutoGLM script's callback lets a risky tap through."""

import asyncio

import numpy as np
import pytest
from phone_agent.actions.handler import ActionHandler, do

from phone_agent import AgentConfig, PhoneAgent
from phone_agent.actions import Finish, Tap
from phone_agent.compat.person import person_of
from phone_agent.model import ModelConfig

YES = [True, np.True_, 1, np.int64(1), "y", " Y\n", "yes", "是"]
NO = [False, np.False_, 0, None, "n", "no", "False", "", "yesterday", 2, -1, [False], object()]


@pytest.mark.parametrize("answer", [*YES, *NO], ids=lambda answer: type(answer).__name__)
def test_what_a_callback_may_return(answer):
    async def later(question):
        return answer

    async def inside_an_event_loop():
        return person_of("en", later, None).confirm("Pay?")

    expected = any(answer is yes for yes in YES)
    assert person_of("en", lambda question: answer, None).confirm("Pay?") is expected
    assert person_of("en", later, None).confirm("Pay?") is expected
    assert asyncio.run(inside_an_event_loop()) is expected


async def refuse(question):
    return False


@pytest.mark.parametrize("callback", [lambda question: "n", refuse], ids=["n", "async"])
def test_a_no_touches_nothing(rig, callback):
    model = rig.model([Tap(point=(500, 500), warning="It pays"), Finish()])
    agent = PhoneAgent(ModelConfig(model.url), AgentConfig(verbose=False), callback)
    assert agent.run("Buy it") == "User cancelled sensitive operation"
    tap = do(action="Tap", element=[500, 500], message="It pays")
    assert not ActionHandler(confirmation_callback=callback).execute(tap, 0, 0).success
    assert not rig.phone.touches
