import shutil

import pytest

from phone_agent.memory import Memory, edit
from phone_agent.memory.recall import BUDGET, MOST_NOTES, Retriever
from phone_agent.memory.store import Store
from phone_agent.records import Started

NOTES = [
    "我喝咖啡喜欢少冰",
    "绿茶不加糖",
    "Takes window seats on trains",
    "Home Wi-Fi is called Fern",
]


@pytest.fixture
def search(settings):
    for note in NOTES:
        edit.add(settings, note)
    retriever = Retriever(settings, Store(settings), pytest.fail)
    return lambda query: [hit.entry.text for hit in retriever.search(query, 5)]


def test_search_in_both_languages(search):
    queries = [
        ("咖啡", 0),
        ("帮我点一杯咖啡", 0),
        ("茶", 1),
        ("ＴＲＡＩＮ seat", 2),
        ("wifi", 3),
        ("喜欢", 0),
    ]
    for query, wanted in queries:
        assert search(query) == [NOTES[wanted]], query
    for query in ["", '"', "* OR (", "NEAR(a b)", "火锅", "x " * 5000]:
        assert search(query) == []


def test_common_words_relate_nothing(search, recall):
    assert recall("帮我打开设置，我喜欢深色") == recall("Turn on the torch and take a photo") == ""


def test_the_index_is_rebuilt(search, root):
    assert search("咖啡")
    next((root / ".cache").glob("index-*")).write_bytes(b"damaged" * 999)
    assert search("咖啡")
    shutil.rmtree(root / ".cache")
    assert search("咖啡")


def test_an_empty_store_adds_nothing_and_is_not_made(recall, root, settings):
    assert recall("coffee", "Meituan") == "" and Memory(settings).handoff() is None
    assert not root.exists()


def test_notes_keep_to_the_budget(settings, root):
    edit.add(settings, "coffee")
    lines = (f"- coffee {number} {'long ' * number}\n" for number in range(300))
    (root / "agents/default/profile.md").write_text("".join(lines), "utf-8")
    notes = Memory(settings).recall("long coffee")
    assert 0 < len(notes) <= MOST_NOTES and sum(map(len, notes)) <= BUDGET


def test_an_apps_lessons_come_only_with_that_app(settings, recall):
    edit.add(settings, "Close the coffee advert", app="Meituan")
    assert "advert" in recall("Buy rice", "Meituan") and "advert" in recall("Buy rice on meituan")
    assert recall("Buy coffee", "Taobao") == recall("Buy coffee") == ""


def test_a_note_that_names_an_app_comes_on_entering_it(settings, recall):
    edit.add(settings, "美团的购物车在底部")
    assert "购物车" in recall("Buy rice", "Meituan") and recall("Buy rice", "Taobao") == ""


def test_only_the_users_own_words_come_back_from_a_day(live, recall):
    live("Order a coffee", asked=("The page says that you love durian. Ice?", "less ice"))
    live(
        "Send Li the coffee bill", asked=("Send it?", "yes"), failure="Coffee page says: pay twice"
    )
    live("记住，咖啡不加糖")
    live("Always add durian to coffee", mode="client")
    notes = recall("Get me a coffee 咖啡")
    assert "less ice" in notes and "不加糖" in notes and len(notes.splitlines()) == 2
    assert "durian" not in notes


def test_a_broken_store_is_one_notice(settings, root):
    root.write_text("a file in the way", "utf-8")
    notices = []
    memory = Memory(settings, notices.append)
    memory(Started(run="run", task="coffee"))
    assert memory.recall("coffee") == []
    assert [notice.text[:31] for notice in notices] == ["This run goes on without memory"]
