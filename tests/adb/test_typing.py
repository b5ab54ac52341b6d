import random
import shutil

import pytest

from phone_agent.actions import Append, Erase, Tap, Type
from phone_agent.adb.adb_keyboard import ADB_KEYBOARD
from phone_agent.adb.phone import Phone
from phone_agent.adb.stored import phone_file
from phone_agent.core.errors import ActionFailed, BadInput, PhoneUnavailable
from phone_agent.sandbox import SimPhone
from tests.support import ROOT

PIECES = ["%s", "%", "s", "'", '"', "\\", "\\n", " ", "  ", "$(canary)", "`canary`", "; canary"]
PIECES += ["| canary", "&& canary", "> /sdcard/x", "*", "~", "#", "-n", "$HOME", "X4EXIT:0", "a"]
WIDE = ["\n", "\ncanary\n", "\t", "海盐咖啡", "👩‍👩‍👧", "é", "‮", "&#10;", "<node>"]
PROGRAMS = {"input", "am", "ime", "settings", "pm", "dumpsys", "getprop", "echo", "rm", "cat"}
PROGRAMS |= {"uiautomator", "app_process", "screencap", "gzip", "md5sum", "wm", "cmd"}


def random_text(rng):
    pieces = rng.choices(PIECES, k=rng.randint(1, 12))
    if rng.random() < 0.6:
        codes = (rng.choice([(1, 0xD800), (0xE000, 0x110000)]) for _ in range(8))
        pieces += [*rng.sample(WIDE, 3), *(chr(rng.randrange(*span)) for span in codes)]
    rng.shuffle(pieces)
    return "".join(pieces)


@pytest.fixture
def chat(serve):
    """A phone whose focus is in a field of several lines."""

    def make(**changes):
        sim = SimPhone("instant", **changes)
        sim.open(sim.messages.package)
        sim.messages.chat_with("Li")
        sim.clipboard = "the user's own"
        phone = Phone.find(serve(sim))
        phone.act(Tap(point=sim.point("message")))
        return sim, phone, sim.messages.fields["message"]

    return make


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"adb_keyboard": "installed", "android": 15},
        {"adb_keyboard": "active"},
        {"clipboard": False},
        {"tree": "hidden"},
        {"android": 9},
        {"select_all": False},
        {"pinyin": True},
        {"adb_keyboard": "installed", "refuses_ime": True},
    ],
    ids=str,
)
def test_any_text_arrives_whole_and_never_runs(chat, changes):
    sim, phone, field = chat(**changes)
    rng, own = random.Random(str(changes)), (dict(sim.settings), list(sim.enabled_imes))
    for text in [*(random_text(rng) for _ in range(8)), "长" * 3000, "x" * 200, "y", ""]:
        phone.act(Type(text=text))
        assert field.text == text
        assert (sim.clipboard, sim.helper_port) == ("the user's own", None)
    assert (sim.settings, sim.enabled_imes) == own
    assert {command[0] for command in sim.commands} <= PROGRAMS
    assert set(sim.files) <= {"/data/local/tmp/u2.jar"}
    assert not sim.installed and not sim.messages.sent


@pytest.mark.parametrize(("text", "changes"), [("tea", {}), ("茶", {"adb_keyboard": "installed"})])
def test_the_helper_is_not_started_where_it_is_not_needed(chat, text, changes):
    sim, phone, field = chat(**changes)
    phone.look()
    phone.act(Type(text=text))
    assert phone.look().changed
    assert (field.text, sim.files) == (text, {})


@pytest.mark.parametrize(
    ("changes", "dumps"),
    [
        ({}, False),
        ({"pinyin": True}, False),
        ({"select_all": False}, False),
        ({"input_client": False}, True),
    ],
)
def test_a_line_of_ascii_needs_a_dump_only_if_the_cursor_is_unknown(connect, changes, dumps):
    sim, phone = connect(**changes)
    phone.act(Tap(point=sim.point("search_bar")))
    (field := sim.food.fields["search"]).set("old")
    field.after_caret = 3
    phone.act(Type(text="green tea"))
    assert field.text == "green tea"
    assert any(command[0] == "uiautomator" for command in sim.commands) is dumps


def test_adb_keyboard_is_found_where_packages_cannot_be_listed(chat):
    sim, phone, field = chat(adb_keyboard="active", secure_folder=True, helper=False)
    phone.act(Type(text="茶"))
    assert (field.text, sim.files) == ("茶", {})


def test_a_helper_that_outlives_its_stream_is_stopped(chat):
    sim, phone, field = chat(helper_lingers=True)
    phone.act(Type(text="茶"))
    assert (field.text, sim.helper_port) == ("茶", None)


@pytest.mark.parametrize("text", ["tea", "茶"])
def test_the_screen_is_believed_over_a_scrambled_tree(chat, text):
    _, phone, field = chat(tree="scrambled", input_client=False)
    phone.look()
    phone.act(Type(text=text))
    assert field.text == text


def test_the_cursor_is_believed_over_a_scrambled_tree(chat):
    sim, phone, field = chat(tree="scrambled")
    phone.act(Type(text="茶"))
    assert field.text == "茶" and ["input", "keyevent", "279"] not in sim.commands


def test_a_secret_stays_off_the_clipboard(chat):
    sim, phone, field = chat()
    phone.act(Type(text="密码"), secret=True)
    assert field.text == "密码"
    assert ["input", "keyevent", "279"] not in sim.commands


@pytest.mark.parametrize("changes", [{"helper": False}, {"clipboard": False, "tree": "hidden"}])
def test_where_no_way_works_the_step_to_take_is_named(chat, changes):
    _, phone, _ = chat(**changes)
    with pytest.raises(PhoneUnavailable, match="install ADB Keyboard") as failure:
        phone.act(Type(text="密码"), secret=True)
    assert "密码" not in str(failure.value)


@pytest.mark.parametrize(
    ("action", "changes"),
    [
        (Type(text="a b"), {}),
        (Type(text="a b"), {"tree": "hidden", "android": 9}),
        (Type(text="a b"), {"tree": "hidden", "input_client": False}),
        (Type(text="茶"), {"tree": "hidden"}),
        (Type(text="茶"), {"adb_keyboard": "active"}),
        (Append(text="a b"), {}),
        (Erase(count=1), {}),
    ],
)
def test_with_no_field_no_key_is_sent_and_the_model_is_told(connect, action, changes):
    sim, phone = connect(**changes)
    with pytest.raises(ActionFailed, match="Tap the field first"):
        phone.act(action)
    assert not {"input", "app_process", "uiautomator"} & {command[0] for command in sim.commands}


def test_a_field_whose_keyboard_is_hidden_takes_text_with_no_dump(chat):
    sim, phone, field = chat(tree="restless")
    sim.messages.keyboard = False
    phone.act(Type(text="green tea"))
    assert field.text == "green tea" and not any("uiautomator" in line for line in sim.lines)


@pytest.mark.parametrize("tree", ["shown", "hidden"])
@pytest.mark.parametrize("text", ["coffee", "x1"])
@pytest.mark.parametrize("kind", [Type, Append])
def test_letters_get_past_a_pinyin_keyboard(chat, kind, text, tree):
    _, phone, field = chat(pinyin=True, tree=tree)
    field.set("一杯")
    phone.act(kind(text=text))
    assert field.text == "一杯" * (kind is Append) + text


def test_letters_that_a_keyboard_changed_never_count_as_typed(chat):
    _, phone, _ = chat(pinyin=True, tree="hidden", helper=False)
    with pytest.raises(PhoneUnavailable, match="install ADB Keyboard"):
        phone.act(Type(text="coffee"))


@pytest.mark.parametrize("helper", [True, False])
def test_a_known_pinyin_keyboard_gets_letters_only_as_a_last_resort(chat, helper):
    sim, phone, field = chat(helper=helper)
    sim.settings["secure/default_input_method"] = "com.sohu.inputmethod.sogou.xiaomi/.SogouIME"
    phone.act(Type(text="coffee"))
    assert field.text == "coffee"
    assert (["input", "text", "coffee"] in sim.commands) is not helper


def test_the_helper_waits_for_a_dump_that_was_given_up_and_lingers(connect):
    sim, phone = connect(ui_dump=1, dump_lingers=True, settings={"ui_dump_timeout": 0.3})
    sim.food.go("search", focus="search")
    assert phone.screens.tree() == []
    phone.act(Type(text="茶"))
    assert sim.food.fields["search"].text == "茶"


def test_a_pasted_secret_is_wiped_at_once_and_the_users_text_comes_back_last(chat):
    sim, phone, field = chat(tree="hidden")
    with phone:
        phone.act(Type(text="密码"), secret=True)
        assert (field.text, sim.clipboard) == ("密码", "")
        phone.act(Type(text="茶"))
        assert sim.clipboard == "茶"
    assert (sim.clipboard, sim.overlay_until) == ("the user's own", 0)


def test_what_is_copied_between_two_pastes_is_the_users_text(chat):
    sim, phone, _ = chat(tree="hidden")
    with phone:
        phone.act(Type(text="茶"))
        sim.clipboard = "an address"
        phone.act(Type(text="水"))
    assert sim.clipboard == "an address"


def test_overlong_text_is_refused(chat):
    with pytest.raises(ActionFailed, match="longer than"):
        chat()[1].act(Type(text="x" * 20_001))


@pytest.mark.parametrize(("left", "after"), [("海盐咖啡", "shopping list"), ("newer copy",) * 2])
def test_what_a_crashed_run_left_is_put_back(chat, home, left, after):
    sim, phone, _ = chat(adb_keyboard="active")
    sim.clipboard, sim.settings["system/screen_off_timeout"] = left, "1800000"
    (home / "phones").mkdir()
    undo = phone_file(home, phone.identity, "undo")
    shutil.copy(ROOT / "tests/formats/phone-undo-1.json", undo)
    with phone:
        assert sim.ime != ADB_KEYBOARD and ADB_KEYBOARD not in sim.enabled_imes
        assert not sim.overlay_until
    assert sim.clipboard == after
    assert sim.settings["system/screen_off_timeout"] == "30000"
    assert not undo.exists()


def test_a_newer_undo_file_is_refused(chat, home):
    _, phone, _ = chat()
    (home / "phones").mkdir()
    phone_file(home, phone.identity, "undo").write_text('{"version": 2}', encoding="utf-8")
    with pytest.raises(BadInput, match="version 2"), phone:
        pass
