"""A flow: reading it with everything that it includes, checking it, and writing one."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import BeforeValidator, Field, JsonValue, PrivateAttr, ValidationError
from ruamel.yaml import YAML

from phone_agent.core.errors import BadInput, Failed
from phone_agent.flows.format.fields import (
    AnyText,
    Grants,
    Name,
    Part,
    Text,
    Timeout,
    Words,
    explain,
    suggest,
)
from phone_agent.flows.format.source import Source, as_key
from phone_agent.flows.format.steps import (
    IncludeStep,
    LaunchStep,
    OpenLinkStep,
    ReadStep,
    Step,
    parse_step,
)

FORMAT = 1
MOST_STEPS = 2_000
DEEPEST_INCLUDE = 20
SECTIONS = ("setup", "steps", "teardown")
PLACEHOLDER = re.compile(r"\{\{\s*([\w-]+)\s*\}\}")
_MAESTRO_NAME = re.compile(r"\$\{([\w-]+)\}")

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
        title = fill(self.name or _stem(self.path), {**self.defaults, **params})
        return title.strip() or self.path.name

    @property
    def defaults(self) -> dict[str, str]:
        return {name: value for name, value in self.params.items() if value is not None}

    @property
    def all_steps(self) -> list[Step]:
        return [*self.setup, *self.steps, *self.teardown]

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
            yield self, step
            if isinstance(step, IncludeStep):
                yield from self.included(step).walk()

    def where(self, step: Step) -> str:
        return f"{self.path}:{step.line}: " if step.line else ""

    def error(self, step: Step, cause: str) -> BadInput:
        return BadInput(self.where(step) + cause)


def load_flow(path: Path) -> Flow:
    """Read a flow and all that it includes. Any fault is a `BadInput` with its file and line."""
    return link(_parse(Source(Path(path))))


def link(flow: Flow, known: Iterable[str] = ()) -> Flow:
    """Read the files that a flow includes, and check its names."""
    _include(flow, (), {})
    _check_names(flow, set(known), flow.main_app)
    return flow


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
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error


def recordings_folder(path: Path) -> Path:
    """`coffee.recordings` for `coffee.flow.yaml`."""
    return path.with_name(f"{_stem(path)}.recordings")


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """The values of `--set NAME=VALUE`."""
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise BadInput(f"--set takes NAME=VALUE, not {assignment!r}.")
        values[name.strip()] = value
    return values


def fill(text: str, values: Mapping[str, str]) -> str:
    """Put in each known `{{name}}`, in one pass, so that a value stays text. Secrets are left."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def filled(step: Step, values: Mapping[str, str]) -> Step:
    """The step with the values put in."""

    def put(data: JsonValue) -> JsonValue:
        if isinstance(data, dict):
            return {key: put(item) for key, item in data.items()}
        return fill(data, values) if isinstance(data, str) else data

    if isinstance(step, OpenLinkStep) and "?" in step.open_link:
        address, query = step.open_link.split("?", 1)
        encoded = {name: quote(value, "", errors="replace") for name, value in values.items()}
        step = step.model_copy(update={"open_link": f"{address}?{fill(query, encoded)}"})
    try:
        return parse_step(put(step.written()))
    except ValidationError as error:
        raise Failed(f"With its values put in, {explain(error)[1]}") from None


def texts(data: JsonValue) -> Iterator[str]:
    """Every text among the values of plain data."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from texts(item)


def names_in(data: JsonValue) -> list[str]:
    return [name for text in texts(data) for name in PLACEHOLDER.findall(text)]


def _stem(path: Path) -> str:
    return path.stem.removesuffix(".flow")


def _include(flow: Flow, parents: tuple[Path, ...], loaded: dict[Path, Flow]) -> Flow:
    chain = (*parents, flow.path.resolve())
    count = 0
    for step in flow.all_steps:
        count += 1
        if isinstance(step, IncludeStep):
            file = flow.beside(step.include.file)
            if not flow.has(step.include.file):
                raise flow.error(step, f"there is no file {file} to include.")
            if (real := file.resolve()) in chain:
                cycle = " -> ".join(part.name for part in (*chain, real))
                raise flow.error(step, f"the includes form a cycle: {cycle}.")
            if len(chain) > DEEPEST_INCLUDE:
                raise flow.error(step, f"includes go more than {DEEPEST_INCLUDE} files deep.")
            if real not in loaded:
                loaded[real] = _include(_parse(Source(file)), chain, loaded)
            flow._included[step.include.file] = loaded[real]
            count += sum(1 for _ in loaded[real].walk())
        if count > MOST_STEPS:
            raise flow.error(step, f"the flow passes the limit of {MOST_STEPS:,} steps here.")
    return flow


def _parse(source: Source) -> Flow:
    data = source.data
    bare = isinstance(data, list)  # a file of steps alone
    if not bare and not isinstance(data, dict):
        raise source.error((), "a flow needs `steps:` and a list of steps, such as `- tap: OK`.")
    for key in () if bare else data:
        if as_key(key) == "version" and data[key] != str(FORMAT):
            cause = f"this release reads version {FORMAT} of the format. Upgrade phone-agent."
            raise source.error((key,), cause)
    try:
        flow = Flow.model_validate({"steps": data} if bare else data).at(source.path)
    except ValidationError as error:
        location, cause = explain(error)
        raise source.error(location[bare:], cause) from None
    for section in SECTIONS:
        for index, step in enumerate(getattr(flow, section)):
            step._line = source.line((section, index)[bare:])
    return flow


def _names_of(flow: Flow) -> set[str]:
    """The names that a flow and its includes declare or use."""
    return {
        name for part, step in flow.walk() for name in names_in([step.written(), part.app])
    }.union(flow.params)


def _check_names(flow: Flow, outer: set[str], app: str | None) -> set[str]:
    """Check that each `{{name}}` has a value by the time it is used. Gives the names read."""
    known, read = outer | flow.params.keys(), set[str]()
    for step in flow.all_steps:
        kind = step.kind()
        value = getattr(step, kind)
        takes_app = kind in ("launch", "stop", "clear_state", "permissions")
        unnamed = takes_app and getattr(value, "app", value) is None
        if unnamed and not app:
            raise flow.error(step, f"`{kind}` names no app, and the flow has no `app:`.")
        for name in names_in([step.written(), app if unnamed else ""]):
            if name not in known | read:
                hint = suggest(name, sorted(known | read)) if known | read else ""
                cause = f"{{{{{name}}}}} is not in `params`, and no earlier step reads it."
                raise flow.error(step, f"{cause} {hint}".strip())
        for name in _MAESTRO_NAME.findall(" ".join(texts(step.written()))):
            if name in known or name in read:
                raise flow.error(step, f"write {{{{{name}}}}} in place of ${{{name}}}.")
        if isinstance(step, ReadStep):
            read |= step.read.keys()
        elif isinstance(step, IncludeStep):
            inner, given = flow.included(step), known | read | step.include.params.keys()
            for name, default in inner.params.items():
                if default is None and name not in given:
                    raise flow.error(step, f"{inner.path.name} needs the parameter `{name}`.")
            for name in sorted(step.include.params.keys() - (taken := _names_of(inner))):
                cause = f"{inner.path.name} has no parameter `{name}`."
                raise flow.error(step, f"{cause} {suggest(name, sorted(taken))}")
            read |= _check_names(inner, given, inner.main_app or app)
    return read
