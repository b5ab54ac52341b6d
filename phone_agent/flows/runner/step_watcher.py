"""How a flow's step waits: it looks until the screen shows what it needs."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.core.errors import Failed
from phone_agent.core.protocols import Grant
from phone_agent.core.screen import for_people
from phone_agent.engine.session import Session
from phone_agent.flows.format.targets import Condition, Target
from phone_agent.flows.runner.targets import TargetSearch
from phone_agent.language import sentences, tr
from phone_agent.perception.frames import same
from phone_agent.perception.observation import Observation

LOOKS_A_SECOND = 10
STILL = 0.5  # seconds without motion, after which an animation has ended
_UNTRUE = re.compile(r"|false|null|undefined|[-+]?(0+\.?0*|\.0+)")

_Found = TypeVar("_Found")


class StepWatcher:
    """The steps that only look. `timeout` is how long each of its waits may be."""

    def __init__(
        self,
        session: Session,
        task: str,
        grants: Sequence[Grant],
        timeout: float,
        as_maestro: bool = False,
    ) -> None:
        self.session, self.timeout, self.as_maestro = session, timeout, as_maestro
        self.loop = session.loop(task, grants=grants)
        self.searched: Observation | None = None
        """The last screen on which a target was sought."""

    def holds(self, condition: Condition, wait: float = 0) -> bool:
        """Whether it holds now, or comes to within `wait` seconds."""
        if condition.value is not None and _UNTRUE.fullmatch(condition.value.strip().lower()):
            return False
        see, not_see = condition.see, condition.not_see
        if not see and not not_see:
            return True
        for seen in self._looks(wait):
            shown = not see or self._search(seen, see).shows()
            if shown and (not not_see or self._search(seen, not_see).lacks()):
                return True
        for target in filter(None, (see, not_see)):
            if not (search := self._search(seen, target)).shows() and (why := search.blind()):
                raise Failed(
                    tr(
                        "It is not known whether {target} is on the screen. {why}",
                        target=target,
                        why=why,
                    )
                )
        return False

    def see(self, target: Target) -> None:
        self._wait_for(target, TargetSearch.shows)

    def not_see(self, target: Target) -> None:
        for seen in self._looks():
            if (search := self._search(seen, target)).lacks():
                return
        still = tr(
            "{target} was still on the screen after {seconds:g} s.",
            target=target,
            seconds=self.timeout,
        )
        unsure = tr("It is not sure that {target} is absent.", target=target)
        raise Failed(still if search.shows() else sentences(unsure, search.why_not()))

    def settle(self) -> None:
        last, since = None, 0.0
        for seen in self._looks():
            if last is None or not same(last, seen.screen.image):
                last, since = seen.screen.image, time.monotonic()
            elif time.monotonic() - since >= STILL:
                return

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
        where = tr(" in {app}", app=for_people(seen.screen.app)) if seen.screen.app else ""
        missing = tr(
            "{target} was not found{where} within {seconds:g} s.",
            target=target,
            where=where,
            seconds=self.timeout,
        )
        raise Failed(sentences(missing, search.why_not()))

    def _looks(self, seconds: float | None = None) -> Iterator[Observation]:
        """The last look starts after the deadline, so a slow computer does not shorten a wait."""
        deadline = time.monotonic() + (self.timeout if seconds is None else seconds)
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
        self.searched, written = seen, target.model_dump(exclude_defaults=True)
        if (plain := self._with_secrets(written)) == written:
            return TargetSearch(seen.view, target, as_maestro=self.as_maestro)
        view, target = seen.unmasked_view, type(target).model_validate(plain)
        return TargetSearch(view, target, unmasked=True, as_maestro=self.as_maestro)

    def _with_secrets(self, data: Any, key: str = "") -> Any:
        fill = self.session.secrets.fill
        if isinstance(data, dict):
            return {name: self._with_secrets(item, name) for name, item in data.items()}
        if isinstance(data, list):
            return list(map(self._with_secrets, data))
        if key == "pattern":
            return SECRET.sub(lambda secret: re.escape(fill(secret[0])), data)
        return fill(data) if isinstance(data, str) and key not in ("id", "id_pattern") else data
