"""Progress lines and the report's film strip name what was touched."""

import re

import pytest

from phone_agent.actions import Finish, Tap
from phone_agent.runs.report import write_report
from phone_agent.terminal.progress import ProgressPrinter

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("confirm", ["risky", "never"])
def test_a_tap_is_named_in_its_line_and_in_the_film_strip(rig, home, capsys, confirm):
    rig.phone.open(rig.phone.food.package)
    rig.phone.food.go("login")
    rig.model([Tap(point=rig.phone.point("login")), Finish()])
    outcome = rig.agent(listeners=[ProgressPrinter()], confirm=confirm).execute("Go")
    assert "  1 Tap Log in  " in capsys.readouterr().err
    report = write_report(home / "runs" / outcome.run).read_text("utf-8")
    assert ">Log in<" in re.search("<nav.*</nav>", report, re.DOTALL)[0]


def test_a_secret_is_not_named(rig, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_WORD", "Tulip Garden")
    rig.phone.open(rig.phone.food.package)
    rig.phone.food.go("login")
    rig.phone.food.fields["username"].set("Tulip Garden")
    rig.model([Tap(point=rig.phone.point("username")), Finish()])
    rig.agent().execute("Go")
    assert rig.kinds("decided")[0].label == "•••"


def test_a_search_bar_is_named_by_its_hint(rig):
    rig.phone.open(rig.phone.food.package)
    _, y = rig.phone.point("search_bar")
    rig.model([Tap(point=(800, y)), Finish()])
    rig.agent().execute("Go")
    assert "Search" in rig.kinds("decided")[0].label


def test_a_plus_sign_is_named_once(rig):
    rig.phone.open(rig.phone.food.package)
    rig.phone.food.search("coffee")
    rig.model([Tap(point=rig.phone.point("add", "Sea Salt Coffee")), Finish()])
    rig.agent().execute("Go")
    assert rig.kinds("decided")[0].label == "+"
