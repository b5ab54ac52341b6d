"""One task or flow on several phones at once."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from queue import SimpleQueue

from phone_agent.agent import Agent
from phone_agent.config.settings import Settings
from phone_agent.core.outcome import Outcome
from phone_agent.engine.handle import Run
from phone_agent.records import Record
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.person import TerminalPerson
from phone_agent.terminal.progress import ProgressPrinter

TICK = 0.05  # seconds


def run_on_each(
    settings: Settings,
    serials: Sequence[str],
    start: Callable[[Agent], Run],
    *,
    attended: bool = True,
    as_json: bool = False,
) -> list[Outcome]:
    """Each phone gets a run of its own. Their questions are put one at a time."""
    records: SimpleQueue[tuple[str, Record]] = SimpleQueue()
    printers = {one: ProgressPrinter(whole_lines=True, prefix=f"[{one}] ") for one in serials}
    person = TerminalPerson(settings.lang) if attended else None
    runs: dict[str, Run] = {}

    def hear(serial: str, record: Record) -> None:
        records.put((serial, record))

    def draw() -> None:
        while not records.empty():
            serial, record = records.get()
            printers[serial](record)

    try:
        for serial in serials:
            own = settings.model_copy(update={"device_id": serial})
            listeners = [] if settings.quiet else [partial(hear, serial)]
            runs[serial] = start(Agent(own, listeners=listeners, answer_within=None))
        while any(run.state != "ended" for run in runs.values()):
            time.sleep(TICK)
            for serial, run in runs.items():
                question = run.question
                draw()
                if question:
                    text = f"[{serial}] {question.question}"
                    answer = person.ask(question.form, text, question.picture) if person else None
                    run.answer(question, answer)
    except KeyboardInterrupt:
        pass  # each run ends as interrupted
    finally:
        for run in runs.values():
            run.stop()
        outcomes = [run.wait() for run in runs.values()]
    draw()
    for serial, outcome in zip(runs, outcomes, strict=True):
        show_outcome(outcome, quiet=settings.quiet, as_json=as_json, serial=serial)
    return outcomes


def exit_code(outcomes: Sequence[Outcome]) -> int:
    """That of the first run that did not succeed."""
    return next((outcome.exit_code for outcome in outcomes if not outcome.ok), 0)
