"""The doctor's check of the frame stream. No fault of the stream stops a run."""

import time
from contextlib import suppress

from phone_agent.adb import dumps
from phone_agent.adb.doctor import Doubt
from phone_agent.adb.phone import Phone
from phone_agent.adb.screencap import Frame, NoPicture
from phone_agent.adb.stored import StreamNote, load, phone_file
from phone_agent.adb.stream import FrameStream
from phone_agent.adb.stream_proof import READABLE, STARTING, sizes
from phone_agent.language import tr
from phone_agent.perception import resemblance

SLOW_START = 1.0  # seconds
TRIES = 3  # the screen may move between a frame and its capture
FAULTS = {
    "missing": tr("The stream is missing: this phone's `screenrecord` gives no raw frames."),
    "silent": tr("The stream is silent: `screenrecord` starts, but sends no frame."),
    "late": tr("The stream is late: it does not keep up with the screen."),
    "wrong": tr("The stream is wrong or turned: it does not show what a capture shows."),
}


def check_stream(phone: Phone) -> str:
    if not phone.settings.screen_stream:
        return tr("turned off by `screen_stream`, so runs poll the screen")
    screencap = phone.screens.screencap
    if not dumps.asleep(phone.link.shell("dumpsys power")):
        with suppress(NoPicture):  # the check of the capture has said why
            stream = FrameStream(phone.link, sizes(screencap.frame().image.size), screencap.panel)
            try:
                return _describe(phone, stream, find_fault(phone, stream))
            finally:
                stream.stop()
                stream.thread.join()
    raise Doubt(tr("There is no picture to compare the stream with."))


def find_fault(phone: Phone, stream: FrameStream) -> str:
    """A key of `FAULTS`, or nothing."""
    if not stream.first(STARTING):
        return "missing" if stream.ended else "silent"
    if stream.delay > SLOW_START:
        return "late"
    for _ in range(TRIES):
        first, captured = stream.newest(), phone.screens.screencap.frame()
        if _shows(first, captured) or _shows(stream.newest(), captured):
            return ""
        time.sleep(stream.lull)
    return "wrong"


def _shows(streamed: Frame | None, captured: Frame) -> bool:
    return streamed is not None and resemblance.same(streamed.sketch, captured.sketch)


def _describe(phone: Phone, stream: FrameStream, fault: str) -> str:
    if fault:
        raise Doubt(FAULTS[fault] + tr(" Runs fall back to polling the screen, which is slower."))
    note = load(phone_file(phone.settings.home, phone.identity, "stream"), StreamNote)
    if note.fault in FAULTS:
        fault = FAULTS[note.fault]
        raise Doubt(tr("It starts well, but the last run fell back to polling. {why}", why=fault))
    size = "{}x{}".format(*stream.size)
    found = tr("{size} frames in {seconds:.2f} s, like a capture", size=size, seconds=stream.delay)
    return found + tr("; a model can read them") if min(stream.size) == READABLE else found
