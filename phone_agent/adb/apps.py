"""Apps: which are installed, what they are called, and how they are opened and looked after."""

import re
import shlex
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

from phone_agent.adb import dumps
from phone_agent.adb.labels import Labels
from phone_agent.adb.link import Link
from phone_agent.adb.touch import Rejected, check, send
from phone_agent.config.app_names import in_language, names_of
from phone_agent.config.files import device_data
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import ActionFailed
from phone_agent.core.screen import HOME
from phone_agent.language import tr

_ICON = "-c android.intent.category.LAUNCHER"
_LAUNCHER = f"-a android.intent.action.MAIN {_ICON}"
_ROTATION = "system accelerometer_rotation"
_PACKAGE = re.compile(r"[A-Za-z]\w*(\.\w+)+", re.A)
_NEAR = 0.7  # how alike two names must be for one to be offered for the other
_CLONE = re.compile(r"(.+?)(?:分身版?|双开|小号|副本|dual|clone|2)|(?:分身|双开|dual|cloned?)(.+)")


def known_apps() -> dict[str, str]:
    """The names that AutoGLM models were trained on, and their packages."""
    table: dict[str, list[str]] = device_data("apps")["trained"]
    return {name: package for package, names in table.items() for name in names}


def original_of(name: str) -> str:
    """`微信` for `微信分身`. Empty if the name is not that of a second copy."""
    clone = _CLONE.fullmatch(_fold(name))
    return clone[1] or clone[2] if clone else ""


class Apps:
    """The apps on one phone.

    A name is sought among the user's aliases, then package names and the table in
    devices/apps.toml, then the labels in the APKs, which are slow to read, and last as a word that
    only one package has.
    """

    def __init__(self, link: Link, settings: Settings) -> None:
        self._link, self._settings = link, settings
        self.labels = Labels(link, settings.home)
        self._installed: dict[str, str] = {}

    def installed(self, *, afresh: bool = False) -> dict[str, str]:
        """Each package that has an icon, and the activity behind it where the phone says."""
        if afresh or not self._installed:
            listing = self._link.shell(f"cmd package query-activities --brief {_LAUNCHER}")
            self._installed = dumps.activities(listing) or dict.fromkeys(self._packages(), "")
        return self._installed

    def names(self, package: str) -> list[str]:
        """All that an app is called, the name that models know first."""
        own = [alias for alias, target in self._settings.app_aliases.items() if target == package]
        distinct: dict[str, str] = {}
        for name in (*names_of(package), *self.labels.of(package), *own):
            distinct.setdefault(_fold(name), name)
        return list(distinct.values())

    def name_of(self, package: str) -> str:
        """The name of the app in front. An app that no table knows has its label read."""
        if not self.names(package) and package in self.installed():
            self.labels.learn([package])  # or the model would be told `com.tencent.weread`
        return self.local_name(package)

    def trained_name(self, package: str) -> str:
        """The name that Open-AutoGLM gives, in either language."""
        trained: list[str] = device_data("apps")["trained"].get(package, [])
        return trained[0] if trained else self.name_of(package)

    def local_name(self, package: str) -> str:
        """The first short name in the run's language, or else the nearest to that."""
        if not package or re.search(device_data("apps")["launchers"], package):
            return HOME
        names = in_language(self.names(package) or [package], self._settings.lang)
        return min(names, key=lambda name: len(name) > 12)

    def package_of(self, name: str) -> str | None:
        """The installed app of this name, alias or package. Cheap searches come first."""
        aliases = {_fold(alias): to for alias, to in self._settings.app_aliases.items()}
        name = aliases.get(_fold(name), name).strip()
        if not _fold(name):
            return None
        found = self._named(name) or self._named(name, afresh=True)
        if not self._installed:  # a phone that lists no apps at all may still have this one
            return known_apps().get(name)
        if not found and _PACKAGE.fullmatch(name):
            found = next((each for each in self._packages() if each.lower() == name.lower()), None)
        if not found and self.labels.learn([p for p in self.installed() if not self.names(p)]):
            found = self._named(name)
        if not found and self.labels.learn(self.installed()):
            found = self._named(name)
        return found or self._guessed(name)

    def launch(self, name: str) -> str:
        """Open the app as its icon does, and give its package. `微信分身` opens a dual app."""
        user = ""
        if not (package := self.package_of(name)) and (first := original_of(name)):
            package = self._require(first)
            user = f"--user {self._clone_user(package, name)} "
        package = package or self._require(name)
        if not (activity := self.installed().get(package) or self._resolve(package)):
            self._monkey(package, name)
            return package
        try:
            send(self._link, f"am start {user}-n {shlex.quote(activity)} {_LAUNCHER} -f 0x10200000")
        except Rejected:
            self._installed = {}  # it may have been removed, or have changed its icon
            raise
        return package

    def stop(self, name: str) -> None:
        send(self._link, f"am force-stop {self._require(name)}")

    def kill(self, name: str) -> None:
        send(self._link, f"am kill {self._require(name)}")

    def clear(self, name: str) -> None:
        send(self._link, f"pm clear {self._require(name)}")

    def open_link(self, url: str) -> None:
        send(self._link, f"am start -a android.intent.action.VIEW -d {shlex.quote(url)}")

    def install(self, apk: Path) -> None:
        if not apk.is_file():
            raise Rejected(tr("there is no file {path}", path=apk))
        copy = "/data/local/tmp/phone-agent.apk"
        try:
            self._link.push(apk, copy)
            send(self._link, f"pm install -r -t {copy}", 300)
        finally:
            self._installed = {}
            self._link.shell(f"rm -f {copy}")

    def set_permissions(self, name: str, wanted: dict[str, bool]) -> None:
        """A group such as `location` or `all` covers those of its kind that the app asks for."""
        package = self._require(name)
        asked = dumps.runtime_permissions(self._link.shell(f"dumpsys package {package}"))
        for kind, allowed in sorted(wanted.items(), key=lambda item: item[0].lower() != "all"):
            refusals, permissions = [], list(_permissions(kind, asked))
            for permission in permissions:
                verb = "grant" if allowed else "revoke"
                try:
                    send(self._link, f"pm {verb} {package} {shlex.quote(permission)}")
                except Rejected as refusal:
                    refusals.append(refusal)
            if len(refusals) == len(permissions) and kind.lower() != "all":
                raise refusals[0]

    def _packages(self) -> list[str]:
        listing = self._link.shell("pm list packages")
        if dumps.complaint(listing):  # Samsung's Secure Folder is a user that adb may not list
            listing = self._link.shell("pm list packages --user 0")
        return dumps.packages(listing)

    def _named(self, name: str, *, afresh: bool = False) -> str | None:
        installed, wanted = self.installed(afresh=afresh), _fold(name)
        found = [p for p in installed if wanted in map(_fold, [p, *self.names(p)])]
        return min(found, key=lambda package: known_apps().get(name) != package, default=None)

    def _guessed(self, name: str) -> str | None:
        """`Spotify` is com.spotify.music, if no other package has that word."""
        wanted = _fold(name)
        if "." in name or len(wanted) < 3 or wanted in device_data("apps")["common_words"]:
            return None
        found = [package for package in self.installed() if wanted in _words(package)]
        return found[0] if len(found) == 1 else None

    def _require(self, name: str) -> str:
        if package := self.package_of(name):
            return package

        likeness = {package: self._likeness(name, package) for package in self.installed()}
        nearest = sorted(likeness, key=likeness.__getitem__, reverse=True)[:5]
        near = [self.local_name(package) for package in nearest if likeness[package] >= _NEAR]
        raise ActionFailed(render("phone#no_app", self._settings.lang, name=name[:100], near=near))

    def _likeness(self, name: str, package: str) -> float:
        """From 0 to 1. A name that holds the other is near: `美团外卖` and `美团`."""
        wanted = _fold(name[:100])

        def likeness(known: str) -> float:
            short, long = sorted((wanted, known), key=len)
            is_part = short in long and len(short) >= (4 if short.isascii() else 2)
            return max(_NEAR * is_part, SequenceMatcher(None, wanted, known).ratio())

        common = device_data("apps")["common_words"]
        words = [part for part in package.split(".") if part not in common]
        return max(map(likeness, map(_fold, [package, *self.names(package), *words])))

    def _resolve(self, package: str) -> str | None:
        listing = self._link.shell(f"cmd package resolve-activity --brief {_ICON} {package}")
        return dumps.activities(listing).get(package)

    def _monkey(self, package: str, name: str) -> None:
        """For a phone that names no activity. `monkey` turns auto-rotate on, which is undone."""
        rotation = self._link.shell(f"settings get {_ROTATION}")
        try:
            output = self._link.once(f"monkey -p {package} {_ICON} 1")
        finally:
            if rotation == "0":
                self._link.shell(f"settings put {_ROTATION} 0")
        if "No activities found" in output:
            raise ActionFailed(render("phone#no_icon", self._settings.lang, name=name))
        check(self._link, output)

    def _clone_user(self, package: str, name: str) -> int:
        for user in dumps.other_users(self._link.shell("pm list users")):
            listing = self._link.shell(f"pm list packages --user {user} {package}")
            if package in dumps.packages(listing):
                return user
        raise ActionFailed(render("phone#no_clone", self._settings.lang, name=name))


def _permissions(kind: str, asked: list[str]) -> Iterator[str]:
    if kind.lower() == "all":
        yield from asked
    elif "." in kind:
        yield kind
    else:
        group = device_data("apps")["permissions"].get(kind.lower(), [kind.upper()])
        yield from (f"android.permission.{each}" for each in group)


def _words(package: str) -> list[str]:
    """`com.foo.bar` gives foo, bar and foobar."""
    parts = [_fold(part) for part in package.split(".")]
    return [*parts, *(a + b for a, b in pairwise(parts))]


def _fold(name: str) -> str:
    """Without case, width, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
