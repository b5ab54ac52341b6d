"""What all records share."""

import time

from pydantic import BaseModel, Field


class Stamped(BaseModel):
    """A record, with the time at which it was made."""

    at: float = Field(default_factory=time.time)
