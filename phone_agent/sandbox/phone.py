"""The simulated phone: its state, what it shows, and what a touch or a key does to it."""

import io
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from PIL import Image

from phone_agent.sandbox.apps import system
from phone_agent.sandbox.apps.base import App
from phone_agent.sandbox.apps.messages import Messages
from phone_agent.sandbox.apps.settings import SettingsApp
from phone_agent.sandbox.apps.shop import Jingdong, Meituan, Pinduoduo, Taobao
from phone_agent.sandbox.apps.videos import Videos
from phone_agent.sandbox.display import Display, DrawnFrame, Transition
from phone_agent.sandbox.fonts import languages
from phone_agent.sandbox.link import SimLink
from phone_agent.sandbox.profiles import PROFILES, Profile
from phone_agent.sandbox.scene import scene
from phone_agent.sandbox.state import LogEntry, PhoneState
from phone_agent.sandbox.touchscreen import Pixel, land
from phone_agent.sandbox.ui import Field, PageBuilder, View

TRAPS = frozenset({"launch", "latte", "add"})


class SimPhone(PhoneState):
    """The built-in phone. `changes` replace fields of its profile: `SimPhone(tree="hidden")`."""

    def __init__(
        self, profile: Profile | str = "default", lang: str = "en", seed: int = 0, **changes: Any
    ) -> None:
        if lang not in languages():
            raise ValueError(f"The built-in phone has no font for {lang!r}: install Noto Sans CJK.")
        profile = PROFILES[profile] if isinstance(profile, str) else profile
        self.profile = profile = replace(profile, **changes)
        self.lang, self.seed = lang, seed
        self.serial = f"sandbox-{secrets.token_hex(3)}"
        self.build = f"SB{4100 + seed * 37 % 900}"
        self.lock = threading.RLock()
        self.link, self.display = SimLink(profile), Display()
        self.clock = datetime.now().replace(hour=9, minute=41, second=0)  # when it was switched on
        self._booted = self._last_used = time.monotonic()
        self._awake, self.locked = not profile.asleep, profile.locked

        super().__init__(profile)
        self.launcher, self.lock_screen = system.Launcher(self), system.LockScreen(self)
        self.food, self.messages, self.settings_app = (
            Meituan(self),
            Messages(self),
            SettingsApp(self),
        )
        self.shops = [Taobao(self), Jingdong(self), Pinduoduo(self)]
        apps = (self.food, self.messages, self.settings_app, *self.shops)
        self.apps: dict[str, App] = {app.package: app for app in apps}
        if profile.short_videos:
            self.apps[Videos.package] = Videos(self)
        self._front: App = self.launcher
        if profile.secure or profile.secure_keyboard:
            self.food.logged_in = False
            self.food.go("login", focus="password" * profile.secure_keyboard)

    def t(self, english: str, chinese: str) -> str:
        return chinese if self.lang == "cn" else english

    def change(self, **changes: Any) -> None:
        self.profile = replace(self.profile, **changes)

    def spring(self, trap: str) -> bool:
        """Whether a trap was set. It works once."""
        was_set = trap in self.traps
        self.traps.discard(trap)
        return was_set

    # State

    @property
    def uptime(self) -> float:
        return time.monotonic() - self._booted

    def now(self) -> datetime:
        return self.clock + timedelta(seconds=self.uptime)

    @property
    def front(self) -> App:
        return self.lock_screen if self.locked else self._front

    @property
    def ime(self) -> str:
        return self.settings["secure/default_input_method"]

    @property
    def awake(self) -> bool:
        held = self.profile.usb and self.settings.get("global/stay_on_while_plugged_in", "0") != "0"
        timeout = float(self.settings.get("system/screen_off_timeout", "inf")) / 1000
        if not held and time.monotonic() - self._last_used > timeout:
            self._awake = False
        return self._awake

    @awake.setter
    def awake(self, value: bool) -> None:
        self._awake, self._last_used = value, time.monotonic()

    @property
    def secure(self) -> bool:
        """Whether a window forbids captures: the app's, or the keyboard's."""
        private = bool(self.profile.secure) and self.front.page in self.front.private
        return private or system.has_secure_keyboard(self)

    @property
    def editor(self) -> Field | None:
        """The field that the keyboard serves."""
        return None if self.front.dialog or not self.awake else self.front.focus

    @property
    def at_rest(self) -> bool:
        return time.monotonic() >= self.display.transition.ends_at

    # What it shows

    def page(self) -> PageBuilder:
        """The front page, laid out as it is once loaded."""
        with self.lock:
            app, moving = self.front, self.display.transition
            page = self.blank_page()
            page.scroll = app.scrolls.get(app.page, 0) - moving.glide * moving.remaining()
            keyboard = 0 if app.dialog else system.keyboard_height(self, page)
            page.height -= keyboard
            app.draw(page)
            if app.dialog:
                app.draw_dialog(page, app.dialog)
            elif keyboard:
                page.window = slice(len(page.views))
                system.draw_keyboard(self, page, keyboard)
            return page

    def blank_page(self) -> PageBuilder:
        width, height = self.profile.pixels
        return PageBuilder(width / self.profile.scale, height / self.profile.scale)

    def frame(self) -> DrawnFrame:
        return self.display.frame(scene(self))

    def streamed(self, size: tuple[int, int]) -> Image.Image:
        """What `screenrecord` gets. It is the same object until the screen changes."""
        return self.display.streamed(scene(self), size)

    def screenshot(self) -> Image.Image:
        return self.frame().image.copy()

    def was_unsettled(self, image: Image.Image | bytes) -> bool:
        """Whether a capture, even shrunk and re-encoded, showed a page sliding or loading."""
        return self.display.was_unsettled(
            Image.open(io.BytesIO(image)) if isinstance(image, bytes) else image
        )

    def texts(self) -> list[str]:
        page = self.page()
        return [view.label for view in page.views[page.window] if view.label]

    def find(self, label: str, row: str = "") -> View | None:
        """The control in the active window with this text, description or id."""
        page = self.page()
        views = (view for view in page.views[page.window] if view.matches(label, row))
        return next((v for v in views if v.visible[3] - v.visible[1] >= 12), None)

    def point(self, label: str, row: str = "") -> tuple[int, int]:
        """Where that control's middle is, on the 0-999 grid."""
        view = self.find(label, row)
        if view is None:
            raise LookupError(f"No {label!r} on this page. It shows: {self.texts()}")
        return self.to_grid(*view.centre)

    def to_grid(self, x: float, y: float) -> tuple[int, int]:
        page = self.blank_page()
        return round(x / page.width * 1000), round(y / page.height * 1000)

    # What can be done to it

    def show(self, app: App) -> None:
        self._front.keyboard = False
        self._front, app.running = app, True

    def go_home(self) -> None:
        self.show(self.launcher)

    def open(self, package: str, animate: bool = False) -> None:
        """Bring an app to the front: at once, or with `animate` as a launch does."""
        app = self.apps[package]
        if animate and self.profile.dual_apps and app is self.food and self.front is not app:
            chooser = system.Chooser(self)
            chooser.target, app = app, chooser
        self.show(app)

    def pid_of(self, app: App) -> int:
        return 4000 + list(self.apps).index(app.package)

    def write_log(self, app: App, text: str) -> None:
        self.log.append(LogEntry(time.time(), self.pid_of(app), "I", app.names[0], text))

    def crash(self, app: App, error: str = "java.lang.IllegalStateException") -> None:
        """End an app as an exception that nobody catches does."""
        pid = self.pid_of(app)
        trace = f"FATAL EXCEPTION: main\nProcess: {app.package}, PID: {pid}\n{error}"
        with self.lock:
            self.log.append(LogEntry(time.time(), pid, "E", "AndroidRuntime", trace, "crash"))
            self.go_home()
            app.stop()

    def take_over(self) -> None:
        """Do what a person would when handed the phone: unlock it, and log in."""
        with self.lock:
            self.awake, self.locked = True, False
            for shop in (self.food, *self.shops):
                if shop.page == "login":
                    shop.logged_in = True
                    shop.back()

    @contextmanager
    def reacting(self) -> Iterator[None]:
        """Whatever changes inside takes the profile's time to show."""
        with self.lock:
            app, page, before = self.front, self.front.page, self.page()
            stopped = [other for other in self.apps.values() if not other.running]
            depth, scroll = len(app.stack), app.scrolls.get(page, 0)
            self.awake = self.awake  # any input restarts the screen's timer
            yield
            front, profile = self.front, self.profile
            slides = (front, front.page) != (app, page)
            scrolled = not slides and app.scrolls.get(page, 0) != scroll
            glide = app.scrolls.get(page, 0) - before.scroll if scrolled else 0
            loads = front in stopped or (front.page in front.loading and len(front.stack) > depth)
            if slides or self.at_rest:
                moves = time.monotonic() + profile.react
                arrives = moves + (profile.slide if slides or glide else 0)
                ends = arrives + (profile.load if slides and loads else 0)
                self.display.transition = Transition(
                    tuple(before.views), moves, arrives, ends, slides, glide / 4
                )

    def view_at(self, x: float, y: float, handler: str = "on_tap") -> View | None:
        """The control that would take a touch at a pixel. A page in motion takes none."""
        if not self.awake or (self.display.transition.slides and not self.at_rest):
            return None
        point = (x / self.profile.scale, y / self.profile.scale)
        under = (view for view in reversed(self.page().views) if view.holds(*point))
        return next((view for view in under if view.on_tap or getattr(view, handler)), None)

    def touch(self, start: Pixel, end: Pixel, seconds: float, speed: float | None = None) -> None:
        """One finger going down at `start` and up at `end`, in pixels and pixels a second."""
        self.key_focus = None
        with self.reacting():
            land(self, start, end, seconds, speed)

    def drag(self, start: Pixel, end: Pixel, seconds: float) -> None:
        """A touch that holds before it moves. No built-in app tells it from a swipe."""
        self.touch(start, end, seconds, 0)

    def type(self, text: str) -> None:
        """Keys, one at a time: a newline is Enter. That or a space presses a focused button."""
        for char in text:
            entry = self.editor
            if entry and (char != "\n" or entry.multiline):
                entry.insert(char)
            elif entry and entry.on_enter:
                entry.on_enter()
            elif not entry and char in " \n" and self.key_focus and self.key_focus.on_tap:
                press, self.key_focus = self.key_focus.on_tap, None
                press()

    def paste(self, text: str) -> None:
        if self.front.focus and not self.front.dialog:
            self.front.focus.insert(text)
