"""Reads a flow in either form, with all that it includes."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from phone_agent.core.errors import BadInput
from phone_agent.flows.format.fields import (
    explain,
)
from phone_agent.flows.format.flow import FORMAT, SECTIONS, Flow
from phone_agent.flows.format.names import NameCheck
from phone_agent.flows.format.source import Location, Source, as_key
from phone_agent.flows.format.steps import IncludeStep, Step
from phone_agent.flows.maestro import reader as maestro
from phone_agent.language import joined, tr

MOST_STEPS = 2_000
MOST_FAULTS = 100  # of one file that are told
DEEPEST_INCLUDE = 20


class FlowFaults(BadInput):
    """All that is wrong with a flow. Each fault names its file and line."""

    def __init__(self, faults: Iterable[str]) -> None:
        self.faults = list(dict.fromkeys(faults))
        super().__init__(joined("\n", self.faults))


def faults_of(error: BadInput) -> list[str]:
    return error.faults if isinstance(error, FlowFaults) else [str(error)]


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
            raise flow.error(
                step, tr("the flow passes the limit of {most:,} steps here.", most=MOST_STEPS)
            )
    if faults:
        raise FlowFaults(faults)
    return flow


def _included(
    flow: Flow, step: IncludeStep, chain: tuple[Path, ...], loaded: dict[Path, Flow | BadInput]
) -> Flow | BadInput:
    file = flow.beside(step.include.file)
    if not flow.has(step.include.file):
        return flow.error(step, tr("there is no file {file} to include.", file=file))
    if (real := file.resolve()) in chain:
        cycle = " -> ".join(part.name for part in (*chain, real))
        return flow.error(step, tr("the includes form a cycle: {cycle}.", cycle=cycle))
    if len(chain) > DEEPEST_INCLUDE:
        return flow.error(
            step, tr("includes go more than {most} files deep.", most=DEEPEST_INCLUDE)
        )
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
        raise source.error(
            (), tr("a flow needs `steps:` and a list of steps, such as `- tap: OK`.")
        )
    for key in () if bare else data:
        if as_key(key) == "version" and data[key] != str(FORMAT):
            newer = tr(
                "this release reads version {version} of the format. Upgrade phone-agent.",
                version=FORMAT,
            )
            raise source.error((key,), newer)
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
