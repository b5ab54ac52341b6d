"""The gate and the reader on bare pictures, drawn here."""

import pytest
from PIL import Image

from phone_agent.actions import Drag, Press, Swipe, Tap
from phone_agent.core.screen import Box, Element
from phone_agent.guards.consent.assessment import judge
from phone_agent.guards.consent.changes import target_changed
from phone_agent.perception import ocr
from phone_agent.perception.view import ScreenView
from tests.gate.sketch import Sketch

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("page", "panel", "ink"), [("#777", "white", "black"), ("black", "#2b2b2b", "white")]
)
def test_ok_takes_the_risk_of_its_dialog_and_not_of_the_page_behind(page, panel, ink):
    for text, kind in ("These photos will be deleted.", "delete"), ("Turn on Wi-Fi?", None):
        sketch = Sketch(page).text(200, 200, "Total $25.00", "#444").box((40, 300, 360, 470), panel)
        sketch.text(200, 350, text, ink).text(240, 440, "Cancel", ink).text(315, 440, "OK", ink)
        assert (sketch.risk(315, 440), sketch.risk(338, 452)) == (kind, kind)
        assert sketch.risk(240, 440) is None


@pytest.mark.parametrize(
    ("sentence", "link", "kind"),
    [
        ("See who else has applied here. ", "Try Premium now", "subscribe"),
        ("Is your storage nearly full? ", "Delete all", "delete"),
        ("会员可以免广告观看全部剧集，", "立即开通", "subscribe"),
        ("You can delete them at any time. ", "Learn more", None),
    ],
)
def test_a_link_after_a_sentence_is_a_label_of_its_own(sentence, link, kind):
    sketch = Sketch().text(280, 400, sentence, anchor="rm", size=14)
    sketch.text(280, 400, link, "#666", "lm", 14)
    assert (sketch.risk(310, 400), sketch.risk(150, 400)) == (kind, None)


def test_text_buttons_close_together_are_told_apart():
    sketch = Sketch("#777").box((40, 300, 360, 470), "white").text(200, 350, "Leave this photo?")
    sketch.text(270, 440, "CANCEL", anchor="rm").text(285, 440, "DELETE", anchor="lm")
    assert (sketch.risk(240, 440), sketch.risk(315, 440)) == (None, "delete")


def test_buttons_side_by_side_keep_their_own_edges():
    sketch = Sketch().box((10, 730, 200, 780), "orange", "Add to cart")
    sketch.box((200, 730, 390, 780), "red", "Buy now")
    assert [sketch.risk(x, 736) for x in (20, 190, 210, 380)] == [None, None, "order", "order"]


def test_an_outline_is_a_button_and_a_price_tag_is_not():
    sketch = Sketch().text(60, 300, "100 coins").text(330, 300, "$0.99")
    sketch.box((20, 400, 380, 450), None, "$4.99", "black", outline="grey", width=2)
    assert (sketch.risk(330, 300), sketch.risk(40, 425)) == (None, "pay")


def test_a_row_counts_from_end_to_end_and_a_title_does_not():
    sketch = Sketch().text(60, 70, "Checkout", anchor="lm").text(25, 70, "<")
    sketch.text(20, 300, "Delete account", anchor="lm").text(20, 360, "Help", anchor="lm")
    assert [sketch.risk(*at) for at in ((340, 300), (340, 360), (25, 70))] == ["delete", None, None]


def test_confirm_send_and_enter_on_a_page_about_money():
    sketch = Sketch().text(200, 70, "Send money").text(200, 170, "To Ann").text(200, 200, "$40.00")
    sketch.box((20, 600, 380, 650), "blue", "Confirm").box((20, 700, 380, 750), "blue", "Send")
    assert sketch.risk(200, 625) and sketch.risk(200, 725)
    assert sketch.judge(Press(key="enter")).amounts == ["$40.00"]


@pytest.mark.parametrize(("title", "kind"), [("Payment", "pay"), ("Payment successful", None)])
def test_the_main_button_of_a_checkout_asks_whatever_it_is_called(title, kind):
    sketch = Sketch().text(200, 70, title).text(60, 300, "Total").text(330, 300, "$45.00")
    sketch.box((20, 150, 380, 200), "blue", "Change address")
    sketch.box((20, 720, 380, 770), "blue", "Let's go")
    assert (sketch.risk(200, 745), sketch.risk(200, 175)) == (kind, None)


def test_a_pill_shared_with_buy_now_asks_only_there():
    sketch = Sketch().box((20, 720, 380, 770), "red").text(110, 745, "Add to cart", "white")
    sketch.text(290, 745, "Buy now", "white")
    assert [sketch.risk(x, 745) for x in (110, 215, 290)] == [None, "order", "order"]


def test_a_button_half_under_the_navigation_bar_asks():
    sketch = Sketch().box((260, 725, 390, 785), "orange", "Pay Now")
    bar = (0, 1508, 800, 1600)
    sketch.image.paste(sketch.image.crop(bar).point(lambda value: value * 0.6), bar)
    assert sketch.risk(325, 750) == "pay"


def test_a_way_to_pay_is_a_choice_in_a_list_and_a_button_in_the_middle():
    sketch = Sketch().text(20, 300, "Pay with card", anchor="lm").text(200, 600, "Pay with card")
    assert (sketch.risk(60, 300), sketch.risk(200, 600)) == (None, "pay")
    cashier = Sketch().text(200, 70, "Payment").text(20, 300, "Pay with card", anchor="lm")
    assert cashier.risk(60, 300) == "pay"
    assert cashier.box((20, 720, 380, 770), "blue", "Pay now").risk(60, 300) is None


def test_a_filter_and_a_statement_are_known_by_their_rows():
    sketch = Sketch().text(100, 700, "Reset").text(300, 700, "Apply")
    sketch.text(100, 600, "Cancel").text(300, 600, "Reset")
    assert (sketch.risk(100, 700), sketch.risk(300, 600)) == (None, "reset")
    sketch = Sketch().text(100, 300, "Transfer to Ann").text(330, 300, "-$20.00")
    sketch.text(100, 400, "Transfer to Ann").text(330, 400, "$20.00")
    assert (sketch.risk(100, 300), sketch.risk(100, 400)) == (None, "transfer")


def test_a_slider_takes_the_risk_of_its_page():
    sketch = Sketch().text(200, 300, "Total $12.50").box((20, 700, 380, 756), "#eee")
    sketch.text(210, 728, "Swipe to confirm").box((24, 704, 72, 752), "green")
    assert sketch.judge(Swipe(start=(120, 910), end=(900, 910))).amounts == ["$12.50"]
    assert sketch.judge(Swipe(start=(120, 500), end=(900, 500))).risk is None


def test_a_bin_is_known_by_sight_and_other_icons_by_the_tree():
    sketch = Sketch().box((320, 300, 400, 390), "red").bin(360, 345, "white")
    sketch.bin(370, 70, "grey").box((190, 490, 210, 510), "grey")
    assert [sketch.risk(*at) for at in ((360, 345), (330, 310), (372, 74))] == ["delete"] * 3
    assert sketch.risk(200, 500) is None
    box = Box(450, 600, 550, 650)
    for node in {"description": "Delete"}, {"id": "com.shop:id/btnDelete"}:
        assert sketch.risk(200, 500, [Element("", box, clickable=True, **node)]) == "delete"


def test_a_caption_names_the_icon_above_it():
    sketch = Sketch().box((188, 388, 212, 412), "grey").text(200, 436, "Delete")
    assert sketch.risk(200, 400) == "delete"


def test_a_cross_closes_a_sheet_whatever_its_title():
    sketch = Sketch().text(20, 400, "Delete photos", anchor="lm")
    assert sketch.risk(370, 400) == "delete"
    for line in (726, 786, 754, 814), (726, 814, 754, 786):
        sketch.draw.line(line, "black", 4)
    assert sketch.risk(370, 400) is None


def test_a_grey_bar_with_a_sum_opens_the_cart_and_a_vivid_one_pays():
    for fill, kind in ("#333", None), ("red", "pay"):
        sketch = Sketch().box((20, 720, 200, 770), fill, "$18.00").text(300, 745, "2 items")
        assert sketch.risk(110, 745) == kind


def test_continue_subscribes_under_the_terms_of_a_plan():
    for terms, kind in ("Then $9.99 per month", "subscribe"), ("Step 2 of 3", None):
        sketch = Sketch().text(200, 400, terms).box((20, 600, 380, 650), "blue", "Continue")
        assert sketch.risk(200, 625) == kind


@pytest.mark.parametrize(
    ("rows", "gap"), [(["QWERTYUP", "ASDFGHK"], 6), (["qwertyup", "asdfghk"], 0)]
)
def test_a_keyboards_go_is_enter(rows, gap):
    sketch = Sketch().text(200, 70, "Checkout").box((320, 720, 390, 765), "#ddd", "Go", "black")
    assert sketch.risk(355, 742) is None
    for row, letters in enumerate(rows):
        sketch.text(200, 620 + 50 * row, (gap * " ").join(letters))
    assert sketch.risk(355, 742) == "pay"


@pytest.mark.parametrize(("title", "kind"), [("Lina", None), ("Checkout", "transfer")])
def test_a_send_button_just_above_the_keyboard_is_judged_like_any_other(title, kind):
    sketch = Sketch().text(200, 70, title).box((320, 540, 390, 580), "green", "Send")
    for row, letters in enumerate(["QWERTYUP", "ASDFGHK"]):
        sketch.text(200, 620 + 50 * row, (6 * " ").join(letters))
    assert sketch.risk(355, 560) == kind
    assert bool(sketch.judge(Press(key="enter")).risk) == bool(kind)


def test_dropping_on_a_risky_control_asks_and_scrolling_onto_it_does_not():
    sketch, path = Sketch().text(200, 120, "Uninstall"), {"start": (500, 700), "end": (500, 150)}
    assert sketch.judge(Drag(**path)).risk.kind == "uninstall"
    assert sketch.judge(Swipe(**path)).risk is None


def test_a_title_is_read_in_landscape():
    sketch = Sketch().text(200, 60, "Send money").box((20, 300, 380, 350), "blue", "Send")
    sideways = Image.new("RGB", (1600, 800), "white")
    sideways.paste(sketch.image)
    assert judge(ScreenView(sideways), Tap(point=(250, 812))).risk.kind == "transfer"


def test_the_tree_neither_excuses_a_button_nor_accuses_one():
    sketch = (
        Sketch().box((20, 600, 380, 650), "blue", "Pay").box((20, 700, 380, 750), "blue", "Help")
    )
    tree = [
        Element("Help", Box(50, 750, 950, 812), clickable=True),
        Element("Pay", Box(50, 875, 950, 937), clickable=True),
    ]
    assert (sketch.risk(200, 625, tree), sketch.risk(200, 725, tree)) == ("pay", None)


def test_a_caret_is_no_change_and_a_letter_is():
    def search(text):
        return Sketch().box((320, 50, 390, 90), "blue", "Search").text(20, 70, text, anchor="lm")

    blinking = search("Mocha")
    blinking.draw.rectangle((138, 124, 141, 154), "black")
    before, caret, other = (
        ScreenView(sketch.image) for sketch in (search("Mocha"), blinking, search("Matcha"))
    )
    assert not target_changed(before, caret, (890, 88))
    assert target_changed(before, other, (890, 88))


def test_the_status_bar_is_no_part_of_the_row_under_it():
    def page(status, title):
        sketch = Sketch().text(30, 55, "Menu").text(200, 55, title)
        return ScreenView(sketch.row(18, "19:51", status).image)

    assert not target_changed(page("LTE 78%", "Inbox"), page("WiFi 78%", "Inbox"), (75, 68))
    assert target_changed(page("LTE 78%", "Inbox"), page("LTE 78%", "Drafts"), (75, 68))


def test_a_page_read_after_another_gives_what_it_gives_alone():
    first = Sketch().text(100, 100, "Coffee").text(300, 100, "$3.00").text(100, 400, "Tea")
    second = Sketch().text(100, 100, "Coffee").text(300, 100, "$8.00").text(100, 700, "Milk")
    before = ocr.OcrPage(first.image)
    assert [line.text for line in before.lines()] == ["Coffee", "$3.00", "Tea"]
    after = ocr.OcrPage(second.image, before).lines()
    assert [line.text for line in after] == ["Coffee", "$8.00", "Milk"]
    assert after[2].box.holds((250, 875))


@pytest.mark.parametrize("size", [(1, 1), (2400, 1080), (30, 900)])
def test_a_blank_picture_of_any_shape_has_no_risk(size):
    view = ScreenView(Image.new("RGB", size))
    for point in (0, 0), (1000, 1000):
        assert judge(view, Tap(point=point)).risk is None
