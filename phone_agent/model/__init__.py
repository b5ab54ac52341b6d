"""Talking to vision models: endpoints, dialects, history and cost."""

from phone_agent.core.lazy import exports

__getattr__ = exports(
    {
        "compat.model": "ModelClient ModelConfig",
        "model.dialects": "DIALECTS Dialect Reading Turn Unreadable register_dialect",
    },
    star=True,
)
