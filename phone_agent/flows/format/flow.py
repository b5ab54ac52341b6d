"""A flow: reading it with everything that it includes, checking it, and writing one."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import BeforeValidator, Field, JsonValue, PrivateAttr, ValidationError
from ruamel.yaml import YAML

from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.core.errors import BadInput, Failed
from phone_agent.flows.format import patterns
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
    suggest,
)
from phone_agent.flows.format.source import Location, Source, as_key
from phone_agent.flows.format.steps import BlockStep, IncludeStep, NamingStep, Step, parse_step
from phone_agent.flows.maestro import reader as maestro

FORMAT = 1
MOST_STEPS = 2_000
MOST_FAULTS = 100  # of one file that are told
DEEPEST_INCLUDE = 20
SECTIONS = ("setup", "steps", "teardown")
PLACEHOLDER = re.compile(r"\{\{\s*([\w-]+)\s*\}\}")
_PATTERNS = ("pattern", "id_pattern")
_NAMED = ("params", "read", "set", "copy_text")  # maps whose keys are the flow's own names
_MAESTRO_NAME = re.compile(r"\$\{([\w-]+)\}")

Steps = Annotated[
    list[Annotated[Step, BeforeValidator(parse_step)]], BeforeValidator(lambda steps: steps or [])
]
Params = Annotated[dict[Name, AnyText | None], BeforeValidator(lambda params: params or {})]


class FlowFaults(BadInput):
    """All that is wrong with a flow. Each fault names its file and line."""

    def __init__(self, faults: Iterable[str]) -> None:
        self.faults = list(dict.fromkeys(faults))
        super().__init__("\n".join(self.faults))


def faults_of(error: BadInput) -> list[str]:
    return error.faults if isinstance(error, FlowFaults) else [str(error)]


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

    def granting(self, labels: Iterable[str]) -> "Flow":
        """The flow with the grants of `--grant` added."""
        try:
            more = Flow.model_validate({"grant": list(labels), "steps": self.steps}).grant
        except ValidationError as error:
            raise BadInput(f"--grant: {explain(error)[1]}") from None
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


def load_flow(path: Path) -> Flow:
    """Read a flow and all that it includes. Any fault is a `BadInput` with its file and line."""
    return link(_parse(Source(Path(path))))


def link(flow: Flow, known: Iterable[str] = ()) -> Flow:
    """Read the files that a flow includes, and check its names."""
    _include(flow, (), {})
    names = NameCheck()
    names.check(flow, set(known), flow.main_app)
    if names.faults:
        raise FlowFaults(names.faults)
    if not names.undeclared:
        return flow
    defaults = {name: maestro.default_of(name, flow.path) for name in names.undeclared}
    required = {name for name, is_required in names.undeclared.items() if is_required}
    params = {name: value or (None if name in required else "") for name, value in defaults.items()}
    return flow.model_copy(update={"params": {**params, **flow.params}})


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


def filled(step: Step, values: Mapping[str, str], *, raw: bool = False) -> Step:
    """The step with the values put in. Unless `raw`, they are escaped in a pattern or a query."""

    def put(data: JsonValue, key: str = "") -> JsonValue:
        if isinstance(data, dict):
            names = key in _NAMED
            return {name: put(item, "" if names else name) for name, item in data.items()}
        if isinstance(data, list) and key == "containing":
            return [put(item) for item in data]
        if key in _PATTERNS and isinstance(data, str) and not raw:
            return fill(data, {name: _escaped(value) for name, value in values.items()})
        return fill(data, values) if isinstance(data, str) else data

    if isinstance(step, OpenLinkStep) and "?" in step.open_link and not raw:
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


def _escaped(value: str) -> str:
    return value if SECRET.fullmatch(value) else re.escape(value)


def _flattened(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from _flattened(step.inner_steps)


def _stem(path: Path) -> str:
    return path.stem.removesuffix(".flow")


def _include(flow: Flow, parents: tuple[Path, ...], loaded: dict[Path, Flow | BadInput]) -> Flow:
    chain = (*parents, flow.path.resolve())
    count, faults = 0, list[str]()
    for step in flow.all_steps:
        count += 1
        if isinstance(step, IncludeStep):
            inner = _included(flow, step, chain, loaded)
            if isinstance(inner, BadInput):
                faults += faults_of(inner)
            else:
                flow._included[step.include.file] = inner
                count += sum(1 for _ in inner.walk())
        if count > MOST_STEPS:
            raise flow.error(step, f"the flow passes the limit of {MOST_STEPS:,} steps here.")
    if faults:
        raise FlowFaults(faults)
    return flow


def _included(
    flow: Flow, step: IncludeStep, chain: tuple[Path, ...], loaded: dict[Path, Flow | BadInput]
) -> Flow | BadInput:
    file = flow.beside(step.include.file)
    if not flow.has(step.include.file):
        return flow.error(step, f"there is no file {file} to include.")
    if (real := file.resolve()) in chain:
        cycle = " -> ".join(part.name for part in (*chain, real))
        return flow.error(step, f"the includes form a cycle: {cycle}.")
    if len(chain) > DEEPEST_INCLUDE:
        return flow.error(step, f"includes go more than {DEEPEST_INCLUDE} files deep.")
    if real not in loaded:
        try:
            loaded[real] = _include(_parse(Source(file)), chain, loaded)
        except BadInput as error:
            loaded[real] = error
    return loaded[real]


def _parse(source: Source) -> Flow:
    data = source.data
    bare = isinstance(data, list)  # a file of steps alone
    if not bare and not isinstance(data, dict):
        raise source.error((), "a flow needs `steps:` and a list of steps, such as `- tap: OK`.")
    for key in () if bare else data:
        if as_key(key) == "version" and data[key] != str(FORMAT):
            cause = f"this release reads version {FORMAT} of the format. Upgrade phone-agent."
            raise source.error((key,), cause)
    faults: dict[Location, str] = {}
    constants = None
    if maestro.is_their_form(data):
        data, constants, faults = maestro.translate(data)
    data = {"steps": data} if bare else data
    try:
        flow = Flow.model_validate(data).at(source.path)
    except ValidationError as error:
        for index in range(min(error.error_count(), MOST_FAULTS)):
            location, cause = explain(error, index)
            faults.setdefault(maestro.origin(data, location)[bare:], cause)
    if faults:
        in_order = sorted(faults.items(), key=lambda fault: source.line(fault[0]))
        raise FlowFaults(str(source.error(*fault)) for fault in in_order[:MOST_FAULTS])
    flow._constants = constants

    def place(steps: list[Step], at: Location) -> None:
        for index, step in enumerate(steps):
            step._line = source.line(maestro.origin(data, (*at, index))[bare:])
            step._title = maestro.title(data, (*at, index))
            inside = (*at, index, step.kind())
            is_listed = source.has((*inside, 0)[bare:]) and constants is None
            place(step.inner_steps, inside if is_listed else (*inside, "steps"))

    for section in SECTIONS:
        place(getattr(flow, section), (section,))
    return flow


def _names_of(flow: Flow) -> set[str]:
    """The names that a flow and its includes declare or use."""
    return {
        name for part, step in flow.walk() for name in names_in([step.written(), part.app])
    }.union(flow.params)


def _patterns(data: Any, parent: str = "") -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from _patterns(item)
    elif isinstance(data, dict):
        for key, item in data.items():
            if key in _PATTERNS and isinstance(item, str) and parent not in _NAMED:
                yield item
            yield from _patterns(item, key)


class NameCheck:
    """Checks that each `{{name}}` of a flow has a value by the time it is used."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.undeclared: dict[str, bool] = {}
        """Maestro's form declares no parameters. These are its, and whether each is required."""

    def check(self, flow: Flow, outer: set[str], app: str | None) -> set[str]:
        """Gives the names that the flow reads."""
        known, read = outer | flow.params.keys(), set[str]()
        for name, value, fallback in flow.constants:
            for used in set(names_in(value)) - known:
                self.undeclared[used] = self.undeclared.get(used) or fallback is None
            known.add(name)
        for step in flow.all_steps:
            kind, value = step.kind(), getattr(step, step.kind())
            causes = list(self._faults(flow, step, known | read, app))
            if isinstance(step, NamingStep):
                read |= value.keys()
            elif isinstance(step, BlockStep):
                known |= value.params.keys()
                if not value.steps and not flow.is_maestro:
                    causes.append(f"`{kind}` needs `steps`.")
            elif isinstance(step, IncludeStep):
                inner, given = flow.included(step), known | read | step.include.params.keys()
                causes += _misfits(flow, step, given)
                read |= self.check(inner, given, inner.main_app or app)
            self.faults += [flow.where(step) + cause for cause in causes]
        return read

    def _faults(self, flow: Flow, step: Step, known: set[str], app: str | None) -> Iterator[str]:
        kind, written = step.kind(), step.head().written()
        value = getattr(step, kind)
        takes_app = kind in ("launch", "stop", "kill", "clear_state", "permissions")
        unnamed = takes_app and getattr(value, "app", value) is None
        if unnamed and not app:
            yield f"`{kind}` names no app, and the flow has no `app:`."
        unknown = [
            name for name in names_in([written, app if unnamed else ""]) if name not in known
        ]
        if flow.is_maestro:
            if maestro.COPIED in unknown:
                yield "no earlier `copyTextFrom` or `setClipboard` gives a text to paste."
            self.undeclared |= dict.fromkeys(unknown, True)
            return
        for name in unknown:
            hint = suggest(name, sorted(known)) if known else ""
            yield f"{{{{{name}}}}} is not in `params`, and no earlier step reads it. {hint}".strip()
        for name in _MAESTRO_NAME.findall(" ".join(texts(written))):
            if name in known:
                yield f"write {{{{{name}}}}} in place of ${{{name}}}."
        for pattern in _patterns(written):
            if fault := patterns.fault(PLACEHOLDER.sub("x", SECRET.sub("x", pattern))):
                yield f"`{pattern}` is not a regular expression: {fault}."


def _misfits(flow: Flow, step: IncludeStep, given: set[str]) -> Iterator[str]:
    inner = flow.included(step)
    for name, default in inner.params.items():
        if default is None and name not in given:
            yield f"{inner.path.name} needs the parameter `{name}`."
    if not flow.is_maestro and not inner.is_maestro:
        for name in sorted(step.include.params.keys() - (taken := _names_of(inner))):
            yield f"{inner.path.name} has no parameter `{name}`. {suggest(name, sorted(taken))}"
