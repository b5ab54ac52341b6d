"""A yes holds for the page that was shown."""

import random
import time
from itertools import chain, repeat

import pytest
from PIL import Image, ImageDraw, ImageFont

from phone_agent.actions import Tap
from phone_agent.core.errors import Refused
from phone_agent.guards.consent import clocks
from phone_agent.guards.consent.assessment import Assessment
from phone_agent.guards.consent.shown_page import ShownPage
from phone_agent.perception import patches
from phone_agent.perception.reader import ScreenReader
from phone_agent.sandbox import languages
from phone_agent.sandbox.fonts import font_for
from phone_agent.sandbox.ui import PageBuilder

pytestmark = pytest.mark.slow
PAY = Tap(point=(500, 930))
ROWS = [
    "Send to Alice Chen",
    "Total $25.00",
    "Delete 2 photos",
    "Card ending 4412",
    "Arrives 18:30",
]


def draw(rows, more=lambda draw: None):
    """A page of 400 by 800 dp with a Pay button. Its centred rows move as they change."""
    image = Image.new("RGB", (800, 1600), "white")
    pen = ImageDraw.Draw(image)
    for index, text in enumerate(rows):
        pen.text((400.3, 300 + 90 * index), text, "#222", font_for(text, 32), "ms")
    pen.rounded_rectangle((40, 1440, 760, 1540), 16, "#d22")
    pen.text((400, 1490), "Pay now", "white", ImageFont.load_default(34), "mm")
    more(pen)
    return image


def shown(image, reader):
    return ShownPage(reader.view(image), time.monotonic(), Assessment(PAY, point=PAY.point))


def holds(first, *later):
    """Whether a yes for the first picture holds, where the others follow and the last stays."""
    reader = ScreenReader()
    views = map(reader.view, chain(later, repeat(later[-1])))
    page = shown(first, reader)
    return page.holds(next(views), lambda: next(views))


def mutated(text, chance):
    """The text with one letter or digit replaced, dropped or added."""
    place = chance.choice([index for index, sign in enumerate(text) if sign != " "])
    others = "0123456789" if not text[place].isalpha() else "abcdefghijklmnopqrstuvwxyz"
    new = chance.choice(others.replace(text[place], ""))
    return text[:place] + chance.choice([new, "", text[place] + new]) + text[place + 1 :]


@pytest.mark.parametrize("seed", range(6))
def test_a_word_or_number_that_changes_during_the_question_never_pays(stage, seed):
    scene, chance = stage(), random.Random(seed)
    food = scene.phone.food
    rows, draw_pay = list(ROWS), food.draw_pay

    def with_rows(page: PageBuilder):
        draw_pay(page)
        for index, text in enumerate(rows):
            page.text(16, 560 + 30 * index, text, 14)

    def change():
        index = chance.randrange(len(rows))
        rows[index] = mutated(rows[index], chance)

    rows[1], food.draw_pay, food.countdown = "Fee 25.00", with_rows, bool(seed % 2)
    scene.check_out()
    scene.say_yes(change)
    assert [scene.do(scene.tap("pay")).ok for _ in range(2)] == [False, False]
    assert len(scene.questions) == 2 and not scene.phone.touches


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Send $250 to Alice", "Send $250 to Bob"),
        ("25.00", "2500.00"),
        ("Delete 2 photos", "Delete 248 photos"),
        ("Arrives 18:30", "Arrives 19:30"),
        ("Arrives 18:30", "Arrives 18:00"),
        ("2 items, 14:59 left", "1 items, 14:58 left"),
    ],
)
def test_these_are_changes(old, new):
    reader = ScreenReader()
    assert shown(draw([old]), reader).is_gone(reader.view(draw([new])))


def test_a_word_that_ocr_cannot_read_is_a_change_even_beside_a_countdown():
    if "cn" not in languages():
        pytest.skip("no Korean font")
    assert not holds(draw(["김민수", "14:59"]), draw(["김민주", "14:58"]))
    assert not holds(draw(["김민수 님께 14:59"]), draw(["박민수 님께 14:58"]))


def bar(x, top, bottom, ink):
    return lambda pen: pen.rectangle((x, top, x + 2, bottom), ink)


def test_a_caret_is_no_change_and_a_letter_like_one_is():
    rows = ["￥88" if "cn" in languages() else "$88"]
    plain = draw(rows)
    for caret in bar(398, 268, 308, "#222"), bar(440, 268, 308, "#222"), bar(440, 276, 299, "blue"):
        assert holds(plain, draw(rows, caret)) and holds(draw(rows, caret), plain)

    def name(text):
        return draw([], lambda pen: pen.text((40, 300), text, "#222", font_for(text, 32), "ls"))

    for old, new in ("To Al", "To All"), ("To Pau", "To Paul"), ("Henry I", "Henry II"):
        assert patches.between(name(old), name(new))
    assert not holds(name("Henry I"), name("Henry II"))
    assert holds(name("Henry I"), name("Henry II"), name("Henry I"))  # it was a caret after all


@pytest.mark.parametrize(
    ("old", "new"), [("Pay within 14:11", "Pay within 13:48"), ("10:41", "10:42"), ("9s", "8s")]
)
def test_a_clock_or_a_countdown_is_no_change(old, new):
    assert holds(draw(["Total $25.00", old]), draw(["Total $25.00", new]))


def test_a_bare_number_is_a_countdown_only_if_it_goes_on():
    pages = [draw([f"Confirm ({count})"]) for count in (9, 8, 8, 7)]
    assert holds(*pages) and not holds(*pages[:2])


@pytest.mark.parametrize(
    ("old", "new", "seconds", "ticks"),
    [
        ("剩余 14分00秒", "剩余 13分58秒", 2, True),
        ("01:00:00", "00:59:30", 30, True),
        ("12:59 PM", "1:00 PM", 5, True),
        ("14:59", "14:20", 5, False),
        ("10:41", "10:50", 5, False),
        ("Time left 4:59", "Time left 9:59", 5, False),
        ("Delivery in 45 min", "Delivery in 15 min", 5, False),
        ("$5 for 10s", "$6 for 9s", 5, False),
    ],
)
def test_a_time_may_move_only_as_time_does(old, new, seconds, ticks):
    assert bool(clocks.ticked(old, new, seconds)) == ticks


def test_a_banner_may_turn_but_a_card_that_changes_once_is_a_change():
    def card(words, colour, dot=0):
        def more(pen):
            pen.rectangle((40, 600, 760, 800), colour)
            pen.text((60, 700), words, "white", font_for(words, 32))
            pen.ellipse((340 + 50 * dot, 820, 352 + 50 * dot, 832), "black")

        return draw(["Total $25.00"], more)

    second = card("Free delivery", "green", 1)
    assert holds(card("Fresh picks", "navy"), second, second, card("New menu", "brown", 2))
    bob = [card(f"To Bob 14:5{second}", "green") for second in (8, 8, 7)]
    assert not holds(card("To Alice 14:59", "navy"), *bob, draw([]))


def test_one_yes_pays_under_a_blinking_caret_and_a_ticking_countdown(stage):
    scene, carets = stage(), [(75, 408, 77, 432)]
    food, draw_pay = scene.phone.food, scene.phone.food.draw_pay

    def with_caret(page):
        draw_pay(page)
        page.text(40, 420, "$88", 20)
        for box in carets:
            page.add("paint", box, fill="ink")

    food.draw_pay, food.countdown = with_caret, True
    scene.check_out()
    scene.say_yes(lambda: carets.clear() or time.sleep(1.1))
    assert scene.do(scene.tap("pay")).ok
    assert len(scene.phone.payments) == len(scene.questions) == 1


def with_payee(scene, payee):
    """Show `payee[0]` on the pay page."""
    draw_pay = scene.phone.food.draw_pay
    scene.phone.food.draw_pay = lambda page: (draw_pay(page), page.text(16, 420, payee[0], 15))


def test_a_grant_holds_for_the_page_that_was_judged(stage):
    scene, payee = stage(), ["To Alice"]
    with_payee(scene, payee)
    scene.check_out()
    step = scene.do(scene.tap("pay"), lambda: payee.insert(0, "To Bob"), grants=["Pay now"])
    assert step.ok is False and not scene.phone.touches


def test_a_yes_to_a_code_is_not_for_another_payee_with_the_same_sum(stage):
    scene, payee = stage(), ["To Alice"]
    with_payee(scene, payee)
    scene.phone.food.countdown = True
    scene.check_out("keypad")
    scene.say_yes()
    assert scene.do(scene.tap("1")).ok and scene.do(scene.tap("2")).ok
    assert len(scene.questions) == 1
    payee[0], scene.answer = "To Bob", lambda: False
    with pytest.raises(Refused):
        scene.do(scene.tap("3"))
