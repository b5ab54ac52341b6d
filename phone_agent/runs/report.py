"""Writes a stored run as one HTML file that needs no network."""

import base64
import io
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from PIL import Image, ImageOps

from phone_agent.config.lang import DEFAULT_LANG, chosen_lang
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Usage
from phone_agent.core.screen import for_people
from phone_agent.language import Phrase, in_lang, relayed, tr
from phone_agent.records import (
    Called,
    Decided,
    Ended,
    FlowStep,
    Intent,
    Looked,
    Record,
    Result,
    Started,
)
from phone_agent.records.tally import Tally
from phone_agent.runs.evidence import Evidence
from phone_agent.runs.journal import open_private
from phone_agent.runs.store import StoredRun

ANIMATED_FRAMES = 100  # the last of a run
ANIMATION_SIZE = 520, 520


@dataclass
class ReportPage:
    """One frame, and all that happened while it was the newest."""

    look: Looked
    picture: str
    decided: Decided | None = None
    sent: bool = False
    result: Result | None = None
    calls: list[Called] = field(default_factory=list)
    events: list[Record] = field(default_factory=list)

    @property
    def failed(self) -> str:
        """The step of a flow that failed on this frame, as its file has it."""
        steps = (event for event in self.events if isinstance(event, FlowStep))
        return next((step.label for step in steps if step.state == "failed"), "")

    @property
    def label(self) -> str:
        """The name of the control that was touched."""
        return next((one.label for one in (self.decided, self.result) if one and one.label), "")

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls), Usage())


def write_report(folder: Path, out: Path | None = None, lang: str = "") -> Path:
    """In `lang`, or else the language of the settings, or else the one that the run was given."""
    run, out = StoredRun(folder), out or folder / "report.html"
    pages, stopped = _pages(run), run.state != "done"
    failing = [index for index, page in enumerate(pages) if page.failed] or [len(pages)]
    is_test = run.started.mode in ("flow", "client")
    lang = chosen_lang(lang, str(run.started.settings.get("lang", DEFAULT_LANG)))
    html = template("report.html", lang).render(
        run=run,
        for_people=for_people,
        records=run.records,
        pages=pages,
        first=failing[-1] if stopped else 0,
        evidence=Evidence.of(run.folder) if stopped else Evidence(),
        animation=_animation(pages) if stopped and is_test else "",
        expected=_expected(run),
        picture=partial(_picture, run.folder),
        tally=Tally(run.records),
        date=time.strftime("%Y-%m-%d %H:%M", time.localtime(run.records[0].at)),
    )
    try:
        with open_private(out, "wb") as file:
            file.write(html.encode())
    except OSError as error:
        raise BadInput(
            tr("Cannot write {path}: {why}.", path=out, why=relayed(error.strerror))
        ) from error
    return out


def template(name: str, lang: str) -> Template:
    """A page's template, which can call `tr` and shows each phrase in this language."""

    def shown(value: object) -> object:
        return in_lang(value, lang) if isinstance(str(value), Phrase) else value

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=shown,
    )
    return templates.get_template(
        name, globals={"tr": tr, "relayed": relayed, "html_lang": "zh-CN" if lang == "cn" else "en"}
    )


def _animation(pages: list[ReportPage]) -> str:
    """The stored frames, whose secrets are masked, as one looping picture."""
    frames: list[Image.Image] = []
    for page in pages[-ANIMATED_FRAMES:]:
        with suppress(OSError), Image.open(io.BytesIO(base64.b64decode(page.picture))) as frame:
            size = frames[0].size if frames else ImageOps.contain(frame, ANIMATION_SIZE).size
            frames.append(ImageOps.pad(frame, size))
    if not frames:
        return ""
    times, file = [700] * (len(frames) - 1) + [2500], io.BytesIO()
    frames[0].save(file, "WEBP", save_all=True, append_images=frames[1:], duration=times, method=0)
    return base64.b64encode(file.getvalue()).decode()


def _pages(run: StoredRun) -> list[ReportPage]:
    pages: list[ReportPage] = []
    early: list[Record] = []
    for record in run.records:
        if isinstance(record, Looked):
            if pages and not (pages[-1].decided or pages[-1].calls or pages[-1].failed):
                early = pages.pop().events  # a wait for a screen: only its end is shown
            pages.append(ReportPage(record, _picture(run.folder, record.frame), events=early))
            early = []
        elif pages:
            _add(pages, record)
        elif not isinstance(record, Started):
            early.append(record)
    return pages


def _add(pages: list[ReportPage], record: Record) -> None:
    page = pages[-1]
    match record:
        case Decided() if page.decided:  # a second action on the same look
            pages.append(ReportPage(page.look, page.picture, record))
        case Decided():
            page.decided = record
        case Intent():
            page.sent = True
        case Result():
            page.result = record
        case Called():
            page.calls.append(record)
        case _ if not isinstance(record, Ended):
            page.events.append(record)


def _expected(run: StoredRun) -> str:
    """The screen that a lost replay waited for, if that is how the run ended."""
    named = run.outcome and re.search(r"expected\d*\.png", run.outcome.message)
    return _picture(run.folder, named[0]) if named else ""


def _picture(folder: Path, frame: str) -> str:
    path = folder / Path(frame).name
    return base64.b64encode(path.read_bytes()).decode() if path.is_file() else ""
