"""Credentials that nobody declared, and forgetting in a store that a person has worked in."""

import pytest

from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput, Unavailable
from phone_agent.memory import edit


@pytest.mark.parametrize(
    "text",
    [
        "密码是：tulip42",
        "密码为“tulip”",
        "验证码【tulip7】",
        "把密码改成tulip42",
        "密码是ｔｕｌｉｐ４２",
        "Change my password to tulip42",
        "The password was 'red tulip'",
        "password: a,tulip",
        "pwd tulip42",
        "The code is 482913",
        "验证码是 482 913",
        "Card 3782 482913 10005",
    ],
)
def test_a_credential_is_known_as_people_write_it(settings, text):
    stored = edit.storable(settings, text)
    assert not any(piece in stored for piece in ("tulip", "ｔｕｌｉｐ", "482", "913")), stored


@pytest.mark.parametrize(
    "text",
    [
        "Pin the chat with user42",
        'Pin "Family" to the top',
        'Tap "Password" and then "Next"',
        "The postal code is 100020",
        "The code is printed on the box",
        "密码页面要等3秒",
    ],
)
def test_what_only_stands_near_such_a_word_is_kept(settings, text):
    assert edit.storable(settings, text) == text


def test_forgetting_a_word_spares_longer_ones(settings):
    for text in ("Less ice", "Alice pays full price", "少冰ice咖啡"):
        edit.add(settings, text)
    assert [hit.entry.text for hit in edit.forget(settings, "ICE").entries] == [
        *("Less ice", "少冰ice咖啡")
    ]


def test_purge_reaches_a_part_that_was_renamed(settings, root, git):
    edit.add(load_settings(agent="old"), "Home is Quince Lane")
    (root / "agents/old").rename(root / "agents/default")
    edit.forget(settings, "Quince", purge=True)
    assert "Quince" not in git("cat-file", "--batch-all-objects", "--batch")


def test_forget_names_each_page_that_keeps_it(settings, root, git):
    edit.add(load_settings(agent="work"), "The office is in Quince Lane")
    (root / "todo.md").write_text("Move to Quince Lane", "utf-8")
    result = edit.forget(settings, "Quince", purge=True)
    assert [hit.page for hit in result.entries] == ["todo.md"]
    assert "--agent work" in result.elsewhere[0] and "office" in git("log", "-p")


def test_a_conflict_is_left_for_the_person_to_resolve(settings, root, git):
    page = root / edit.add(settings, "Tea").page
    page.write_text("A draft", "utf-8")
    git("stash")
    edit.add(settings, "Coffee")
    with pytest.raises(AssertionError):
        git("stash", "pop")
    with pytest.raises(Unavailable, match="conflict"):
        edit.add(settings, "Milk", profile=True)
    assert "<<<" not in git("log", "-p")


def test_purge_loses_no_stash(settings, root, git):
    page = root / edit.add(settings, "Home is Quince Lane").page
    page.write_text("A draft", "utf-8")
    git("stash")
    with pytest.raises(BadInput, match="stash"):
        edit.forget(settings, "Quince", purge=True)
    assert git("stash", "list") and "Quince" in page.read_text("utf-8")
