import pytest

from phone_agent.core.screen import Box, Element
from phone_agent.flows.format.steps import Target
from phone_agent.flows.runner.targets import Sight


def at(row, text="", **more):
    return Element(text, Box(100, 100 * row, 500, 100 * row + 30), **more)


def sight(lines=(), tree=()):
    return Sight(lambda: lines, lambda: tree)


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
    assert sight([at(1, line)]).shows(Target(text=wanted)) is shown


def test_a_sentence_may_wrap_but_not_jump():
    first = at(1, "Your order has")
    below = Element("been placed", Box(100, 134, 500, 164))
    assert sight([first, below]).shows(Target(text="order has been placed"))
    assert not sight([first, at(5, "been placed")]).shows(Target(text="order has been placed"))


def test_the_whole_text_beats_a_part_and_several_parts_are_no_answer():
    lines = [at(1, "Oat Latte"), at(2, "Iced Latte"), at(3, "Latte")]
    assert sight(lines).pick(Target(text="Latte")) == lines[2]
    assert sight(lines[:1]).pick(Target(text="Latte")) == lines[0]
    assert not sight(lines[:1]).shows(Target(text="Latte", exact=True))
    assert sight(lines[:2]).pick(Target(text="Latte")) is None
    assert '"Oat Latte", "Iced Latte"' in sight(lines[:2]).why_not(Target(text="Latte"))
    assert sight(lines[:2]).pick(Target(text="Latte", index=1)) == lines[1]


def test_a_button_beats_a_title_and_the_field_that_was_typed_in():
    tree = [
        at(1, "Log in"),
        at(2, "Log in", clickable=True, editable=True, focused=True),
        at(3, "Log in", clickable=True),
    ]
    assert sight(tree, tree).pick(Target(text="Log in")) == tree[2]


def test_ids_descriptions_and_indexes_come_from_the_tree():
    tree = [at(row, id="shop:id/add", description="Add") for row in (2, 1)]
    for target in (Target(id="add"), Target(id="shop:id/add"), Target(text="add")):
        assert sight(tree=tree).pick(target) == tree[1]
    assert sight(tree=tree).pick(Target(id="add", index=1)) == tree[0]
    assert not sight(tree=tree).shows(Target(id="add", index=2))
    assert not sight(tree=tree).shows(Target(id="add", text="Less"))
    assert 'nearest is "add"' in sight(tree=tree).why_not(Target(id="ad"))


def test_the_slow_tree_is_not_asked_when_the_picture_is_clear():
    clear = Sight(lambda: [at(1, "OK")], lambda: pytest.fail("the tree was read"))
    assert clear.shows(Target(text="OK"))
    assert clear.pick(Target(text="OK"))
