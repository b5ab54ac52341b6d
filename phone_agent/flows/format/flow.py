"""A flow: its keys, putting values into its steps, and writing one."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import BeforeValidator, Field, JsonValue, PrivateAttr, ValidationError
from ruamel.yaml import YAML

from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.core.errors import BadInput, Failed
from phone_agent.flows.format.device_steps import LaunchStep, OpenLinkStep
from phone_agent.flows.format.fields import (
    AnyText,
    Grants,
    Name,
    Part,
    Text,
    Timeout,
    Words,
    explain,
)
from phone_agent.flows.format.steps import IncludeStep, Step, parse_step
from phone_agent.flows.maestro import reader as maestro
from phone_agent.language import relayed, tr

FORMAT = 1
SECTIONS = ("setup", "steps", "teardown")
PLACEHOLDER = re.compile(r"\{\{\s*([\w-]+)\s*\}\}")
PATTERNS = ("pattern", "id_pattern")
NAMED = ("params", "read", "set", "copy_text")  # maps whose keys are the flow's own names

Steps = Annotated[
    list[Annotated[Step, BeforeValidator(parse_step)]], BeforeValidator(lambda steps: steps or [])
]
Params = Annotated[dict[Name, AnyText | None], BeforeValidator(lambda params: params or {})]


class Flow(Part):
    """A phone-agent flow."""

    version: Annotated[Literal[1], BeforeValidator(lambda version: FORMAT)] = 1
    name: Text | None = None
    app: Text | None = None
    """The app that `launch`, `stop`, `clear_state` and `permissions` mean if they name none."""
    tags: Words = Field(default=[])
    params: Params = Field(default={})
    """Values for {{name}}. One left empty must be given with --set."""
    grant: Grants = Field(default=[])
    """Risky controls that this flow may press without asking."""
    timeout: Timeout | None = None
    """How long a step may wait unless it says otherwise, in seconds."""
    setup: Steps = Field(default=[])
    steps: Steps = Field(min_length=1)
    teardown: Steps = Field(default=[])
    """Run at the end, also after a failure."""
    _path: Path = PrivateAttr(Path("flow.yaml"))
    _included: dict[str, "Flow"] = PrivateAttr(default_factory=dict)
    _constants: list[maestro.Constant] | None = PrivateAttr(None)

    @property
    def is_maestro(self) -> bool:
        """Whether it was read from Maestro's form, and so has Maestro's meaning."""
        return self._constants is not None

    @property
    def constants(self) -> list[maestro.Constant]:
        """The `env` of a file in Maestro's form, which replaces the values given to it."""
        return self._constants or []

    def with_constants(self, values: Mapping[str, str]) -> dict[str, str]:
        known = dict(values)
        for name, value, fallback in self.constants:
            usable = fallback is None or all(map(known.get, names_in(value)))
            known[name] = fill(value, known) if usable else fallback or ""
        return known

    def granting(self, labels: Iterable[str | Mapping[str, str]]) -> "Flow":
        """The flow with the grants of `--grant` added."""
        try:
            more = Flow.model_validate({"grant": list(labels), "steps": self.steps}).grant
        except ValidationError as error:
            raise BadInput("--grant: " + explain(error)[1]) from None
        return self.model_copy(update={"grant": [*self.grant, *more]})

    @property
    def path(self) -> Path:
        return self._path

    def at(self, path: Path) -> "Flow":
        """Place the flow: its includes and recordings lie beside this file."""
        self._path = path
        return self

    @property
    def title(self) -> str:
        return self.title_with({})

    def title_with(self, params: Mapping[str, str]) -> str:
        title = fill(
            self.name or _stem(self.path), self.with_constants({**self.defaults, **params})
        )
        return title.strip() or self.path.name

    @property
    def defaults(self) -> dict[str, str]:
        return {name: value for name, value in self.params.items() if value is not None}

    @property
    def all_steps(self) -> list[Step]:
        """The steps of this file in the order written, those inside others too."""
        return list(_flattened([*self.setup, *self.steps, *self.teardown]))

    @property
    def main_app(self) -> str | None:
        launched = (step.launch for step in self.all_steps if isinstance(step, LaunchStep))
        return self.app or next(filter(None, launched), None)

    def beside(self, file: str) -> Path:
        return self.path.parent / file.replace("\\", "/")

    def has(self, file: str) -> bool:
        return os.path.isfile(self.beside(file))  # noqa: PTH113  Path's raises on a long name

    def included(self, step: IncludeStep) -> "Flow":
        return self._included[step.include.file]

    def walk(self) -> Iterator[tuple["Flow", Step]]:
        """Each step in the order of running, with the flow that it is written in."""
        for step in self.all_steps:
            yield self, step.head()
            if isinstance(step, IncludeStep):
                yield from self.included(step).walk()

    def where(self, step: Step) -> str:
        return f"{self.path}:{step.line}: " if step.line else ""

    def error(self, step: Step, cause: str) -> BadInput:
        return BadInput(self.where(step) + cause)


def save_flow(flow: Flow, path: Path) -> None:
    """Write a new file. One that is there may be somebody's work, and is never replaced."""
    data = {"version": FORMAT, **flow.model_dump(exclude_defaults=True, exclude=set(SECTIONS))}
    for section in SECTIONS:
        if steps := getattr(flow, section):
            data[section] = [step.written() for step in steps]
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 10_000
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            yaml.dump(data, file)
    except OSError as error:
        raise BadInput(
            tr("Cannot write {path}: {why}.", path=path, why=relayed(error.strerror))
        ) from error


def recordings_folder(path: Path) -> Path:
    """`coffee.recordings` for `coffee.flow.yaml`."""
    return path.with_name(f"{_stem(path)}.recordings")


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """The values of `--set NAME=VALUE`."""
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise BadInput(tr("--set takes NAME=VALUE, not {assignment!r}.", assignment=assignment))
        values[name.strip()] = value
    return values


def fill(text: str, values: Mapping[str, str]) -> str:
    """Put in each known `{{name}}`, in one pass, so that a value stays text. Secrets are left."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def filled(step: Step, values: Mapping[str, str], *, raw: bool = False) -> Step:
    """The step with the values put in. Unless `raw`, they are escaped in a pattern or a query."""

    def put(data: JsonValue, key: str = "") -> JsonValue:
        if isinstance(data, dict):
            names = key in NAMED
            return {name: put(item, "" if names else name) for name, item in data.items()}
        if isinstance(data, list) and key == "containing":
            return [put(item) for item in data]
        if key in PATTERNS and isinstance(data, str) and not raw:
            return fill(data, {name: _escaped(value) for name, value in values.items()})
        return fill(data, values) if isinstance(data, str) else data

    if isinstance(step, OpenLinkStep) and "?" in step.open_link and not raw:
        address, query = step.open_link.split("?", 1)
        encoded = {name: quote(value, "", errors="replace") for name, value in values.items()}
        step = step.model_copy(update={"open_link": f"{address}?{fill(query, encoded)}"})
    try:
        return parse_step(put(step.written()))
    except ValidationError as error:
        raise Failed(tr("With its values put in, {cause}", cause=explain(error)[1])) from None


def texts(data: JsonValue) -> Iterator[str]:
    """Every text among the values of plain data."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from texts(item)


def names_in(data: JsonValue) -> list[str]:
    return [name for text in texts(data) for name in PLACEHOLDER.findall(text)]


def _escaped(value: str) -> str:
    return value if SECRET.fullmatch(value) else re.escape(value)


def _flattened(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from _flattened(step.inner_steps)


def _stem(path: Path) -> str:
    return path.stem.removesuffix(".flow")
