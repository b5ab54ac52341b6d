"""The handle on a run, which the terminal, the console and Python all hold."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Generator
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from PIL.Image import Image

from phone_agent.actions import Erase, Press, Touch, Type
from phone_agent.adb.link import CutOff
from phone_agent.core.errors import BadInput, Interrupted, PhoneUnavailable
from phone_agent.core.outcome import Answer, Outcome
from phone_agent.core.person import Callbacks, Question
from phone_agent.engine.callbacks import Audience, CallersLoop
from phone_agent.engine.dialogue import POLL, Inbox
from phone_agent.engine.session import RunSpec, Session, run_session
from phone_agent.guards.secrets import Secrets
from phone_agent.language import tr
from phone_agent.records import Asking, Listener, Looked, Notice, Record
from phone_agent.runs.store import new_run_id

ANSWER_WITHIN = 600.0  # seconds
HANG_UP_AFTER = 1.5  # seconds that a stopped run gives a command, a check or a tool that is at work
LONGEST_CORRECTION = 2000

Work = Callable[[Session], Answer]


@dataclass
class _OpenQuestion:
    """A question and, once it has one, its answer."""

    asking: Asking
    reply: futures.Future[object] = field(default_factory=futures.Future)


class Run:
    """A run that goes on in a thread of its own. Any thread may use its handle.

    A question waits for `answer`, or for the spec's person if there is one. After `answer_within`
    seconds it counts as no. Async callbacks run in the event loop that started the run.
    """

    def __init__(
        self, spec: RunSpec, work: Work, answer_within: float | None = ANSWER_WITHIN
    ) -> None:
        self.id = spec.resumed.id if spec.resumed else spec.id or new_run_id()
        """The id for `resume` and `report`. A run that fails to start is not stored."""
        self.task = Secrets(spec.settings).scrub(spec.task)
        self._person = spec.person
        self._answer_within = math.inf if answer_within is None else answer_within
        self._inbox, self._loop = Inbox(), CallersLoop()
        self._audience = Audience(spec.listeners, self._loop, self.stop)
        self._looked_at: Image | None = None
        self._open: _OpenQuestion | None = None
        self._session: Session | None = None
        self._holding = threading.RLock()
        """Held to change or use the two above."""
        self._end: futures.Future[Outcome] = futures.Future()
        self._end.set_running_or_notify_cancel()

        person = Callbacks(self._wait_for_answer, self._wait_for_answer, self._wait_for_answer)
        spec = replace(spec, id=self.id, person=person, listeners=[self._tell])
        spec = replace(spec, inbox=self._inbox, call=self._call_aside)
        threading.Thread(target=self._run, args=[spec, work], name="phone-agent-run").start()

    @property
    def state(self) -> Literal["running", "waiting", "ended"]:
        return "ended" if self._end.done() else "waiting" if self.question else "running"

    @property
    def question(self) -> Asking | None:
        """The question that waits for an answer, if there is one."""
        current = self._open
        return current.asking if current and not current.reply.done() else None

    @property
    def outcome(self) -> Outcome | None:
        """None until the run has ended."""
        if not self._end.done():
            return None
        error = self._end.exception()
        return Outcome.of(error) if error else self._end.result()

    @property
    def records(self) -> list[Record]:
        """The records so far, without their images."""
        return list(self._audience.records)

    @property
    def picture(self) -> Image | None:
        """The newest picture that the run has, with secrets masked. The phone is asked nothing.

        A run that waits for a person takes no capture, so it has one only from its frame stream.
        """
        if not (session := self._session):
            return None
        if session.secrets.are_declared:
            return None if self.question else self._looked_at
        screens = session.phone.screens
        if not self.question:
            return screens.newest()
        frame = screens.watcher.stream.picture()
        return frame.image if frame and screens.watcher.stream.followed else None

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Give a listener the records so far, and each new one. The call returned ends that."""
        return self._audience.join(listener)

    def say(self, text: str) -> bool:
        """Correct the run before its next action. False if it is too late.

        It answers no question. A request for a yes is withdrawn, with the action that it was for.
        """
        text = text.encode(errors="replace").decode().strip()
        if not 0 < len(text) <= LONGEST_CORRECTION:
            raise BadInput(
                tr("A correction is 1 to {most:,} characters long.", most=LONGEST_CORRECTION)
            )
        return self._inbox.put(text)

    def answer(self, question: Asking | str, answer: bool | str | None) -> bool:
        """Answer a question, or the one with this id. False if that one is not open."""
        with self._holding:
            if current := self._if_open(question):
                current.reply.set_result(answer)
            return current is not None

    def act(self, question: Asking | str, action: Touch | Type | Press | Erase) -> bool:
        """Send the person's own touch, text or key. False unless this takeover is open.

        No guard judges it and no record holds it: it is as if they had the phone in their hand.
        """
        with self._holding:
            current = self._if_open(question)
            if not (current and self._session and current.asking.form == "take_over"):
                return False
            self._session.phone.act(action, secret=True)
            return True

    def stop(self) -> None:
        """End the run before its next action. It can be resumed. `wait` gives its outcome."""
        if not self._inbox.stopped.is_set():
            self._inbox.stopped.set()
            timer = threading.Timer(HANG_UP_AFTER, self._hang_up)
            timer.daemon = True
            timer.start()

    def on_end(self, callback: Callable[["Run"], object]) -> None:
        """Call this once the run has ended and the phone is free, or now if that is so."""
        self._end.add_done_callback(lambda _: self._audience.call(callback, self))

    def wait(self, timeout: float | None = None) -> Outcome:
        """The outcome. After `timeout` seconds it raises TimeoutError, and the run goes on.

        A Ctrl-C stops the run, and is raised again once the run is stored.
        """
        self._loop.leave_if_blocked()
        until = time.monotonic() + (math.inf if timeout is None else timeout)
        try:
            while not self._end.done():
                if (left := until - time.monotonic()) <= 0:
                    raise TimeoutError(self.id)
                futures.wait([self._end], min(left, 0.2))  # Windows interrupts no wait
        except KeyboardInterrupt:
            self.stop()
            futures.wait([self._end])
            raise
        self._audience.raise_error()
        return self._end.result()

    def __await__(self) -> Generator[Any, None, Outcome]:
        return self._wait_async().__await__()

    async def _wait_async(self) -> Outcome:
        end = asyncio.wrap_future(self._end)
        try:
            await asyncio.wait([end])
        except asyncio.CancelledError:
            self.stop()
            await asyncio.wait([end])  # so that the phone is free for whatever comes next
            raise
        end.result()
        await self._audience.caught_up()
        self._audience.raise_error()
        return end.result()

    def _run(self, spec: RunSpec, work: Work) -> None:
        try:
            outcome = run_session(spec, partial(self._work, work), catch_interrupt=True)
        except BaseException as error:  # noqa: BLE001 - `wait` raises it again
            self._inbox.take(last=True)
            self._end.set_exception(error)
        else:
            self._inbox.take(last=True)
            self._end.set_result(outcome)

    def _work(self, work: Work, session: Session) -> Answer:
        self._session = session
        try:
            return work(session)
        except (CutOff, PhoneUnavailable):
            if self._inbox.stopped.is_set():  # it was we who hung up
                raise Interrupted from None
            raise
        finally:
            with self._holding:
                self._session = self._open = self._looked_at = None

    def _call_aside(self, function: Callable[[], object], /) -> Any:
        """The run's `Caller`. It uses a thread of its own, which a stopped run leaves behind."""
        result: futures.Future[object] = futures.Future()

        def call() -> None:
            with suppress(futures.InvalidStateError):  # it was left behind
                try:
                    result.set_result(self._loop.resolve(function(), result))
                except BaseException as error:  # noqa: BLE001 - the run raises it again
                    result.set_exception(error)

        threading.Thread(target=call, name="phone-agent-call", daemon=True).start()
        while not (self._inbox.stopped.is_set() or result.done()):
            futures.wait([result], POLL)
        futures.wait([result], HANG_UP_AFTER)
        if result.cancel():
            raise Interrupted
        return result.result()

    def _hang_up(self) -> None:
        with self._holding:
            if self._session:
                self._session.phone.link.hang_up()

    def _if_open(self, question: Asking | str) -> _OpenQuestion | None:
        wanted, asking = question if isinstance(question, str) else question.id, self.question
        return self._open if asking and asking.id == wanted else None

    def _tell(self, record: Record) -> None:
        if isinstance(record, Asking):  # first, so that a listener can answer it
            self._open = _OpenQuestion(record)
        elif isinstance(record, Looked):
            self._looked_at = record.image
        self._audience.tell(record)

    def _wait_for_answer(self, question: str) -> Any:
        """The run's person: whoever answers through this handle."""
        current, session = self._open, self._session
        assert current and session and isinstance(question, Question)
        if self._person and not current.reply.done():
            threading.Thread(target=self._consult, args=[current, question], daemon=True).start()
        until = time.monotonic() + self._answer_within
        try:
            while not futures.wait([current.reply], POLL).done:
                session.dialogue.attend()
                if time.monotonic() > until and self.answer(current.asking, None):
                    text = tr(
                        "Nobody answered within {seconds:g} s, which counts as no.",
                        seconds=self._answer_within,
                    )
                    session.emit(Notice(text=text))
        finally:
            with self._holding:
                current.reply.cancel()
        return current.reply.result()

    def _consult(self, current: _OpenQuestion, question: Question) -> None:
        """Ask the spec's person on the side, so that the run can be stopped meanwhile."""
        try:
            answer = getattr(self._person, current.asking.form)(question)
            self.answer(current.asking, self._loop.resolve(answer, current.reply))
        except futures.CancelledError:
            self.answer(current.asking, None)
        except BaseException as error:  # noqa: BLE001 - the run raises it again
            with self._holding, suppress(futures.InvalidStateError):
                current.reply.set_exception(error)
