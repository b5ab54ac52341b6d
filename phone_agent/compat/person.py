"""Makes a person of the callbacks that Open-AutoGLM's scripts pass."""

from collections.abc import Callable
from numbers import Integral

import numpy as np

from phone_agent.core.person import Callbacks, takeover_answer
from phone_agent.engine.callbacks import awaited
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
        person.confirm = lambda question: _is_yes(awaited(confirm(question)))
    if take_over:
        person.take_over = lambda request: _handed_back(awaited(take_over(request)))
    return person


def _handed_back(answer: object) -> bool | str:
    return takeover_answer(answer) if isinstance(answer, str) else answer is not False


def _is_yes(answer: object) -> bool:
    """True, 1, or the word for yes that `input` gave. Being truthy is not enough: "n" is."""
    if isinstance(answer, str):
        return answer.strip().lower() in _YES
    return isinstance(answer, Integral | np.bool_) and bool(answer == 1)
