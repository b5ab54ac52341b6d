"""Open questions, their answers, and the person's own input at a takeover."""

from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field, StrictBool, StrictStr

from phone_agent.actions import Append, Erase, LongPress, Press, Swipe, Tap, Type
from phone_agent.core.errors import ActionFailed, BadInput
from phone_agent.language import tr
from phone_agent.server.api.common import JPEG, Localized, RequestBody
from phone_agent.server.console import TheConsole
from phone_agent.server.errors import HttpError
from phone_agent.server.queued_run import QueuedRun
from phone_agent.server.views import QuestionInfo

LONGEST_TEXT = 2000
LONGEST_HOLD = 10  # seconds

router = APIRouter(prefix="/questions", tags=["questions"])
OwnInput = Annotated[
    Tap | LongPress | Swipe | Type | Append | Erase | Press, Body(discriminator="kind")
]


class AnswerBody(RequestBody):
    """True or false; or words, for a choice or on handing the phone back."""

    answer: StrictBool | Annotated[StrictStr, Field(max_length=LONGEST_TEXT)]


class Answered(BaseModel):
    """The question that was answered, and its run."""

    id: str
    run: str


@router.get("", response_model=list[QuestionInfo])
def list_questions(console: TheConsole, respond: Localized) -> Response:
    """The questions that wait for an answer."""
    return respond([question for _, question in console.questions()])


@router.post("/{id}")
def answer_question(id: str, body: AnswerBody, console: TheConsole) -> Answered:
    """Answer a question. Only `true` lets a payment go ahead."""
    queued, question = console.question(id)
    answer = body.answer
    if question.form == "confirm" and isinstance(answer, str):
        raise BadInput(tr("This question takes true or false."))
    if question.form == "choose" and (answer is True or answer == ""):
        raise BadInput(tr("This question takes words, or false."))
    if not give_answer(queued, question, answer):
        raise HttpError(404, tr("That question is not open. It was answered, or it expired."))
    return Answered(id=id, run=question.run)


@router.get("/{id}/picture", response_class=Response, responses=JPEG)
def question_picture(id: str, console: TheConsole) -> Response:
    """The screen, with the control that is asked about marked."""
    return picture_of(console.question(id)[0])


@router.post("/{id}/input", status_code=204)
def send_input(id: str, action: OwnInput, console: TheConsole) -> None:
    """Touch the phone or type on it, during a takeover. Nothing of it is stored or logged."""
    run = console.question(id)[0].run
    size = len(action.text) if isinstance(action, Type) else getattr(action, "count", 0)
    if size > LONGEST_TEXT or getattr(action, "seconds", 0) > LONGEST_HOLD:
        why = tr(
            "An input is at most {most:,} characters, or {seconds} s.",
            most=LONGEST_TEXT,
            seconds=LONGEST_HOLD,
        )
        raise BadInput(why)
    try:
        sent = run and run.act(id, action)
    except ActionFailed as failure:
        raise HttpError(409, str(failure)) from None
    if not sent:
        raise HttpError(409, tr("The phone takes input only during a takeover."))


def give_answer(queued: QueuedRun, question: QuestionInfo, answer: bool | str) -> bool:
    """False if the question has closed meanwhile."""
    declined = question.form == "choose" and answer is False
    return bool(queued.run and queued.run.answer(question.id, None if declined else answer))


def picture_of(queued: QueuedRun) -> Response:
    asking = queued.run and queued.run.question
    if not asking or not asking.picture:
        raise HttpError(404, tr("There is no such picture."))
    return FileResponse(asking.picture, media_type="image/jpeg")
