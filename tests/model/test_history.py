from itertools import pairwise

import pytest

from phone_agent import actions as a
from phone_agent.core.protocols import Decision, Step
from phone_agent.sandbox.endpoint import Fault, text_of

TAP = a.Tap(point=(500, 320))


def history_of(body):
    return text_of({"messages": body["messages"][1:]})


@pytest.mark.parametrize("lang", ["cn", "en"])
def test_history_is_small_flat_and_keeps_its_prefix(start, lang):
    def script(body):
        number = len(run.history)
        action = a.Type(text=f"word {number}" * 3) if number % 5 == 0 else TAP
        return Decision(action=action, thinking=f"{number:03}" + "想" * 147)

    run = start(script, lang=lang, history="bounded")
    for _ in range(70):
        run.step(changed=True)
    texts = [history_of(body) for body in run.requests]
    assert max(map(len, texts)) < 2700
    assert all(step.thinking in texts[59] for step in run.history[55:59])
    assert run.history[54].thinking not in texts[59]
    openings = [text_of(body, 1).rpartition("\n\n** Screen")[0] for body in run.requests[5:]]
    grown = [new.startswith(old) for old, new in pairwise(openings)]
    assert grown.count(False) <= len(grown) // 8

    for number in range(71, 500):
        run.history.append(run.history[number % 70].model_copy(update={"number": number}))
    for _ in range(8):
        run.step()
    late = max(len(history_of(body)) for body in run.requests[-8:])
    full = start([TAP], lang=lang)
    full.history += run.history[:59]
    full.step()
    early, everything = len(texts[59]), len(history_of(full.requests[0]))
    print(f"\n{lang}: step 60 {early}, steps 500-507 at most {late}, full at step 60 {everything}")
    assert late < 2700 and early < everything / 5


def test_notes_too_stay_bounded(start):
    run = start([TAP], history="bounded")
    note = Step(number=1, action=a.Note(), feedback="页" * 600)
    run.history += [note.model_copy(update={"number": n}) for n in range(1, 500)]
    run.step()
    assert len(history_of(run.requests[0])) < 12_000


@pytest.mark.parametrize("settings", [{}, {"history": "full", "dialect": "glm"}])
def test_full_history_keeps_all_until_the_context_runs_out(start, settings):
    def script(body):
        if len(history_of(body)) > limit:
            return Fault(400, "This model's maximum context length is 25480 tokens.")
        return Decision(action=TAP, thinking="想" * 150)

    limit, run = 10**6, start(script, **settings)
    for _ in range(20):
        run.step()
    assert history_of(run.requests[-1]).count("想" * 150) == 19
    limit = 1200
    assert run.step().action == TAP
    assert "打开美团" in text_of(run.requests[-1])
