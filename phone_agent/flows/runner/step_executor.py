"""What each kind of step does on the phone. It waits by looking, and acts through the loop."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel

from phone_agent import actions
from phone_agent.config.prompts import render
from phone_agent.core.errors import Failed
from phone_agent.core.protocols import Decision, Grant
from phone_agent.core.screen import HOME
from phone_agent.engine.session import Session
from phone_agent.flows.format.steps import Condition, FarTarget, Target
from phone_agent.flows.reading import read_values
from phone_agent.flows.runner.targets import TargetSearch
from phone_agent.perception.frames import same
from phone_agent.perception.observation import Observation

LOOKS_A_SECOND = 10
TRIES = 3

# The finger keeps clear of the edges, where a swipe is a system gesture.
SWIPES = {
    "up": actions.Swipe(start=(500, 700), end=(500, 300)),
    "down": actions.Swipe(start=(500, 300), end=(500, 700)),
    "left": actions.Swipe(start=(850, 500), end=(150, 500)),
    "right": actions.Swipe(start=(150, 500), end=(850, 500)),
}
_OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}

_Found = TypeVar("_Found")


class ClaimCheck(BaseModel):
    """The model's answer to a `check` step."""

    reason: str
    holds: bool


class StepExecutor:
    """Does one step of a flow on the phone. `timeout` is how long each of its waits may be."""

    def __init__(
        self, session: Session, task: str, grants: Sequence[Grant], timeout: float
    ) -> None:
        self.session, self.timeout = session, timeout
        self.loop = session.loop(task, grants=grants)

    def holds(self, condition: Condition) -> bool:
        seen, see, not_see = self.loop.observe(), condition.see, condition.not_see
        for target in filter(None, (see, not_see)):
            if not (search := self._search(seen, target)).shows() and (why := search.blind()):
                raise Failed(f"It is not known whether {target} is on the screen. {why}")
        shown = not see or self._search(seen, see).shows()
        return shown and (not not_see or self._search(seen, not_see).lacks())

    def see(self, target: Target) -> None:
        self._wait_for(target, TargetSearch.shows)

    def not_see(self, target: Target) -> None:
        for seen in self._looks():
            if (search := self._search(seen, target)).lacks():
                return
        still = f"{target} was still on the screen after {self.timeout:g} s."
        unsure = f"It is not sure that {target} is absent."
        raise Failed(still if search.shows() else f"{unsure} {search.why_not()}")

    def touch(self, target: Target, kind: type[actions.Tap | actions.LongPress]) -> None:
        """A guard turns a touch down if the screen has moved on, so the target is sought anew."""
        for _ in range(TRIES):
            seen, point = self._wait_for(target, TargetSearch.point)
            if not (problem := self._send(seen, kind(point=point))):
                return
        raise Failed(problem)

    def act(self, action: actions.PhoneAction) -> None:
        """Only typing is tried again, as its field may be on the way."""
        for seen in self._looks_at_changes():
            if not (problem := self._send(seen, action)):
                return
            if not isinstance(action, actions.Type):
                break
        raise Failed(problem)

    def launch(self, app: str) -> None:
        """What else comes up, such as a permission dialog or a login page, may be the app's."""
        phone, seen = self.session.phone, self.loop.observe()
        left = seen.screen.package if seen.screen.package in phone.apps.installed() else None
        for _ in range(TRIES):
            if problem := self._send(seen, actions.Launch(app=app)):
                raise Failed(problem)
            wanted = phone.package_of(app) or left  # a dual app has no package of its own
            for seen in self._looks(1 / TRIES):
                stayed_away = seen.screen.app == HOME or seen.screen.package == left
                if not stayed_away or seen.screen.package in (wanted, ""):
                    return
        raise Failed(f"{app} did not open in {TRIES} tries, or it closed at once.")

    def scroll_until(self, target: FarTarget) -> None:
        deadline, still = time.monotonic() + self.timeout, 0
        for seen in self._looks():
            if (search := self._search(seen, target)).shows():
                return
            still = still + 1 if self.loop.history and seen.screen.changed is False else 0
            if still == 2:  # one more swipe gives a list time to load its next page
                raise Failed(f"The list ended before {target}. {search.why_not()}")
            if time.monotonic() > deadline:
                break
            if problem := self._send(seen, SWIPES[_OPPOSITE[target.direction]]):
                raise Failed(problem)
        raise Failed(f"{target} was not reached within {self.timeout:g} s. {search.why_not()}")

    def check(self, claim: str) -> None:
        """The model is asked again only about a screen that has changed."""
        prompt = render("flows#check", self.session.settings.lang, claim=claim)
        for seen in self._looks_at_changes():
            verdict = self.session.models.ask_for("check", prompt, ClaimCheck, seen.screen.image)
            if verdict.holds:
                return
        raise Failed(f"The model says that this is not so: {verdict.reason}")

    def read(self, wanted: Mapping[str, str]) -> dict[str, str]:
        for seen in self._looks_at_changes():
            found = read_values(self.session, wanted, seen.screen)
            if not (absent := [what for name, what in wanted.items() if name not in found]):
                return found
        raise Failed(f"The model did not find this on the screen: {'; '.join(absent)}")

    def _send(self, seen: Observation, action: actions.PhoneAction) -> str:
        """Gives why the action was not done, if so. One that may have been is never resent."""
        step = self.loop.perform(seen, Decision(action=action, source="flow"))
        if step.ok is None and not self.loop.observe().screen.changed:
            raise Failed(step.feedback)
        return step.feedback if step.ok is False else ""

    def _wait_for(
        self, target: Target, find: Callable[[TargetSearch], _Found | None]
    ) -> tuple[Observation, _Found]:
        """A UI dump takes seconds, so a picture that was searched with its tree is passed over."""
        searched = None
        for seen in self._looks():
            if searched and searched.page is seen.view.page and searched.tree:
                continue
            search, searched = self._search(seen, target), seen.view
            if found := find(search):
                return seen, found
        where = f" in {seen.screen.app}" if seen.screen.app else ""
        missing = f"{target} was not found{where} within {self.timeout:g} s."
        raise Failed(f"{missing} {search.why_not()}")

    def _looks(self, share: float = 1) -> Iterator[Observation]:
        """The last look starts after the deadline, so a slow computer does not shorten a wait."""
        deadline = time.monotonic() + share * self.timeout
        while True:
            began = time.monotonic()
            yield self.loop.observe()
            if began >= deadline:
                return
            time.sleep(max(0, began + 1 / LOOKS_A_SECOND - time.monotonic()))

    def _looks_at_changes(self) -> Iterator[Observation]:
        last = None
        for seen in self._looks():
            if last is None or not same(last.screen.image, seen.screen.image):
                yield (last := seen)

    def _search(self, seen: Observation, target: Target) -> TargetSearch:
        """Only a target that names a secret is sought beneath the masks."""
        text = target.text and self.session.secrets.fill(target.text)
        view = seen.view if text == target.text else seen.unmasked_view
        return TargetSearch(view, target.model_copy(update={"text": text}), view is not seen.view)
