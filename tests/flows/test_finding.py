import pytest

from phone_agent.core.screen import Box, Element
from phone_agent.flows.format.steps import Target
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
