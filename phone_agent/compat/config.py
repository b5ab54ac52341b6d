"""Open-AutoGLM's `phone_agent.config` names. What a script changes in them takes effect."""

from dataclasses import dataclass, field, make_dataclass
from typing import Any

from phone_agent.adb.apps import known_apps
from phone_agent.config.settings import Settings, load_settings
from phone_agent.language import in_lang, tr
from phone_agent.model.dialects.autoglm import system_prompt as get_system_prompt

__all__ = ["get_system_prompt", "script_settings"]

SYSTEM_PROMPT = SYSTEM_PROMPT_ZH = get_system_prompt("cn")
SYSTEM_PROMPT_EN = get_system_prompt("en")
_MESSAGES = {
    "thinking": tr("Thinking"),
    "action": tr("Action"),
    "task_completed": tr("Task completed"),
    "done": tr("Done"),
    "starting_task": tr("Starting the task"),
    "final_result": tr("Final result"),
    "task_result": tr("Task result"),
    "confirmation_required": tr("Please confirm"),
    "continue_prompt": tr("Go ahead? [y/N]"),
    "manual_operation_required": tr("Your turn"),
    "manual_operation_hint": tr("Please do this step on the phone."),
    "press_enter_when_done": tr("Press Enter when you are done"),
    "connection_failed": tr("Could not connect"),
    "connection_successful": tr("Connected"),
    "step": tr("Step"),
    "task": tr("Task"),
    "result": tr("Result"),
    "performance_metrics": tr("Timings"),
    "time_to_first_token": tr("Time to the first token"),
    "time_to_thinking_end": tr("Time to the end of thinking"),
    "total_inference_time": tr("Time for the whole reply"),
}
MESSAGES_ZH = {key: in_lang(text, "cn") for key, text in _MESSAGES.items()}
MESSAGES_EN = {key: in_lang(text, "en") for key, text in _MESSAGES.items()}
APP_PACKAGES = dict(known_apps())
_AT_IMPORT = load_settings()


def get_messages(lang: str = "cn") -> dict[str, str]:
    return MESSAGES_EN if lang == "en" else MESSAGES_ZH


def get_message(key: str, lang: str = "cn") -> str:
    return get_messages(lang).get(key, key)


def get_package_name(app_name: str) -> str | None:
    return APP_PACKAGES.get(app_name)


def get_app_name(package_name: str) -> str | None:
    return next((name for name, each in APP_PACKAGES.items() if each == package_name), None)


def list_supported_apps() -> list[str]:
    return list(APP_PACKAGES)


def _pause(name: str) -> float:
    return getattr(_AT_IMPORT, name.removeprefix("default_")) or 0.0


def _pauses(title: str, names: str) -> Any:
    """A dataclass of pauses in seconds, each of which starts as its setting is."""
    return make_dataclass(title, [(name, float, _pause(name)) for name in names.split()])


ActionTimingConfig = _pauses(
    "ActionTimingConfig",
    "keyboard_switch_delay text_clear_delay text_input_delay keyboard_restore_delay",
)
DeviceTimingConfig = _pauses(
    "DeviceTimingConfig",
    "default_tap_delay default_double_tap_delay double_tap_interval default_long_press_delay "
    "default_swipe_delay default_back_delay default_home_delay default_launch_delay",
)
ConnectionTimingConfig = _pauses("ConnectionTimingConfig", "adb_restart_delay server_restart_delay")


@dataclass
class TimingConfig:
    """The three groups of pauses."""

    action: Any = field(default_factory=ActionTimingConfig)
    device: Any = field(default_factory=DeviceTimingConfig)
    connection: Any = field(default_factory=ConnectionTimingConfig)


TIMING_CONFIG = TimingConfig()


def get_timing_config() -> TimingConfig:
    return TIMING_CONFIG


def update_timing_config(action: Any = None, device: Any = None, connection: Any = None) -> None:
    TIMING_CONFIG.action = action or TIMING_CONFIG.action
    TIMING_CONFIG.device = device or TIMING_CONFIG.device
    TIMING_CONFIG.connection = connection or TIMING_CONFIG.connection


def script_settings(**flags: Any) -> Settings:
    """The settings, with a script's changes to `TIMING_CONFIG` and `APP_PACKAGES`."""
    pauses = {
        name.removeprefix("default_"): seconds
        for group in vars(TIMING_CONFIG).values()
        for name, seconds in vars(group).items()
        if seconds != _pause(name)
    }
    settings = load_settings(**pauses | flags)
    added = dict(APP_PACKAGES.items() - known_apps().items())
    return settings.model_copy(update={"app_aliases": settings.app_aliases | added})
