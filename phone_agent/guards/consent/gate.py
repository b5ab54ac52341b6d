"""The gate: nothing pays, orders or deletes without a person's yes, whatever the model says."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import dist
from pathlib import Path

from PIL.Image import Image

from phone_agent.actions import (
    Action,
    ClearState,
    Install,
    Note,
    PhoneAction,
    Point,
    SetPermissions,
    Type,
    Wait,
)
from phone_agent.adb.phone import Phone
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import ActionFailed
from phone_agent.guards.asker import Asker
from phone_agent.guards.base import Guard
from phone_agent.guards.consent import grants
from phone_agent.guards.consent.assessment import Assessment, is_input, judge, wants_tree
from phone_agent.guards.consent.changes import at_rest, stakes_changed, target_changed
from phone_agent.guards.consent.marking import marked
from phone_agent.guards.consent.payment_code import CodeEntry
from phone_agent.guards.consent.prefetcher import Capture, Prefetcher
from phone_agent.guards.consent.question import question
from phone_agent.perception import ocr
from phone_agent.perception.observation import Observation
from phone_agent.perception.view import ScreenView

SAME_SPOT = 30  # on the grid
RECENT = 0.5  # seconds; the oldest frame against which a harmless touch may be checked


class ConsentGate(Guard):
    """The guard that asks before a risky action, and holds back one whose screen has changed.

    It is code and not a prompt, so it holds whether or not the model flagged the action, and no
    text on a screen can turn it off. If OCR cannot load, the run ends before any action.
    """

    def __init__(
        self,
        settings: Settings,
        phone: Phone,
        prefetcher: Prefetcher,
        ask: Asker,
        keep: Callable[[Image], Path],
        *,
        in_flow: bool,
    ) -> None:
        """`keep` stores a picture. `in_flow` makes a refusal say how to grant the control."""
        self._keep, self._in_flow = keep, in_flow
        self._settings, self._phone, self._prefetcher, self._ask = settings, phone, prefetcher, ask
        self._code = CodeEntry()
        self._held_back: Point | None = None
        """Where a harmless touch was just held back because its target had changed."""

    def prepare(self, seen: Observation) -> None:
        if self._settings.confirm != "never":
            self._prefetcher.start(seen.unmasked_view)

    def check(self, seen: Observation, action: Action) -> None:
        settings = self._settings
        self._prefetcher.stop()
        if not (is_input(action) or isinstance(action, Wait | Note)):
            self._code, self._held_back = CodeEntry(), None
        if settings.confirm == "never" or not isinstance(action, PhoneAction):
            return
        ocr.load()
        if is_input(action):
            self._check_input(seen, action)
        elif not isinstance(action, Wait):
            drastic = isinstance(action, ClearState | Install | SetPermissions)
            if settings.confirm == "all" or (drastic and not settings.flow_grants):
                self._confirm(seen, Assessment(action))

    def _check_input(self, seen: Observation, action: Action) -> None:
        """The gate's main function, for a touch, typing or Enter."""
        view, package = seen.unmasked_view, seen.screen.package
        code, self._code = self._code, CodeEntry()  # an action that is stopped ends the entry

        # Read. The UI tree is slow, so it is asked only about a control that has no words.
        tree = view.tree if wants_tree(view, action) else ()
        previous = seen.history[-1].action if seen.history else None
        typed = previous.text if isinstance(previous, Type) else ""

        # Judge.
        sending = self._settings.confirm_sending
        judge_on = partial(judge, action=action, tree=tree, typed=typed, sending=sending)
        assessment = judge_on(view)
        granted = grants.granted(assessment.label, assessment.total, seen.grants)
        agreed = granted or code.covers(package, assessment)
        must_ask = self._settings.confirm == "all" or (assessment.serious and not agreed)

        # Ask, unless the screen has changed already.
        if must_ask:
            self._compare(seen, self._prefetcher.capture(view, RECENT), assessment, judge_on)
            self._confirm(seen, assessment)

        # Look again, and compare. For anything but a harmless action, the frame is taken now.
        now = self._prefetcher.capture(view, 0 if must_ask or assessment.serious else RECENT)
        self._compare(seen, now, assessment, judge_on)
        self._code, self._held_back = code.after(package, assessment), None

    def _confirm(self, seen: Observation, assessment: Assessment) -> None:
        if seen.screen.unmasked and assessment.point and not assessment.risk:  # it may be a secret
            assessment = replace(assessment, label=seen.view.control_at(assessment.point).text)
        named = replace(seen.screen, app=self._phone.apps.local_name(seen.screen.package))
        settings, advice = self._settings, ""
        if (
            self._in_flow
            and settings.flow_grants
            and settings.confirm != "all"
            and assessment.label
        ):
            advice = grants.advice(settings.lang, assessment.label, assessment.total, seen.grants)
        picture = self._keep(marked(seen, assessment))
        self._ask.confirm(question(settings.lang, named, assessment), picture, advice)

    def _compare(
        self,
        seen: Observation,
        now: Capture,
        assessment: Assessment,
        judge_on: Callable[[ScreenView], Assessment],
    ) -> None:
        """Turn the action down if its app, its risk, its sums or its target are now others."""
        before, after = seen.unmasked_view, now.view
        if now.screen.package == seen.screen.package and not now.screen.blocked:
            if after.page is before.page or (not assessment.serious and at_rest(before, after)):
                return
            same_stakes = not stakes_changed(assessment, judge_on(after))
            if same_stakes and not self._target_moved(before, after, assessment):
                return
        raise ActionFailed(render("consent#stale", self._settings.lang))

    def _target_moved(self, before: ScreenView, after: ScreenView, assessment: Assessment) -> bool:
        """A harmless touch is held back only once, or a playing video could never be tapped."""
        if (point := assessment.point) is None:
            return False
        if not assessment.serious and self._held_back and dist(self._held_back, point) < SAME_SPOT:
            return False
        moved = target_changed(before, after, point, assessment.dialog)
        self._held_back = point if moved else None
        return moved
