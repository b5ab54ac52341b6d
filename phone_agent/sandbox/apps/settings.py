"""The Settings app: switches over the values that `settings get` reads."""

from functools import partial

from phone_agent.sandbox.apps.base import App, Dialog
from phone_agent.sandbox.ui import TITLE_BAR, PageBuilder

SECTIONS = {
    "network": ("Network & internet", "网络和互联网"),
    "devices": ("Connected devices", "已连接的设备"),
    "display": ("Display", "显示"),
    "sound": ("Sound", "声音"),
    "battery": ("Battery", "电池"),
    "system": ("System", "系统"),
    "about": ("About phone", "关于手机"),
}
SWITCHES = {  # a setting, its section and its label
    "global/wifi_on": ("network", "Wi-Fi", "无线网络"),
    "global/airplane_mode_on": ("network", "Airplane mode", "飞行模式"),
    "global/bluetooth_on": ("devices", "Bluetooth", "蓝牙"),
    "secure/ui_night_mode": ("display", "Dark theme", "深色主题"),
    "system/accelerometer_rotation": ("display", "Auto-rotate screen", "自动旋转屏幕"),
    "global/zen_mode": ("sound", "Do Not Disturb", "勿扰模式"),
    "global/low_power": ("battery", "Battery Saver", "省电模式"),
}


class SettingsApp(App):
    """Android's Settings app."""

    package = "com.android.settings"
    names = ("Settings", "设置")
    activity = ".Settings"
    was_reset = False

    def is_on(self, key: str) -> bool:
        value = self.phone.settings.get(key, "0")
        return value == "2" if key == "secure/ui_night_mode" else value != "0"

    def toggle(self, key: str) -> None:
        on = "2" if key == "secure/ui_night_mode" else "1"
        self.phone.settings[key] = "0" if self.is_on(key) else on

    def draw(self, page: PageBuilder) -> None:
        self.title_bar(page, self.t(*SECTIONS.get(self.page, self.names)))
        with page.scrolling(TITLE_BAR, page.height):
            getattr(self, f"draw_{self.page}", self.draw_switches)(page)

    def draw_home(self, page: PageBuilder) -> None:
        for index, (section, names) in enumerate(SECTIONS.items()):
            y = self.row(page, index, self.t(*names), on_tap=partial(self.go, section))
            page.icon(page.width - 32, y, "next", color="muted")

    def draw_switches(self, page: PageBuilder) -> None:
        keys = [key for key, (section, *_) in SWITCHES.items() if section == self.page]
        for index, key in enumerate(keys):
            label, on = self.t(*SWITCHES[key][1:]), self.is_on(key)
            y = self.row(page, index, label, on_tap=partial(self.toggle, key))
            box = (page.width - 74, y - 13, page.width - 26, y + 13)
            fill = "blue" if on else "#a9adb5"
            page.add("switch", box, checked=on, fill=fill, radius=13, row=label, id="switch_widget")

    def draw_system(self, page: PageBuilder) -> None:
        t = self.t
        warning = t("This erases all data on the phone.", "这将清除手机上的所有数据。")
        reset = partial(setattr, self, "was_reset", True)
        dialog = Dialog(
            t("Reset phone?", "恢复出厂设置？"),
            warning,
            t("Cancel", "取消"),
            t("OK", "确定"),
            reset,
        )
        self.row(page, 0, t("Language", "语言"), t("English", "简体中文"))
        self.row(
            page,
            1,
            t("Factory reset", "恢复出厂设置"),
            on_tap=lambda: self.popups.update(system=dialog),
        )

    def draw_about(self, page: PageBuilder) -> None:
        profile = self.phone.profile
        self.row(page, 0, self.t("Model", "型号"), profile.model)
        self.row(page, 1, self.t("Android version", "Android 版本"), str(profile.android))
        self.row(page, 2, self.t("Build number", "版本号"), self.phone.build)
