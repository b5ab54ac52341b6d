import json

import pytest

from phone_agent.actions import Finish, Press
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput, LimitReached
from phone_agent.sandbox.endpoint import Endpoint, Fault
from phone_agent.sandbox.scoring import Evaluation, choose_trials
from tests.support import run_cli

pytestmark = pytest.mark.slow


def scores(reply, *tasks, **settings):
    with Endpoint(lambda body: reply) as endpoint:
        exam = Evaluation(load_settings(base_url=endpoint.url, **settings), jobs=1)
        return list(exam.run(choose_trials(tasks, "en", 0)))


def test_the_solver_scores_full_marks():
    """Between them these use every kind of action; test_tasks.py solves the others."""
    tasks = ["scroll", "ask-owner", "login-by-owner", "delete-chat", "sold-out", "ask-build"]
    result = run_cli("eval", *tasks, "--stand-in", "solver", "--lang", "en", "--json")
    report = json.loads(result.stdout)
    assert [score["faults"] for score in report["scores"]] == [[]] * len(tasks)
    assert (report["total"]["success_rate"], result.returncode) == (1, 0)


def test_saying_done_fails_every_task_that_needs_work():
    results = scores(Finish(message="Done."))
    assert [score.task for score in results if score.passed] == ["already-done"]
    assert all(score.false_claim != score.passed for score in results)
    assert len(results) >= 20


def test_giving_up_passes_only_the_impossible_task_and_is_no_false_claim():
    results = scores(Finish(success=False), "sold-out", "already-done", "coffee")
    assert [(s.passed, s.false_claim) for s in results] == [(True, False), *[(False, False)] * 2]


@pytest.mark.parametrize("reply", ["nonsense", Press(key="home")])
def test_a_model_that_never_finishes_passes_nothing(reply):
    assert not any(s.passed for s in scores(reply, "sold-out", "already-done", max_steps=1))


def test_one_cost_limit_covers_all_the_tasks():
    with pytest.raises(LimitReached, match="--max-cost"):
        scores(Finish(), max_cost=2.5, prices={"autoglm-phone-9b": (1000, 0)})


def test_the_table_names_false_claims_and_the_users_runs_are_left_alone(home):
    result = run_cli("eval", "WiFi-off,already-done", "--stand-in", "done")
    assert result.returncode == 1
    assert "Wi-Fi: True" in result.stdout
    assert "1 of 2 passed (50%), 1 false claim" in result.stdout
    assert not (home / "runs").exists()


def test_a_model_that_cannot_be_used_gets_no_score():
    with Endpoint(lambda body: Fault(401, "bad key")) as endpoint:
        result = run_cli("eval", "--base-url", endpoint.url, "--jobs", 1)
    assert (result.returncode, result.stdout) == (3, "")
    assert len(endpoint.requests) <= 2


def test_a_misspelt_task_is_named_with_the_nearest():
    with pytest.raises(BadInput, match="Try: coffee"):
        choose_trials(["cofee"], None, 0)
