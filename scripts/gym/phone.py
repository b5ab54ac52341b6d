"""MobileGym's page as a phone: the built-in phone's wire and shell, with other apps and pixels."""

import base64
import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Protocol

from PIL import Image

from gym.apk import labelled_apk
from phone_agent.sandbox import Profile, SimPhone
from phone_agent.sandbox.apps.system import ADB_KEYBOARD
from phone_agent.sandbox.display import DrawnFrame, Size, sampled
from phone_agent.sandbox.ui import Field, PageBuilder

WIDTH, HEIGHT = 360, 800  # CSS pixels, which are the phone's dp
TOUCH_SLOP = 8  # dp
LONG_PRESS = 0.4  # seconds
Pixel = tuple[float, float]

_FOCUSED_FIELD = """() => {
    const field = document.activeElement;
    if (!field?.matches(":read-write")) return null;
    return {
        key: field.fieldKey ??= Math.random(),
        text: field.value ?? field.textContent,
        password: field.type === "password",
        multiline: field.tagName !== "INPUT",
    };
}"""
# On Android a list that starts to scroll cancels the press on its row. MobileGym's swipe does not,
# so a slow one would select the row as a long press does.
_SWIPE = """async (from, to, ms, inertia) => {
    const upright = Math.abs(to[1] - from[1]) > Math.abs(to[0] - from[0]);
    const cancel = ({target}) => {
        for (let box = target; box; box = box.parentElement) {
            const {touchAction, overflowY} = getComputedStyle(box);
            if (touchAction === "none") return;
            if (/auto|scroll/.test(overflowY) && box.scrollHeight > box.clientHeight) {
                const event = new PointerEvent("pointercancel", {bubbles: true, pointerId: 1});
                return target.dispatchEvent(event);
            }
        }
    };
    if (upright) addEventListener("pointermove", cancel, {once: true, capture: true});
    await __SIM_INPUT__.swipe(from, to, {ms, inertia});
}"""


class Tab(Protocol):
    """The browser's tab, for the threads that serve the ADB socket."""

    def call(self, function: str, *arguments: object) -> Any:
        """Run a JavaScript function. The arguments travel as data."""

    def capture(self) -> str:
        """The page as a PNG, in Base64."""

    def painted(self) -> str:
        """The frame that the browser last painted, in Base64. It does not wait for another."""


@dataclass
class WebField(Field):
    """The page's focused field. Its caret is kept here, and each edit is sent to the page."""

    key: float = 0
    send: Callable[[str, bool], object] = print

    def set(self, text: str) -> None:
        self._edit(super().set, text)

    def insert(self, text: str) -> None:
        if self.selected:
            self.set("")
        self._edit(super().insert, text)

    def delete(self, forward: bool = False) -> None:
        if self.selected:
            self.set("")
        else:
            self._edit(super().delete, forward)

    def _edit(self, change: Callable[[Any], None], argument: object) -> None:
        before = self.text
        change(argument)
        if not self.text.startswith(before):
            self.send(self.text, True)
        elif self.text != before:
            self.send(self.text.removeprefix(before), False)


class WebApp:
    """What the shell asks of an app, answered by the page."""

    activity, page, dialog, private = ".MainActivity", "", None, ()

    def __init__(self, tab: Tab, name: str, package: str) -> None:
        self._tab, self.name, self.package = tab, name, package
        self.component = f"{package}/{self.activity}"
        self.permissions: set[str] = set()
        self.running = True  # a page has no processes, and its log is empty
        self._field: WebField | None = None

    @property
    def focus(self) -> WebField | None:
        if not (now := self._tab.call(_FOCUSED_FIELD)):
            self._field = None
        elif not self._field or (self._field.key, self._field.text) != (now["key"], now["text"]):
            self._field = WebField("", send=self._type, **now)
        return self._field

    @property
    def keyboard(self) -> bool:
        return bool(self._tab.call("() => __OS__.keyboard.isVisible()"))

    @keyboard.setter
    def keyboard(self, shown: bool) -> None:
        self._tab.call("shown => __OS__.keyboard[shown ? 'show' : 'hide']()", shown)

    def back(self) -> None:
        self._tab.call("() => __SIM_INPUT__.back()")

    def stop(self) -> None:
        self._tab.call("name => __OS__.closeApp(name)", self.name)

    def clear(self) -> None:
        """MobileGym can reset the whole phone, but not one app."""

    def _type(self, text: str, clear: bool) -> None:
        self._tab.call("(text, clear) => __SIM_INPUT__.type(text, {clear})", text, clear)


class GymPhone(SimPhone):
    """Its apps hide their UI tree, as WeChat does: a web page's tree is not Android's."""

    def __init__(
        self, tab: Tab, apps: list[dict[str, str]], scale: int, adb_keyboard: bool
    ) -> None:
        profile = Profile(
            size=(WIDTH * scale, HEIGHT * scale),
            density=160 * scale,
            tree="hidden",
            adb_keyboard="installed" if adb_keyboard else None,
        )
        super().__init__(profile)
        self.lang, self._tab = "cn", tab
        self.enabled_imes += [ADB_KEYBOARD] * adb_keyboard
        self.launcher = WebApp(tab, "launcher", "com.android.launcher3")
        self.apps = {app["package"]: WebApp(tab, app["id"], app["package"]) for app in apps}
        for app in apps:
            self.files[f"/data/app/{app['package']}-1/base.apk"] = labelled_apk(app["label"])
        self._captured = lru_cache(maxsize=1)(lambda png: DrawnFrame(_decoded(png), profile))
        self._streamed = lru_cache(maxsize=1)(lambda data, size: sampled(_decoded(data), size))

    @property
    def front(self) -> WebApp:
        name = self._tab.call(
            "() => { const os = __OS__.getState(); return !os.isLauncherVisible && os.activeAppId }"
        )
        return next((app for app in self.apps.values() if app.name == name), self.launcher)

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._tab.call("() => __SIM_TIME__.now()") / 1000)

    def frame(self) -> DrawnFrame:
        return self._captured(self._tab.capture())

    def streamed(self, size: Size) -> Image.Image:
        return self._streamed(self._tab.painted(), size)

    def page(self) -> PageBuilder:
        return self.blank_page()

    @contextmanager
    def reacting(self) -> Iterator[None]:
        """The page takes its own time to show a change."""
        yield

    def go_home(self) -> None:
        self._tab.call("() => __SIM_INPUT__.home()")

    def open(self, package: str, animate: bool = False) -> None:
        self._tab.call("name => __OS__.launchApp(name)", self.apps[package].name)

    def touch(self, start: Pixel, end: Pixel, seconds: float, speed: float | None = None) -> None:
        start, end, ms = self._in_dp(start), self._in_dp(end), seconds * 1000
        if math.dist(start, end) > TOUCH_SLOP:
            self._tab.call(_SWIPE, start, end, ms, speed != 0)
        elif seconds >= LONG_PRESS:
            self._tab.call("(x, y, ms) => __SIM_INPUT__.longPress(x, y, ms)", *start, ms)
        else:
            self._tab.call("(x, y) => __SIM_INPUT__.tap(x, y)", *start)

    def drag(self, start: Pixel, end: Pixel, seconds: float) -> None:
        points = self._in_dp(start), self._in_dp(end)
        self._tab.call("(from, to) => __SIM_INPUT__.drag(from, to)", *points)

    def type(self, text: str) -> None:
        for char in text:
            if char == "\n":
                self._tab.call("() => __SIM_INPUT__.enter()")
            else:
                self.paste(char)

    def paste(self, text: str) -> None:
        if field := self.front.focus:
            field.insert(text)

    def _in_dp(self, pixel: Pixel) -> list[float]:
        return [value / self.profile.scale for value in pixel]


def _decoded(data: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")
