"""The gate: nothing pays, orders or deletes without a person's yes, whatever the model says."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import dist

from phone_agent.actions import (
    Action,
    ClearState,
    DoubleTap,
    Install,
    Note,
    PhoneAction,
    Point,
    Press,
    SetPermissions,
    Type,
    Wait,
)
from phone_agent.adb.phone import Phone
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import ActionFailed
from phone_agent.core.protocols import Guard, Observation, Step
from phone_agent.core.screen import Screen
from phone_agent.guards.apps import AppRules
from phone_agent.guards.asker import Asker
from phone_agent.guards.consent.assessment import Assessment, is_input, judge, wants_tree
from phone_agent.guards.consent.changes import at_rest, stakes_changed, target_changed
from phone_agent.guards.consent.prefetcher import Prefetcher
from phone_agent.guards.consent.question import question
from phone_agent.guards.consent.vocabulary import canonical
from phone_agent.perception import amounts, ocr
from phone_agent.perception.reader import ScreenText
from phone_agent.perception.view import ScreenView

SAME_SPOT = 30  # on the grid
CODE_KEYS = 7  # six digits and OK: too few to pay twice with a code of four


class Consent(Guard):
    def __init__(self, settings: Settings, phone: Phone, text: ScreenText, ask: Asker) -> None:
        self._settings, self._phone, self._text, self._ask = settings, phone, text, ask
        self._apps = AppRules(settings, phone)
        self._prefetcher = Prefetcher(phone, text)
        self._code: tuple[str, list[str]] | None = None
        """The app and sums of the payment code being entered: one yes covers its keys and Enter."""
        self._keys_left = 0
        self._restless: Point | None = None
        """Where a harmless touch was just held back. If that spot never rests, the next goes."""

    def __enter__(self) -> "Consent":
        return self

    def __exit__(self, *_: object) -> None:
        self._prefetcher.close()

    def watch(self, screen: Screen, history: Sequence[Step]) -> None:
        if self._settings.confirm != "never":
            self._prefetcher.start(screen)

    def check(self, seen: Observation, action: Action) -> None:
        settings = self._settings
        self._prefetcher.stop()
        self._apps.check(seen.screen, action)
        if not (is_input(action) or isinstance(action, Wait | Note)):
            self._code = self._restless = None
        if settings.confirm == "never" or not isinstance(action, PhoneAction):
            return
        ocr.load()
        if is_input(action):
            self._check_input(seen, action)
        elif not isinstance(action, Wait):
            drastic = isinstance(action, ClearState | Install | SetPermissions)
            if settings.confirm == "all" or (drastic and not settings.flow_grants):
                self._confirm(seen.screen, Assessment(action))

    def _check_input(self, seen: Observation, action: Action) -> None:
        screen, view = seen.screen, self._prefetcher.view(seen.screen)
        previous = seen.history[-1].action if seen.history else None
        judge_on = partial(
            judge,
            action=action,
            tree=self._prefetcher.tree(screen, needed=wants_tree(view, action)),
            typed=previous.text if isinstance(previous, Type) else "",
            sending=self._settings.confirm_sending,
        )
        verdict = judge_on(view)

        def recheck(recent: Screen | None = None) -> None:
            now = recent or self._phone.capture()
            gone = now.package != screen.package or now.blocked
            if gone or changed(self._prefetcher.view(now)):
                raise ActionFailed(render("consent#stale", self._settings.lang))

        def changed(after: ScreenView) -> bool:
            if after is view or (not verdict.serious and at_rest(view, after)):
                return False
            return stakes_changed(verdict, judge_on(after)) or self._moved(view, after, verdict)

        stakes, agreed_stakes, self._code = (screen.package, verdict.amounts), self._code, None
        kind, keys = verdict.risk and verdict.risk.kind, _keys(action)
        keying, enter = kind == "code", isinstance(action, Press)
        same = stakes == agreed_stakes and keys <= self._keys_left
        continues = same and (keying or (enter and kind == "pay"))
        agreed = continues or granted(verdict.label, seen.grants)
        if self._settings.confirm == "all" or (verdict.serious and not agreed):
            recheck(self._prefetcher.recent())
            self._confirm(screen, verdict)
            recheck()
        else:
            recheck(None if verdict.serious else self._prefetcher.recent())
        self._code, self._restless = stakes if keying and not enter else None, None
        self._keys_left = (self._keys_left if continues else CODE_KEYS) - keys

    def _confirm(self, screen: Screen, verdict: Assessment) -> None:
        if screen.unmasked and verdict.point and not verdict.risk:  # its words may be a secret
            masked = ScreenView(self._text.page(screen)).control_at(verdict.point)
            verdict = replace(verdict, label=masked.text)
        named = replace(screen, app=self._phone.apps.local_name(screen.package))
        self._ask.confirm(question(self._settings.lang, named, verdict))

    def _moved(self, before: ScreenView, after: ScreenView, verdict: Assessment) -> bool:
        if (point := verdict.point) is None:
            return False
        if not verdict.serious and self._restless and dist(self._restless, point) < SAME_SPOT:
            return False
        moved = target_changed(before, after, point, verdict.dialog)
        self._restless = point if moved else None
        return moved


def _keys(action: Action) -> int:
    """How many keys of a code the action presses. A secret is taken for a whole code."""
    if isinstance(action, Type):
        return min(len(action.text), CODE_KEYS - 1)
    return 2 if isinstance(action, DoubleTap) else 1


def granted(label: str, grants: Sequence[str]) -> bool:
    """A grant names the control's words, with or without its sum or its count."""

    def words(text: str) -> str:
        return "".join(filter(str.isalpha, canonical(text)))

    def numbers(text: str) -> set[str]:
        return {
            *(amount.text for amount in amounts.find(text)),
            *re.findall(r"\d+(?:[.,]\d+)*", text),
        }

    return any(
        (words(grant) or amounts.find(grant))
        and words(grant) == words(label)
        and numbers(grant) <= numbers(label)
        for grant in grants
    )
