"""What each kind of step does on the phone. It waits by looking, and acts through the loop."""

import re
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from PIL.Image import Image
from pydantic import BaseModel

from phone_agent import actions
from phone_agent.config.prompts import render
from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.core.errors import Failed, Refused
from phone_agent.core.protocols import Decision, Grant
from phone_agent.core.screen import HOME, WHOLE, for_people
from phone_agent.engine.session import Session
from phone_agent.flows.format.steps import Picture, StoredPicture, Stroke
from phone_agent.flows.format.targets import Condition, FarTarget, Target
from phone_agent.flows.reading import read_values
from phone_agent.flows.runner import pictures
from phone_agent.flows.runner.targets import TargetSearch, point_in
from phone_agent.language import sentences, tr
from phone_agent.perception.frames import same
from phone_agent.perception.observation import Observation
from phone_agent.records import Notice

LOOKS_A_SECOND = 10
TRIES = 3
STILL = 0.5  # seconds without motion, after which an animation has ended
_UNTRUE = re.compile(r"|false|null|undefined|[-+]?(0+\.?0*|\.0+)")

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

    def touch(self, target: Target, make: Callable[..., actions.Touch], times: int = 1) -> None:
        """A guard turns a touch down if the screen has moved on, so the target is sought anew."""
        for _ in range(TRIES if times else 0):
            seen, point = self._wait_for(target, lambda search: search.point(self._size))
            if problem := self._send(seen, make(point=point)):
                continue
            for _ in range(times - 1):
                self.act(make(point=point))
            return
        if times:
            raise Failed(problem)

    def swipe(self, stroke: Stroke) -> None:
        def between(start: actions.Point, end: actions.Point) -> actions.Swipe:
            if stroke.duration is None:
                return actions.Swipe(start=start, end=end)
            return actions.TimedSwipe(start=start, end=end, seconds=stroke.duration)

        def onward(point: actions.Point) -> actions.Swipe:
            x, y = point
            ends = {"up": (x, 100), "down": (x, 900), "left": (100, y), "right": (900, y)}
            return between(point, ends[str(stroke.direction)])

        if stroke.origin:
            self.touch(stroke.origin, onward)
        elif stroke.direction:
            self.act(between(SWIPES[stroke.direction].start, SWIPES[stroke.direction].end))
        else:
            self.act(
                between(
                    *(point_in(WHOLE, str(at), self._size) for at in (stroke.start, stroke.end))
                )
            )

    def copy(self, target: Target) -> str:
        found = self._wait_for(target, TargetSearch.node)[1]
        text = self.session.secrets.scrub(found.text or found.description)
        if not text or found.password or SECRET.search(text):
            raise Failed(
                tr(
                    "{target} has no text that can be copied: it is empty, or a secret.",
                    target=target,
                )
            )
        return text

    def screenshot(self, picture: Picture, folder: Path) -> None:
        pictures.write(self._part(self.loop.observe(), picture), folder, picture.file)

    def looks_like(self, picture: StoredPicture, folders: list[Path]) -> None:
        stored = pictures.read(folders, picture.file)
        for seen in self._looks_at_changes():
            shown = self._part(seen, picture)
            if shown.size == stored.size:
                share, marked = pictures.compare(stored, shown)
                if share >= picture.match:
                    return
        if shown.size != stored.size:
            sizes = ["{} x {}".format(*image.size) for image in (stored, shown)]
            raise Failed(
                tr(
                    "{file} has {stored} pixels, and the screen has {shown}.",
                    file=picture.file,
                    stored=sizes[0],
                    shown=sizes[1],
                )
            )
        path = pictures.write(marked, self.session.journal.folder, "difference")
        raise Failed(
            tr(
                "{share:g}% of the pixels are as in {file}, and {needed:g}% must be. "
                "The others are red in {path}.",
                share=int(share * 100) / 100,
                file=picture.file,
                needed=picture.match,
                path=path,
            )
        )

    def settle(self) -> None:
        last, since = None, 0.0
        for seen in self._looks():
            if last is None or not same(last, seen.screen.image):
                last, since = seen.screen.image, time.monotonic()
            elif time.monotonic() - since >= STILL:
                return

    def act(self, action: actions.PhoneAction) -> None:
        """Only typing is tried again, as its field may be on the way."""
        for seen in self._looks_at_changes():
            if not (problem := self._send(seen, action)):
                return
            if not isinstance(action, actions.Type | actions.Erase):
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
            for seen in self._looks(self.timeout / TRIES):
                stayed_away = seen.screen.app == HOME or seen.screen.package == left
                if not stayed_away or seen.screen.package in (wanted, ""):
                    return
        raise Failed(
            tr("{app} did not open in {tries} tries, or it closed at once.", app=app, tries=TRIES)
        )

    def scroll_until(self, target: FarTarget) -> None:
        deadline, still = time.monotonic() + self.timeout, 0
        for seen in self._looks():
            if (search := self._search(seen, target)).shows():
                return self._centre(search, target) if target.centre else None
            still = still + 1 if self.loop.history and seen.screen.changed is False else 0
            if still == 2:  # one more swipe gives a list time to load its next page
                raise Failed(
                    tr("The list ended before {target}. {why}", target=target, why=search.why_not())
                )
            if time.monotonic() > deadline:
                break
            if problem := self._send(seen, SWIPES[_OPPOSITE[target.direction]]):
                raise Failed(problem)
        raise Failed(
            tr(
                "{target} was not reached within {seconds:g} s. {why}",
                target=target,
                seconds=self.timeout,
                why=search.why_not(),
            )
        )

    def _centre(self, search: TargetSearch, target: FarTarget) -> None:
        """The end of a list may keep it from the middle."""
        axis = int(target.direction in ("up", "down"))
        off = (search.pick() or search.matches()[0]).box.centre[axis] - 500
        if abs(off) > 100:
            start, end = ((500, at) if axis else (at, 500) for at in (500 + off / 2, 500 - off / 2))
            self.act(actions.TimedSwipe(start=start, end=end, seconds=1))

    def check(self, claim: str) -> None:
        """The model is asked again only about a screen that has changed."""
        prompt = render("flows#check", self.session.settings.lang, claim=claim)
        for seen in self._looks_at_changes():
            verdict = self.session.models.ask_for("check", prompt, ClaimCheck, seen.screen.image)
            if verdict.holds:
                return
        raise Failed(tr("The model says that this is not so: {reason}", reason=verdict.reason))

    def read(self, wanted: Mapping[str, str]) -> dict[str, str]:
        for seen in self._looks_at_changes():
            found = read_values(self.session, wanted, seen.screen)
            if not (absent := [what for name, what in wanted.items() if name not in found]):
                return found
        raise Failed(
            tr("The model did not find this on the screen: {absent}", absent="; ".join(absent))
        )

    def _send(self, seen: Observation, action: actions.PhoneAction) -> str:
        """Gives why the action was not done, if so. One that may have been is never resent."""
        try:
            step = self.loop.perform(seen, Decision(action=action, source="flow"))
        except Refused as refusal:
            raise Refused(str(refusal) + self._how_to_grant(seen, action)) from None
        if step.ok is None and not self.loop.observe().screen.changed:
            raise Failed(step.feedback)
        if step.ok and step.feedback:  # such as that half of a double tap was held back
            self.session.emit(Notice(text=step.feedback))
        return step.feedback if step.ok is False else ""

    def _how_to_grant(self, seen: Observation, action: actions.PhoneAction) -> str:
        point, settings = getattr(action, "point", None), self.session.settings
        if not point or not settings.flow_grants or settings.confirm == "all":
            return ""
        label = seen.view.control_at(point).text
        hint = tr("To allow it for any sum, with no change to the file, add --grant")
        return "\n" + hint + " " + shlex.quote(label) if label else ""

    @property
    def _size(self) -> tuple[int, int]:
        return self.session.phone.screens.size()

    def _part(self, seen: Observation, picture: Picture) -> Image:
        if not picture.of:
            return seen.screen.image
        seen, found = self._wait_for(picture.of, TargetSearch.node)
        return seen.screen.image.crop(found.box.within(seen.screen.image))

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
