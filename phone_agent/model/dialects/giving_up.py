"""How a format with one way to finish carries a failure: its message opens with a label.

Any other message gives a `Finish` whose `success` is left unset, which `model/verdict.py` settles.
"""

import re

from phone_agent.actions import Finish
from phone_agent.config.prompts import render

_LABEL = re.compile(r"\s*(?:task failed|任务失败) ?(?:[:：]|[.。!！]?\s*$)", re.IGNORECASE)


def finish(message: str) -> Finish:
    if _LABEL.match(message):
        return Finish(message=message, success=False)
    return Finish(message=message)


def last_words(action: Finish) -> str:
    """A message that `finish` reads as this action's verdict."""
    if action.success or _LABEL.match(action.message):
        return action.message
    return render("turn#failure", "en", message=action.message)
