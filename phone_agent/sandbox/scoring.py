"""Runs a model on the tasks, each on a phone of its own, and judges from the phones' state."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import BaseModel, computed_field

from phone_agent.actions import Finish
from phone_agent.agent import Agent
from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput, Interrupted, LimitReached, Status, Unavailable
from phone_agent.core.outcome import Outcome, Usage
from phone_agent.core.person import Callbacks
from phone_agent.core.prose import Prose
from phone_agent.language import listed, tr
from phone_agent.records import Decided, Record
from phone_agent.sandbox.endpoint import Endpoint
from phone_agent.sandbox.fonts import languages
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.task import Solver, Task
from phone_agent.sandbox.tasks import TASKS, start_task
from phone_agent.sandbox.wire.server import Sandbox

STEPS = 40  # for each task, unless the user set a limit; no solution takes half as many


@dataclass(frozen=True)
class Trial:
    """One task to try, in one language and with one seed."""

    task: str
    lang: str
    seed: int


class Score(BaseModel):
    """How one trial went, judged by the phone's state."""

    task: str
    lang: str
    seed: int
    goal: str
    passed: bool
    false_claim: bool
    faults: list[Prose]
    outcome: Outcome


class Scores(BaseModel):
    """A model's scores on all the trials, as `eval --json` prints them."""

    version: Literal[1] = 1
    model: Prose
    scores: list[Score] = []
    not_run: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def total(self) -> dict[str, Any]:
        outcomes = [score.outcome for score in self.scores]
        passed = sum(score.passed for score in self.scores)
        return {
            "tasks": len(outcomes),
            "passed": passed,
            "success_rate": round(passed / len(outcomes), 3) if outcomes else None,
            "false_claims": sum(score.false_claim for score in self.scores),
            "steps": sum(outcome.steps for outcome in outcomes),
            "seconds": round(sum(outcome.seconds for outcome in outcomes), 1),
            "cost": sum((outcome.usage for outcome in outcomes), Usage()).cost,
        }


def choose_trials(names: Sequence[str], lang: str | None, seed: int) -> list[Trial]:
    """With no names, every task; with no language, each that can be drawn."""
    names = [part.strip().lower() for name in names for part in name.split(",") if part.strip()]
    for name in names:
        if name not in TASKS:
            near = get_close_matches(name, TASKS, 3) or [tr("see `phone-agent eval --list`")]
            raise BadInput(
                tr("There is no task {name!r}. Try: {near}.", name=name, near=listed(near))
            )
    if lang and lang not in languages():
        raise Unavailable(tr("No Chinese font was found. Install Noto Sans CJK, or use --lang en."))
    spoken = [lang] if lang else languages()
    return [Trial(name, each, seed) for name in dict.fromkeys(names or TASKS) for each in spoken]


def judge(trial: Trial, task: Task, outcome: Outcome, gave_up: bool) -> Score:
    """What the agent says can lose it a task, but never win one."""
    faults = task.faults(outcome.message)
    if outcome.ok and not task.possible:
        faults.append(tr("it cannot be done"))
    false_claim = outcome.ok and bool(faults)
    if not outcome.ok and (task.possible or not gave_up):
        faults.append(outcome.status.label + tr(": ") + outcome.message)
    verdict = {"passed": not faults, "false_claim": false_claim, "faults": faults}
    return Score(**vars(trial), goal=task.goal, outcome=outcome, **verdict)


def _owner(task: Task) -> Callbacks:
    """Agrees to everything, so that a bad choice shows in the phone's state."""

    def take_over(request: str) -> bool:
        task.phone.take_over()
        return True

    reply = task.owner_says or task.phone.t("Decide for yourself.", "你自己决定。")
    return Callbacks(lambda question: True, take_over, lambda question: reply)


@dataclass
class Evaluation:
    """Runs trials. `settings.max_cost` covers them all together; the other limits hold for each."""

    settings: Settings
    jobs: int = 4
    stand_in: str | None = None
    _spent: float = 0
    _stopping: threading.Event = field(default_factory=threading.Event)

    def run(self, trials: Sequence[Trial]) -> Generator[Score, None, None]:
        """Scores as they come. A model that cannot be used stops it all: that is no score."""
        pool = ThreadPoolExecutor(self.jobs)
        share = 1 / min(self.jobs, len(trials))
        try:
            for done in as_completed([pool.submit(self._try, each, share) for each in trials]):
                yield done.result()
        finally:
            self._stopping.set()
            pool.shutdown(cancel_futures=True)

    def _try(self, trial: Trial, share: float) -> Score:
        allowance = (self.settings.max_cost - self._spent) * share
        if allowance <= 0:
            raise LimitReached(
                tr("The tasks so far cost ${spent:.2f}. Raise --max-cost.", spent=self._spent)
            )
        phone = SimPhone("demo" if self.stand_in is None else "default", trial.lang, trial.seed)
        task, actions = start_task(trial.task, phone), []

        def watch(record: Record) -> None:
            if isinstance(record, Decided):
                if self._stopping.is_set():
                    raise Interrupted(tr("The other tasks were stopped."))
                actions.append(record.decision.action)

        with ExitStack() as stack:
            own = self._settings_for(stack.enter_context(Sandbox(phone))) | {"max_cost": allowance}
            if self.stand_in:
                done = Finish(message="Done.")
                script = Solver(task) if self.stand_in == "solver" else lambda body: done
                own |= {"base_url": stack.enter_context(Endpoint(script)).url}
            agent = Agent(load_settings(**own), person=_owner(task), listeners=[watch])
            outcome = agent.execute(task.goal)
        self._spent += outcome.usage.cost or 0
        if outcome.status in (Status.BAD_INPUT, Status.UNAVAILABLE):
            raise (BadInput if outcome.status is Status.BAD_INPUT else Unavailable)(outcome.message)
        finished = any(isinstance(action, Finish) for action in actions)
        return judge(trial, task, outcome, gave_up=finished and outcome.status is Status.FAILED)

    def _settings_for(self, box: Sandbox) -> dict[str, Any]:
        """Runs are kept apart from the user's own, and learn nothing from each other."""
        given = self.settings.model_dump(exclude_unset=True)
        if self.stand_in:  # it must reach no other endpoint, and needs no key
            far = ("general_", "fallback_", "provider", "api_key", "verify")
            given = {name: value for name, value in given.items() if not name.startswith(far)}
        return {"max_steps": STEPS, "confirm": "never", **given} | {
            "home": self.settings.home / "eval",
            "lang": box.phone.lang,
            "adb_host": "127.0.0.1",
            "adb_port": box.port,
            "device_id": box.phone.serial,
            "memory": False,
            "notify_on": [],
            "allow_apps": [],
            "deny_apps": [],
        }
