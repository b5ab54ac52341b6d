"""A list stops where a swipe put it, and a pager still turns."""

import pytest

from phone_agent.actions import Launch, Swipe, TimedSwipe
from phone_agent.adb.phone import Phone
from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.apps.catalog import Item
from phone_agent.sandbox.apps.videos import Videos
from phone_agent.sandbox.touchscreen import coast

UP, FAR_UP = Swipe(start=(500, 700), end=(500, 400)), Swipe(start=(500, 850), end=(500, 200))
LEFT, FAR_LEFT = Swipe(start=(800, 500), end=(200, 500)), Swipe(start=(850, 500), end=(150, 500))


@pytest.mark.parametrize(("speed", "pixels"), [(2400, 437), (960, 89), (100, 0)])
def test_the_built_in_phone_coasts_as_android_does_at_420_dpi(speed, pixels):
    assert round(coast(speed / 2.625) * 2.625) == pixels


@pytest.mark.parametrize(
    "screen",
    [
        {"size": (1080, 2400), "density": 420},
        {"size": (1080, 2400), "density": 480, "android": 10},
        {"size": (720, 1280), "density": 160, "landscape": True},
        {"size": (720, 1600), "density": 320, "lacks": ("wm",)},
    ],
    ids=str,
)
def test_a_list_overshoots_by_less_than_100_pixels(serve, screen):
    sim = SimPhone("instant", **screen)
    sim.open(sim.food.package)
    sim.food.items |= {f"Tea {n}": Item(f"Tea {n}", "茶", 9) for n in range(40)}
    phone = Phone.find(serve(sim))
    for swipe in UP, FAR_UP:
        sim.food.search("tea")
        phone.act(swipe)
        asked = (swipe.start[1] - swipe.end[1]) / 1000 * sim.profile.pixels[1]
        assert sim.food.scrolls["results"] < sim.page().scroll_limit
        assert abs(sim.food.scrolls["results"] * sim.profile.scale - asked) < 100


def test_a_long_swipe_is_a_quick_drag_and_a_timed_one_is_sent_as_written(connect):
    sim, phone = connect()
    phone.act(FAR_UP)
    phone.act(TimedSwipe(start=FAR_UP.start, end=FAR_UP.end, seconds=0.1))
    *drag, timed = [command for command in sim.commands if command[0] == "input"]
    assert [command[2] for command in drag] == ["DOWN", "MOVE", "MOVE", "UP"]
    assert timed[-1] == "100" and sim.touches[0].coast == 0 < sim.touches[1].coast


@pytest.fixture
def feed(serve):
    def make(package):
        sim = SimPhone("instant", size=(1080, 2400), density=480, short_videos=True)
        videos = sim.apps[package] = sim.apps.pop(Videos.package)
        videos.package = package
        phone = Phone.find(serve(sim))
        phone.act(Launch(app=package))
        phone.look()
        return videos, phone

    return make


def test_each_swipe_brings_the_next_short_video(feed):
    videos, phone = feed(Videos.package)
    for number, swipe in enumerate((UP, Swipe(start=(500, 800), end=(500, 200))), 2):
        phone.act(swipe)
        assert videos.number == number


def test_any_other_pager_turns_at_once_or_at_the_second_try(feed):
    videos, phone = feed("org.tea.stories")
    for number, swipe in enumerate((LEFT, FAR_LEFT, FAR_UP), 2):
        phone.act(swipe)
        assert videos.number == number
    phone.look()
    for turned in False, True:
        phone.act(UP)
        assert phone.look().changed is turned
