"""Tasks in the console, in a real browser, on the built-in phone. The phone is the judge."""

import threading

import pytest
from selenium.webdriver import Keys

from phone_agent.actions import Finish, Launch, Tap
from phone_agent.core.protocols import Decision
from phone_agent.sandbox import SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint
from tests.page.models import paced_model, streamed

pytestmark = pytest.mark.slow

MARKUP = "</p><img src=x onerror=document.title='broken'><b id=bold>{count}{{ 7 * 7 }}"
NOTE_TOUCHES = """
window.touches = [];
const layer = document.querySelector(".touches");
const placeOf = (dot) => [dot.cx, dot.cy].map((it) => it.baseVal.valueInSpecifiedUnits);
new MutationObserver((changes) => {
  const marks = changes.flatMap((change) => [...change.addedNodes]);
  touches.push(...marks.map((mark) => placeOf(mark.querySelector(".dot"))));
}).observe(layer, { childList: true });
"""


def test_a_new_user_goes_from_an_empty_data_folder_to_a_finished_task(bare_rig, home, serve, user):
    rig = bare_rig
    rig.attach(SimPhone("instant", lang="en", usb=False, wifi="unpaired"))
    task = start_task("wifi-off", rig.phone)
    model = rig.keep(Endpoint(Solver(task), models=["autoglm-phone"], key="sk-typed-in-the-page"))
    assert list(home.iterdir()) == []
    served = serve(env={"PHONE_AGENT_LANG": ""})

    user.browser.get(served.url)
    user.fill("Token", "not-the-token" + Keys.ENTER)
    user.sees("That is not this console's token.")
    user.fill("Token", f"{served.url}/#token={served.token}" + Keys.ENTER)

    user.sees("Welcome", "Looking for a phone")
    user.click("Pair over Wi-Fi (Android 11 and later)")
    user.fill("Pairing code", rig.phone.link.pairing_code + Keys.ENTER)
    user.sees("Ready")
    user.field("Provider").send_keys("Another")
    user.fill("Address", model.url)
    user.fill("Model", "autoglm-phone")
    user.fill("API key", model.key + Keys.ENTER)
    user.sees("Saved.")
    user.click("Run the checks")
    user.sees("Everything that a task needs is there.")
    user.click("Start a task")
    user.say(task.goal)
    user.find(".outcome .badge", "Done")

    assert task.faults() == []
    assert served.get("/setup")["lang"] == "en"  # the browser's, so a notification is in it too
    assert model.key not in user.browser.execute_script("return JSON.stringify(localStorage)")
    assert served.token not in user.browser.current_url


def test_the_sandbox_offers_a_demo_with_no_key_and_its_question_takes_words(serve, user):
    served = serve("--sandbox")
    user.open(served)
    user.say("A task of my own")
    user.find(".composer .note p", "Your own tasks need a model.")
    user.click("Answer a question")
    user.fill("Your answer", "water" + Keys.ENTER)
    user.sees("You answered: water", "2 steps")
    user.fill("Your answer", "a lemon tea, please" + Keys.ENTER)
    user.find(".action span", "Lemon Tea")
    assert len(served.get("/runs")) == 1


def test_a_correction_mid_run_survives_a_reload_and_markup_stays_text(rig, serve, user):
    model, replies = paced_model(rig)
    replies.put(Decision(action=Launch(app="Settings"), thinking=f"thought {MARKUP}"))
    user.open(serve())
    user.say(f"task {MARKUP}")
    user.until(lambda: len(model.requests) == 2)
    user.find(".composer textarea").send_keys("Open Battery")

    user.browser.refresh()
    user.sees(f"task {MARKUP}", f"thought {MARKUP}", "1 step", "Thinking")
    assert user.text.count("thought") == 1
    user.say(", not Display")
    user.find(".correction", "Open Battery, not Display")
    replies.put(Tap(point=rig.phone.point("Display")))  # decided before the correction
    user.browser.execute_script(NOTE_TOUCHES)
    x, y = rig.phone.point("Battery")
    replies.put(Tap(point=(x, y)))
    read = threading.Event()
    replies.put(streamed("Half a thought", read, f'finish(message="answer {MARKUP}")'))
    user.find(".thinking .thought", "Half a thought")
    read.set()
    replies.put("YES")  # it is asked whether it has succeeded
    user.find(".outcome .badge", "Done")
    user.sees(f"answer {MARKUP}")
    assert user.browser.execute_script("return touches") == [pytest.approx([x / 10, y / 10])]
    assert "Open Battery, not Display" in str(model.requests[2])
    assert rig.phone.settings_app.page == "battery"
    assert not user.shown("#bold")

    user.say("And how full is it?")
    replies.put(Finish(message="Quite full."))
    user.sees("Quite full.")
    assert f"answer {MARKUP}"[:20] in str(model.requests[-1])

    user.click("Runs")
    user.sees(f"task {MARKUP}")
    user.click("Report")
    user.browser.switch_to.frame(user.find("iframe"))
    user.sees(f"task {MARKUP}")
    user.browser.switch_to.default_content()
    assert "broken" not in user.browser.title


def test_a_login_by_takeover_leaves_what_was_typed_nowhere(rig, home, serve, user):
    task, phone = start_task("login-by-owner", rig.phone), rig.phone
    model = rig.model(Solver(task))
    name, password = phone.food.account
    phone.open(phone.food.package)
    phone.food.go("login")
    served = serve()
    user.open(served)
    user.say(task.goal)
    user.sees("The phone is yours")

    user.touch((500, 800), end=(500, 600))
    user.until(lambda: [touch.kind for touch in phone.touches] == ["swipe"])
    user.touch(phone.point("username"))
    user.press(f"{name}x", Keys.BACKSPACE)
    user.until(lambda: phone.food.fields["username"].text == name)
    user.touch(phone.point("password"))
    user.fill("Text for the field that you tapped", password + Keys.ENTER)
    user.until(lambda: phone.food.fields["password"].text == password)
    user.touch(phone.point("login"))
    user.click("Done, hand back")
    user.find(".outcome .badge", "Done")

    assert task.faults() == []
    stored = user.browser.execute_script("return JSON.stringify([localStorage, sessionStorage])")
    served.stop()
    kept = [file.read_bytes().decode("latin-1") for file in home.rglob("*") if file.is_file()]
    assert any("Please log in" in text for text in kept)
    assert not any(password in text for text in [*kept, stored, served.said, str(model.requests)])


def test_a_clicked_control_gives_a_step_that_runs_in_a_flow(rig, home, serve, user):
    phone = rig.phone
    phone.open(phone.food.package)
    phone.food.query = "Sea Salt"
    phone.food.go("results")
    user.open(serve())
    user.click("Phones")  # with no model, it opens on Setup. A tester needs none.
    user.click("Inspect")
    user.sees("outlined controls")
    user.touch(phone.point("add", "Sea Salt Coffee"))  # one of several that look alike
    step = user.find(".inspector pre").text
    assert phone.food.cart == {}

    (home / "flows").mkdir()
    (home / "flows/add.flow.yaml").write_text(f"name: Add one\n---\n{step}\n", encoding="utf-8")
    user.click("Flows")
    user.click("Run: Add one")
    user.find(".outcome .badge", "Done")
    assert phone.food.cart == {"Sea Salt Coffee": 1}


def test_two_phones_each_have_a_queue_and_a_narrow_page_in_chinese_fits(rig, serve, user):
    rig.attach(SimPhone("instant", lang="en"), SimPhone("instant", lang="en"))
    model, replies = paced_model(rig)
    served = serve()
    user.open(served)
    user.until(lambda: len(user.browser.find_elements("css selector", ".pane")) == 2)
    user.say("the first")
    user.click("Queue next")
    user.say("the second")
    user.find(".queue .grow", "the second")
    phones = served.get("/phones")
    assert [(bool(it["run"]), len(it["queue"])) for it in phones] == [(False, 0), (True, 1)]
    user.click("Take out of the queue")
    user.until(lambda: not user.shown(".queue li") and model.requests)
    user.click("Stop")
    user.until(lambda: [run["status"] for run in served.get("/runs")] == ["interrupted"] * 2)
    replies.put(Finish())

    user.resize(390, 760)
    user.click("中文")
    user.click("记忆")
    user.fill("要记住的内容", "我喝咖啡不加糖" + Keys.ENTER)
    user.find(".list p", "我喝咖啡不加糖")
    user.click("忘记")
    user.click("忘记")
    user.sees("还没有长期记忆")
    assert served.get("/memory") == []
    overflow = "return [...document.querySelectorAll('html, main')].map(it => it.scrollWidth)"
    for view in ("手机", "运行记录", "流程", "定时任务", "记忆", "设置"):
        user.click(view)
        user.until(lambda: user.shown("h1", view) and not user.shown(".loading"))  # noqa: B023
        assert max(user.browser.execute_script(overflow)) <= 390, view
