"""What `--sandbox` does: it points the settings at the built-in phone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phone_agent.config.settings import Settings
    from phone_agent.sandbox import SimPhone


@contextmanager
def sandboxed(
    settings: "Settings", wanted: bool = True, phone: "SimPhone | None" = None, traps: bool = False
) -> Iterator["Settings"]:
    """What happens on a simulated phone stays out of memory, unless memory is asked for."""
    if not wanted:
        yield settings
        return
    from phone_agent.sandbox import TRAPS, Sandbox

    with Sandbox(phone or new_phone(settings.lang)) as box:
        if traps:
            box.phone.traps = set(TRAPS)
        staged = settings.model_copy(
            update={
                "adb_host": "127.0.0.1",
                "adb_port": box.port,
                "device_id": box.phone.serial,
                "memory": settings.memory and "memory" in settings.model_fields_set,
            }
        )
        try:
            yield staged
        finally:
            if staged.memory:
                from phone_agent.memory import Memory

                Memory(staged).drop_handoffs(box.phone.serial)


def new_phone(lang: str) -> "SimPhone":
    from phone_agent.sandbox import SimPhone, languages

    return SimPhone(lang=lang if lang in languages() else "en")
