"""Which row a recorded touch means, and which differences between two screens do not count."""

import pytest

from phone_agent.actions import Press, Swipe, Tap, Type
from phone_agent.core.screen import Element, Screen
from phone_agent.flows.replay import state_checks
from phone_agent.flows.replay.page_match import difference
from phone_agent.flows.replay.player import Lost, Player
from phone_agent.flows.replay.recording import Move, Recording
from phone_agent.flows.replay.route import Route, up_to_its_choice
from phone_agent.flows.replay.target import RecordedTarget
from phone_agent.perception.observation import Observation
from tests.replay.drawing import BOOKS, Page, shelf

ROW = 70


def listing(*rows, on=(), top=160):
    """Rows that differ only by their heading, each with a switch."""
    page = Page("Alarms")
    for index, heading in enumerate(rows):
        y = top + ROW * index
        page.switch(y, heading, heading in on).text(20, y + 20, "Every weekday", 11, "#777777")
    return page


def row_found(then, now, touched, task, x=318):
    target = RecordedTarget(then[1].scene(), (x, 160 + ROW * then[0].index(touched)), task)
    place = target.find(listing(*now).scene())
    return place and now[round((place[1] - 160) / ROW)]


@pytest.mark.parametrize("x", [318, 30, 200], ids=["switch", "heading", "blank"])
@pytest.mark.parametrize(
    ("old", "meant", "new", "task"),
    [
        ("05:00", "06:20", "05:30", "打开06:20的闹钟"),
        ("05:00", "06:20", "06:28", "Turn on the 6:20 alarm"),
        ("05:00", "06:20", "05:30", "Turn on my gym alarm"),
        ("2031-03-01", "2031-03-09", "2031-03-08", "Pick the backup of 2031/3/9"),
        ("$5.00", "$18.00", "$180.00", "Claim the $18 expense"),
        ("10086", "95533", "95588", "Mute 95533"),
        ("Standup 09:00", "Standup 10:00", "Standup 09:30", "Join the standup at 10:00"),
    ],
)
def test_a_row_is_known_by_its_time_date_sum_or_number(old, meant, new, task, x):
    for then in [old, meant], [meant]:
        recorded = then, listing(*then)
        assert row_found(recorded, [old, new, meant], meant, task, x) == meant
        assert row_found(recorded, [old, new][-len(then) :], meant, task, x) is None


def first_decision(task, moves, last, today):
    stored = Recording(version=1, task=task, moves=moves, last=last.scene())
    player = Player(up_to_its_choice(stored), {}, lambda screen: today.scene(), None, 0)
    return player.decide(Observation(task, Screen(today.image, today.package))).action


def turning_on(page, y):
    scene = page.scene()
    return Move(scene=scene, action=Tap(point=scene.to_grid((318, y))))


def test_a_switch_that_is_set_already_is_done_unless_the_task_flips_it():
    off, on = (listing("05:00", "06:20", on=state) for state in ([], ["06:20"]))
    moves = [turning_on(off, 160 + ROW)]
    assert first_decision("Turn on 06:20", moves, on, off).kind == "tap"
    assert first_decision("Turn on 06:20", moves, on, on).kind == "finish"
    assert first_decision("Toggle 06:20", moves, on, on).kind != "finish"
    other_on = listing("05:00", "06:20", on=["05:00"])
    assert first_decision("Turn on 06:20", moves, on, other_on).kind == "tap"


def test_a_pale_switch_under_the_title_is_not_taken_for_an_empty_place():
    def page(on):
        page = Page().text(140, 56, "Privacy", 22).switch(108, "Ask first", True)
        page.switch(220, "Suggest friends", True).text(20, 270, "Privacy", 12, "#777777")
        if not on:
            page.box(294, 94, 342, 122, "white").box(296, 96, 340, 120, "#e5e5ea")
            page.box(299, 99, 317, 117, "white")
        return page

    moves = [turning_on(page(True), 108)]
    tap = first_decision("Stop asking", moves, page(False), page(True))
    assert tap.point == pytest.approx(moves[0].action.point, abs=8)
    assert first_decision("Stop asking", moves, page(False), page(False)).kind == "finish"


def test_a_row_that_was_scrolled_to_is_not_touched_at_the_screens_edge():
    times = [f"0{hour}:15" for hour in range(1, 10)]
    unscrolled, scrolled = listing(*times), listing(*times[4:])
    swipe = Move(scene=unscrolled.scene(), action=Swipe(start=(500, 800), end=(500, 400)))
    moves, last = [swipe, turning_on(scrolled, 160 + 4 * ROW)], listing(*times[4:], on=["09:15"])
    assert first_decision("Turn on 09:15", moves, last, unscrolled).kind == "swipe"


def test_a_choice_from_a_list_is_the_models_even_if_the_list_looks_the_same():
    scene = shelf().scene()
    moves = [Move(scene=scene, action=Tap(point=scene.to_grid((310, 544))))]
    with pytest.raises(Lost, match="makes a choice"):
        first_decision("Borrow the cheapest book", moves, shelf(), shelf())
    assert first_decision('Borrow Walden, "the best"', moves, shelf(), shelf()).kind == "tap"


def test_a_condition_is_decided_again_when_a_row_or_a_number_is_new():
    then = shelf(BOOKS[:3]).text(200, 160, "21°").scene()
    assert not list(state_checks.choice_differences(then, then))
    for now in shelf(BOOKS[:4]).text(200, 160, "21°"), shelf(BOOKS[:3]).text(200, 160, "31°"):
        assert list(state_checks.choice_differences(then, now.scene()))


@pytest.mark.parametrize("age", ["{}分钟前", "{} min ago", "{}h ago", "1小时{}分钟后"])
def test_a_neighbours_age_is_no_effect_of_a_post(age):
    def feed(minutes, *posts):
        page = Page("Moments").text(20, 400, "Good morning").text(20, 430, age.format(minutes), 11)
        for post in posts:
            page.text(20, 200, post)
        return page.scene()

    def missing(actual):
        recorded = feed(2), feed(3, "Hello")
        return list(state_checks.missing_effects(*recorded, actual, "", numbers_only=False))

    assert missing(feed(9, "Hello")) == []
    assert missing(feed(9)) == ["'Hello' did not appear"]


def test_an_arrow_that_ocr_reads_as_a_letter_is_no_part_of_the_title():
    def chat(title, misread):
        page = Page(title).plus(22, 56).text(20, 300, "See you at noon")
        if misread:
            page.lines[0] = Element(f"八{title}", page.lines[0].box._replace(left=25))
        return page.scene()

    assert difference(chat("Lina", True), chat("Lina", False)) is None
    assert difference(chat("Lina", False), chat("Lina", True)) is None
    assert difference(chat("Lina", True), chat("Lena", False))


def test_a_label_that_ocr_reads_otherwise_is_found_by_its_pixels_alone():
    def page(drawn, read):
        page = Page("Payees").text(40, 140, drawn)
        page.lines[-1] = Element(read, page.lines[-1].box)
        return page.scene()

    target = RecordedTarget(page("Find a payee", "Find a payee"), (60, 140))
    assert target.find(page("Find a payee", "Fmd apay"))
    assert not target.find(page("Find a player", "Fmd apay"))


def test_a_reply_in_a_chat_is_no_effect_of_the_message():
    def chat(*texts):
        page = Page("Lina")
        for index, (x, text) in enumerate(texts):
            page.text(x, 140 + 60 * index, text)
        return page.scene()

    sent, draft = (230, "See you at noon"), Page("Lina").text(40, 700, "See you at noon").scene()
    moves = [
        Move(scene=chat(), action=Type(text="See you at noon")),
        Move(scene=draft, action=Press(key="enter")),
    ]
    stored = Recording(
        version=1, task="Tell Lina", moves=moves, last=chat(sent, (60, "Fine by me"))
    )

    def differs(actual):
        return any(Route(stored, {}).differences(2, actual, scrolled=False))

    assert not differs(chat(sent))
    assert not differs(chat(sent, (60, "Running late")))
    assert differs(chat((60, "Fine by me")))
    assert differs(chat(sent, (60, "Message not sent")))


def test_a_floating_button_belongs_to_no_row():
    def page(names):
        page = Page("Library")
        for index, name in enumerate(names):
            page.text(20, 190 + 84 * index, name)
        return page.box(280, 640, 336, 696, "#ffb300").plus(308, 668).scene()

    found = RecordedTarget(page(BOOKS[:6]), (308, 668), "Add a book").find(page(BOOKS[::-1]))
    assert found == pytest.approx((308, 668), abs=3)


def test_a_calendar_is_the_same_page_in_another_month():
    def month(name, holidays):
        page = Page(name)
        for day in range(30):
            page.text(20 + 46 * (day % 7), 140 + 44 * (day // 7), str(day + 1))
        for index, holiday in enumerate(holidays):
            page.text(20, 420 + 50 * index, holiday, 22 - 6 * index)
        return page

    december, january = month("December", ["Christmas", "Party"]), month("January", ["No events"])
    assert difference(december.scene(), january.scene()) is None
    assert difference(december.scene(), january.scene(), "Open Party")
    assert difference(december.scene(), january.dialog("Rate this app").scene())


def test_a_search_box_that_repeats_a_rows_name_is_not_that_row():
    def results(box_starts):
        page = Page().text(box_starts, 60, "Walden").text(80, 200, "Walden", 17)
        return page.text(80, 226, "Thoreau", 12, "#777777").scene()

    target = RecordedTarget(results(55), (100, 200), "Borrow Walden")
    assert target.find(results(76)) == pytest.approx((108, 200), abs=5)


def test_a_search_after_typing_keeps_off_the_keyboard():
    moves = [
        Move(scene=shelf().scene(), action=Type(text="Walden")),
        Move(scene=(found := shelf().scene()), action=Tap(point=found.to_grid((50, 496)))),
    ]
    stored = Recording(version=1, task="Open a book", moves=moves, last=found)
    scenes = iter([moves[0].scene, shelf([name for name in BOOKS if name != "Walden"]).scene()])
    player = Player(stored, {}, lambda screen: next(scenes), None)
    seen = Observation("Open a book", Screen(Page().image, found.package))
    typing, stroke = player.decide(seen).action, player.decide(seen).action
    assert typing.kind == "type" and max(stroke.start[1], stroke.end[1]) < 550
