"""Checks the names that a flow uses, and what else needs the whole of the flow."""

import re
from collections.abc import Iterator
from typing import Any

from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.flows.format import patterns
from phone_agent.flows.format.fields import (
    suggest,
)
from phone_agent.flows.format.flow import NAMED, PATTERNS, PLACEHOLDER, Flow, names_in, texts
from phone_agent.flows.format.steps import BlockStep, IncludeStep, NamingStep, Step
from phone_agent.flows.maestro import reader as maestro
from phone_agent.language import edited, tr

_MAESTRO_NAME = re.compile(r"\$\{([\w-]+)\}")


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
            if key in PATTERNS and isinstance(item, str) and parent not in NAMED:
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
                    causes.append(tr("`{kind}` needs `steps`.", kind=kind))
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
            yield tr("`{kind}` names no app, and the flow has no `app:`.", kind=kind)
        unknown = [
            name for name in names_in([written, app if unnamed else ""]) if name not in known
        ]
        if flow.is_maestro:
            if maestro.COPIED in unknown:
                yield tr("no earlier `copyTextFrom` or `setClipboard` gives a text to paste.")
            self.undeclared |= dict.fromkeys(unknown, True)
            return
        for name in unknown:
            hint = suggest(name, sorted(known)) if known else ""
            cause = tr(
                "{{{{{name}}}}} is not in `params`, and no earlier step reads it. {hint}",
                name=name,
                hint=hint,
            )
            yield edited(cause, str.strip)
        for name in _MAESTRO_NAME.findall(" ".join(texts(written))):
            if name in known:
                yield tr("write {{{{{name}}}}} in place of ${{{name}}}.", name=name)
        for pattern in _patterns(written):
            if fault := patterns.fault(PLACEHOLDER.sub("x", SECRET.sub("x", pattern))):
                yield tr(
                    "`{pattern}` is not a regular expression: {fault}.",
                    pattern=pattern,
                    fault=fault,
                )


def _misfits(flow: Flow, step: IncludeStep, given: set[str]) -> Iterator[str]:
    inner = flow.included(step)
    for name, default in inner.params.items():
        if default is None and name not in given:
            yield tr("{file} needs the parameter `{name}`.", file=inner.path.name, name=name)
    if not flow.is_maestro and not inner.is_maestro:
        for name in sorted(step.include.params.keys() - (taken := _names_of(inner))):
            yield tr(
                "{file} has no parameter `{name}`. {hint}",
                file=inner.path.name,
                name=name,
                hint=suggest(name, sorted(taken)),
            )
