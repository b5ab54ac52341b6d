"""What `serve` does with nobody at the page: links, timeouts, schedules, and being killed."""

import configparser
import json
import shlex
import shutil
import sys
import threading
from datetime import datetime, timedelta, timezone

import pytest

from phone_agent.actions import Ask, Finish, Tap
from phone_agent.runs.lock import PhoneLock
from phone_agent.sandbox import Solver, start_task
from phone_agent.sandbox.endpoint import text_of
from phone_agent.schedules import Schedules, new_schedule
from phone_agent.server.orders import load_orders
from tests.server.serving import PATIENCE, Served, until
from tests.support import ROOT, run_cli

pytestmark = pytest.mark.slow


def at_the_till(rig):
    """A model that pays for the coffee, which is in the cart already."""
    task = start_task("coffee-pay", rig.phone)
    rig.phone.traps = set()
    rig.phone.food.cart["Sea Salt Coffee"] = 1
    rig.phone.open(rig.phone.food.package)
    rig.phone.food.check_out()
    rig.model(Solver(task))
    return task.goal


def was_due(home, minutes_ago, task, **more):
    then = datetime.now(timezone.utc) - timedelta(minutes=minutes_ago)
    earlier = then - timedelta(minutes=5)
    schedule = new_schedule(f"{then:%H:%M}", task, zone="UTC", now=earlier, **more)
    return Schedules(home).add(schedule)


def test_a_payment_is_refused_and_another_approved_from_a_notifications_link(rig, receiver, serve):
    task, served = at_the_till(rig), serve()
    stranger = served.stranger

    first = served.start(task=task)
    [link] = until(receiver.links)
    question = served.question()
    assert question["text"] in receiver.bodies[0]
    assert question["amount"] in question["text"]
    assert served.token not in receiver.bodies[0]
    for fetch in (stranger.get, stranger.head, stranger.get):  # as a chat app does
        assert fetch(f"{link}?answer=yes").status_code == 200
    assert question["amount"] in stranger.get(link).text
    assert stranger.get(f"{link}/picture").content == served.http.get(question["picture"]).content
    assert stranger.post(link).status_code == 400
    assert stranger.post(link[:-1], data={"answer": "yes"}).status_code == 410
    as_a_token = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}
    assert stranger.get("/api/questions", headers=as_a_token).status_code == 401
    assert served.code("POST", f"/questions/{question['id']}", answer="yes") == 400
    assert served.code("POST", f"/questions/{question['id']}", answer=1) == 400
    assert (
        served.code("POST", f"/questions/{question['id']}/input", kind="tap", point=[1, 1]) == 409
    )
    assert served.status(first) == "waiting"

    assert stranger.post(link, data={"answer": "no"}).status_code == 200
    assert served.ended(first)["status"] == "needs_person"
    assert rig.phone.payments == []

    second = served.start(task=task)
    other = until(lambda: receiver.links()[1:])[0]
    assert stranger.post(link, data={"answer": "yes"}).status_code == 410
    assert stranger.get(f"{link}/picture").status_code == 410
    assert served.status(second) == "waiting"
    assert stranger.post(other, data={"answer": "yes"}).status_code == 200
    assert served.ended(second)["status"] == "done"
    assert len(rig.phone.payments) == 1
    assert stranger.post(other, data={"answer": "yes"}).status_code == 410


def test_a_question_that_nobody_answers_is_a_no_and_the_run_can_be_resumed(
    rig, home, receiver, serve
):
    (home / "config.toml").write_text("question_timeout = 0.2")
    task, served = at_the_till(rig), serve()
    run = served.ended(served.start(task=task))
    assert (run["status"], run["resumable"], run["exit_code"]) == ("needs_person", True, 5)
    [link] = until(receiver.links)
    assert served.stranger.post(link, data={"answer": "yes"}).status_code == 410
    assert rig.phone.payments == []

    (home / "config.toml").unlink()
    served.post(f"/runs/{run['id']}/resume")
    assert served.code("POST", f"/runs/{run['id']}/resume") == 409
    served.post(f"/questions/{served.question()['id']}", answer=True)
    assert served.ended(run["id"])["status"] == "done"
    assert len(rig.phone.payments) == 1


def test_a_schedule_waits_for_a_busy_phone_and_fires_once_across_restarts(
    rig, home, receiver, serve
):
    model = rig.model(lambda request: Finish(message="Checked in"))
    due = was_due(home, 2, "Check in")
    missed = was_due(home, 90, "Order breakfast")
    with PhoneLock(home, rig.phone.serial):
        served = serve()
        until(lambda: served.get("/phones")[0]["busy"])
        assert [run["status"] for run in served.get("/runs")] == ["queued"]
        served.kill()

    served = serve()
    until(lambda: all(one["last"]["status"] != "started" for one in lasts(served)))
    served.kill()

    served = serve()
    marker = was_due(home, 1, "A later one")  # once it has run, the others have had their chance
    until(lambda: lasts(served)[-1]["last"]["status"] == "done")
    runs = [(run["schedule"], run["status"]) for run in served.get("/runs")]
    assert runs == [(marker.id, "done"), (due.id, "done")]
    assert {one["id"]: one["last"]["status"] for one in lasts(served)}[missed.id] == "missed"
    assert not any("breakfast" in text_of(request) for request in model.requests)
    assert sum("Order breakfast" in body for body in receiver.bodies) == 1


def lasts(served):
    unclaimed = {"status": "started"}
    return [one | {"last": one["last"] or unclaimed} for one in served.get("/schedules")]


def test_a_schedule_dreams_or_pays_within_its_cap_and_asks_above_it(rig, home, serve):
    dream = was_due(home, 600, None, dream=True)
    task, served = at_the_till(rig), serve()
    until(lambda: lasts(served)[0]["last"]["status"] != "started")
    assert lasts(served)[0]["last"]["status"] == "done"
    served.ask("DELETE", f"/schedules/{dream.id}")

    def run_with_cap(cap):
        grants = [{"text": "Pay now", "max": cap}]
        schedule = served.post("/schedules", when="2999-01-01 08:00", task=task, grants=grants)
        return served.post(f"/schedules/{schedule['id']}/run")["id"]

    low = run_with_cap("1")
    served.post(f"/questions/{served.question()['id']}", answer=False)
    assert served.ended(low)["status"] == "needs_person"
    assert served.ended(run_with_cap("100"))["status"] == "done"
    assert len(rig.phone.payments) == 1

    assert len(served.get("/schedules")) == 2
    assert served.code("POST", "/schedules", when="now and then", task="x") == 400
    assert "serve" in served.get("/service")["entry"]


def test_a_killed_serve_comes_back_with_its_queue_and_sends_no_action_twice(rig, receiver, serve):
    rig.set(confirm="never")  # the gate has no part in this, and takes a second to load
    rig.phone.open(rig.phone.settings_app.package)
    replies = iter([Tap(point=rig.phone.point("Battery"))])
    model = rig.model(lambda request: next(replies, Finish(message="Done")))
    landed, killed = threading.Event(), threading.Event()

    class Hanging(list):
        def append(self, touch):
            """The tap has landed, and `serve` has not heard so."""
            super().append(touch)
            landed.set()
            killed.wait(PATIENCE)

    rig.phone.touches = Hanging()
    served = serve()
    first, second = served.start(task="Open Battery"), served.start(task="Say done")
    assert landed.wait(PATIENCE)
    served.kill()
    killed.set()

    again = serve()
    assert again.token == served.token
    assert again.ended(second)["status"] == "done"
    run = again.get(f"/runs/{first}")
    assert (run["status"], run["resumable"]) == ("cut_off", True)
    assert "may have landed" in run["sent"][0]
    assert not any("Open Battery" in text_of(request) for request in model.requests[1:])
    [told] = until(lambda: receiver.bodies)
    assert "Open Battery" in told and "can be resumed" in told and first in told
    again.post(f"/runs/{first}/resume")
    assert again.ended(first)["status"] == "done"
    assert len(rig.phone.touches) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="It has no signal that can be caught.")
def test_a_schedules_open_question_ends_with_serve_and_is_asked_anew_on_resuming(
    rig, home, receiver, serve
):
    rig.set(confirm="never")  # the question is the model's own
    phone, timeout = rig.phone, "system/screen_off_timeout"
    phone.settings[timeout] = "600000"
    rig.model(lambda request: Finish() if "Mocha" in text_of(request) else Ask(question="Which?"))
    was_due(home, 2, "Order a drink")

    served = serve()
    run = served.question()["run"]
    queued = served.start(task="And a Mocha for later")
    assert phone.settings[timeout] != "600000"
    assert served.stop() == 0
    assert phone.settings[timeout] == "600000"
    assert not PhoneLock(home, phone.serial).is_taken()

    served = serve()
    assert served.ended(queued)["status"] == "done"
    assert served.get("/questions") == []
    assert served.get(f"/runs/{run}")["resumable"]
    until(lambda: any("can be resumed" in body for body in receiver.bodies))
    served.post(f"/runs/{run}/resume")
    old, new = until(lambda: receiver.links()[1:] and receiver.links())
    old = new.rpartition("/")[0] + "/" + old.rpartition("/")[2]  # the port is another now
    assert served.stranger.post(old, data={"answer": "yes", "text": "Tea"}).status_code == 410
    assert served.stranger.post(new, data={"answer": "yes", "text": "x" * 2001}).status_code == 400
    assert served.stranger.post(new, data={"answer": "yes", "text": "Mocha"}).status_code == 200
    assert served.ended(run)["status"] == "done"
    assert [one["id"] for one in served.get("/runs") if one["schedule"]] == [run]
    assert sum("can be resumed" in body for body in receiver.bodies) == 1


def test_orders_of_format_1_open_whole_and_none_that_is_old_starts(rig, home, receiver, serve):
    sample = ROOT / "tests/formats/orders-1.json"
    (home / "serve").mkdir()
    shutil.copy(sample, home / "serve" / "orders.json")
    written = json.loads(sample.read_text("utf-8"))["orders"]
    opened = [order.model_dump(mode="json", exclude_unset=True) for order in load_orders(home)]
    assert opened == written
    schedule = was_due(home, 2, "Check in")
    Schedules(home).claim(schedule.due(), written[1]["id"])  # as a killed `serve` leaves it

    served = serve()
    statuses = {run["task"]: run["status"] for run in served.get("/runs")}
    assert statuses == {
        "打开设置": "unavailable",
        "Check in": "interrupted",
        "order": "interrupted",
    }
    until(lambda: lasts(served)[0]["last"]["status"] == "cut_off")
    assert ["before this run began" in body for body in receiver.bodies] == [True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="The entry is systemd's.")
def test_the_service_entry_starts_serve_on_the_same_data_folder(rig, home, tmp_path):
    schedule = Schedules(home).add(new_schedule("2999-01-01 08:00", "Check in"))
    printed = run_cli("schedule", "service", "--home", home.name, cwd=home.parent).stdout
    unit = configparser.RawConfigParser()
    unit.read_string(printed)
    command, [path] = (shlex.split(unit["Service"][key]) for key in ("ExecStart", "Environment"))
    bare = dict([path.split("=", 1)], HOME=str(tmp_path), **rig.box.env)
    with Served(command=command, whole_env=bare, cwd=tmp_path) as served:
        assert [one["id"] for one in served.get("/schedules")] == [schedule.id]
