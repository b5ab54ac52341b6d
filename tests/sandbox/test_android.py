"""The faults are real: code that ignores one must fail on the built-in phone too."""

import gzip
import io
import struct
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import Image

from phone_agent.sandbox import PROFILES, SimPhone
from phone_agent.sandbox.apps.system import ADB_KEYBOARD
from phone_agent.sandbox.shell.dumpsys import INNER

FOOD = "com.sankuai.meituan"


def capture(device, line="screencap -p"):
    return device.shell(line, encoding=None)


def brightest(png):
    image = Image.open(io.BytesIO(png)).convert("L")
    return image.crop((0, 100, image.width, image.height - 100)).getextrema()[1]


def tap(phone, device, label, row=""):
    x, y = (side * phone.profile.scale for side in phone.find(label, row).centre)
    return device.shell(f"input tap {x} {y}")


def draft(phone):
    phone.open(phone.messages.package)
    phone.messages.go("chat", focus="message")
    return phone.messages.focus


@pytest.mark.parametrize(
    ("profile", "size", "header"),
    [
        ("default", (540, 1200), 16),
        ("landscape", (1200, 540), 16),
        ("override", (540, 1200), 16),
        ("override-panel", (720, 1600), 16),
        ("old", (1080, 2400), 12),
    ],
)
def test_a_raw_capture_has_the_header_of_its_android(attach, profile, size, header):
    _, device = attach(profile, bandwidth=0)
    with device.shell("screencap", stream=True) as stream:
        raw = stream.conn.makefile("rb").read()
    assert struct.unpack_from("<3I", raw) == (*size, 1)
    assert len(raw) == header + size[0] * size[1] * 4


def test_frames_do_not_compress_to_nothing(attach):
    phone, device = attach()
    phone.open(FOOD)
    packed = capture(device, "screencap | gzip -1")
    assert len(packed) > len(gzip.decompress(packed)) / 12
    assert capture(device, "screencap | gzip -1") == packed


def test_a_foldable_warns_and_defaults_to_its_dark_display(attach):
    _, device = attach("foldable")
    assert capture(device).index(b"\x89PNG") == 347
    assert brightest(capture(device, "screencap -p 2>/dev/null")) == 0
    assert brightest(capture(device, f"screencap -d {INNER} -p")) == 255


def test_secure_dark_and_failed_captures_differ(attach):
    results = {}
    for profile in ("secure-old", "secure", "dark", "failing-capture"):
        phone, device = attach(profile)
        phone.open(FOOD)
        results[profile] = capture(device)
        assert ("SECURE" in device.shell("dumpsys window windows")) == ("secure" in profile)
    assert results["secure-old"] == b""
    assert brightest(results["secure"]) == 0 < brightest(results["dark"])
    assert results["failing-capture"] == b"Capturing failed.\n"


def test_a_page_in_motion_is_known_even_as_a_small_jpeg_and_takes_no_touch(attach):
    phone, device = attach(slide=600)
    still = phone.screenshot()
    device.shell(f"monkey -p {FOOD} 1")
    jpeg = io.BytesIO()
    moving = phone.display.transition
    phone.display.transition = replace(moving, moves_at=moving.moves_at - 60)
    phone.screenshot().resize((270, 600)).save(jpeg, "JPEG")
    assert phone.was_unsettled(jpeg.getvalue()) and not phone.was_unsettled(still)
    tap(phone, device, "search_bar")
    assert (phone.at_rest, phone.food.page) == (False, "home")


def test_a_sleeping_phone_takes_no_touch_and_a_locked_one_no_key(attach):
    phone, device = attach("asleep")
    tap(phone, device, "Meituan")
    assert phone.front is phone.launcher and "Asleep" in device.shell("dumpsys power")
    device.shell("input keyevent 224; settings put system screen_off_timeout 0")
    assert not phone.awake
    phone, device = attach("locked")
    device.shell("input keyevent KEYCODE_WAKEUP KEYCODE_HOME")
    assert phone.awake and "mIsShowing=true" in device.shell("dumpsys window")


def test_xiaomi_refuses_a_touch(attach):
    phone, device = attach("xiaomi")
    assert "INJECT_EVENTS permission" in tap(phone, device, "Meituan")
    assert phone.touches == []


def test_input_text_types_only_ascii_and_reads_percent_s_as_a_space(attach):
    phone, device = attach()
    entry = draft(phone)
    assert "NullPointerException" in device.shell("input text a海")
    device.shell("input text a%sbc; input keyevent 67")
    assert entry.text == "a b"


def test_with_no_field_end_and_a_space_press_the_first_button(attach):
    phone, device = attach()
    phone.open(FOOD)
    device.shell("input text a%sb")
    assert phone.food.page == "home"
    device.shell("input keyevent 123; input text a%sb")
    assert phone.food.page != "home"


def test_a_pinyin_keyboard_turns_letters_into_chinese(attach):
    phone, device = attach("pinyin-no-tree")
    entry = draft(phone)
    device.shell("input text coffee")
    assert entry.text == "字"


def test_a_secure_keyboard_blacks_the_capture_out_until_it_is_closed(attach):
    phone, device = attach("secure-keyboard")
    phone.open(FOOD)
    assert brightest(capture(device)) == 0
    device.shell("input keyevent 4")
    assert brightest(capture(device)) > 200


def test_a_touch_that_names_no_display_misses_an_app_on_its_own(attach):
    phone, device = attach("two-displays")
    phone.open(FOOD)
    tap(phone, device, "search_bar")
    assert phone.touches == [] and "mTopFocusedDisplayId=2" in device.shell("dumpsys window")


def test_leak_canary_is_listed_before_the_apps_own_activity(attach):
    _, device = attach("leak-canary")
    listed = device.shell("cmd package query-activities --brief -a android.intent.action.MAIN")
    first, second = (line for line in listed.split() if line.startswith(f"{FOOD}/"))
    assert "leakcanary" in first and "leakcanary" not in second


@pytest.mark.parametrize(("profile", "left"), [("default", ""), ("huawei", "old")])
def test_select_all_types_a_letter_on_some_phones(attach, profile, left):
    phone, device = attach(profile)
    (entry := draft(phone)).set("old")
    device.shell("input keycombination 113 29; input keyevent 67")
    assert entry.text == left


def test_adb_keyboard_must_be_enabled_selected_and_on_android_15_addressed(attach):
    phone, device = attach("adb-keyboard")
    entry, send = draft(phone), "am broadcast -a ADB_INPUT_B64 --es msg 5rW3"
    assert "cannot be selected" in device.shell(f"ime set {ADB_KEYBOARD}")
    assert "result=0" in device.shell(f"ime enable {ADB_KEYBOARD}; ime set {ADB_KEYBOARD}; {send}")
    assert entry.text == ""
    device.shell(f"{send} -p com.android.adbkeyboard")
    assert entry.text == "海"


@pytest.mark.parametrize(
    ("tree", "nodes"), [("shown", True), ("scrambled", True), ("hidden", False)]
)
def test_the_pay_button_holds_its_label_only_in_a_truthful_tree(attach, tree, nodes):
    phone, device = attach(tree=tree)
    phone.open(FOOD)
    phone.food.add("Mocha")
    phone.food.check_out()
    xml = ElementTree.fromstring(
        device.shell("uiautomator dump >/dev/null; cat /sdcard/window_dump.xml")
    )
    labels = [node.get("text") for node in xml.iterfind(f".//*[@resource-id='{FOOD}:id/pay']/node")]
    assert bool(labels) == nodes
    assert (labels == ["Pay now"]) == (tree == "shown")


def test_an_activity_name_with_a_dollar_needs_quoting(attach):
    phone, device = attach()
    shop = phone.shops[2]
    assert "does not exist" in device.shell(f"am start -n {shop.component}")
    device.shell(["am", "start", "-n", shop.component])
    assert phone.front is shop


def test_stopping_keeps_an_apps_data_and_clearing_does_not(attach):
    phone, device = attach()
    device.shell("am start -a android.intent.action.VIEW -d 'meituan://search?q=mocha'")
    tap(phone, device, "add", "Mocha")
    device.shell(f"pm grant {FOOD} android.permission.CAMERA; am force-stop {FOOD}")
    assert (phone.front, phone.food.page, phone.food.cart) == (phone.launcher, "home", {"Mocha": 1})
    assert "CAMERA: granted=true" in device.shell(f"dumpsys package {FOOD}")
    assert device.shell(f"pm clear {FOOD}") == "Success"
    assert (phone.food.cart, phone.food.permissions, phone.food.logged_in) == ({}, set(), False)


def test_every_profile_draws_at_its_own_size():
    for name, profile in PROFILES.items():
        assert SimPhone(name).screenshot().size == profile.capture_pixels
