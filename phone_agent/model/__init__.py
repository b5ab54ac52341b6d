"""Talking to vision models: endpoints, dialects, history and cost."""

from phone_agent.model.dialects import DIALECTS, register_dialect
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.reading import Reading, Unreadable

__all__ = ["DIALECTS", "Dialect", "Reading", "Turn", "Unreadable", "register_dialect"]
