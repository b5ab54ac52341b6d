"""Where a plan stands. Records alone change it, so a resumed run stands in the same place."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from phone_agent.planning.replies import StatedFact
from phone_agent.records import Corrected, Record, Started, Thinking
from phone_agent.records.plan import (
    Concluded,
    Finding,
    Learned,
    Planned,
    Reflected,
    RepeatRefused,
    Subtask,
    SubtaskEnded,
    SubtaskStarted,
    ToolUsed,
)

FAILURES_PER_APPROACH = 2


@dataclass
class Attempt:
    """One try at a subtask, with its records and its judgement."""

    subtask: Subtask
    records: list[Record] = field(default_factory=list)
    ended: SubtaskEnded | None = None
    judged: Reflected | None = None
    known: int = 0
    """How many findings there were before it and, if it worked, from it. A failure's are news."""
    outdated: bool = False
    """Whether the person has corrected the goal since it began."""

    @property
    def worked(self) -> bool:
        return self.judged is not None and self.judged.worked


@dataclass
class Plan:
    """The state of a planned run. It is a listener, and changes with each record."""

    goal: str
    frame: Callable[[str], str] = str
    """Sets the goal amid its conversation."""
    simple: bool = False
    waiting: list[Subtask] = field(default_factory=list)
    dropped: list[Subtask] = field(default_factory=list)
    """What was still waiting when the last plan was given up."""
    attempts: list[Attempt] = field(default_factory=list)
    refused: list[RepeatRefused] = field(default_factory=list)
    lookups: list[ToolUsed] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    conclusion: Concluded | None = None
    numbered: int = 0
    progress: int = 0
    failures: int = 0
    """Failed subtasks since the last that helped."""
    stalls: int = 0
    """Subtasks, refusals and lookups in a row that brought the goal no nearer."""

    @property
    def brief(self) -> str:
        """All that was asked, as a model is told it."""
        return self.frame(self.goal)

    @property
    def current(self) -> Attempt | None:
        """The subtask that has started and is not yet judged."""
        return self.attempts[-1] if self.attempts and not self.attempts[-1].judged else None

    @property
    def verdict(self) -> str | None:
        return self.conclusion.verdict if self.conclusion else None

    @property
    def acted(self) -> bool:
        return any(attempt.worked for attempt in self.attempts)

    @property
    def has_results(self) -> bool:
        return self.acted or any(lookup.ok for lookup in self.lookups)

    @property
    def must_change(self) -> bool:
        return self.failures >= FAILURES_PER_APPROACH

    def __call__(self, record: Record) -> None:
        match record:
            case Started():
                self.go_on()
            case Corrected():  # the plan was made for another goal, so the planner has its turn
                self.waiting, self.conclusion, self.stalls, self.progress = [], None, 0, 0
                for attempt in self.attempts:
                    attempt.outdated = True
            case Planned():
                self.simple, self.dropped, self.conclusion = not record.subtasks, [], None
                self._wait_for(record.subtasks)
            case SubtaskStarted():
                self.attempts.append(Attempt(record.subtask))
                self.waiting = self.waiting[1:]
            case SubtaskEnded():
                self.attempts[-1].ended = record
            case Reflected():
                self._judge(record)
            case RepeatRefused():
                self.refused.append(record)
                self.stalls += 1
                self.waiting = self.waiting[1:]
                self._wait_for(record.waiting)
            case ToolUsed():
                self.lookups.append(record)
                self.stalls += record.cached or not record.ok
            case Learned():
                self.findings += record.findings
                self.stalls = 0
            case Concluded():
                self.conclusion = record
            case _ if self.current and not isinstance(record, Thinking):
                # A frame is megabytes, and nothing here looks at one.
                self.current.records.append(record.model_copy(update={"image": None}))

    def go_on(self) -> None:
        """Whoever resumes a run that stalled or gave up wants it to try again."""
        self.stalls = 0
        if self.verdict == "impossible":
            self.conclusion = None

    def number(self, subtasks: Iterable[Subtask]) -> list[Subtask]:
        pairs = enumerate(subtasks, self.numbered + 1)
        return [subtask.model_copy(update={"number": number}) for number, subtask in pairs]

    def news(self, facts: Iterable[tuple[StatedFact, str, int | None]]) -> list[Finding]:
        """Findings for those of the facts, each with its origin and step, that are not known."""
        known = {(finding.text.casefold(), finding.origin) for finding in self.findings}
        new: list[Finding] = []
        for fact, origin, step in facts:
            if (key := (fact.text.casefold(), origin)) not in known:
                known.add(key)
                number = len(self.findings) + len(new) + 1
                said = fact.model_dump(include={"text", "confidence"})
                new.append(Finding(number=number, origin=origin, step=step, **said))
        return new

    def _judge(self, record: Reflected) -> None:
        self.attempts[-1].judged = record
        self.attempts[-1].known = len(self.findings) + len(record.findings) * record.worked
        self.findings += record.findings
        helped = record.progress > self.progress or (record.worked and bool(record.findings))
        self.progress = max(self.progress, record.progress)
        self.stalls = 0 if helped else self.stalls + 1
        self.failures = 0 if helped and record.worked else self.failures + (not record.worked)
        self._wait_for(record.waiting)
        if record.goal_met:
            self.conclusion = Concluded(verdict="met", reason=record.reason)

    def _wait_for(self, subtasks: list[Subtask]) -> None:
        if not subtasks:
            self.dropped = self.waiting or self.dropped
        self.waiting = subtasks
        self.numbered = max([self.numbered, *(subtask.number for subtask in subtasks)])
