"""Shortens the command's start. A program that calls the Python API keeps its process as it is."""

import gc
import sys
import threading
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec

_IMPORTING = 2  # seconds


def collect_no_garbage_at_first() -> None:
    """Imports leave next to none, and looking for it takes a tenth of their time."""
    gc.disable()
    timer = threading.Timer(_IMPORTING, gc.enable)
    timer.daemon = True
    timer.start()


def put_off_openai_types() -> None:
    """`import openai` spends most of a second on a class for each of its APIs, and we use none."""
    _put_off("openai.types.responses", _put_off("openai.types", find_spec("openai")))


def _put_off(name: str, parent: ModuleSpec | None) -> ModuleSpec | None:
    """Have a package's `__init__` run only when a name is asked of it.

    The standard `LazyLoader` will not do: it runs it as soon as a module within is imported.
    """
    spec = parent and PathFinder.find_spec(name, parent.submodule_search_locations)
    if not spec or not (loader := spec.loader):
        return None
    package = module_from_spec(spec)

    def fill(wanted: str) -> object:
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, wanted)

    vars(package)["__getattr__"] = fill
    sys.modules.setdefault(name, package)
    return spec
