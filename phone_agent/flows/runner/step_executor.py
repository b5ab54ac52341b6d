"""What each kind of step does on the phone. It acts through the loop."""

import shlex
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from PIL.Image import Image
from pydantic import BaseModel

from phone_agent import actions
from phone_agent.config.prompts import render
from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.core.errors import Failed, Refused
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import HOME, WHOLE
from phone_agent.flows.format.steps import Picture, StoredPicture, Stroke
from phone_agent.flows.format.targets import FarTarget, Target
from phone_agent.flows.reading import read_values
from phone_agent.flows.runner import pictures
from phone_agent.flows.runner.placing import point_in
from phone_agent.flows.runner.step_watcher import StepWatcher
from phone_agent.flows.runner.targets import TargetSearch
from phone_agent.language import tr
from phone_agent.perception.observation import Observation
from phone_agent.records import Notice

TRIES = 3

# The finger keeps clear of the edges, where a swipe is a system gesture.
SWIPES = {
    "up": actions.Swipe(start=(500, 700), end=(500, 300)),
    "down": actions.Swipe(start=(500, 300), end=(500, 700)),
    "left": actions.Swipe(start=(850, 500), end=(150, 500)),
    "right": actions.Swipe(start=(150, 500), end=(850, 500)),
}
_OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}


class ClaimCheck(BaseModel):
    """The model's answer to a `check` step."""

    reason: str
    holds: bool


class StepExecutor(StepWatcher):
    """Does one step of a flow on the phone."""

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
