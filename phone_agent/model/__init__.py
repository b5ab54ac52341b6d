"""Talking to vision models: endpoints, dialects, history and cost."""

from phone_agent.model.dialects import (
    DIALECTS,
    Dialect,
    Reading,
    Turn,
    Unreadable,
    register_dialect,
)

__all__ = ["DIALECTS", "Dialect", "Reading", "Turn", "Unreadable", "register_dialect"]
