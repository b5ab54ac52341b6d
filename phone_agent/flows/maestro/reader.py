"""Reads a whole file in Maestro's form, and remembers where each of our steps came from."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from phone_agent.config.text import in_words
from phone_agent.flows.maestro.commands import Commands, Data
from phone_agent.flows.maestro.values import COPIED, NotRunnable, flag, number, refusal, text
from phone_agent.language import tr

__all__ = ["COPIED", "Constant", "default_of", "is_their_form", "origin", "title", "translate"]

Place = tuple[str | int, ...]
TIMEOUT = "17000"  # milliseconds
PLAIN_LANGUAGE = ("do", "check", "read")
"""Our steps that may stand among Maestro's commands."""
_SECTIONS = {"onFlowStart": "setup", "steps": "steps", "onFlowComplete": "teardown"}
_WITH_FALLBACK = re.compile(r"""\$\{\s*(\w+)\s*\|\|\s*(?:"([^"\\]*)"|'([^'\\]*)'|(\d+))\s*\}""")


class Constant(NamedTuple):
    """One entry of a file's `env`. With a fallback, it was written as `${NAME || "text"}`."""

    name: str
    value: str
    fallback: str | None = None


class Translated(dict[str, Any]):
    """One of our steps, which knows the command that it stands for."""

    place: Place = ()
    title = ""


def is_their_form(data: object) -> bool:
    return isinstance(data, dict) and ("appId" in data or "url" in data)


def translate(data: Data) -> tuple[Data, list[Constant], dict[Place, str]]:
    """The flow in our form, its constants, and the cause of each fault by its place."""
    reader = _FileReader()
    return reader.flow(data), reader.constants, reader.faults


def origin(data: Data, place: Place) -> Place:
    """The place in the file of something in the translated data."""
    commands = [part for part in _along(data, place) if isinstance(part, Translated)]
    return commands[-1].place if commands else place


def title(data: Data, place: Place) -> str:
    """What the file calls the step at this place. It is empty for a step of our own form."""
    parts = list(_along(data, place))
    return parts[-1].title if len(parts) == len(place) and isinstance(parts[-1], Translated) else ""


def default_of(name: str, file: Path) -> str | None:
    """The value of a `${NAME}` that no `-e` gives."""
    if name == "MAESTRO_FILENAME":
        return file.stem
    if os.environ.get(f"PHONE_AGENT_SECRET_{name.upper()}"):
        return f"{{{{secret:{name}}}}}"
    return os.environ.get(name) if name.startswith("MAESTRO_") else None


def _along(data: Any, place: Place) -> Iterator[object]:
    for key in place:
        try:
            yield (data := data[key])
        except (LookupError, TypeError):
            return


class _FileReader:
    """Goes on after a fault, so that all of a file's faults are told at once."""

    def __init__(self) -> None:
        self.constants: list[Constant] = []
        self.faults: dict[Place, str] = {}
        self._fixed: dict[str, str] = {}
        """The constants whose values are written out."""

    def flow(self, data: Data) -> Data:
        """As in Maestro, the header may hold keys of the team's own, which mean nothing here."""
        flow = {key: data[key] for key in ("tags", "grant") if data.get(key)}
        for key in data.keys() & {"url", "androidWebViewHierarchy"}:
            self.faults[key,] = refusal(key, (), tr("key"))
        self._env(data.get("env") or {})
        with self._noting(("timeout",)):
            flow["timeout"] = f"{number(data.get('timeout', TIMEOUT), 'timeout', self._fixed):f}ms"
        for key, ours in (("appId", "app"), ("name", "name")):
            with self._noting((key,)):
                flow[ours] = text(data[key], key) if data.get(key) else None
        for key, section in _SECTIONS.items():
            with self._noting((key,)):
                flow[section] = self._commands(data.get(key) or [], (key,))
        return flow

    def _env(self, env: object) -> None:
        if not isinstance(env, dict):
            self.faults["env",] = tr("`env` needs a map of names and values.")
            return
        for name, value in env.items():
            with self._noting(("env", name)):
                if found := _WITH_FALLBACK.fullmatch(str(value)):
                    fallback = found[2] or found[3] or found[4] or ""
                    self.constants.append(Constant(name, f"{{{{{found[1]}}}}}", fallback))
                else:
                    self.constants.append(Constant(name, text(value, name)))
                    self._fixed[name] = self.constants[-1].value

    def _commands(self, commands: object, at: Place) -> list[Translated]:
        if not isinstance(commands, list):
            raise NotRunnable(tr("commands are a list, with `- ` before each."))
        steps = []
        for index, command in enumerate(commands):
            step = Translated(settle=None)  # stands in for one with a fault
            with self._noting((*at, index)):
                step = self._command(command, (*at, index))
            step.place = (*at, index)
            steps.append(step)
        return steps

    def _command(self, command: object, at: Place) -> Translated:
        command = {command: None} if isinstance(command, str) else command
        if not isinstance(command, dict) or not command:
            raise NotRunnable(tr("a command is a name and its value, such as `tapOn: OK`."))
        (name, value), *others = command.items()
        if name in PLAIN_LANGUAGE:
            return Translated(_with_our_names(command))
        inside = (*at, name, "commands")
        table = Commands(self._fixed, lambda inner: self._commands(inner, inside)).table()
        if name not in table:
            raise NotRunnable(refusal(name, [*table, *PLAIN_LANGUAGE], tr("command")))
        if others:
            raise NotRunnable(
                tr(
                    "`{other}` stands beside `{name}`. Indent it, or add `- `.",
                    other=others[0][0],
                    name=name,
                )
            )
        options = {}
        if isinstance(value, dict):
            options = {key: item for key, item in value.items() if key in ("label", "optional")}
            value = {key: item for key, item in value.items() if key not in options}
        step = Translated(table[name](value))
        if options.get("optional") is not None:
            step["optional"] = flag(options, "optional")
        if isinstance(value, dict):
            value = {key: item for key, item in value.items() if key != "commands"}
        told = options.get("label") or (f"{name}: {in_words(value)}" if value else name)
        step.title = re.sub(r"\$\{(\w+)\}", r"{{\1}}", in_words(told))
        return step

    @contextmanager
    def _noting(self, place: Place) -> Iterator[None]:
        try:
            yield
        except NotRunnable as error:
            for count, cause in enumerate(error.causes):
                self.faults[(*place, *[""] * count)] = cause


def _with_our_names(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _with_our_names(item) for key, item in data.items()}
    return text(data) if isinstance(data, str) else data
