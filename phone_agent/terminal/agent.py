"""An agent that shows its progress in the terminal, and asks the person there."""

import os
import sys
from contextlib import suppress

from phone_agent.agent import Agent
from phone_agent.config.settings import Settings
from phone_agent.terminal.person import TerminalPerson
from phone_agent.terminal.progress import ProgressPrinter


def make_agent(settings: Settings, *, attended: bool = True) -> Agent:
    person = TerminalPerson(settings.lang) if attended else None
    listeners = [] if settings.quiet else [ProgressPrinter()]
    return Agent(settings, person=person, listeners=listeners, catch_interrupt=True)


def can_talk() -> bool:
    """Whether there is a terminal for a prompt. A background job that read it would be paused."""
    if not (os.isatty(0) and os.isatty(2)):
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # There `isatty` is true of NUL too, and the prompt is drawn through stdout's handle.
        mode, get_mode = ctypes.c_ulong(), ctypes.windll.kernel32.GetConsoleMode
        handles = (ctypes.c_void_p(msvcrt.get_osfhandle(stream)) for stream in (0, 1, 2))
        return os.isatty(1) and all(get_mode(one, ctypes.byref(mode)) for one in handles)
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return True
