"""A `do:` step: record it, replay it, or let the model take over and mend the recording."""

import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PIL import Image

from phone_agent.actions import Finish, Wait
from phone_agent.core.errors import BadInput, Failed, ModelUnavailable
from phone_agent.core.protocols import Grant, Step
from phone_agent.engine.session import Session
from phone_agent.flows.format.flow import Flow, fill, recordings_folder
from phone_agent.flows.format.steps import DoStep
from phone_agent.flows.reading import read_values
from phone_agent.flows.replay import recording
from phone_agent.flows.replay.page_match import is_same_page
from phone_agent.flows.replay.player import PATIENCE, SOURCE, Lost, Player
from phone_agent.flows.replay.recorder import MoveLog
from phone_agent.flows.replay.recording import Move, Recording
from phone_agent.flows.replay.route import up_to_its_choice
from phone_agent.guards.secrets import Secrets
from phone_agent.language import joined, relayed, tr
from phone_agent.model.decider import ModelDecider
from phone_agent.records import Notice

MOST_ASIDES = 12


def check(flow: Flow, secrets: Secrets) -> None:
    """Refuse a damaged recording now, not after the steps before it."""
    tasks = Counter((part.path, step.do) for part, step in flow.walk() if isinstance(step, DoStep))
    for (path, task), count in tasks.items():
        for nth in range(count):
            recording.load(recording.place(recordings_folder(path), secrets.scrub(task), nth))


def do(
    session: Session,
    task: str,
    params: Mapping[str, str],
    folder: Path,
    *,
    heal: bool,
    mends: list[Callable[[], None]],
    grants: Sequence[Grant] = (),
    nth: int = 0,
    timeout: float | None = None,
    history: Sequence[Step] = (),
) -> Finish:
    """Do the task, whose text still has its `{{names}}`.

    `nth` tells apart the steps of one flow that have the same text. `timeout` is the wait for each
    screen. `history` is what a run that was cut off had done of this step. A mended recording is
    not saved: a call that saves it is added to `mends`.
    """
    task, params = session.secrets.scrub(task), session.secrets.scrub(dict(params))
    folder = recording.place(folder, task, nth)
    stored, log = recording.load(folder), MoveLog.of(session)
    old = stored and up_to_its_choice(stored)
    with session.listening(log):
        steps, lost, replayed = list(history), None, 0
        if old:
            patience = PATIENCE if timeout is None else timeout
            player = Player(old, params, log.see, partial(read_values, session), patience)
            loop = session.loop(fill(task, params), history=steps, grants=grants)
            try:
                if player.resume(history):
                    return loop.run(player)
                if not heal and all(step.source == SOURCE for step in history):
                    raise Failed(tr("What this step had read is gone. Run the flow anew."))
            except Lost as error:
                lost, steps, replayed = error, loop.history, len(log.moves)
                _hand_over(session, lost, heal=heal or str(lost) == old.hand_over)
        loop = session.loop(fill(task, params), history=steps, grants=grants)
        finish = loop.run(ModelDecider(session.models))
    if finish.success and not history:  # a resumed run has seen only part of the task
        new = _mended(old, lost, log, replayed, params) if old and lost else log.cut(task, params)
        if new and old:
            mends.append(partial(_keep, session, new, folder, tr("Mended")))
        elif new:
            _keep(session, new, folder, tr("Saved"))
    return finish


def _keep(session: Session, new: Recording, folder: Path, done: str) -> None:
    """The step is done on the phone, so a folder that cannot be written does not fail it."""
    try:
        recording.save(new, folder)
    except BadInput as error:
        session.emit(Notice(text=tr("{error} The next run needs the model again.", error=error)))
    else:
        session.emit(Notice(text=tr("{done} the recording in {folder}", done=done, folder=folder)))


def _hand_over(session: Session, lost: Lost, *, heal: bool) -> None:
    if not heal:
        raise Failed(
            tr(
                "{lost}\n{screens}\nWith --heal, the model takes over from here.",
                lost=lost,
                screens=_show(session, lost),
            )
        )
    try:
        session.models.check()
    except ModelUnavailable as error:
        raise ModelUnavailable(
            joined("\n", [str(lost), _show(session, lost), str(error)])
        ) from error
    session.emit(Notice(text=tr("The model takes over. {lost}", lost=lost)))


def _show(session: Session, lost: Lost) -> str:
    folder = session.journal.folder
    number = len(list(folder.glob("expected*.png"))) or ""
    expected, actual = folder / f"expected{number}.png", folder / f"actual{number}.png"
    try:
        Image.open(io.BytesIO(lost.expected.picture)).save(expected)
        lost.seen.screen.image.save(actual)
    except OSError as error:
        return tr("The two screens could not be stored: {why}.", why=relayed(error.strerror))
    return tr(
        "Expected screen: {expected}\nActual screen: {actual}", expected=expected, actual=actual
    )


def _mended(
    old: Recording, lost: Lost, log: MoveLog, replayed: int, params: Mapping[str, str]
) -> Recording | None:
    """The recording of this run, which also keeps what the old one knew about pop-ups."""
    by_model = [move for move in log.moves[replayed:] if not isinstance(move.action, Wait)]
    if str(lost) == old.hand_over or (not by_model and not lost.at_the_end):
        return None  # nothing was broken, or there was nothing left to do today
    scenes = [*(move.scene for move in by_model), log.last]
    back = next((i for i, scene in enumerate(scenes) if is_same_page(lost.expected, scene)), 0)
    met = [move for move in log.moves[:replayed] if _is_among(move, old.asides)]
    asides = by_model[:back]
    if any(_is_among(move, old.moves) or move.action.kind in ("type", "ask") for move in asides):
        asides = []
    new = log.cut(old.task, params, leave_out=[move.scene for move in met + asides])
    new.asides = [*asides, *new.asides]
    new.asides += [move for move in old.asides if not _is_among(move, new.asides + new.moves)]
    del new.asides[MOST_ASIDES:]
    return new


def _is_among(move: Move, others: Sequence[Move]) -> bool:
    return any(is_same_page(other.scene, move.scene) for other in others)
