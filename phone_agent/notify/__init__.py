"""Tells a person who is not at the terminal of a question, a failure or a result."""

from phone_agent.notify.notifier import Link, Notifier, send_test, tell_of_missed

__all__ = ["Link", "Notifier", "send_test", "tell_of_missed"]
