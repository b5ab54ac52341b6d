"""Describes what users may rely on."""

import inspect
from enum import Enum
from importlib import import_module

from pydantic import BaseModel, TypeAdapter
from typer.main import get_command

from phone_agent import Settings, Status
from phone_agent.cli.app import app


def commands(command=None, path="phone-agent"):
    """Each command's arguments in order, and each spelling of its flags with what it takes."""
    command = command or get_command(app)
    flags = {
        spelling: "switch" if one.is_flag else "values" if one.multiple else "value"
        for one in command.params
        if one.param_type_name == "option"
        for spelling in one.opts + one.secondary_opts
    }
    places = [one for one in command.params if one.param_type_name == "argument"]
    found = {path: {"flags": flags, "arguments": [[one.nargs, one.required] for one in places]}}
    for name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{path} {name}")
    return found


def settings():
    """Each setting's default, unless that depends on the computer."""
    return {
        name: None if field.default_factory else TypeAdapter(object).dump_python(field.default)
        for name, field in Settings.model_fields.items()
    }


def exit_codes():
    return {status.value: status.exit_code for status in Status}


def find(name):
    """`module:Class.method`"""
    module, _, path = name.partition(":")
    found = import_module(module)
    for part in path.split("."):
        found = getattr(found, part)
    return found


def parameters(thing):
    """In order. A `*` marks one that is only a keyword, and an `=` one that may be left out."""
    if isinstance(thing, type) and issubclass(thing, Enum):
        return [f"*{member.name}=" for member in thing]
    if isinstance(thing, type) and issubclass(thing, BaseModel):
        fields = thing.model_fields.items()
        return [f"*{name}{'=' * (not field.is_required())}" for name, field in fields]
    if not callable(thing) or (isinstance(thing, type) and issubclass(thing, BaseException)):
        return []
    return [
        "*" * (one.kind == one.KEYWORD_ONLY) + one.name + "=" * (one.default is not one.empty)
        for one in inspect.signature(thing).parameters.values()
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD) and one.name != "self"
    ]
