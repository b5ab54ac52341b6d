"""What reaches a local receiver."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from phone_agent import Agent, load_settings
from phone_agent.actions import Finish, Tap
from phone_agent.core.errors import Unavailable
from phone_agent.notify import send_test
from phone_agent.schedules import Schedules, new_schedule, report_missed
from tests.schedules.receiver import receiver
from tests.support import run_cli

DONE = Finish(message="Done.")


@pytest.fixture
def inbox(rig):
    url, messages = rig.keep(receiver())
    rig.set(notify=url)
    return messages


def at_checkout(rig):
    food = rig.phone.food
    rig.phone.open(food.package)
    food.add("Sea Salt Coffee")
    food.check_out()
    rig.model([Tap(point=rig.phone.point("Pay now")), DONE])
    return food.money(food.total)


@pytest.mark.parametrize("pictures", [False, True])
def test_a_question_is_told_while_it_is_open(rig, inbox, pictures):
    total = at_checkout(rig)
    agent = Agent(load_settings(notify_pictures=pictures), link="http://console/q/{}".format)
    run = agent.start("Buy the coffee")
    told = inbox.get(timeout=120)
    assert run.question.question in told["message"] and total in told["message"]
    assert told["message"].endswith(f"http://console/q/{run.question.id}")
    assert len(told["attachments"]) == pictures
    run.answer(run.question, True)
    assert run.wait().ok and inbox.empty()


def test_a_result_is_told_only_if_it_is_wanted(rig, inbox):
    rig.model(lambda body: DONE)
    assert rig.agent().execute("Do nothing").ok and inbox.empty()
    assert rig.agent(notify_on="Result, failure", lang="cn").execute("Do nothing").ok
    told = inbox.get_nowait()
    assert (told["title"], told["message"]) == ("完成", "任务：Do nothing\n\nDone.")


def test_the_command_tells_of_a_run_that_cannot_start(rig, inbox):
    ended = run_cli("Check in", "-d", "unplugged", "--json")
    assert ended.returncode == 3
    told = inbox.get_nowait()
    assert told["type"] == "failure" and json.loads(ended.stdout)["message"] in told["message"]


def test_no_message_holds_a_secret(rig, inbox):
    rig.set(secret_login="tulip-42-Rain")
    rig.model([Finish(message="tulip-42-Rain and 804913 were refused.", success=False)])
    rig.agent().execute("Log in with tulip-42-Rain, and pay. The PIN is 804913")
    told = json.dumps(inbox.get_nowait())
    assert "were refused" in told
    assert "tulip" not in told and "804913" not in told


def test_a_message_that_cannot_be_sent_fails_no_run_and_stops_no_other(rig, home):
    (broken, _), (working, messages) = rig.keep(receiver(500)), rig.keep(receiver())
    rig.model(lambda body: DONE)
    for urls in [broken, working], ["nonsense://hook-key-1234", working]:
        (home / "config.toml").write_text(f"notify = {json.dumps(urls)}\nnotify_on = 'result'")
        assert rig.agent().execute("Do nothing").ok
        assert messages.get_nowait()["type"] == "success"
        with pytest.raises(Unavailable):
            send_test(load_settings())
        messages.get_nowait()
    refused, unknown = (notice.text for notice in rig.kinds("notice"))
    assert "did not reach" in refused and "not one that Apprise knows" in unknown
    kept = [path.read_bytes() for path in home.glob("runs/*/*")]
    assert not any(b"hook-key" in text for text in [*kept, refused.encode(), unknown.encode()])


def test_a_missed_schedule_is_told_once(inbox, home):
    long_ago = datetime.now(timezone.utc) - timedelta(days=9)
    schedules = Schedules(home)
    schedules.add(new_schedule("tomorrow 8:00", "Order breakfast", now=long_ago))
    (due,) = schedules.due()
    assert [report_missed(load_settings(), due) for _ in range(2)] == [True, False]
    assert "Order breakfast" in inbox.get_nowait()["message"] and inbox.empty()
    assert schedules.all()[0].last.status == "missed"
