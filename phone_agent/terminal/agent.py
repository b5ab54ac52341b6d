"""An agent that shows its progress in the terminal, and asks the person there."""

from phone_agent.agent import Agent
from phone_agent.config.settings import Settings
from phone_agent.terminal.person import TerminalPerson
from phone_agent.terminal.progress import ProgressPrinter


def make_agent(settings: Settings, *, attended: bool = True) -> Agent:
    person = TerminalPerson(settings.lang) if attended else None
    listeners = [] if settings.quiet else [ProgressPrinter()]
    return Agent(settings, person=person, listeners=listeners, catch_interrupt=True)
