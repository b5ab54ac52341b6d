"""One Android phone, as the rest of the program sees it: look at it, and act on it."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from phone_agent import actions
from phone_agent.actions import PhoneAction, Touch
from phone_agent.adb import system
from phone_agent.adb.apps import Apps
from phone_agent.adb.keyboard import CODE, Keyboard
from phone_agent.adb.link import CutOff, Link
from phone_agent.adb.screen_source import ScreenSource
from phone_agent.adb.server import Server
from phone_agent.adb.settle import REACTION
from phone_agent.adb.stored import StreamNote, Undo, phone_file, save
from phone_agent.adb.touch import FOCUS_KEYS, KEYS, Rejected, send
from phone_agent.adb.touchscreen import Touchscreen
from phone_agent.adb.watcher import Before
from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import ActionFailed, ActionUnsure, Stop
from phone_agent.core.screen import Screen
from phone_agent.language import in_lang, tr
from phone_agent.records import Listener, Notice

LONGEST_WAIT = 60
SCREEN_TIMEOUT = 30 * 60_000
_SHOWS = (
    Touch
    | actions.Type
    | actions.Press
    | actions.Erase
    | actions.MoveFocus
    | actions.SetMode
    | actions.Rotate
)
_TIMEOUT_SETTING = "system screen_off_timeout"


@dataclass(frozen=True)
class _LastAction:
    """An action whose effect has yet to be looked at."""

    before: Before | None
    at: float
    reaction: float
    screen: Screen | None = None
    """The screen at rest, if the action has already had to wait for it."""


class Phone:
    """One phone. Entering it, as a run does, keeps it awake; leaving it joins its workers."""

    def __init__(self, link: Link, settings: Settings) -> None:
        self.link, self.settings = link, settings
        self._undo = Undo(settings.home, link.identity)
        self.screens, self.apps = ScreenSource(link, settings), Apps(link, settings)
        self.keyboard = Keyboard(link, self.screens, self._undo, settings)
        self.touchscreen = Touchscreen(link, self.screens, settings)
        self._sent: _LastAction | None = None
        self._typed: str | None = None
        self._prepared: list[Future[None]] = []

    @classmethod
    def find(cls, settings: Settings, emit: Listener = lambda record: None) -> "Phone":
        """The phone that the settings name, or else the only one. Nothing on it is touched."""
        return cls(Link.find(Server(settings), settings.device_id, emit), settings)

    @property
    def serial(self) -> str:
        return self.link.serial

    @property
    def identity(self) -> str:
        """The same over USB and Wi-Fi."""
        return self.link.identity

    def __enter__(self) -> "Phone":
        """Undo what a crashed run left, wake the phone, and keep it awake."""
        self.link.patient = self.keyboard.clipboard.watched = True
        if self.settings.screen_stream:
            self.screens.watcher.stream.open()
        self._put_back()
        self.screens.wake()
        timeout = self.link.shell(f"settings get {_TIMEOUT_SETTING}")
        if timeout.isdecimal() and int(timeout) < SCREEN_TIMEOUT:
            self._undo.note(screen_timeout=int(timeout))
            self.link.shell(f"settings put {_TIMEOUT_SETTING} {SCREEN_TIMEOUT}")
        return self

    def __exit__(self, *error: object) -> None:
        self.link.patient = self.keyboard.clipboard.watched = False
        self.screens.watcher.stream.close()
        self.link.join_workers()
        try:
            self._put_back()
            self._note_stream()
        except Stop:
            self.link.emit(
                Notice(text=tr("The phone's settings will be put back on the next run."))
            )

    def look(self) -> Screen:
        """The screen at rest. After an action, it first has time to react."""
        sent, self._sent = self._sent or _LastAction(None, time.monotonic(), 0), None
        if sent.screen and time.monotonic() - sent.at < REACTION:
            return self._named(sent.screen)
        screen = self.screens.wait_until_stable(sent.before, sent.at, sent.reaction)
        self.touchscreen.saw(screen)
        self._prepared = self._prepared or [self.link.workers.submit(self._prepare)]
        return self._named(screen)

    @contextmanager
    def looking_ahead(self) -> Iterator[None]:
        """Look while the caller does work that needs no phone. A `look` soon after is free."""

        def look() -> None:
            with suppress(Stop):  # the next look meets it again
                screen = self.look()
                self._sent = _LastAction(None, time.monotonic(), 0, screen)

        looking = self.link.workers.submit(look)
        yield
        looking.result()

    def capture(self, watched: bool = False) -> Screen:
        """The screen as it is this moment. Any thread may ask."""
        return self._named(self.screens.capture(watched))

    def package_of(self, name: str) -> str | None:
        return self.apps.package_of(name)

    def act(self, action: PhoneAction, *, secret: bool = False) -> None:
        """Send an action, at most once. `look` waits for its effect."""
        if isinstance(action, actions.HideKeyboard):
            return self.act(actions.Press(key="back")) if self.keyboard.shown() else None
        wait(self._prepared)  # so that no worker fills a cache that the action makes stale
        before, screen, lang = self.screens.watcher.before(), None, self.settings.lang
        opens = isinstance(action, actions.Launch | actions.OpenLink)
        self._sent = None
        try:
            if isinstance(action, actions.Append):
                self.keyboard.append(action.text, secret)
            elif isinstance(action, actions.Type):
                screen = self._type(action.text, secret)
            else:
                self._send(action)
        except Rejected as complaint:
            raise ActionFailed(
                render("phone#rejected", lang, why=in_lang(complaint, lang))
            ) from None
        except CutOff:
            self._sent = _LastAction(before, time.monotonic(), REACTION)
            raise ActionUnsure(render("phone#unsure", lang)) from None
        if pause := self._pause(action):
            time.sleep(pause)
            screen = None
        if isinstance(action, _SHOWS) or opens:
            self._sent = _LastAction(before, time.monotonic() - pause, REACTION, screen)
        return None

    def _prepare(self) -> None:
        """Ask what actions will need while the model thinks. Each asks again if this fails."""
        self.apps.installed()
        self.screens.size()
        self.keyboard.adb.installed()
        _ = self.touchscreen.dpi, self.link.sdk
        self.link.workers.submit(self.screens.watcher.tune)

    def _send(self, action: PhoneAction) -> None:
        match action:
            case actions.Launch():
                self.apps.launch(action.app)
            case actions.Press():
                send(self.link, f"input keyevent {KEYS[action.key]}")
            case actions.Wait():
                time.sleep(min(action.seconds, LONGEST_WAIT))
            case actions.StopApp():
                self.apps.stop(action.app)
            case actions.KillApp():
                self.apps.kill(action.app)
            case actions.Erase():
                self.keyboard.erase(action.count)
            case actions.MoveFocus():
                send(self.link, f"input keyevent {FOCUS_KEYS[action.key]}")
            case actions.SetMode():
                system.set_mode(self.link, action.mode, action.on)
            case actions.Rotate():
                system.rotate(self.link, action.orientation)
            case actions.AddMedia():
                system.add_media(self.link, Path(action.path))
            case actions.ClearState():
                self.apps.clear(action.app)
            case actions.Install():
                self.apps.install(Path(action.path))
            case actions.SetPermissions():
                self.apps.set_permissions(action.app, action.permissions)
            case actions.OpenLink():
                self.apps.open_link(action.url)
            case _ if isinstance(action, Touch):
                self.touchscreen.touch(action)

    def _type(self, text: str, secret: bool) -> Screen | None:
        """A changed screen is the quick proof of typing, unless the same text is tried again."""
        before, proof = self.screens.watcher.before(), None
        again, self._typed = text == self._typed and not CODE.fullmatch(text), text

        def seen() -> bool:
            nonlocal proof
            screen = (
                self.screens.wait_until_stable(before, time.monotonic())
                if before and not again
                else None
            )
            proof = screen if screen and screen.changed else None
            return proof is not None

        self.keyboard.type(text, secret, seen)
        return proof

    def _pause(self, action: PhoneAction) -> float:
        """Open-AutoGLM's delay variables."""
        name: str = action.key if isinstance(action, actions.Press) else action.kind
        name = {"type": "text_input", "drag": "swipe"}.get(name, name)
        return getattr(self.settings, f"{name}_delay", None) or 0.0

    def _named(self, screen: Screen) -> Screen:
        return replace(screen, app=self.apps.name_of(screen.package))

    def _note_stream(self) -> None:
        stream = self.screens.watcher.stream
        path = phone_file(self.settings.home, self.identity, "stream")
        if stream.is_given_up and stream.fault:
            save(path, StreamNote(fault=stream.fault))
        elif stream.followed:
            path.unlink(missing_ok=True)

    def _put_back(self) -> None:
        if (timeout := self._undo.owed.screen_timeout) is not None:
            if self.link.shell(f"settings get {_TIMEOUT_SETTING}") == str(SCREEN_TIMEOUT):
                self.link.shell(f"settings put {_TIMEOUT_SETTING} {timeout}")
            self._undo.note(screen_timeout=None)
        self.keyboard.restore()
