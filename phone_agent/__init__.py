"""Do a task on a real Android phone from one sentence. docs/python.md lists the public names."""

import sys
from typing import TYPE_CHECKING

from phone_agent.compat.names import NameFinder
from phone_agent.core.lazy import offer

if TYPE_CHECKING:
    from phone_agent.agent import Agent
    from phone_agent.compat.agent import AgentConfig, PhoneAgent, StepResult
    from phone_agent.config.settings import Settings, load_settings
    from phone_agent.core.errors import Status, Stop
    from phone_agent.core.outcome import Outcome
    from phone_agent.core.person import Callbacks
    from phone_agent.engine.handle import Run

__all__ = [
    "Agent",
    "AgentConfig",
    "Callbacks",
    "Outcome",
    "PhoneAgent",
    "Run",
    "Settings",
    "Status",
    "StepResult",
    "Stop",
    "load_settings",
]

_HOMES = {
    "agent": "Agent",
    "compat.agent": "AgentConfig PhoneAgent StepResult",
    "compat.unsupported": "IOSAgentConfig IOSPhoneAgent",
    "config.settings": "Settings load_settings",
    "core.errors": "Status Stop",
    "core.outcome": "Outcome",
    "core.person": "Callbacks",
    "engine.handle": "Run",
}
offer(globals(), _HOMES)  # on first use, so that `--help` stays quick
sys.meta_path.insert(0, NameFinder())
