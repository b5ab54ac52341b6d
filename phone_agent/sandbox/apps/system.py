"""The launcher, the lock screen, the dual-app chooser, the keyboard and the system bars."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING

from phone_agent.sandbox.apps.base import App
from phone_agent.sandbox.ui import PageBuilder

if TYPE_CHECKING:
    from phone_agent.sandbox.phone import SimPhone

ADB_KEYBOARD = "com.android.adbkeyboard/.AdbIME"
GBOARD = "com.google.android.inputmethod.latin/com.android.inputmethod.latin.LatinIME"


class Launcher(App):
    """The home screen, with an icon for each app."""

    package = "com.android.launcher3"
    names = ("Home", "桌面")
    activity = ".uioverrides.QuickstepLauncher"

    def draw_home(self, page: PageBuilder) -> None:
        page.add("photo", (0, 0, page.width, page.height), "wallpaper 4")
        page.text(page.width / 2, 110, f"{self.phone.now():%H:%M}", 48, 0.5, color="white")
        columns = int(page.width // 88)
        for index, app in enumerate(self.phone.apps.values()):
            x, y = (index % columns + 0.5) * page.width / columns, 220 + index // columns * 100
            start = partial(self.phone.open, app.package, animate=True)
            page.add("box", (x - 40, y - 32, x + 40, y + 58), on_tap=start, id="icon")
            page.icon(x, y, app.icon[0], 28, fill=app.icon[1], color="white")
            page.text(x, y + 44, app.name, 14, 0.5, color="white")


class LockScreen(App):
    """What a locked phone shows."""

    package = "com.android.systemui"
    names = ("Lock screen", "锁屏")

    def draw_home(self, page: PageBuilder) -> None:
        x = page.width / 2
        page.add("photo", (0, 0, page.width, page.height), "lock screen")
        page.text(x, 130, f"{self.phone.now():%H:%M}", 64, 0.5, color="white")
        page.text(
            x, page.height - 90, self.t("Enter your PIN", "请输入锁屏密码"), 17, 0.5, color="white"
        )


class Chooser(App):
    """Asks which copy of a cloned app to open."""

    package = "com.miui.securitycore"
    names = ("Dual apps", "应用双开")
    activity = "com.miui.xspace.ui.activity.XSpaceResolveActivity"
    target: App

    def draw_home(self, page: PageBuilder) -> None:
        top, app = page.height - 210, self.target
        page.add("paint", (0, 0, page.width, page.height), fill="#55585e")
        page.add("box", (0, top, page.width, page.height), fill="card", radius=20)
        page.text(page.width / 2, top + 32, self.t("Open with", "请选择要使用的应用"), 18, 0.5)
        for index, name in enumerate((app.name, app.name + self.t(" (dual)", "（分身）"))):
            x, y = page.width * (index + 1) / 3, top + 100
            start = partial(self.phone.show, app)
            page.add("box", (x - 55, y - 32, x + 55, y + 58), on_tap=start, id=f"app{index + 1}")
            page.icon(x, y, app.icon[0], 28, fill=app.icon[1], color="white")
            page.text(x, y + 44, name, 14, 0.5)


class Leaks(App):
    """LeakCanary's page, to which a debug build has a second icon."""

    package = "com.sankuai.meituan"
    names = ("Leaks", "Leaks")
    activity = "leakcanary.internal.activity.LeakLauncherActivity"

    def draw_home(self, page: PageBuilder) -> None:
        self.title_bar(page, "0 Distinct Leaks")


def has_secure_keyboard(phone: SimPhone) -> bool:
    """Whether the maker's own keyboard for passwords is up."""
    entry = phone.editor if phone.profile.secure_keyboard else None
    return bool(entry and entry.password and phone.front.keyboard)


def keyboard_height(phone: SimPhone, page: PageBuilder) -> float:
    if not phone.front.keyboard:
        return 0
    return 44 if phone.ime == ADB_KEYBOARD else min(220, page.height * 0.4)


def draw_keyboard(phone: SimPhone, page: PageBuilder, height: float) -> None:
    top = page.height
    page.add("paint", (0, top, page.width, top + height), fill="well", on_tap=lambda: None)
    if phone.ime == ADB_KEYBOARD:
        page.text(page.width / 2, top + 16, "ADB Keyboard {ON}", 13, 0.5, color="muted")
        return
    unit, pitch = page.width / 10, (height - 22) / 4

    def key(row: int, start: float, span: float, label: str, char: str) -> None:
        y = top + 6 + row * pitch
        box = (start * unit + 2, y, (start + span) * unit - 2, y + pitch - 6)
        page.button(box, label, partial(phone.type, char), fill="card", color="ink", radius=6)

    for row, letters in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm")):
        for column, letter in enumerate(letters):
            key(row, column + (10 - len(letters)) / 2, 1, letter, letter)
    key(3, 2, 6, "", " ")
    key(3, 8, 2, phone.t("Enter", "回车"), "\n")


def draw_bars(phone: SimPhone, page: PageBuilder, color: str) -> None:
    x, y = page.width, page.height
    page.text(18, 15, f"{phone.now():%H:%M}", 13, color=color)
    page.add("paint", (x - 38, 10, x - 18, 20), fill=color, radius=3)
    for bar in range(4):
        page.add("paint", (x - 62 + bar * 4, 17 - bar * 2.4, x - 60 + bar * 4, 20), fill=color)
    page.add("paint", (x / 2 - 45, y - 8, x / 2 + 45, y - 5), fill="muted", radius=2)
    if time.monotonic() < phone.overlay_until:
        page.add("paint", (12, y - 140, 220, y - 60), fill="well", radius=16)
        page.text(24, y - 100, phone.clipboard[:24], id="clipboard_overlay")
