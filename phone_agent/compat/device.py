"""Open-AutoGLM's functions that act on a phone, in pixels.

Each waits for the screen to come to rest, unless it is given a `delay` to sleep for instead.
"""

import io
import time
from base64 import b64encode
from dataclasses import dataclass

from phone_agent import actions
from phone_agent.actions import GRID, PhoneAction, Point
from phone_agent.adb.adb_keyboard import ADB_KEYBOARD
from phone_agent.adb.phone import Phone
from phone_agent.adb.touch import send
from phone_agent.compat.config import script_settings
from phone_agent.core.errors import ActionFailed


@dataclass
class Screenshot:
    """A capture as a base64 PNG, with its size in pixels."""

    base64_data: str
    width: int
    height: int
    is_sensitive: bool = False


def tap(x: int, y: int, device_id: str | None = None, delay: float | None = None) -> None:
    phone = _phone(device_id, tap_delay=delay)
    _act(phone, actions.Tap(point=_point(phone, x, y)), delay)


def double_tap(x: int, y: int, device_id: str | None = None, delay: float | None = None) -> None:
    phone = _phone(device_id, double_tap_delay=delay)
    _act(phone, actions.DoubleTap(point=_point(phone, x, y)), delay)


def long_press(
    x: int,
    y: int,
    duration_ms: int = 3000,
    device_id: str | None = None,
    delay: float | None = None,
) -> None:
    phone = _phone(device_id, long_press_delay=delay)
    _act(phone, actions.LongPress(point=_point(phone, x, y), seconds=duration_ms / 1000), delay)


def swipe(
    start_x: int,
    start_y: int,
    end_x: int,
    end_y: int,
    duration_ms: int | None = None,
    device_id: str | None = None,
    delay: float | None = None,
) -> None:
    phone = _phone(device_id, swipe_delay=delay)
    start, end = _point(phone, start_x, start_y), _point(phone, end_x, end_y)
    if duration_ms is None:
        _act(phone, actions.Swipe(start=start, end=end), delay)
        return
    numbers = (start_x, start_y, end_x, end_y, duration_ms)
    send(
        phone.link, "input swipe {} {} {} {} {}".format(*map(int, numbers)), 10 + duration_ms / 1000
    )
    time.sleep(phone.settings.swipe_delay or 0)
    if delay is None:
        phone.look()


def back(device_id: str | None = None, delay: float | None = None) -> None:
    _act(_phone(device_id, back_delay=delay), actions.Press(key="back"), delay)


def home(device_id: str | None = None, delay: float | None = None) -> None:
    _act(_phone(device_id, home_delay=delay), actions.Press(key="home"), delay)


def launch_app(app_name: str, device_id: str | None = None, delay: float | None = None) -> bool:
    try:
        _act(_phone(device_id, launch_delay=delay), actions.Launch(app=app_name or " "), delay)
    except ActionFailed:
        return False
    return True


def type_text(text: str, device_id: str | None = None) -> None:
    """Adds at the cursor if ADB Keyboard is active. Otherwise it replaces the field's text."""
    phone = _phone(device_id)
    if phone.keyboard.adb.active() == ADB_KEYBOARD:
        phone.keyboard.adb.insert(text)
    else:
        phone.act(actions.Type(text=text))


def clear_text(device_id: str | None = None) -> None:
    _phone(device_id).act(actions.Type(text=""))


def detect_and_set_adb_keyboard(device_id: str | None = None) -> str:
    """Gives the keyboard in use, and switches to ADB Keyboard if the phone has it."""
    keyboard = _phone(device_id).keyboard.adb
    own = keyboard.active()
    if keyboard.installed():
        keyboard.choose(ADB_KEYBOARD, enable=True)
    return own


def restore_keyboard(ime: str, device_id: str | None = None) -> None:
    _phone(device_id).keyboard.adb.choose(ime)


def get_current_app(device_id: str | None = None) -> str:
    phone = _phone(device_id)
    return phone.apps.trained_name(phone.screens.window().package)


def get_screenshot(device_id: str | None = None, timeout: float = 10) -> Screenshot:
    """A secure page is black and `is_sensitive`. A capture that fails raises."""
    phone, png = _phone(device_id), io.BytesIO()
    phone.screens.screencap.deadline = timeout
    screen = phone.look()
    screen.image.save(png, "PNG", compress_level=1)
    data = b64encode(png.getvalue()).decode()
    return Screenshot(data, *screen.image.size, screen.blocked == "secure")


def _phone(device_id: str | None, **delays: float | None) -> Phone:
    given = {name: delay for name, delay in delays.items() if delay is not None}
    return Phone.find(script_settings(device_id=device_id, **given))


def _point(phone: Phone, x: int, y: int) -> Point:
    """The middle of the pixel, so that it comes back from the grid as the same one."""
    width, height = phone.screens.size()
    return _on_grid((x + 0.5) / width), _on_grid((y + 0.5) / height)


def _on_grid(share: float) -> float:
    return min(max(share, 0), 1) * GRID


def _act(phone: Phone, action: PhoneAction, delay: float | None) -> None:
    if delay is None and not phone.screens.screencap.latest:
        phone.capture()  # what the reaction is told from
    phone.act(action)
    if delay is None:
        phone.look()
