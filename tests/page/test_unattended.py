"""The console in a real browser, for a user who is away: links, schedules, and a killed server."""

import json
import threading
from datetime import datetime, timedelta, timezone

import pytest
from selenium.webdriver import Keys

from phone_agent.actions import Finish, Tap
from tests.server.serving import PATIENCE
from tests.server.test_unattended import at_the_till, was_due

pytestmark = pytest.mark.slow


def again(serve, served):
    """A new `serve` at the address of one that has ended, which the open page finds by itself."""
    return serve("--port", served.url.rpartition(":")[2])


def test_a_payment_is_refused_and_another_approved_from_a_notifications_link(
    rig, receiver, serve, user
):
    task, served = at_the_till(rig), serve()
    user.open(served)
    user.say(task)
    amount = user.find(".question .amount").text
    user.until(lambda: user.find(".question img").get_property("naturalWidth"))
    user.until(receiver.links)
    user.find("button", "Yes, go ahead")
    user.press(Keys.ENTER, Keys.SPACE, Keys.ENTER)  # strays, which answer nothing
    user.press(Keys.TAB, Keys.TAB, holding=Keys.SHIFT)
    assert user.browser.switch_to.active_element.text == "No"
    user.press(Keys.ENTER)
    user.find(".outcome .badge", "Needs a person")

    def open_link(number):
        user.browser.get(user.until(lambda: receiver.links()[number:])[0])

    user.click("Resume")
    user.until(lambda: user.shown(".question") and len(receiver.links()) == 2)
    user.say("Is delivery free?")  # a correction takes the question back
    user.sees("Left unanswered")
    user.browser.execute_script("localStorage.clear()")  # a link needs no token
    user.resize(390, 760)
    open_link(1)
    user.sees("This link no longer works")
    open_link(2)
    user.click("No")
    user.sees("You said no")
    assert served.ended(served.get("/runs")[0]["id"])["status"] == "needs_person"

    second = served.start(task=task)
    open_link(3)
    user.sees(amount, task)
    assert user.find("img.marked").get_property("naturalWidth")
    user.press(Keys.ENTER)
    assert (served.status(second), rig.phone.payments) == ("waiting", [])
    user.click("Yes, go ahead")
    user.sees("You said yes")
    assert served.ended(second)["status"] == "done"
    assert len(rig.phone.payments) == 1


def test_a_schedule_fires_once_across_a_restart(rig, home, serve, user):
    rig.model(lambda request: Finish(message="Checked in"))
    served = serve()
    user.open(served)
    user.click("Schedules")
    user.fill("Task", "Collect the coins")
    user.fill("Time zone", "UTC")
    user.fill("When", "whenever" + Keys.ENTER)
    user.sees("Cannot read the time")
    a_moment_ago = datetime.now(timezone.utc) - timedelta(minutes=2)
    user.fill("When", f"{a_moment_ago:%H:%M}" + Keys.ENTER)
    user.sees("Added.")

    # As if it had been added an hour ago, and its time had come while `serve` was off.
    served.kill()
    stored = json.loads((file := home / "schedules.json").read_text(encoding="utf-8"))
    stored["schedules"][0]["created"] = (a_moment_ago - timedelta(hours=1)).isoformat()
    file.write_text(json.dumps(stored), encoding="utf-8")
    served = again(serve, served)
    user.find(".last-run .badge", "Done")
    user.until(lambda: served.get("/schedules")[0]["last"]["status"] == "done")

    served.kill()
    was_due(home, 1, "A later one")  # once it has run, the first has had its chance
    again(serve, served)
    user.click("Runs")
    user.sees("A later one")
    assert user.text.count("Collect the coins") == 1


def test_serve_killed_mid_run_comes_back_resumable_and_sends_no_action_twice(rig, serve, user):
    rig.set(confirm="never")  # the gate has no part in this, and takes a second to load
    rig.phone.open(rig.phone.settings_app.package)
    model = rig.model([Tap(point=rig.phone.point("Battery")), Finish(message="It is open.")])
    landed, killed = threading.Event(), threading.Event()

    class Hanging(list):
        def append(self, touch):
            """The tap has landed, and `serve` has not heard so."""
            super().append(touch)
            landed.set()
            killed.wait(PATIENCE)

    rig.phone.touches = Hanging()
    served = serve()
    user.open(served)
    user.say("Open Battery")
    assert landed.wait(PATIENCE)
    user.sees("1 step")
    user.find(".composer textarea").send_keys("half a thought")
    served.kill()
    killed.set()
    user.sees("The connection is lost")
    user.click("Flows")
    user.sees("The console cannot be reached")

    again(serve, served)
    user.sees("No flows yet")
    user.click("Phones")
    user.find(".outcome .badge", "Cut off")
    assert "The connection is lost" not in user.text
    assert user.find(".composer textarea").get_property("value") == "half a thought"
    assert len(model.requests) == 1
    user.click("Resume")
    user.sees("It is open.")
    assert len(rig.phone.touches) == 1
    assert rig.phone.settings_app.page == "battery"
