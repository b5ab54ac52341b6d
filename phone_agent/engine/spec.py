"""The description of a run, from which a session is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from phone_agent.config.settings import Settings
from phone_agent.core.person import Person
from phone_agent.records import Listener, Mode
from phone_agent.runs.store import StoredRun


@dataclass(frozen=True)
class RunSpec:
    """Everything that a run needs to know before it starts."""

    settings: Settings
    task: str
    mode: Mode = "task"
    options: Mapping[str, JsonValue] = field(default_factory=dict)
    """What the journal must keep for this mode to be resumed, such as a flow's path."""
    person: Person | None = None
    listeners: Sequence[Listener] = ()
    memory: bool = False
    """Whether the run reads and writes the agent's memory. Tests and MCP actions do not."""
    resumed: StoredRun | None = None
    system_prompt: str | None = None
