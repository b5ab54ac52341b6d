import pytest
from selenium.webdriver import Keys

from phone_agent import Callbacks
from phone_agent.actions import Finish, Launch, Swipe, TakeOver, Tap
from phone_agent.core.protocols import Decision
from phone_agent.runs.report import write_report
from phone_agent.runs.store import find_run
from tests.support import run_cli

pytestmark = pytest.mark.slow

MARKUP = "</title></script><img src=x onerror=document.title='broken'><b>{{ 7 * 7 }}"


def test_the_report_in_a_browser(rig, browser, tmp_path):
    rig.model(
        [
            Decision(action=Launch(app="Settings"), thinking=MARKUP),
            Tap(point=(250, 750)),
            Swipe(start=(500, 800), end=(500, 300)),
            TakeOver(message=MARKUP),
            Finish(message=MARKUP),
        ]
    )
    rig.agent(Callbacks(take_over=lambda request: True)).execute(MARKUP)
    report = tmp_path / "报告.html"
    assert run_cli("report", "-o", report).stdout.strip() == str(report)
    browser.get(report.as_uri())

    def find(selector):
        return browser.find_element("css selector", selector)

    def shown(selector):
        return find(f".step:not([hidden]) {selector}")

    assert browser.title != "broken"
    texts = [find("h1"), find(".message"), shown(".thinking"), find("footer .asked p")]
    assert [element.text for element in texts] == [MARKUP] * 4
    assert find("header").text.count("unknown") == 1
    assert browser.execute_script("return [...document.images].every(i => i.naturalWidth)")

    find("body").send_keys(Keys.ARROW_LEFT, Keys.ARROW_RIGHT)
    assert shown("h2").text == "Tap (250, 750)"
    frame, dot = shown("img").rect, shown(".dot").rect
    assert dot["x"] + dot["width"] / 2 == pytest.approx(frame["x"] + frame["width"] / 4, abs=2)
    assert dot["y"] + dot["height"] / 2 == pytest.approx(frame["y"] + frame["height"] * 0.75, abs=2)
    find("nav button:last-child").click()
    assert shown("h2").text.startswith("Finish")


def test_a_lost_replay_opens_on_the_expected_and_the_actual_screen(rig, browser, tmp_path):
    flow = tmp_path / "battery.flow.yaml"
    rig.phone.open("com.android.settings")
    rig.model([Tap(point=rig.phone.point("Battery")), Finish()])
    assert rig.agent().execute("Open the battery page", save=flow).ok
    flow.write_text(flow.read_text().rstrip() + "\n    timeout: 1\n")
    rig.phone.open(rig.phone.food.package)
    assert not rig.agent().replay(flow, heal=False).ok
    browser.get(write_report(find_run(rig.agent().settings.home).folder).as_uri())
    pictures = browser.find_elements("css selector", ".step:not([hidden]) img")
    assert [picture.get_property("naturalWidth") > 0 for picture in pictures] == [True, True]
