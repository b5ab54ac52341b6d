"""Lets a person's methods and the listeners be `async` functions. A run itself is not async."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from phone_agent.core.person import Callbacks, Person


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def awaited(result: object) -> Any:
    """What a callback gives, async or not. It gets a thread if this one runs an event loop."""
    if not inspect.isawaitable(result):
        return result
    if not running_loop():
        return asyncio.run(in_turn(result))
    with ThreadPoolExecutor(1, "phone-agent-callback") as thread:
        return thread.submit(asyncio.run, in_turn(result)).result()


def blocking(callback: Callable[[Any], object]) -> Callable[[Any], Any]:
    return lambda argument: awaited(callback(argument))


def blocking_person(person: Person) -> Person:
    """A method is looked up only when it is needed, so a person may lack those that are not."""
    return Callbacks(
        lambda question: awaited(person.confirm(question)),
        lambda request: awaited(person.take_over(request)),
        lambda question: awaited(person.choose(question)),
    )


async def in_turn(result: Awaitable[object], after: Future[Any] | None = None) -> object:
    """The result, which is not begun before `after` is over."""
    if after:
        await asyncio.gather(asyncio.wrap_future(after), return_exceptions=True)
    return await result
