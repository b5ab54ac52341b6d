"""Keeps a run to the apps that the settings allow."""

from phone_agent.actions import (
    Action,
    ClearState,
    Erase,
    KillApp,
    Launch,
    MoveFocus,
    SetPermissions,
    StopApp,
)
from phone_agent.adb.apps import original_of
from phone_agent.adb.phone import Phone
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import ActionFailed, BadInput
from phone_agent.guards.base import Guard
from phone_agent.guards.consent.assessment import is_input
from phone_agent.language import tr
from phone_agent.perception.observation import Observation

PERMISSION_DIALOG = ".permissioncontroller"  # it opens on an allowed app's behalf


class AppRules(Guard):
    """The settings `allow_apps` and `deny_apps`, which hold under `--confirm never` too."""

    def __init__(self, settings: Settings, phone: Phone) -> None:
        self._lang, self._phone = settings.lang, phone
        self._rechecked = settings.confirm != "never"
        self._allowed = {self._package(name, "allow_apps") for name in settings.allow_apps}
        self._denied = {self._package(name, "deny_apps") for name in settings.deny_apps}

    def check(self, seen: Observation, action: Action) -> None:
        """Back, Home and launching an allowed app always work, so there is a way out."""
        if not (self._allowed or self._denied):
            return
        if isinstance(action, Launch | StopApp | KillApp | ClearState | SetPermissions):
            name, find = action.app, self._phone.package_of
            self._require(name, find(name) or find(original_of(name)) or name)
        elif is_input(action) or isinstance(action, Erase | MoveFocus):
            self._require(seen.screen.app, seen.screen.package)
            if not self._rechecked:  # another app may have come to the front since
                self._require("", self._phone.screens.window().package)

    def _require(self, name: str, package: str) -> None:
        listed = package in self._allowed or package.endswith(PERMISSION_DIALOG)
        if not package or package in self._denied or (self._allowed and not listed):
            raise ActionFailed(render("consent#app", self._lang, app=name or package))

    def _package(self, name: str, setting: str) -> str:
        """A misspelt name is refused: it would leave the app that was meant unguarded."""
        if package := self._phone.package_of(name) or ("." in name and name):
            return package
        raise BadInput(
            tr(
                "{setting} names {name!r}, which is not a known app. "
                "Use a name from `phone-agent apps`, or a package name.",
                setting=setting,
                name=name,
            )
        )
