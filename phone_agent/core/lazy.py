"""Names that a package offers without importing them until they are asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exports(modules: dict[str, str], *, star: bool = False) -> Callable[[str], Any]:
    """A module `__getattr__`, from modules under `phone_agent` to their space-separated names.

    With `star`, they are also what `import *` gives.
    """
    homes = {name: module for module, names in modules.items() for name in names.split()}

    def find(name: str) -> Any:
        if name == "__all__" and star:
            return list(homes)
        if name not in homes:
            raise AttributeError(name)
        return getattr(import_module(f"phone_agent.{homes[name]}"), name)

    return find
