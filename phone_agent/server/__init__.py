"""The console: `phone-agent serve`, its page and its API. Only that command imports it."""
