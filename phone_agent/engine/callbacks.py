"""Calls a run's listeners and its person, which may be `async`. A run itself is not."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from phone_agent.core.errors import Stop
from phone_agent.core.person import Callbacks, Person
from phone_agent.records import Listener, Looked, Record

_Value = TypeVar("_Value")


class Caller(Protocol):
    """Calls code that may be `async`, or may take long and know nothing of a stop."""

    def __call__(self, function: Callable[[], Awaitable[_Value] | _Value], /) -> _Value: ...


def call_here(function: Callable[[], Awaitable[_Value] | _Value], /) -> _Value:
    """The `Caller` of a run with no handle. It is on the caller's thread, which Ctrl-C reaches."""
    value: _Value = awaited(function())
    return value


class CallersLoop:
    """The event loop that a run was started in, if there was one."""

    def __init__(self) -> None:
        self._loop = _running_loop()

    def schedule(self, result: object, after: Future[Any] | None = None) -> Future[object] | None:
        """Have the loop await what a callback gave. None if that is no awaitable, or it cannot."""
        loop = self._loop
        if inspect.isawaitable(result) and loop and loop.is_running():
            return asyncio.run_coroutine_threadsafe(_in_turn(result, after), loop)
        return None

    def resolve(self, result: object, until: Future[Any]) -> Any:
        """What a callback gives. One that runs in the loop is cancelled once `until` is done."""
        if pending := self.schedule(result):
            until.add_done_callback(lambda _: pending.cancel())
            return pending.result()
        return awaited(result)

    def leave_if_blocked(self) -> None:
        """Call before a blocking wait. If that is on the loop's thread, it can run no callback."""
        if _running_loop() is self._loop:
            self._loop = None


class Audience:
    """The listeners of a handle. One that joins late first gets the records that it missed.

    The run does not wait for the caller's loop, which may itself be waiting for the handle. So an
    error of a listener that runs there stops the run, and is raised later.
    """

    def __init__(
        self, listeners: Iterable[Listener], loop: CallersLoop, stop: Callable[[], None]
    ) -> None:
        self.records: list[Record] = []
        """Without their images, which are megabytes each."""
        self._listeners, self._loop, self._stop = list(listeners), loop, stop
        self._lock = threading.RLock()
        self._latest: Future[object] | None = None
        """The latest call in the caller's loop. Each waits for the one before it."""
        self._error: BaseException | None = None

    def join(self, listener: Listener) -> Callable[[], None]:
        def leave() -> None:
            self._listeners = [other for other in self._listeners if other is not listener]

        with self._lock:
            for record in list(self.records):
                self.call(listener, record)
            self._listeners = [*self._listeners, listener]
        return leave

    def tell(self, record: Record) -> None:
        """As on the bus, a listener's `Stop` takes effect once the others have heard the record."""
        stops = []
        with self._lock:
            has_image = isinstance(record, Looked)
            self.records.append(record.model_copy(update={"image": None}) if has_image else record)
            for listener in self._listeners:
                try:
                    self.call(listener, record)
                except Stop as stop:
                    stops.append(stop)
        if stops:
            raise stops[0]

    async def caught_up(self) -> None:
        if self._latest:
            await asyncio.gather(asyncio.wrap_future(self._latest), return_exceptions=True)

    def raise_error(self) -> None:
        if self._error:
            raise self._error

    def call(self, listener: Callable[[_Value], object], news: _Value) -> None:
        result = listener(news)
        if call := self._loop.schedule(result, self._latest):
            self._latest = call
            call.add_done_callback(self._stop_if_failed)
        else:
            awaited(result)

    def _stop_if_failed(self, call: Future[object]) -> None:
        if not call.cancelled() and (error := call.exception()):
            if not isinstance(error, Stop):
                self._error = self._error or error
            self._stop()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def awaited(result: object) -> Any:
    """What a callback gives, async or not. It gets a thread if this one runs an event loop."""
    if not inspect.isawaitable(result):
        return result
    if not _running_loop():
        return asyncio.run(_in_turn(result))
    with ThreadPoolExecutor(1, "phone-agent-callback") as thread:
        return thread.submit(asyncio.run, _in_turn(result)).result()


def blocking(callback: Callable[[Any], object]) -> Callable[[Any], Any]:
    return lambda argument: awaited(callback(argument))


def blocking_person(person: Person) -> Person:
    """A method is looked up only when it is needed, so a person may lack those that are not."""
    return Callbacks(
        lambda question: awaited(person.confirm(question)),
        lambda request: awaited(person.take_over(request)),
        lambda question: awaited(person.choose(question)),
    )


async def _in_turn(result: Awaitable[object], after: Future[Any] | None = None) -> object:
    """The result, which is not begun before `after` is over."""
    if after:
        await asyncio.gather(asyncio.wrap_future(after), return_exceptions=True)
    return await result
