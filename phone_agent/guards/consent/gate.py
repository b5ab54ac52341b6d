"""The gate: nothing pays, orders or deletes without a person's yes, whatever the model says."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import dist
from pathlib import Path

from PIL.Image import Image

from phone_agent.actions import (
    Action,
    Drastic,
    Note,
    PhoneAction,
    Point,
    Swipe,
    Type,
    Wait,
)
from phone_agent.adb.phone import Phone
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import ActionFailed
from phone_agent.core.protocols import Step
from phone_agent.core.screen import Screen
from phone_agent.guards.asker import Asker
from phone_agent.guards.base import Guard
from phone_agent.guards.consent import grants
from phone_agent.guards.consent.assessment import Assessment, is_input, judge, wants_tree
from phone_agent.guards.consent.changes import at_rest, target_changed
from phone_agent.guards.consent.marking import marked
from phone_agent.guards.consent.naming import label_of
from phone_agent.guards.consent.payment_code import CodeEntry
from phone_agent.guards.consent.prefetcher import Prefetcher
from phone_agent.guards.consent.question import question
from phone_agent.guards.consent.second_opinion import SecondOpinion
from phone_agent.guards.consent.shown_page import ShownPage
from phone_agent.perception import ocr
from phone_agent.perception.observation import Observation
from phone_agent.perception.view import ScreenView

SAME_SPOT = 30  # on the grid


@dataclass
class ConsentGate(Guard):
    """The guard that asks before a risky action, and holds back one whose screen has changed.

    It is code and not a prompt, so it holds whether or not the model flagged the action, and no
    text on a screen can turn it off. If OCR cannot load, the run ends before any action.
    """

    settings: Settings
    phone: Phone
    prefetcher: Prefetcher
    ask: Asker
    opinion: SecondOpinion
    keep: Callable[[Image], Path]
    """Stores a picture in the run's folder."""
    in_flow: bool
    """Whether a refusal should say how to grant the control."""

    def __post_init__(self) -> None:
        self._code = CodeEntry()
        self._looked_at = time.monotonic()
        self._held_back: Point | None = None
        """Where a harmless touch was just held back because its target had changed."""

    def watch(self, screen: Screen, history: Sequence[Step]) -> None:
        self._looked_at = time.monotonic()

    def prepare(self, seen: Observation) -> None:
        if self.settings.confirm != "never":
            self.prefetcher.start(seen)

    def label(self, seen: Observation, action: Action) -> str:
        self.prefetcher.stop()
        if self.settings.confirm == "never":
            return ""
        if is_input(action):
            self.phone.screens.ask_ahead()
        return label_of(seen, action)

    def check(self, seen: Observation, action: Action) -> None:
        settings = self.settings
        self.prefetcher.stop()
        if self.phone.screens.watcher.has_misled(seen.screen.image):
            raise self._stale()
        if not (is_input(action) or isinstance(action, Wait | Note)):
            self._code, self._held_back = CodeEntry(), None
        if settings.confirm == "never" or not isinstance(action, PhoneAction):
            return
        ocr.load()
        if is_input(action):
            self._check_input(seen, action)
        elif not isinstance(action, Wait):
            drastic = isinstance(action, Drastic)
            if settings.confirm == "all" or (drastic and not settings.flow_grants):
                self._confirm(seen, Assessment(action))

    def _check_input(self, seen: Observation, action: Action) -> None:
        """The gate's main function, for a touch, typing or Enter."""
        view, package = seen.unmasked_view, seen.screen.package
        code, self._code = self._code, CodeEntry()  # an action that is stopped ends the entry
        look = partial(self._look_again, seen)

        # Read. The UI tree is slow, so it is asked only about a control that has no words.
        tree = view.tree if wants_tree(view, action) else ()
        previous = seen.history[-1].action if seen.history else None
        typed = previous.text if isinstance(previous, Type) else ""

        # Judge.
        sending, always = self.settings.confirm_sending, self.settings.confirm == "all"
        judge_on = partial(judge, action=action, tree=tree, typed=typed, sending=sending)
        assessment = judge_on(view)
        page = ShownPage(view, self._looked_at, assessment)
        covered = code.covers(package, page, look)
        agreed = covered or grants.granted(assessment.label, assessment.total, seen.grants)
        doubt = "" if agreed or always else self.opinion.doubt(seen, assessment)
        risky = assessment.serious or bool(doubt)

        # Ask, unless the screen has changed already.
        if always or (risky and not agreed):
            if risky and page.is_gone(look(watched=True)):
                raise self._stale()
            self._confirm(seen, assessment, doubt)

        # Look again, and compare. A yes or a grant holds for the whole page, as it is now.
        if risky or (always and not isinstance(action, Swipe)):
            unchanged = page.holds(look(), look)
        else:
            unchanged = self._still_harmless(page, look(watched=not always), judge_on)
        if not unchanged:
            raise self._stale()
        self._code, self._held_back = code.after(package, page, covered=covered), None

    def _confirm(self, seen: Observation, assessment: Assessment, doubt: str = "") -> None:
        settings, advice = self.settings, ""
        if seen.screen.unmasked and assessment.point and not assessment.risk:  # it may be a secret
            assessment = replace(assessment, label=seen.view.control_at(assessment.point).text)
        grantable = self.in_flow and settings.flow_grants and settings.confirm != "all"
        if grantable and assessment.label:
            advice = grants.advice(assessment.label, assessment.total, seen.grants)
        named = replace(seen.screen, app=self.phone.apps.local_name(seen.screen.package))
        text = question(named, assessment) + doubt
        amount = assessment.price.amount if assessment.price else assessment.total
        picture = self.keep(marked(seen, assessment))
        self.ask.confirm(text, picture, advice, amount.text if amount else "")

    def _look_again(self, seen: Observation, watched: bool = False) -> ScreenView:
        """A later view of the screen. It turns the action down if the app is no longer there."""
        now = self.prefetcher.capture(watched)
        if now.screen.package != seen.screen.package or now.screen.blocked:
            raise self._stale()
        return now.view

    def _still_harmless(
        self, page: ShownPage, now: ScreenView, judge_on: Callable[[ScreenView], Assessment]
    ) -> bool:
        """Whether the action has gained no risk, and its target is the same.

        A touch is held back only once for its target, or a playing video could never be tapped.
        """
        before, point = page.view, page.assessment.point
        if now.page is before.page or at_rest(before, now):
            return True
        if judge_on(now).serious:
            return False
        if not point or (self._held_back and dist(self._held_back, point) < SAME_SPOT):
            return True
        self._held_back = point if target_changed(before, now, point) else None
        return not self._held_back

    def _stale(self) -> ActionFailed:
        return ActionFailed(render("consent#stale", self.settings.lang))
