"""Settings, messages, and the loaders for `prompts/` and `devices/`."""

from phone_agent.core.lazy import exports

__getattr__ = exports(
    {
        "config.messages": "get_message get_messages",
        "compat.config": "APP_PACKAGES SYSTEM_PROMPT SYSTEM_PROMPT_EN SYSTEM_PROMPT_ZH "
        "TIMING_CONFIG get_system_prompt",
    },
    star=True,
)
