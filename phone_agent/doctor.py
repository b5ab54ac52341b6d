"""Checks adb, the phone and the model, and names each fix. Nothing is changed."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from phone_agent.actions import GRID
from phone_agent.adb import doctor as adb
from phone_agent.adb.phone import Phone
from phone_agent.adb.server import Server
from phone_agent.adb.stream_doctor import check_stream
from phone_agent.adb.survey import survey
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Unavailable
from phone_agent.core.screen import Box, Screen
from phone_agent.language import relayed, tr
from phone_agent.model.aim import try_aim
from phone_agent.model.context import ADVICE, SilentContext
from phone_agent.model.messages import Size
from phone_agent.model.models import Models
from phone_agent.perception import ocr
from phone_agent.runs.lock import PhoneLock
from phone_agent.sandbox import SimPhone

USUAL_SCREEN = (1080, 2400)
ROOMY_CONTEXT = 16_384  # tokens
_ON_THE_PHONE = {
    "capture": adb.check_capture,
    "stream": check_stream,
    "touch": adb.check_touch,
    "typing": adb.check_typing,
}


class Diagnosis(NamedTuple):
    """What one check found."""

    check: str
    status: Literal["ok", "warn", "fail", "skip"]
    detail: str


def examine(settings: Settings, aim: bool) -> Iterator[Diagnosis]:
    """With `aim`, it makes one paid call."""
    size = yield from _examine_phone(settings)
    yield from _examine_model(settings, aim, size)


def write_report(
    settings: Settings, found: Iterable[Diagnosis], path: Path, say: Callable[[str], None]
) -> None:
    """Survey the phone, if `examine` found one, and write down what may be made public."""
    checks = {each.check: each.status for each in found if each.check in _ON_THE_PHONE}
    if set(checks.values()) == {"skip"}:
        return say(tr("No report was written, since it needs the phone."))
    say(tr("Timing the phone's answers. Leave its screen on."))
    phone = Phone.find(settings)
    with PhoneLock(settings.home, phone.identity):
        report = survey(phone, checks)
    try:
        path.expanduser().write_text(report.model_dump_json(indent=2) + "\n", "utf-8")
    except OSError as error:
        why = relayed(error.strerror)
        raise BadInput(tr("Cannot write the report {path}: {why}.", path=path, why=why)) from error
    return say(tr("Wrote {path}. It holds nothing personal.", path=path))


def _examine_phone(settings: Settings) -> Generator[Diagnosis, None, Size]:
    """Returns the size of the phone's screen, or a usual one."""
    held: list[tuple[Phone, PhoneLock]] = []

    def find() -> str:
        phone = Phone.find(settings)
        (lock := PhoneLock(settings.home, phone.identity)).take()
        held.append((phone, lock))
        return adb.check_phone(phone)

    yield (server := _run("adb", partial(adb.check_server, Server(settings))))
    if server.status != "fail":
        yield _run("phone", find)
    for name, check in _ON_THE_PHONE.items():
        skipped = Diagnosis(name, "skip", tr("needs the phone"))
        yield _run(name, partial(check, held[0][0])) if held else skipped
    size = USUAL_SCREEN
    for phone, lock in held:
        with suppress(Unavailable):  # the check of the capture has said why
            size = phone.capture().image.size
        lock.release()
    return size


def _examine_model(settings: Settings, aim: bool, size: Size) -> Iterator[Diagnosis]:
    def load_ocr() -> str:
        ocr.load()
        return tr("the text reader loads")

    def reach() -> str:
        models.check()
        return tr(
            "{model} at {url}, dialect {dialect}",
            model=models.name,
            url=models.url,
            dialect=models.dialect.name,
        )

    yield _run("ocr", load_ocr)
    with closing(Models(settings)) as models:
        yield (model := _run("model", reach))
        if aim and model.status != "fail":
            yield _run("aim", partial(_aim, models, settings.lang, size))
        if model.status != "fail" and models.main.context:
            yield _run("context", partial(_context, models.main.context))


def _run(name: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, "ok", check())
    except adb.Doubt as doubt:
        return Diagnosis(name, "warn", str(doubt))
    except Unavailable as failure:
        return Diagnosis(name, "fail", str(failure))


def _context(context: SilentContext) -> str:
    context.learn()
    found = tr("{n:,} tokens", n=context.tokens)
    found += "" if context.known else tr(", if it is Ollama's default")
    if context.tokens < ROOMY_CONTEXT:
        raise adb.Doubt(found + tr(". Images and history will be cut to fit. ") + ADVICE)
    return found


def _aim(models: Models, lang: str, size: Size) -> str:
    """Whether the model can tap a row on a frame of the built-in phone.

    The frame is as large as the user's own screen, since a server may shrink only large ones.
    """
    across, down = sorted(size)
    density = round(160 * min(across / 360, down / 800))
    phone = SimPhone("instant", size=(across, down), density=density)
    phone.open(phone.settings_app.package)
    (x, y), (width, height) = phone.point("Battery"), phone.profile.pixels
    row = phone.view_at(x * width / GRID, y * height / GRID)
    assert row
    target = Box(*phone.to_grid(*row.visible[:2]), *phone.to_grid(*row.visible[2:]))
    screen = Screen(phone.screenshot(), phone.front.package, "Settings")
    aim = try_aim(models, screen, render("phone#aim", lang, label="Battery"), target)
    if not aim.hit:
        raise adb.Doubt(aim.summary)
    return aim.summary
