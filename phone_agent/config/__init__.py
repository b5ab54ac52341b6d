"""Settings, and the loaders for `prompts/`, `messages/` and `devices/`."""
