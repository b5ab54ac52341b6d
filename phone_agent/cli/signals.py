"""A request to terminate, or a terminal that hangs up, ends a command as Ctrl-C does."""

import signal

from phone_agent.core.errors import Terminated

_ENDINGS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


def interrupt_on_termination() -> None:
    """A signal that is ignored already, as under `nohup`, stays ignored."""
    for number in _ENDINGS:
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _interrupt)


def _interrupt(*_: object) -> None:
    """Only the first one counts. They often come in pairs, and the phone must be put back."""
    for number in _ENDINGS:
        signal.signal(number, lambda *_: None)
    raise Terminated
