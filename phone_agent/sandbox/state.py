"""What the built-in phone stores and has been sent, by which tests judge a run."""

from dataclasses import dataclass

from phone_agent.sandbox.apps import system
from phone_agent.sandbox.apps.checkout import Order
from phone_agent.sandbox.profiles import Profile
from phone_agent.sandbox.touchscreen import Finger, Touch
from phone_agent.sandbox.ui import View


@dataclass(frozen=True)
class LogEntry:
    """One message of the phone's log."""

    at: float
    pid: int
    level: str
    tag: str
    text: str
    buffer: str = "main"


class PhoneState:
    """The system's own state, as it is when a phone of this profile is switched on."""

    def __init__(self, profile: Profile) -> None:
        self.traps: set[str] = set()
        self.lines: list[str] = []  # each shell line as it arrived
        self.commands: list[list[str]] = []  # each command that the shell made of them
        self.touches: list[Touch] = []
        self.payments: list[Order] = []
        self.links_opened: list[str] = []
        self.installed: list[bytes] = []
        self.files: dict[str, bytes] = {}
        self.gallery: list[str] = []  # the files that the media scanner has found
        self.log: list[LogEntry] = []
        self.clipboard = ""
        self.overlay_until = 0.0  # up to then, the clipboard's text shows on the screen
        self.finger: Finger | None = None
        self.key_focus: View | None = None  # the control that keys have moved the focus to
        self.helper_port: int | None = None  # set while the pushed helper runs
        self.dumping = False  # set while `uiautomator dump` runs
        self.dumps_given_up = 0  # those whose caller hung up before they ended
        self.enabled_imes = [system.GBOARD]
        self.settings = {
            "global/wifi_on": "1",
            "global/stay_on_while_plugged_in": "0",
            "system/accelerometer_rotation": "0",
            "system/screen_off_timeout": str(round(profile.screen_timeout * 1000)),
            "secure/ui_night_mode": "2" if profile.dark else "0",
            "secure/default_input_method": system.GBOARD,
        }
        if profile.adb_keyboard == "active":
            self.enabled_imes.append(system.ADB_KEYBOARD)
            self.settings["secure/default_input_method"] = system.ADB_KEYBOARD
