"""Runs a task or a flow on each phone that is named, at the same time.

Agents, runs and outcomes are kept by serial. A lone phone needs no name, so its key is "".
"""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING

from phone_agent.agent import Agent
from phone_agent.config.settings import Settings
from phone_agent.core.outcome import Outcome
from phone_agent.engine.handle import Run
from phone_agent.records import Record
from phone_agent.terminal import plan_view
from phone_agent.terminal.agent import can_talk
from phone_agent.terminal.person import TerminalPerson
from phone_agent.terminal.progress import ProgressPrinter, prefix_for

if TYPE_CHECKING:
    from phone_agent.planning import Edit

TICK = 0.05  # seconds


def agents_for(settings: Settings, serials: Sequence[str] = ()) -> dict[str, Agent]:
    each = {serial: settings.model_copy(update={"device_id": serial}) for serial in serials}
    return {key: Agent(own, answer_within=None) for key, own in (each or {"": settings}).items()}


def run_on_each(
    agents: Mapping[str, Agent], start: Callable[[Agent, "Edit"], Run], *, attended: bool = True
) -> dict[str, Outcome]:
    """Start the runs and follow them, at a prompt if there is a terminal for one."""
    settings = next(iter(agents.values())).settings
    if not can_talk():
        runs = {serial: start(agent, plan_view.edit_plan) for serial, agent in agents.items()}
        return _follow(runs, TerminalPerson(settings.lang) if attended else None, settings.quiet)

    from phone_agent.terminal.live import LiveRun
    from phone_agent.terminal.prompt import line_reader

    with line_reader(settings) as reader:
        live = LiveRun(settings, reader)
        return live.follow({key: start(agent, live.edit_plan) for key, agent in agents.items()})


def _follow(
    runs: Mapping[str, Run], person: TerminalPerson | None, quiet: bool
) -> dict[str, Outcome]:
    """With no prompt, a line of input can only be an answer. Questions come one at a time."""
    records: SimpleQueue[tuple[str, Record]] = SimpleQueue()
    printers = {serial: ProgressPrinter(whole_lines=True, serial=serial) for serial in runs}

    def hear(serial: str, record: Record) -> None:
        if not quiet:
            records.put((serial, record))

    def draw() -> None:
        while not records.empty():
            serial, record = records.get()
            printers[serial](record)

    try:
        for serial, run in runs.items():
            run.listen(partial(hear, serial))
        while any(run.state != "ended" for run in runs.values()):
            time.sleep(TICK)
            for serial, run in runs.items():
                question = run.question
                draw()
                if question:
                    text = prefix_for(serial) + question.question
                    answer = person.ask(question.form, text, question.picture) if person else None
                    run.answer(question, answer)
    except KeyboardInterrupt:
        pass  # each run ends as interrupted
    finally:
        for run in runs.values():
            run.stop()
        outcomes = {serial: run.wait() for serial, run in runs.items()}
    draw()
    return outcomes
