"""Makes a person of the callbacks that Open-AutoGLM's scripts pass."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

import numpy as np

from phone_agent.core.person import Callbacks, takeover_answer
from phone_agent.terminal.person import TerminalPerson

Callback = Callable[[str], object]
_YES = ("y", "yes", "是", "好")


def person_of(lang: str, confirm: Callback | None, take_over: Callback | None) -> Callbacks:
    """A person who answers through the callbacks, and at the terminal where there is none.

    Upstream's takeover callbacks return nothing, so nothing means done. Text is read as at the
    terminal.
    """
    terminal = TerminalPerson(lang)
    person = Callbacks(terminal.confirm, terminal.take_over, terminal.choose)
    if confirm:
        person.confirm = lambda question: _is_yes(_awaited(confirm(question)))
    if take_over:
        person.take_over = lambda request: _handed_back(_awaited(take_over(request)))
    return person


def _handed_back(answer: object) -> bool | str:
    return takeover_answer(answer) if isinstance(answer, str) else answer is not False


def _is_yes(answer: object) -> bool:
    """True, 1, or the word for yes that `input` gave. Being truthy is not enough: "n" is."""
    if isinstance(answer, str):
        return answer.strip().lower() in _YES
    return isinstance(answer, Integral | np.bool_) and bool(answer == 1)


def _awaited(answer: object) -> object:
    """What an async callback gives. It gets a thread if this one already runs an event loop."""
    if not inspect.isawaitable(answer):
        return answer
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(_wait_for(answer))
    with ThreadPoolExecutor(1, "callback") as thread:
        return thread.submit(asyncio.run, _wait_for(answer)).result()


async def _wait_for(answer: Awaitable[object]) -> object:
    return await answer
