"""The two pages that a link opens with no token: one question, and one report.

Chat apps fetch the links that they show, so a GET never changes anything.
"""

import math
import time
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qs

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from phone_agent.language import in_lang, tr
from phone_agent.server.api.questions import LONGEST_TEXT, give_answer, picture_of
from phone_agent.server.api.runs import report_of
from phone_agent.server.console import Console, TheConsole
from phone_agent.server.errors import HttpError
from phone_agent.server.views import QuestionInfo

router = APIRouter()
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
)


@router.api_route("/q/{secret}", methods=["GET", "HEAD"])
def show_question(secret: str, console: TheConsole) -> Response:
    if not (found := console.linked_question(secret)):
        return _page(console, "gone")
    return _page(console, "open", found[1], secret)


@router.get("/q/{secret}/picture")
def show_picture(secret: str, console: TheConsole) -> Response:
    if not (found := console.linked_question(secret)):
        raise _gone()
    return picture_of(found[0])


@router.post("/q/{secret}")
async def take_answer(secret: str, request: Request, console: TheConsole) -> Response:
    form = parse_qs((await request.body()).decode(errors="replace"))
    return await run_in_threadpool(_answer, console, secret, form)


@router.get("/report/{id}/{expires}/{signature}")
def show_report(
    id: str, expires: int, signature: str, console: TheConsole, lang: Literal["cn", "en"] = "en"
) -> Response:
    if time.time() > expires or not console.access.has_signed(f"report {id} {expires}", signature):
        raise _gone()
    return report_of(console, id, lang)


def _answer(console: Console, secret: str, form: dict[str, list[str]]) -> Response:
    """Anything but a plain yes or no shows the question again."""
    if not (found := console.linked_question(secret)):
        return _page(console, "gone")
    question, button = found[1], form.get("answer")
    words = form.get("text", [""])[0].strip() if question.form != "confirm" else ""
    will_do = len(words) <= LONGEST_TEXT and (words or question.form != "choose")
    if button != ["no"] and not (button == ["yes"] and will_do):
        return _page(console, "open", question, secret, code=400)
    answer = button == ["yes"] and (words or True)
    if not give_answer(*found, answer):
        return _page(console, "gone")
    return _page(console, "yes" if answer is True else "answered" if answer else "no")


def _page(
    console: Console,
    state: Literal["open", "yes", "no", "answered", "gone"],
    question: QuestionInfo | None = None,
    secret: str = "",
    code: int = 200,
) -> Response:
    lang = console.lang
    if question:
        picture = question.picture and f"/q/{secret}/picture"
        texts = {name: in_lang(getattr(question, name), lang) for name in ("text", "task")}
        question = question.model_copy(update={"picture": picture, **texts})
    minutes = math.ceil((question.expires - time.time()) / 60) if question else 0
    template = _TEMPLATES.get_template("question.html")
    html = template.render(lang=lang, state=state, question=question, minutes=minutes)
    return HTMLResponse(html.encode(errors="replace"), 410 if state == "gone" else code)


def _gone() -> HttpError:
    return HttpError(410, tr("This link has expired."))
