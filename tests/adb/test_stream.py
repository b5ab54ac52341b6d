"""The frame stream: what it saves, how it is proved, and each way in which it can fail."""

import shutil
import struct
import threading
import time
from concurrent.futures import CancelledError

import pytest
from adbutils import AdbClient
from PIL import Image

from phone_agent.actions import Finish, Press, Rotate, Tap
from phone_agent.adb.doctor import Doubt
from phone_agent.adb.phone import Phone
from phone_agent.adb.screencap import Frame
from phone_agent.adb.stored import phone_file
from phone_agent.adb.stream_doctor import check_stream
from phone_agent.perception import frames, resemblance
from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.display import sampled
from phone_agent.sandbox.endpoint import image_of
from tests.support import ROOT

LARGE = {"size": (810, 1800), "density": 360}


def until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def ran(sim, program):
    return sum(command[0] == program for command in sim.commands)


def turn_page(sim, phone):
    """Go from the shop's home to its search page, or back, and check the picture of it."""
    if sim.front.page == "home":
        phone.act(Tap(point=sim.point("search_bar")))
    else:
        sim.front.keyboard = False
        phone.act(Press(key="back"))
    screen = phone.look()
    assert screen.changed
    assert frames.same(phone.screens.watcher.original(screen.image), sim.screenshot())
    return screen


@pytest.fixture
def watching(connect):
    """A phone whose stream has followed a change, on a page that holds still."""

    def watching(**changes):
        sim, phone = connect(**changes)
        watcher = phone.screens.watcher
        until(watcher.trusted)
        until(lambda: turn_page(sim, phone) and turn_page(sim, phone) and watcher.change() == 0)
        return sim, phone

    return watching


@pytest.fixture
def readable(serve, resources):
    """A large phone whose stream is one that a model can read."""
    sim = SimPhone("instant", **LARGE)
    sim.open(sim.food.package)
    phone = resources.enter_context(Phone.find(serve(sim)))
    phone.screens.watcher.stream.readable = True
    phone.look()
    if min(until(phone.screens.watcher.trusted).size) != 720:
        pytest.skip("this computer is too busy to carry a large stream")
    return sim, phone


def test_a_step_takes_one_capture(watching):
    sim, phone = watching()
    before = ran(sim, "screencap")
    turn_page(sim, phone)
    assert ran(sim, "screencap") == before + 1


def test_the_stream_vouches_for_a_still_screen_but_not_before_a_risky_touch(watching):
    sim, phone = watching()
    before, latest = ran(sim, "screencap"), phone.screens.screencap.latest.image
    assert phone.capture(watched=True).image is latest
    assert phone.screens.newest() is latest
    assert ran(sim, "screencap") == before
    phone.capture()
    assert ran(sim, "screencap") > before


@pytest.mark.parametrize("lacks", [(), ("screenrecord",)], ids=["stream", "polling"])
def test_a_pop_up_just_before_the_reply_is_not_tapped(rig, lacks):
    rig.attach(sim := SimPhone("instant", lacks=lacks))
    sim.open(sim.food.package)
    replies = iter([Tap(point=sim.point("search_bar")), Press(key="back"), Press(key="back")])

    def model(body):
        if reply := next(replies, None):
            return reply
        if sim.front.dialog:
            return Finish()
        point = sim.point("search_bar")
        time.sleep(1.8)  # past the capture that polling takes ahead
        sim.food.offer_coupon("home")
        sim.food.go("home")
        return Tap(point=point)

    rig.model(model)
    assert rig.agent().execute("Search").ok
    assert sim.front.dialog and len(sim.touches) == 1


def test_a_stream_that_freezes_is_found_out_by_the_next_capture(watching):
    sim, phone = watching()
    sim.change(stream="frozen")
    turn_page(sim, phone)
    assert phone.screens.watcher.stream.fault == "late"
    sim.change(stream=None)
    until(phone.screens.watcher.trusted)


def test_silence_proves_nothing_until_the_stream_has_followed_a_change(connect):
    sim, phone = connect(stream="frozen")
    until(phone.screens.watcher.trusted)
    sim.food.search("coffee")
    assert frames.same(phone.capture(watched=True).image, sim.screenshot())


@pytest.mark.parametrize("fault", ["frozen", "wrong", "turned"])
def test_a_stream_that_keeps_failing_is_given_up_and_doctor_says_so(serve, fault):
    sim = SimPhone("instant", stream=fault)
    sim.open(sim.food.package)
    with Phone.find(settings := serve(sim)) as phone:
        stream = phone.screens.watcher.stream
        phone.look()
        for _ in range(12):
            if stream.first():
                turn_page(sim, phone)
        assert stream.is_given_up
        turn_page(sim, phone)
    assert ran(sim, "screenrecord") == 3
    with pytest.raises(Doubt, match="polling"):
        check_stream(Phone.find(settings))


def test_a_stream_that_ends_is_started_again_without_blame(watching):
    sim, phone = watching()
    time.sleep(0.5)
    sim.change(stream_limit=0.01)
    until(lambda: not sim.display.recorders)
    sim.change(stream_limit=0)
    turn_page(sim, phone)
    until(phone.screens.watcher.trusted)
    assert phone.screens.watcher.stream.fault is None


def test_a_link_that_is_down_is_not_the_streams_fault(watching):
    sim, phone = watching()
    watcher = phone.screens.watcher
    time.sleep(0.5)
    sim.link.drop(60)
    for _ in range(5):
        until(lambda: not watcher.trusted() and not watcher.stream.first())
    sim.link.down_until = 0
    until(watcher.trusted)
    assert watcher.stream.fault is None


def test_a_stream_that_dies_at_once_is_not_started_for_ever(connect):
    sim, phone = connect("stream-dies")
    watcher = phone.screens.watcher
    until(lambda: not watcher.trusted() and watcher.stream.is_given_up)
    turn_page(sim, phone)
    assert ran(sim, "screenrecord") == 3


def test_a_capture_that_is_slow_to_begin_does_not_blame_the_stream(watching):
    sim, phone = watching()
    compare, began = phone.screens.watcher.stream.witness(None), time.monotonic()
    time.sleep(0.5)
    sim.food.search("coffee")
    phone.link.shell("true")
    image = sim.screenshot()
    compare(Frame(image, frames.sketch(image), "", began), time.monotonic())
    assert phone.screens.watcher.stream.fault is None


def test_a_spoilt_capture_is_cut_off(connect):
    sim, phone = connect(settings={"screen_stream": False})
    screencap, taken = phone.screens.screencap, ran(sim, "screencap")
    latest = screencap.latest
    sim.food.search("coffee")
    with pytest.raises(CancelledError):
        screencap.frame(lambda: ran(sim, "screencap") > taken)
    assert screencap.latest is latest


def test_slow_typing_is_not_taken_for_a_slow_stream(watching):
    sim, phone = watching()
    turn_page(sim, phone)
    stream = phone.screens.watcher.trusted()
    lull = stream.lull
    for letter in "slow typing":
        phone.link.shell(f"input text '{letter}'")
        time.sleep(0.1)
    assert stream.lull == lull


def test_frames_that_repeat_are_no_movement(watching):
    sim, phone = watching(stream_repeats=True)
    before = ran(sim, "screencap")
    screen = turn_page(sim, phone)
    assert phone.capture(watched=True).image is screen.image
    assert ran(sim, "screencap") == before + 1


def test_doctor_reads_the_first_format_of_a_runs_note(serve, home):
    phone = Phone.find(serve(SimPhone("instant")))
    (home / "phones").mkdir()
    note = phone_file(home, phone.identity, "stream")
    shutil.copy(ROOT / "tests/formats/phone-stream-1.json", note)
    with pytest.raises(Doubt, match=r"last run fell back.* late"):
        check_stream(phone)


def test_the_stream_is_started_again_when_the_screen_turns(watching):
    _, phone = watching()
    phone.act(Rotate(orientation="landscape_left"))
    assert phone.look().image.size == (1200, 540)
    assert until(phone.screens.watcher.trusted).size == (320, 144)


def test_the_setting_turns_it_off(connect):
    sim, phone = connect(settings={"screen_stream": False})
    turn_page(sim, phone)
    assert "turned off" in check_stream(phone)
    assert not ran(sim, "screenrecord")


def test_leaving_the_phone_ends_the_reader_and_the_program(serve):
    with Phone.find(serve(sim := SimPhone("instant"))) as phone:
        phone.look()
        until(phone.screens.watcher.trusted)
    assert "phone-agent-stream" not in [thread.name for thread in threading.enumerate()]
    until(lambda: not sim.display.recorders)


def test_a_quick_link_gives_the_model_the_streams_frame_and_ocr_the_capture(readable):
    sim, phone = readable
    screen = turn_page(sim, phone)
    assert screen.image.size == phone.screens.newest().size == (720, 1600)
    assert phone.screens.watcher.original(screen.image).size == LARGE["size"]
    assert not phone.screens.watcher.has_misled(screen.image)


def test_a_false_frame_is_never_acted_on(readable):
    sim, phone = readable
    turn_page(sim, phone)
    sim.change(stream="wrong", capture=1)
    sim.front.keyboard = False
    phone.act(Press(key="back"))
    image = phone.look().image
    assert phone.screens.watcher.has_misled(image) or frames.same(image, sim.screenshot())
    assert phone.screens.watcher.stream.fault


def test_a_slow_link_gets_a_tiny_stream(serve):
    with Phone.find(serve(SimPhone("instant", bandwidth=6e6, **LARGE))) as phone:
        phone.screens.watcher.stream.readable = True
        phone.look()
        assert until(phone.screens.watcher.trusted).size == (144, 320)


def test_a_link_that_slows_down_gets_a_tiny_stream(readable):
    sim, phone = readable
    sim.change(bandwidth=6e6, stream_repeats=True)
    until(lambda: (stream := phone.screens.watcher.trusted()) and stream.size == (144, 320))
    assert phone.screens.watcher.stream.fault is None


def test_a_run_with_a_secret_shows_the_model_only_captures(rig):
    rig.attach(sim := SimPhone("instant", **LARGE))
    sim.open(sim.food.package)
    rig.set(secret_pin="481516")
    endpoint = rig.model([Tap(point=sim.point("search_bar")), Finish()])
    assert rig.agent().execute("Search").ok
    assert {image_of(body).size for body in endpoint.requests} == {LARGE["size"]}
    assert all("144x320" in command for command in sim.commands if command[0] == "screenrecord")


@pytest.mark.parametrize("fault", ["missing", "silent", "late", "wrong", "turned"])
def test_doctor_names_each_fault(serve, fault):
    with pytest.raises(Doubt, match=f"{fault}.* polling"):
        check_stream(Phone.find(serve(SimPhone(f"stream-{fault}"))))


def test_a_frame_resembles_its_capture_however_it_was_scaled():
    sim = SimPhone("instant")
    sim.open(sim.food.package)
    home = sim.screenshot()
    sim.food.search("coffee")
    results = sim.screenshot()
    for small in sampled(results, (144, 320)), results.resize((144, 320), Image.Resampling.NEAREST):
        assert resemblance.same(frames.sketch(small), frames.sketch(results))
        assert not resemblance.same(frames.sketch(small), frames.sketch(home))


def test_the_built_in_phone_sends_one_frame_of_a_still_screen_with_bars(rig):
    device = AdbClient(port=rig.box.port).device()
    command = "screenrecord --output-format=frames --size 100x100 -"
    with device.shell(command, stream=True) as stream:
        assert struct.unpack("<5I", stream.read(20)) == (30_016, 100, 100, 300, 3)
        image = Image.frombytes("RGB", (100, 100), stream.read(30_000))
        assert image.getbbox() == (27, 0, 72, 100)
        stream.conn.settimeout(0.2)
        with pytest.raises(TimeoutError):
            stream.conn.recv(1)
