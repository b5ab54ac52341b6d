import pytest

from phone_agent.core.screen import Box, Element
from phone_agent.flows.format.targets import Target
from phone_agent.flows.runner.targets import TargetSearch
from phone_agent.perception.view import ScreenView
from tests.perception.views import KnownText


def at(row, text="", **more):
    return Element(text, Box(100, 100 * row, 500, 100 * row + 30), **more)


def search(lines=(), tree=(), **target):
    return TargetSearch(ScreenView(KnownText(lines), lambda: tree), Target(**target))


@pytest.mark.parametrize(
    ("wanted", "line", "shown"),
    [
        ("log in", "LOG IN", True),
        ("Welcome, alice", "Welcome,alice!", True),
        ("Wi-Fi", "Wi\u2011Fi", True),
        ("去结算", "去结算（1）", True),
        ("¥18", "合计：￥18", True),
        ("Sign In", "Sign ln", True),
        ("128", "128GB", True),
        ("¥18", "¥18.00", True),
        ("¥18", "¥18.05", False),
        ("OK", "Book", False),
        ("Connected", "Disconnected", False),
        ("1 in cart", "11 in cart", False),
        ("¥1", "¥1.50", False),
        ("500", "1,500", False),
        ("海盐咖啡", "海盐拿铁", False),
        (".*", "anything", False),
        ("Room 1", "Room list", False),
        ("1", "Hello", False),
        ("0", "Sold out", False),
        ("10", "Studio", False),
    ],
)
def test_what_counts_as_seen(wanted, line, shown):
    assert search([at(1, line)], text=wanted).shows() is shown


def test_a_sentence_may_wrap_but_not_jump():
    first = at(1, "Your order has")
    below = Element("been placed", Box(100, 134, 500, 164))
    assert search([first, below], text="order has been placed").shows()
    assert not search([first, at(5, "been placed")], text="order has been placed").shows()


def test_the_whole_text_beats_a_part_and_several_parts_are_no_answer():
    lines = [at(1, "Oat Latte"), at(2, "Iced Latte"), at(3, "Latte")]
    assert search(lines, text="Latte").pick() == lines[2]
    assert search(lines[:1], text="Latte").pick() == lines[0]
    assert not search(lines[:1], text="Latte", exact=True).shows()
    assert search(lines[:2], text="Latte").pick() is None
    assert '"Oat Latte", "Iced Latte"' in search(lines[:2], text="Latte").why_not()
    assert search(lines[:2], text="Latte", index=1).pick() == lines[1]


def test_a_button_beats_a_title_and_the_field_that_was_typed_in():
    tree = [
        at(1, "Log in"),
        at(2, "Log in", clickable=True, editable=True, focused=True),
        at(3, "Log in", clickable=True),
    ]
    assert search(tree, tree, text="Log in").pick() == tree[2]


def test_ids_descriptions_and_indexes_come_from_the_tree():
    tree = [at(row, id="shop:id/add", description="Add") for row in (2, 1)]
    for target in ({"id": "add"}, {"id": "shop:id/add"}, {"text": "add"}):
        assert search(tree=tree, **target).pick() == tree[1]
    assert search(tree=tree, id="add", index=1).pick() == tree[0]
    assert not search(tree=tree, id="add", index=2).shows()
    assert not search(tree=tree, id="add", text="Less").shows()
    assert 'nearest is "add"' in search(tree=tree, id="ad").why_not()


def test_the_slow_tree_is_not_asked_when_the_picture_is_clear():
    clear = ScreenView(KnownText([at(1, "OK")]), lambda: pytest.fail("the tree was read"))
    assert TargetSearch(clear, Target(text="OK")).shows()
    assert TargetSearch(clear, Target(text="OK")).pick()


@pytest.mark.parametrize(
    ("wanted", "line"),
    [
        ("支付成功", "未支付成功"),
        ("支付成功", "订单还没有支付成功"),
        ("同意", "不同意"),
        ("Connected", "Not connected"),
        ("sent", "Your message couldn’t be sent"),
        ("results found", "No results found"),
        ("保存", "保存できませんでした"),
        ("$18.00", "-$18.00"),
        ("18.00", "Refund: −$18.00"),
        ("¥5", "优惠-￥5"),
        ("5°", "-5°"),
        (".*火锅.*", "海底捞火锅"),
        ("*火锅*", "海底捞火锅"),
        (r"Order \d+", "Order 12 placed"),
        ("Error|Failed", "Failed"),
        ("Café", "Cafe"),
        ("Sorry, try again!", "Sorry try again"),
        ("Payment declined", "Payment declned"),
    ],
)
def test_a_doubtful_text_is_neither_seen_nor_absent(wanted, line):
    unsure = search([at(1, line)], text=wanted)
    assert not unsure.shows()
    assert not unsure.lacks()
    assert line in unsure.why_not()


@pytest.mark.parametrize(
    ("wanted", "line"),
    [
        ("Sign up", "Don't have an account? Sign up"),
        ("Not connected", "Wi-Fi is not connected"),
        ("拿铁", "无糖拿铁"),
        ("$5", "Tea - $5"),
        ("-$18.00", "Refund -$18.00"),
        ("sign in", "Sign ln"),
        ("Order 101", "0rder 1O1"),
    ],
)
def test_other_neighbours_leave_a_text_as_it_is(wanted, line):
    assert search([at(1, line)], text=wanted).shows()


def test_a_negation_may_wrap():
    lines = [at(1, "Your order could not be"), Element("placed", Box(100, 134, 500, 164))]
    assert not search(lines, text="placed").shows()


def test_letters_that_look_different_are_not_taken_for_each_other():
    for wanted, line in (("Ali", "All"), ("All", "Ali"), ("Mail", "Mall"), ("lol", "101")):
        assert not search([at(1, line)], text=wanted, exact=True).shows()
        assert search([at(1, line)], text=wanted).lacks()
    assert not search([at(1, "lan")], [at(1, "lan")], text="Ian").shows()


@pytest.mark.parametrize("text", ["결제 실패", "Ошибка", "Σφάλμα", "خطأ", "ผิดพลาด", "त्रुटि", "👍"])
def test_a_script_that_ocr_cannot_read_is_absent_only_by_a_complete_tree(text):
    lines = [at(1, "Shop"), at(3, "?")]
    for tree in ([], [at(0, id="root")], lines[:1]):
        assert not search(lines, tree, text=text).lacks()
        assert "cannot be read from a picture" in search(lines, tree, text=text).why_not()
    assert search(lines, lines, text=text).lacks()
    shown = [at(1, "Shop"), at(3, "Cart")]
    assert not search(shown, [at(1, "zqxv"), at(3, "kkwy")], text=text).lacks()
    assert search(lines, [at(3, text)], text=text).shows()


@pytest.mark.parametrize(
    "text", [".*火锅.*", "Home | Shop", "[Ad]", "**** 12", "Größe", "ログイン", "Room 13"]
)
def test_what_is_absent_however_it_is_read_is_absent(text):
    assert search([at(1, "Home"), at(3, "Room 12")], text=text).lacks()


def test_an_icon_that_is_read_as_a_letter_does_not_make_a_text_absent():
    assert not search([at(1, "Q Search")], text="Search", exact=True).lacks()


def test_a_pattern_is_for_one_whole_node_where_the_tree_has_it():
    lines = [at(1, "Tea"), Element("900 sold this month", Box(100, 134, 500, 164))]
    assert search(lines, pattern="Tea.*month").shows()
    assert search(lines, lines, pattern="Tea.*month").lacks()
    paragraph = Element("Tea 900 sold this month", Box(100, 100, 500, 164))
    assert search(lines, [paragraph], pattern="Tea").lacks()
