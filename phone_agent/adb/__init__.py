"""The device layer: the only code that knows pixels and shell lines."""

from phone_agent.core.lazy import exports

__getattr__ = exports(
    {
        "compat.connection": "ADBConnection ConnectionType DeviceInfo list_devices quick_connect",
        "compat.device": "back clear_text detect_and_set_adb_keyboard double_tap get_current_app "
        "get_screenshot home launch_app long_press restore_keyboard swipe tap type_text",
    },
    star=True,
)
