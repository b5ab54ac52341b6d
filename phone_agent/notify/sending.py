"""Sends one message to the user's Apprise URLs."""

from typing import Literal, NamedTuple

from phone_agent.config.settings import Settings
from phone_agent.language import in_lang, listed, tr

SECONDS = 15
"""The longest that a message may take, and so the longest that it can hold up a command's end."""


class Message(NamedTuple):
    """Plain text. Apprise escapes it for a service that would read HTML or Markdown."""

    title: str
    body: str
    kind: Literal["info", "success", "warning", "failure"] = "info"
    picture: str = ""


def send(settings: Settings, message: Message) -> str | None:
    """Send it, and say what went wrong, if anything. That never quotes a URL, which holds a key."""
    from apprise import Apprise  # half a second, so not before there is something to say

    services = Apprise()
    understood = services.add(settings.notify.get_secret_value() if settings.notify else "")
    results = services.notify(
        in_lang(message.body, settings.lang),
        in_lang(message.title, settings.lang),
        message.kind,
        body_format="text",
        attach=message.picture if message.picture and settings.notify_pictures else None,
        timeout=SECONDS,
    )
    if not understood or not services:
        return tr(
            "A URL in the setting `notify` is not one that Apprise knows, and got no message."
        )
    if failed := [result.name for result in results if not result]:
        return tr("The notification did not reach {services}.", services=listed(failed))
    return None if results else tr("The notification could not be sent.")
