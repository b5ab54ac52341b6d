"""Random texts for `append_random`."""

import random
from string import ascii_lowercase, digits

from phone_agent.config.files import device_data
from phone_agent.flows.format.steps import MadeUp


def made_up(wanted: MadeUp) -> str:
    """An address is at example.com, so that no stranger gets a test's mail."""
    words = device_data("made_up")
    match wanted.kind:
        case "text":
            return "".join(random.choices(ascii_lowercase, k=wanted.length))
        case "number":
            return "".join(random.choice(digits[not place :]) for place in range(wanted.length))
        case "email":
            return f"{''.join(random.choices(ascii_lowercase, k=12))}@example.com"
        case "person":
            return f"{random.choice(words['given'])} {random.choice(words['family'])}"
    return str(random.choice(words[wanted.kind]))
