import os
import socket

import pytest

from phone_agent.actions import DoubleTap, Drag, Launch, LongPress, Press, Swipe, Tap, Type
from phone_agent.adb.link import drain
from phone_agent.adb.phone import Phone
from phone_agent.adb.server import Server
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import ActionUnsure, BadInput, PhoneUnavailable
from phone_agent.perception import frames
from phone_agent.sandbox import SimPhone

EDGE = (2, 500)  # where a touch does nothing


@pytest.mark.parametrize(
    ("profile", "corner"),
    [
        ("instant", (539, 1199)),
        ("landscape", (1199, 539)),
        ("override", (539, 1199)),
        ("override-panel", (539, 1199)),
        ("foldable", (883, 1103)),
    ],
)
def test_the_grid_ends_on_the_last_pixel(connect, profile, corner):
    sim, phone = connect(profile)
    phone.act(Tap(point=(1000, 1000)))
    assert (sim.touches[0].x, sim.touches[0].y) == corner


@pytest.mark.parametrize("android", [9, 14])
def test_gestures(connect, android):
    sim, phone = connect(android=android)
    spot, line = (2, 500), {"start": (2, 700), "end": (2, 400)}
    for action in DoubleTap(point=spot), LongPress(point=spot), Swipe(**line), Drag(**line):
        phone.act(action)
    assert [touch.kind for touch in sim.touches] == ["tap", "tap", "hold", "swipe", "swipe"]


def test_a_slow_page_is_waited_for_and_a_dead_tap_is_told(connect):
    sim, phone = connect("slow")
    phone.act(Launch(app="淘宝"))
    screen = phone.look()
    assert screen.changed and not sim.was_unsettled(screen.image)
    phone.act(Tap(point=EDGE))
    assert phone.look().changed is False
    assert phone.look().changed is None


@pytest.mark.parametrize(
    ("variable", "action"),
    [
        ("TAP_DELAY", Tap(point=EDGE)),
        ("DOUBLE_TAP_DELAY", DoubleTap(point=EDGE)),
        ("DOUBLE_TAP_INTERVAL", DoubleTap(point=EDGE)),
        ("LONG_PRESS_DELAY", LongPress(point=EDGE)),
        ("SWIPE_DELAY", Swipe(start=EDGE, end=(2, 300))),
        ("BACK_DELAY", Press(key="back")),
        ("HOME_DELAY", Press(key="home")),
        ("LAUNCH_DELAY", Launch(app="美团")),
        ("KEYBOARD_SWITCH_DELAY", Type(text="茶")),
        ("TEXT_CLEAR_DELAY", Type(text="茶")),
        ("TEXT_INPUT_DELAY", Type(text="茶")),
        ("KEYBOARD_RESTORE_DELAY", Type(text="茶")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_delay_variable_still_applies(serve, monkeypatch, variable, action):
    monkeypatch.setenv(f"PHONE_AGENT_{variable}", "0.25")
    sim = SimPhone("instant", adb_keyboard="installed")
    sim.open(sim.messages.package)
    sim.messages.go("chat", focus="message")
    phone = Phone.find(serve(sim))
    began = sim.uptime
    phone.act(action)
    assert sim.uptime - began >= 0.25


def test_the_focused_display_is_followed_there_and_back(connect):
    sim, phone = connect("two-displays")
    for action in Tap(point=sim.point("search_bar")), Press(key="home"), Launch(app="淘宝"):
        phone.act(action)
        screen = phone.look()
        assert screen.changed and screen.package == sim.front.package
        assert frames.same(screen.image, sim.screenshot())


def test_a_black_page_does_not_lose_the_focused_display(connect):
    sim, phone = connect("two-displays", dark=True)
    sim.food.draw_home = lambda page: None
    assert frames.same(phone.look().image, sim.screenshot())


@pytest.mark.parametrize(
    "words", ["error: you should run glogin to login first", "login:", "请先登录"]
)
def test_a_login_that_runs_out_is_quoted(connect, words):
    sim, phone = connect()
    sim.change(only_says=words)
    with pytest.raises(PhoneUnavailable, match=words):
        phone.look()


def test_the_phone_is_suspected_only_while_no_touch_has_had_an_effect(connect):
    sim, phone = connect(maker="Xiaomi")
    suspected = []
    for point in EDGE, EDGE, sim.point("search_bar"), EDGE:
        phone.act(Tap(point=point))
        phone.look()
        suspected.append("Security settings" in phone.touchscreen.suspicion)
    assert suspected == [False, True, False, False]


def test_the_lit_panel_is_found_again_after_a_fold(connect):
    sim, phone = connect("foldable")
    sim.change(folded=True)
    assert frames.same(phone.look().image, sim.screenshot())


@pytest.mark.parametrize(("pin", "blocked"), [(True, "locked"), (False, None)])
def test_only_a_swipe_lock_is_opened(connect, pin, blocked):
    assert connect("locked", pin=pin)[1].look().blocked == blocked


@pytest.mark.parametrize(
    ("profile", "blocked"), [("secure", "secure"), ("secure-old", "secure"), ("dark", None)]
)
def test_a_secure_page_is_told_from_a_dark_one_without_window_flags(serve, profile, blocked):
    sim = SimPhone(profile, window_flags=False)
    sim.open(sim.food.package)
    assert Phone.find(serve(sim)).look().blocked == blocked


def test_a_capture_that_keeps_failing_is_named(connect):
    sim, phone = connect()
    sim.change(failed_captures=1000)
    with pytest.raises(PhoneUnavailable, match=r"screenshot failed.*Capturing failed"):
        phone.look()


@pytest.mark.parametrize(
    "changes", [{"lacks": ("gzip",), "android": 8}, {"lacks": ("md5sum",)}, {"raw": False}], ids=str
)
def test_a_phone_that_lacks_a_quick_form_of_capture_is_seen(connect, changes):
    sim, phone = connect("default", **changes)
    phone.act(Tap(point=sim.point("search_bar")))
    assert frames.same(phone.look().image, sim.screenshot())


def test_a_phone_is_kept_awake_and_woken_again(connect):
    sim, phone = connect(screen_timeout=15)
    assert sim.settings["system/screen_off_timeout"] == "1800000"
    sim.awake = False
    assert phone.look().image.getbbox() and sim.awake


@pytest.mark.parametrize(("drop", "landed"), [("before", 0), ("after", 1)])
def test_a_touch_that_may_have_landed_is_not_sent_again(connect, drop, landed):
    sim, phone = connect("new-port", "results", drop=drop)
    old = phone.serial
    with pytest.raises(ActionUnsure, match="may or may not"):
        phone.act(Tap(point=sim.point("add", "Sea Salt Coffee")))
    assert phone.look().changed is bool(landed)
    assert sum(sim.food.cart.values()) == landed
    assert phone.serial == sim.link.address != old


def test_a_touch_that_cannot_have_landed_waits_for_the_link(connect):
    sim, phone = connect()
    sim.link.drop(0.5)
    phone.act(Tap(point=EDGE))
    assert len(sim.touches) == 1


def test_a_pulled_cable_goes_on_over_wifi_and_never_to_another_phone(serve):
    sim, other = SimPhone("usb-and-wifi"), SimPhone()
    with Phone.find(serve(other, sim, device_id=sim.serial)) as phone:
        sim.change(usb=False)
        phone.act(Press(key="back"))
    assert phone.serial == sim.link.address
    assert {command[0] for command in other.commands} <= {"getprop", "echo"}


def test_choosing_the_phone(serve):
    both, other = SimPhone("usb-and-wifi"), SimPhone()
    assert Phone.find(serve(both, SimPhone("offline"))).serial == both.serial
    with pytest.raises(PhoneUnavailable, match=f"{both.serial}, {other.serial}. .*--device-id"):
        Phone.find(serve(both, other))
    by_address = Phone.find(serve(both, other, device_id=both.link.address))
    assert (by_address.serial, by_address.identity) == (both.link.address, both.serial)
    with pytest.raises(PhoneUnavailable, match=f"No phone tea .* one of: {other.serial}"):
        Phone.find(serve(other, device_id="tea"))


@pytest.mark.parametrize("kind", ["hdc", "ios"])
def test_other_systems_are_refused(kind):
    with pytest.raises(BadInput, match="not supported"):
        Phone.find(load_settings(device_type=kind))


def test_a_server_or_a_command_that_hangs_meets_its_deadline(connect):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        server = Server(load_settings(adb_port=mute.getsockname()[1]))
        with pytest.raises(PhoneUnavailable, match="does not answer"):
            server.ask("devices", 0.1)
    trickle = connect()[1].link.open("shell:while true; do echo more; done")
    with pytest.raises(TimeoutError):
        list(drain(trickle, 0.5))


@pytest.mark.real_phone
@pytest.mark.skipif(not os.environ.get("TEST_REAL_PHONE"), reason="set TEST_REAL_PHONE=1")
def test_a_real_phone_opens_settings_and_types():
    with Phone.find(load_settings()) as phone:
        phone.look()
        phone.act(Launch(app="Settings"))
        screen = phone.look()
        assert screen.package == "com.android.settings" and not screen.blocked
        assert phone.apps.labels.learn([screen.package])
        search = next(
            node for node in phone.screens.tree() if "search" in f"{node.text} {node.id}".lower()
        )
        phone.act(Tap(point=search.box.centre))
        assert phone.look().changed
        for text in ("it's 100%s", "海盐咖啡", "tea"):
            phone.act(Type(text=text))
            assert [
                node.text for node in phone.screens.tree() if node.focused and node.editable
            ] == [text]
        phone.act(Press(key="home"))


def test_a_look_ahead_serves_the_next_look_only(serve):
    sim = SimPhone("instant")
    with Phone.find(serve(sim)) as phone:
        with phone.looking_ahead():
            pass
        sim.open(sim.messages.package)
        assert phone.look().package == sim.launcher.package
        assert phone.look().package == sim.messages.package
