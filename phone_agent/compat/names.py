"""Where Open-AutoGLM's scripts look for each name, and the import hook that puts it there.

Some of those modules are ours too, such as `phone_agent.adb`, and gain the names. The others have
no file. So no layer imports `compat`, and nothing is loaded until a script asks for it.
"""

from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from phone_agent.core.lazy import offer

_CONNECTION = "ADBConnection ConnectionType DeviceInfo list_devices quick_connect"
_TOUCH = "back double_tap get_current_app home launch_app long_press swipe tap"
_INPUT = "clear_text detect_and_set_adb_keyboard restore_keyboard type_text"
_TIMING = (
    "TIMING_CONFIG TimingConfig ActionTimingConfig DeviceTimingConfig ConnectionTimingConfig "
    "get_timing_config update_timing_config"
)
_CONFIG = (
    "APP_PACKAGES SYSTEM_PROMPT SYSTEM_PROMPT_EN SYSTEM_PROMPT_ZH get_system_prompt "
    f"get_message get_messages {_TIMING}"
)

MODULES = {
    "agent": {"agent": "AgentConfig PhoneAgent StepResult"},
    "actions": {"handler": "ActionHandler ActionResult"},
    "actions.handler": {"handler": "ActionHandler ActionResult do finish parse_action"},
    "adb": {"connection": _CONNECTION, "device": f"{_TOUCH} {_INPUT} get_screenshot"},
    "adb.connection": {"connection": _CONNECTION},
    "adb.device": {"device": _TOUCH},
    "adb.input": {"device": _INPUT},
    "adb.screenshot": {"device": "Screenshot get_screenshot"},
    "config": {"config": _CONFIG},
    "config.apps": {"config": "APP_PACKAGES get_app_name get_package_name list_supported_apps"},
    "config.i18n": {"config": "MESSAGES_EN MESSAGES_ZH get_message get_messages"},
    "config.prompts": {"config": "SYSTEM_PROMPT"},
    "config.prompts_en": {"config": "SYSTEM_PROMPT=SYSTEM_PROMPT_EN"},
    "config.prompts_zh": {"config": "SYSTEM_PROMPT"},
    "config.timing": {"config": _TIMING},
    "device_factory": {"factory": "DeviceFactory DeviceType get_device_factory set_device_type"},
    "model": {"model": "ModelClient ModelConfig"},
    "model.client": {"model": "MessageBuilder ModelClient ModelConfig ModelResponse"},
}
"""Each module under `phone_agent`, with its names by the file in `compat` that defines them."""

UNSUPPORTED = (
    *("agent_ios", "hdc", "xctest"),
    *("actions.handler_ios", "config.apps_harmonyos", "config.apps_ios"),
)


class NameFinder:
    """An entry for `sys.meta_path` that finds the modules above, and no other."""

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "phone_agent" or module not in (*MODULES, *UNSUPPORTED):
            return None
        own = PathFinder.find_spec(name, path)
        stand_in = "unsupported.py" if module in UNSUPPORTED else "empty.py"
        file = (own and own.origin) or str(Path(__file__).with_name(stand_in))
        return spec_from_file_location(name, file, loader=_NameLoader(name, file))


class _NameLoader(SourceFileLoader):
    """Runs a module's file, and then adds Open-AutoGLM's names to it."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        homes, namespace = MODULES[self.name.partition(".")[2]], vars(module)
        own = namespace.get("__all__") or [name for name in namespace if not name.startswith("_")]
        added = [name.partition("=")[0] for names in homes.values() for name in names.split()]
        namespace["__all__"] = [*own, *added]
        offer(namespace, {f"compat.{file}": names for file, names in homes.items()})
