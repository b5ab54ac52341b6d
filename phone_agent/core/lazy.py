"""Names that a module offers without importing them until they are asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any


def offer(namespace: dict[str, Any], homes: Mapping[str, str]) -> None:
    """Add names to a module, given its `globals()`. `dir()` lists those that are in `__all__`.

    `homes` maps modules under `phone_agent` to their names, separated by spaces. A name that is
    spelt differently in its home is written `OFFERED=OWN`.
    """
    places = {
        name.partition("=")[0]: (f"phone_agent.{home}", name.rpartition("=")[2])
        for home, names in homes.items()
        for name in names.split()
    }

    def find(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        home, own_name = places[name]
        return getattr(import_module(home), own_name)

    namespace["__getattr__"] = find
    namespace["__dir__"] = lambda: {*namespace, *namespace["__all__"]}
