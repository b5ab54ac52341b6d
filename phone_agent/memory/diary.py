"""Writes a run into the day's page as it goes, and keeps its handoff. No model is called.

An entry's kind says whose words it holds. Only `wanted`, `said` and `answered` are the user's;
the others may quote a screen, so nothing ever takes a preference from them.
"""

import re
from collections import deque
from datetime import date

from phone_agent import records
from phone_agent.actions import Action, Finish, Type
from phone_agent.config.files import device_data
from phone_agent.config.prompts import render
from phone_agent.core.errors import Status
from phone_agent.core.outcome import Outcome
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import HOME
from phone_agent.language import in_lang, tr
from phone_agent.memory import private, words
from phone_agent.memory.pages import Entry, MemoryPage, one_line
from phone_agent.memory.store import Store

USERS_WORDS = ("wanted", "said", "answered")
STARTS = ("wanted", "said", "ran")
ENDINGS = ("worked", "failed", "stopped", "died")
MOST_STUMBLES = 5
LONGEST_ENTRY = 600

_KIND_OF_ANSWER: dict[tuple[str, bool | None], str] = {
    ("confirm", True): "agreed",
    ("confirm", False): "refused",
    ("take_over", True): "helped",
}
_PREFERENCE = re.compile(device_data("memory_words")["preference"], re.IGNORECASE)
_GIVING_UP = re.compile(device_data("memory_words")["giving_up"], re.IGNORECASE)


class Diary:
    """A listener for one run, from its `Started` on."""

    def __init__(self, store: Store, lang: str, started: records.Started) -> None:
        self.run = started.run
        self._store, self._lang, self._mode = store, lang, started.mode
        self._hidden = set[str]()
        self._task = private.hide(started.task)
        self._day = date.today()
        self._app: dict[str, str] = {}
        self._doing = self._thinking = ""
        self._done: deque[str] = deque(maxlen=5)
        self._stumbles: set[str] = set()

    def __call__(self, record: records.Record) -> None:
        self._day = date.fromtimestamp(record.at)
        self.note_credentials(record)
        match record:
            case records.Started():
                self._start()
            case records.Looked():
                if record.changed is False and self._doing and not self._doing.startswith("Wait"):
                    self._stumble(self._say("no_reaction", action=in_lang(self._doing, self._lang)))
                if record.package and record.app != HOME:
                    self._app = {"app": record.app or record.package, "package": record.package}
            case records.Decided(decision=decision):
                self._thinking = self._clean(decision.thinking, 200)
                self._doing = describe(decision.action)
            case records.Intent() if self._doing:
                self._hand_off(
                    tr("Check on the phone whether {action} happened, then:", action=self._doing)
                )
            case records.Result(ok=True) if self._doing:
                self._done.append(
                    f"{in_lang(self._doing, self._lang)} {self._thinking[:60]}".strip()
                )
                self._hand_off(tr("Go on with:"))
            case records.Result(ok=False):
                self._stumble(self._doing + ": " + record.feedback)
            case records.Asked():
                self._asked(record)
            case records.Corrected():
                self._corrected(record.text)
            case records.Ended():
                self._end(record.outcome)

    def note_credentials(self, record: records.Record) -> None:
        """A credential that is once known as one stays out, however it is worded later."""
        match record:
            case records.Started(task=text) | records.Decided(decision=Decision(thinking=text)):
                self._hidden |= private.credentials(text)
            case records.Corrected(text=text):
                self._hidden |= private.credentials(text)
            case records.Asked(form="choose", answer=str(text)):
                whole = len(text.strip()) > 2 and private.is_credential(record.question, text)
                self._hidden |= private.credentials(text) | ({text.strip()} if whole else set())

    def _start(self) -> None:
        if self._mode not in ("task", "plan"):  # a flow or another program worded the task
            self._log("ran", self._task)
        else:
            self._log("said" if _PREFERENCE.search(self._task) else "wanted", self._task)
        self._forget_handoff()
        self._hand_off(tr("Go on with:"))

    def _asked(self, asked: records.Asked) -> None:
        if not isinstance(asked.answer, str):
            self._log(_KIND_OF_ANSWER.get((asked.form, asked.answer), "asked"), asked.question)
        elif asked.form == "confirm":  # an edited plan, which is partly a model's words
            self._log("corrected", asked.answer)
        elif private.is_credential(asked.question, asked.answer):
            self._log("asked", f"{self._clean(asked.question, 300)} → {private.HIDDEN}")
        else:
            self._log("asked", asked.question)
            # "Yes" or "the second" means nothing without the question, which may quote a screen.
            kind = "answered" if words.keywords(asked.answer) else "replied"
            self._log(kind, f"{one_line(self._task, 150)} → {asked.answer}", 0.8)

    def _corrected(self, text: str) -> None:
        """Like an answer, it is the user's own words, and makes sense only beside the task."""
        said = private.HIDDEN if private.is_credential("", text) else text
        kind = "answered" if said == text and words.keywords(text) else "replied"
        self._log(kind, f"{one_line(self._task, 150)} → {said}", 0.8)

    def _stumble(self, text: str) -> None:
        if text not in self._stumbles and len(self._stumbles) < MOST_STUMBLES:
            self._stumbles.add(text)
            self._log("stumbled", text, 0.5)

    def _end(self, outcome: Outcome) -> None:
        failed = outcome.status in (Status.FAILED, Status.LIMIT)
        said = self._clean(outcome.message, 250)
        text = self._say("ending", message=said, thinking=self._thinking, done=self._done)
        cost = "" if outcome.usage.cost is None else f"{outcome.usage.cost:.4f}"
        kind = "worked" if outcome.ok else "failed" if failed else "stopped"
        more = {"steps": str(outcome.steps), "cost": cost}
        if failed and not self._names_a_cause(outcome):
            more["lesson"] = "none"
        self._log(kind, text or outcome.status.value, 0.5, **more)
        if outcome.ok or (self._mode == "flow" and outcome.status is Status.FAILED):
            self._forget_handoff()
        else:
            why = said or outcome.status.label
            self._hand_off(tr("Deal with “{message}”, then:", message=why))

    def _names_a_cause(self, outcome: Outcome) -> bool:
        """Whether a failure says more than that the task was not done. A limit is not the app's."""
        own = words.keywords(_GIVING_UP.sub(" ", f"{outcome.message} {self._thinking}"))
        return outcome.status is Status.FAILED and bool(set(own) - set(words.terms(self._task)))

    def _hand_off(self, next_step: str) -> None:
        """Kept up to date at each step, because a run that is killed writes nothing more."""
        if self._mode == "client":
            return
        page = MemoryPage.new(f"Unfinished run {self.run}")
        parts = {
            "done": "; ".join(self._done) or in_lang(tr("nothing"), self._lang),
            "left": self._task,
            "next": f"{in_lang(next_step, self._lang)} phone-agent resume {self.run}",
        }
        for kind, text in parts.items():
            page.add(Entry(self._clean(text), self.run, self._day, 1.0, kind))
        self._store.write(f"{self._store.handoffs}{self.run}.md", page, durable=False)

    def _forget_handoff(self) -> None:
        with self._store.locked():
            for folder in ("", "mentioned/"):
                name = f"{self._store.handoffs}{folder}{self.run}.md"
                (self._store.root / name).unlink(missing_ok=True)

    def _log(self, kind: str, text: str, confidence: float = 1.0, **more: str) -> None:
        more = self._app | more
        self._store.log(
            Entry(self._clean(text) or "…", self.run, self._day, confidence, kind, more)
        )

    def _clean(self, text: str, limit: int = LONGEST_ENTRY) -> str:
        return one_line(private.hide(in_lang(text, self._lang), self._hidden), limit)

    def _say(self, block: str, **values: object) -> str:
        return render(f"memory#{block}", self._lang, **values)


def describe(action: Action) -> str:
    """What is typed is left out: it may be a password that nobody declared."""
    return (
        ""
        if isinstance(action, Finish)
        else action.verb
        if isinstance(action, Type)
        else str(action)
    )
