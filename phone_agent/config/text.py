"""Text from a model or a screen, made fit to show, and the placeholder for a secret."""

import re
from unicodedata import east_asian_width

from phone_agent.language import edited

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
PLACEHOLDER = re.compile(r"\{\{\s*secret\s*:\s*(\w+)\s*\}\}", re.IGNORECASE)
"""What stands in a text where a secret would."""


def safe(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return edited(text, lambda told: CONTROL.sub("", told))


def width(text: str) -> int:
    """How many columns of a terminal it takes. A Chinese character takes two."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def padded(text: str, columns: int) -> str:
    return edited(text, lambda told: told + " " * (columns - width(told)))


def in_words(data: object, nested: bool = False) -> str:
    """Plain data on one line, such as `text = Add, below = Mocha`."""
    if isinstance(data, dict):
        told = ", ".join(f"{key} = {in_words(item, True)}" for key, item in data.items())
    elif isinstance(data, list):
        told = ", ".join(in_words(item, True) for item in data)
    else:
        return " ".join(str(data).split())
    return f"({told})" if nested else told
