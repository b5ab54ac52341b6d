"""The values, grants and defaults that the steps of one file have."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from phone_agent.core.protocols import Grant
from phone_agent.flows.format.flow import Flow


@dataclass
class Scope:
    """What the steps of one file can use."""

    flow: Flow
    values: dict[str, str]
    grants: Sequence[Grant] = ()
    app: str = ""
    timeout: float | None = None
    read: dict[str, str] = field(default_factory=dict)
    tasks: Counter[str] = field(default_factory=Counter)
    """How often each `do` has come up, since each time has its own recording."""

    @classmethod
    def of(cls, flow: Flow, values: Mapping[str, str], outer: "Scope | None" = None) -> "Scope":
        outer = outer or cls(flow, {})
        values = flow.with_constants({**flow.defaults, **outer.values, **values})
        timeout = flow.timeout if outer.timeout is None else outer.timeout
        return cls(flow, values, [*outer.grants, *flow.grant], flow.main_app or outer.app, timeout)
