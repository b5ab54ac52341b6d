"""A task's run with routes: follow one if it fits, and afterwards keep, mend or drop it."""

import shutil
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from phone_agent.actions import Finish
from phone_agent.core.errors import BadInput, Failed, LimitReached, Stop, Unavailable
from phone_agent.core.protocols import Step
from phone_agent.engine.session import Session
from phone_agent.language import tr
from phone_agent.memory import private
from phone_agent.memory.recall import Retriever
from phone_agent.memory.store import Store
from phone_agent.records import Notice
from phone_agent.routes import sentences
from phone_agent.routes.keeping import route_of, stands_alone
from phone_agent.routes.store import RememberedRoute, Routes
from phone_agent.routes.trail import PictureCopier
from phone_agent.runs.store import StoredRun

if TYPE_CHECKING:
    from phone_agent.routes.following import Follower

MOST_READ = 2  # routes whose screens are read for one task, to learn whether they fit


class _Followed(NamedTuple):
    """The route that a run follows."""

    route: RememberedRoute
    follower: "Follower"
    is_own: bool
    """Whether its task is this one, word for word."""


def carry_out(session: Session, *, fresh: bool) -> tuple[Finish, list[Step]]:
    """`Session.carry_out` for the run's own task. No fault of a route's fails the run."""
    try:
        routes = Routes(session.settings)
    except BadInput:  # the agent's name, of which memory tells
        return session.carry_out(session.task, session.earlier)
    followed = None if fresh or session.earlier else _choose(session, routes)
    draft = session.journal.folder / "route"
    try:
        with closing(PictureCopier(draft)) as copier, session.listening(copier):
            finish, history = _run(session, routes, followed)
        holds = followed and followed.is_own and not followed.follower.needs_mending
        misleads = session.dialogue.corrections or (followed and followed.follower.overshot)
        if finish.success and not holds and not misleads:
            _keep(session, routes, draft)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return finish, history


def _run(session: Session, routes: Routes, followed: _Followed | None) -> tuple[Finish, list[Step]]:
    if not followed:
        return session.carry_out(session.task, session.earlier)
    loop = session.loop(session.task, is_checked=followed.follower.is_checked_twice)
    try:
        finish = loop.run(followed.follower)
    except (Failed, LimitReached):
        _drop(session, routes, followed)
        raise
    if not finish.success or (followed.is_own and followed.follower.needs_mending):
        _drop(session, routes, followed)
    else:
        routes.mark_used(followed.route)
    return finish, loop.history


def _drop(session: Session, routes: Routes, followed: _Followed) -> None:
    """A route is not to blame for a correction, or for another value that it could not find."""
    if (followed.is_own or followed.follower.arrived) and not session.dialogue.corrections:
        with suppress(OSError):
            routes.forget(followed.route.run)


def _keep(session: Session, routes: Routes, draft: Path) -> None:
    try:
        if route := route_of(StoredRun(session.journal.folder), draft, _notes(session)):
            routes.add(route, draft)
    except (Stop, OSError, ValueError) as error:
        lost = tr("The task is done, but its route was not remembered: {why}", why=error)
        session.emit(Notice(text=lost))


def _notes(session: Session) -> list[str]:
    """What memory holds on the task. A route knows nothing of a preference that came after it."""
    by_words = {"embeddings_model": None, "embeddings_base_url": None}
    settings = session.settings.model_copy(update=by_words)
    try:
        return Retriever(settings, Store(settings), lambda text: None).bearing_on(session.task)
    except Stop:  # memory tells of its own faults, and the model then has no notes either
        return []


def _fits_the_conversation(route: RememberedRoute, task: str, before: str) -> bool:
    """A follow-up may mean another app or another "it", unless the task before was of its kind."""
    goes_on_alike = sentences.is_same(route.task, before) or sentences.may_vary(route.task, before)
    return goes_on_alike or stands_alone(task, route.steps)


def _choose(session: Session, routes: Routes) -> _Followed | None:
    """The task's own route, or else one that differs from it by values."""
    task = private.hide(session.task)
    known = [route for route in routes.all() if route.moves < session.settings.max_steps]
    if earlier := session.dialogue.earlier:
        known = [route for route in known if _fits_the_conversation(route, task, earlier[-1].task)]
    own = [route for route in known if sentences.is_same(route.task, task)]
    near = [route for route in known if not own and sentences.may_vary(route.task, task)]
    typed = [route for route in near if sentences.changes(route.task, task, route.typed)]
    by_choice = [route for route in near if not sentences.names_people(route.task)]
    fitting = own or typed or by_choice
    notes = _notes(session) if fitting else []
    for route in [route for route in fitting if route.notes == notes][:MOST_READ]:
        from phone_agent.routes.following import follower_for

        try:
            follower = follower_for(session, route, routes.root / route.run, task)
        except (BadInput, OSError, ValueError):
            with suppress(OSError):
                routes.forget(route.run)  # it is damaged
        except Unavailable:  # no OCR, which a run with no gate can do without
            return None
        else:
            if follower:
                return _Followed(route, follower, bool(own))
    return None
