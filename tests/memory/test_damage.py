import os

import pytest

from phone_agent.memory import edit, private
from phone_agent.memory.dream import dream
from phone_agent.memory.store import Store


def texts(settings):
    store = Store(settings)
    return [entry.text for entry in store.read(store.memory).entries]


def test_notes_that_differ_by_a_mark_are_both_kept(settings):
    notes = ["Blood A+", "Blood A-", "Pay < 50", "Pay > 50", "Tip $5", "Tip 5%", "Tip 1 5"]
    notes += ["Tip 15", "No, sugar", "No sugar", "Rate it 👍", "Rate it 👎"]
    for note in [*notes, "blood  a+."]:
        edit.add(settings, note)
    assert texts(settings) == ["blood a+.", *notes[1:]]


@pytest.mark.parametrize("kept", [0, 3, 12, 40, 100, -5])
def test_a_torn_git_index_is_made_again(settings, root, git, kept):
    edit.add(settings, "One")
    (root / "photo.png").write_bytes(b"mine")
    git("add", "photo.png")
    git("commit", "-m", "Add a photo")
    index = root / ".git/index"
    index.write_bytes(index.read_bytes()[:kept])
    edit.add(settings, "Two")
    assert git("status", "--short") == git("fsck", "--strict") == ""
    assert "Two" in git("show", "HEAD") and "photo.png" in git("ls-files")


@pytest.mark.skipif(os.name == "nt", reason="making a link takes a privilege")
def test_a_linked_page_stays_linked(settings, root, tmp_path):
    target, link = tmp_path / "mine.md", root / Store(settings).memory
    target.write_text("- Tea at five\n", "utf-8")
    link.parent.mkdir(parents=True)
    link.symlink_to(target)
    edit.add(settings, "Window seats")
    assert link.is_symlink() and texts(settings) == ["Tea at five", "Window seats"]
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("words", ["Sorry, I could not order noodles.", "抱歉，无法完成该任务"])
def test_giving_up_with_no_cause_leaves_no_lesson(settings, live, pages, words):
    live("Order noodles", failure=words)
    dream(settings)
    assert not [name for name in pages() if name.startswith("wiki/")]


def test_a_failure_is_recalled_only_for_a_task_like_its_own(settings, live, recall):
    live("In Meituan, order noodles", failure="The shop is closed")
    dream(settings)
    assert "closed" in recall("Noodles for two", "Meituan")
    assert recall("In Meituan, book a hotel", "Meituan") == ""


def test_a_pin_is_not_hidden_inside_a_phone_number():
    assert private.hide("PIN 1234, call 13812345678") == "PIN (not stored), call 13812345678"


@pytest.mark.parametrize(
    "task",
    [
        "Pay Bob 2500, using 482913 as the payment PIN",
        "Pay Bob 2500. My payment code is 482913",
        "Pay Bob 2500 with PIN number 482913",
        "Pay Bob 2500 with my PIN (482913)",
        "给小王转2500，用482913这个密码",
        "给小王转2500，482913是我的支付密码",
    ],
)
def test_a_pin_is_found_before_its_name_or_in_brackets(task):
    assert private.credentials(task) == {"482913"}
