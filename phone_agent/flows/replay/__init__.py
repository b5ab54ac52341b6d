"""Do a task once with a model, then repeat it without one."""

from phone_agent.flows.replay.do_step import check, do
from phone_agent.flows.replay.recorder import Recorder

__all__ = ["Recorder", "check", "do"]
