import json
import os
from itertools import permutations
from pathlib import Path

import pytest
from PIL import Image

from phone_agent.flows.replay import state_checks
from phone_agent.flows.replay.page_match import difference
from phone_agent.flows.replay.target import RecordedTarget
from scripts import replay_screens
from tests.replay.drawing import BOOKS, OTHER_BOOKS, Page, shelf

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "page",
    [
        shelf().text(10, 12, "23:59", 12),
        shelf(BOOKS[::-1]),
        shelf(OTHER_BOOKS),
        shelf().banner("Late fees are waived"),
        shelf().box(320, 44, 344, 66, "red").text(325, 55, "12", 11, "white"),
        shelf(BOOKS[:5], size=(400, 640)),
    ],
    ids=["clock", "order", "other rows", "banner", "badge", "size"],
)
def test_harmless_changes_leave_the_page_the_same(page):
    assert difference(shelf().banner("Poetry week").scene(), page.scene()) is None


@pytest.mark.parametrize(
    ("page", "why"),
    [
        (shelf(package="org.example.other"), "org.example.other"),
        (shelf(title="Returns"), "'Library' is not there"),
        (shelf().dialog("Rate this app"), "covers"),
        (Page("Library"), "is not there"),
        (shelf().banner("Could not connect"), "Could not connect"),
        (Page("Library").text(20, 200, "Opening hours").text(20, 240, "Closed"), "is not there"),
    ],
    ids=["app", "title", "dialog", "still loading", "error", "content"],
)
def test_another_page_is_told_apart(page, why):
    assert why in difference(shelf().scene(), page.scene())


def test_another_question_over_the_same_page_is_another_screen():
    asked = shelf().dialog("Renew this loan?").scene()
    assert difference(asked, shelf(BOOKS[::-1]).dialog("Renew this loan?").scene()) is None
    assert difference(asked, shelf().dialog("Close your account?").scene())
    assert difference(asked, shelf().scene())


def test_another_tab_is_another_screen():
    def tabs(first, second):
        return shelf().text(20, 110, "Loans", 15, first).text(120, 110, "Holds", 15, second).scene()

    assert "other one" in difference(tabs("#d0421b", "#777777"), tabs("#777777", "#d0421b"))


def test_a_tab_is_known_by_a_pill_that_is_smaller_than_its_box():
    def tabs(chosen):
        page = shelf()
        for x, name in ((20, "Loans"), (120, "Holds")):
            if name == chosen:
                page.box(x, 101, x + 42, 119, "#005ea6")
            page.text(x, 110, name, 15, "white" if name == chosen else "#777777")
        return page.scene()

    assert tabs("Loans").named("ioans")[0].paper == (0, 0x5E, 0xA6)
    assert "other one" in difference(tabs("Loans"), tabs("Holds"))


def test_the_only_card_of_a_page_is_no_banner():
    card = Page("Wishes").box(10, 90, 350, 160, "#dddddd").text(20, 110, "A kite")
    assert difference(card.text(20, 140, "For the summer").scene(), Page("Wishes").scene())


def test_the_page_of_a_namesake_is_another_screen():
    def about(name):
        page = Page("Details").text(20, 300, name)
        for index, text in enumerate(["Author", "Format", "Shelf mark", "Copies", "Reviews"]):
            page.text(20, 340 + 30 * index, text)
        return page.scene()

    assert difference(about("Dune"), about("Dune Messiah"), "Borrow Dune")


@pytest.mark.parametrize("control", ["button", "icon"])
@pytest.mark.parametrize("size", [(360, 780), (420, 760)])
def test_a_control_is_found_in_its_own_row(control, size):
    target = RecordedTarget(shelf(control=control).scene(), (310, 160 + 84 * 2 + 48))
    actual = shelf(BOOKS[::-1], control=control, size=size).scene()
    x, y = (value * size[0] / 360 for value in target.find(actual))
    assert (x, y) == pytest.approx((size[0] - 50, 160 + 84 * 4 + 48), abs=6)


@pytest.mark.parametrize("control", ["button", "icon"])
@pytest.mark.parametrize("instead", ["Emma", "Dubliners 2", "The Dubliners"])
@pytest.mark.parametrize("names", [BOOKS, ["Dubliners"]], ids=["list", "one row"])
def test_the_old_place_is_never_touched(control, instead, names):
    point = 310, 160 + 84 * names.index("Dubliners") + 48
    target = RecordedTarget(shelf(names, control=control).scene(), point, "Borrow Dubliners")
    changed = [instead if name == "Dubliners" else name for name in names]
    assert target.find(shelf(changed, control=control).scene()) is None


def test_a_search_box_does_not_name_the_row_below_it():
    def results(names, top):
        page = Page().box(10, 40, 350, 72, "#e4e4e4").text(20, 56, "Walden", 17)
        return page.rows(names, top, "icon").plus(310, 104).scene()

    target = RecordedTarget(results(BOOKS, 160), (310, 160 + 84 * 4 + 48), "Borrow Walden")
    assert target.find(results(OTHER_BOOKS, 140)) is None


def test_the_first_row_of_a_tablet_is_not_taken_for_its_title_bar():
    def switches(**size):
        return (
            Page("Settings", **size).switch(116, "Sounds", True).switch(176, "Tips", True).scene()
        )

    place = RecordedTarget(switches(), (318, 116)).find(switches(size=(720, 1100)))
    assert place == pytest.approx((339, 58), abs=3)


def test_an_arrow_that_was_read_as_a_letter_is_no_part_of_the_title():
    assert difference(shelf().scene(), shelf(title="く Library").scene(), "Open Library") is None


def test_a_row_goes_by_its_name_and_not_by_its_second_line():
    target = RecordedTarget(shelf().scene(), (40, 160 + 84 + 24))
    assert target.find(shelf(BOOKS[::-1]).scene())[1] == pytest.approx(160 + 84 * 5 + 24, abs=3)


def test_a_cell_of_a_grid_is_found_in_another_column():
    def grid(names):
        page = Page("Library")
        for index, name in enumerate(names):
            x, y = 20 + 180 * (index % 2), 200 + 140 * (index // 2)
            page.text(x, y, name, 17).plus(x + 130, y + 36)
        return page.scene()

    place = RecordedTarget(grid(BOOKS[:4]), (150, 236)).find(grid(BOOKS[3::-1]))
    assert place == pytest.approx((330, 376), abs=3)


def basket(count, *more):
    page = Page("Basket").text(20, 160, "Walden", 17).text(300, 160, count).text(20, 700, "Total")
    for index, name in enumerate(more, 1):
        page.text(20, 160 + 84 * index, name, 17)
    return page.text(200, 700, f"${9 + len(more)}.00").scene()


def notice(text):
    return Page("Loans").text(20, 160, text).text(20, 300, "Help").scene()


def setting(on):
    return Page("Settings").switch(160, "Reminders", on).switch(220, "Sounds", True).scene()


@pytest.mark.parametrize(
    ("last", "wrong"),
    [
        (basket("1"), basket("2")),
        (basket("1"), basket("1", "Emma")),
        (notice("Renewal is on"), notice("Renewal is off")),
        (setting(True), setting(False)),
    ],
    ids=["count", "extra row", "flipped word", "switch"],
)
def test_the_last_screen_must_be_in_the_recorded_state(last, wrong):
    task = "Get Walden, with Reminders"
    assert not list(state_checks.ending_differences(last, [], last, task, other_values=False))
    assert list(state_checks.ending_differences(last, [], wrong, task, other_values=False))


@pytest.mark.parametrize(("size", "differs"), [(10, False), (15, True)])
def test_a_row_that_slid_half_under_the_bottom_bar_may_be_misread(size, differs):
    last = Page("Tasks").text(60, 620, "Write the minutes").scene()
    now = Page("Tasks").text(60, 725, "Wrile the minules", size).scene()
    found = state_checks.ending_differences(last, [last], now, "Add a task", other_values=False)
    assert bool(list(found)) == differs


@pytest.mark.parametrize(("price", "holds"), [("5.00", True), ("$500", False), ("-$5.00", False)])
def test_a_choice_holds_only_while_a_price_has_its_value(price, holds):
    then, now = (shelf().text(200, 160, text).scene() for text in ("$5.00", price))
    assert bool(list(state_checks.choice_differences(then, now))) != holds


@pytest.mark.skipif("TEST_SCREENS" not in os.environ, reason="needs real screenshots")
def test_real_screens_are_never_mistaken_for_each_other():
    folder = Path(os.environ["TEST_SCREENS"])
    pairs = map(json.loads, (folder / "pairs.jsonl").read_text(encoding="utf-8").splitlines())
    same = [{pair["a"], pair["b"]} for pair in pairs if pair["same"]]
    scenes = {
        p.name: replay_screens.scene(Image.open(p).convert("RGB")) for p in folder.glob("*.jpg")
    }
    assert scenes
    for one, other in permutations(scenes, 2):
        assert {one, other} in same or difference(scenes[one], scenes[other]), (one, other)
