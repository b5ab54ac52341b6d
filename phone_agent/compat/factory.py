"""Open-AutoGLM's choice of device type. Android is the only one here."""

from enum import Enum
from typing import Any

from phone_agent import adb


class DeviceType(Enum):
    """The systems that Open-AutoGLM can drive."""

    ADB = "adb"
    HDC = "hdc"
    IOS = "ios"


class DeviceFactory:
    """Has every function of `phone_agent.adb` as a method."""

    module = adb

    def __init__(self, device_type: DeviceType = DeviceType.ADB) -> None:
        set_device_type(device_type)
        self.device_type = device_type

    def get_connection_class(self) -> Any:
        return self.ADBConnection

    def __getattr__(self, name: str) -> Any:
        return getattr(adb, name)


def set_device_type(device_type: DeviceType) -> None:
    if device_type is not DeviceType.ADB:
        raise ValueError("phone-agent drives Android phones only, not HarmonyOS or iOS.")


def get_device_factory() -> DeviceFactory:
    return DeviceFactory()
