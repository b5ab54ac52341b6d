"""Has the model read named values off a screen, for a `read` step and for a replay."""

from collections.abc import Mapping

from phone_agent.config.prompts import render
from phone_agent.config.text import PLACEHOLDER
from phone_agent.core.errors import Failed
from phone_agent.core.screen import Screen
from phone_agent.engine.session import Session
from phone_agent.language import tr


def read_values(session: Session, wanted: Mapping[str, str], screen: Screen) -> dict[str, str]:
    """Those of the wanted values that the model finds on the screen."""
    prompt = render("flows#read", session.settings.lang, wanted=wanted)
    shape = {
        "type": "object",
        "properties": {name: {"type": ["string", "number", "null"]} for name in wanted},
        "required": list(wanted),
    }
    reply = session.models.ask_json("read", prompt, shape, screen.image)
    assert isinstance(reply, dict)
    found = {name: str(reply[name]) for name in wanted if reply[name] not in (None, "")}
    if any(map(PLACEHOLDER.search, found.values())):
        raise Failed(
            tr("What the model read holds a {{{{secret:NAME}}}}, which a screen cannot give.")
        )
    return found
