"""The rules of waiting, on films whose frames carry their own times."""

from concurrent.futures import Future

import pytest
from PIL import Image, ImageDraw

from phone_agent.adb.screencap import Frame
from phone_agent.adb.settle import LOADING_CAP, MOTION_CAP, REACTION, Settling, settle
from phone_agent.adb.stream_wait import StreamWait
from phone_agent.perception import frames

TICK = 0.125
VIDEO, SPINNER, CURSOR = (10, 120, 260, 260), (120, 285, 150, 315), (40, 60, 41, 76)


def page(shift=0, *marks, rows=True):
    image = Image.new("RGB", (270, 600), "white")
    draw = ImageDraw.Draw(image)
    for top in range(90, 540, 50) if rows else ():
        draw.rectangle((20 + shift, top, 200 + shift, top + 20), "navy")
    for box, shade in marks:
        draw.rectangle(box, (shade % 200,) * 3)
    return image


def frame(image, at=0.0):
    return Frame(image, frames.sketch(image), "", at)


def watch(film, before=None, **more):
    samples = (frame(film(n * TICK), n * TICK) for n in range(100))
    return settle(samples, 0, frame(before or page()), **more)


def flicker(box, t):
    return box, round(t / TICK) * 37


@pytest.mark.parametrize(
    ("meanwhile", "until"),
    [
        (lambda t: page(round(200 - 100 * t)), 1),
        (lambda t: page(), 0.7),
        (lambda t: page(0, ((20, 90, 200, 110), 90)), 0.3),
        (lambda t: page(rows=False), 3),
        (lambda t: page(0, flicker(SPINNER, t), rows=False), 3),
        (lambda t: page(0, (SPINNER, 0), rows=False), 3),
        (lambda t: page(10, flicker(SPINNER, t)), 3),
        (lambda t: page(10, flicker((120, 545, 140, 565), t)), 2),
    ],
    ids=["slide", "late", "pressed", "blank", "spinner", "logo", "overlay", "footer-spinner"],
)
def test_the_frame_is_the_page_that_comes_in_the_end(meanwhile, until):
    rest = watch(lambda t: meanwhile(t) if t < until else page(40))
    assert rest.frame.image == page(40)
    assert rest.changed
    assert rest.frame.at <= until + 2 * TICK


@pytest.mark.parametrize("box", [CURSOR, (10, 5, 60, 20)], ids=["cursor", "clock"])
def test_a_cursor_or_the_clock_is_neither_motion_nor_a_reaction(box):
    assert watch(lambda t: page(40, flicker(box, t))).frame.at == TICK
    dead = watch(lambda t: page(0, flicker(box, t)))
    assert dead.changed is False
    assert dead.frame.at < REACTION + TICK


def test_a_video_costs_the_cap_once():
    first = watch(lambda t: page(40, flicker(VIDEO, t)))
    assert first.frame.at == MOTION_CAP
    known = {"before": first.frame.image, "playing": first.playing}
    assert watch(lambda t: page(0, flicker(VIDEO, t)), **known).frame.at == TICK
    dead = watch(lambda t: page(40, flicker(VIDEO, t)), **known)
    assert (dead.changed, dead.playing) == (False, first.playing)
    assert dead.frame.at < REACTION + TICK


def test_a_spinner_where_a_video_played_is_waited_for():
    first = watch(lambda t: page(40, flicker((10, 200, 260, 400), t)))
    rest = watch(
        lambda t: page(0, flicker(SPINNER, t)) if t < 2 else page(),
        before=first.frame.image,
        playing=first.playing,
    )
    assert rest.frame.image == page()


def test_a_page_with_nothing_at_all_costs_the_cap_once():
    assert watch(lambda t: page(rows=False)).frame.at == LOADING_CAP
    titled = watch(lambda t: page(0, ((20, 40, 90, 60), 0), rows=False), page(rows=False))
    assert titled.frame.at < 1


@pytest.mark.parametrize("marks", [[], [(SPINNER, 150)]], ids=["new-note", "empty-chat"])
def test_an_empty_page_with_a_header_does_not_cost_the_cap(marks):
    title = ((20, 40, 90, 60), 0)
    assert 1 < watch(lambda t: page(0, title, *marks, rows=False)).frame.at < 1.5
    loading = watch(
        lambda t: page(0, title, flicker(SPINNER, t), rows=False) if t < 3 else page(40)
    )
    assert loading.frame.image == page(40)


class FilmStream:
    """A film as a frame stream, on a phone whose captures take 0.6 s."""

    lull, burst = 0.04, 1

    def __init__(self, film):
        self.film, self.now, self.captures = film, 0, []

    def sample(self):
        self.now += 0.02
        for taken, capture in self.captures:
            if self.now >= taken.at + 0.6 and not capture.done():
                capture.set_result(taken)
        return frame(self.film(self.now), self.now)

    def capture(self, spoilt):
        self.captures.append((frame(self.film(self.now), self.now), capture := Future()))
        return capture

    def wait(self, stand_in_after=None):
        (window := Future()).set_result(None)
        settling = Settling(0, frame(page()))
        return StreamWait(self, settling, self.capture, lambda: window, None, stand_in_after).run()

    def captured(self):
        return self.wait()[1].capture.result().image


def test_on_the_stream_a_spinner_that_vanishes_is_not_in_the_capture():
    stream = FilmStream(lambda t: page(40, *[flicker(SPINNER, t)] * (t < 1.5)))
    assert stream.captured() == page(40)
    assert len(stream.captures) <= 3


def test_on_the_stream_a_countdown_spoils_only_one_capture():
    stream = FilmStream(lambda t: page(40, ((230, 100, 250, 108), int(t * 2) * 70)))
    stream.captured()
    assert len(stream.captures) == 2


def test_a_slide_that_sticks_half_way_does_not_stand_in_for_a_capture():
    stream = FilmStream(lambda t: page(0 if t < 0.1 else 20 if t < 0.35 else 40))
    rest, _ = stream.wait(stand_in_after=0.1)
    assert rest.frame.image == page(40)
    assert not stream.captures[-1][1].done()


def test_a_brief_hitch_in_a_slide_costs_no_capture():
    stream = FilmStream(lambda t: page(10 if t < 0.05 else 20 if t < 0.13 else 40))
    rest, _ = stream.wait(stand_in_after=0.1)
    assert [taken.image for taken, _ in stream.captures] == [rest.frame.image] == [page(40)]


def test_one_changed_digit_is_a_change():
    assert not frames.same(page(), page(0, ((230, 100, 234, 108), 0)))
    assert not frames.same(page(), page().rotate(90, expand=True))
