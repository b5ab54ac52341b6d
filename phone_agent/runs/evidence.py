"""What the phone had to say when a flow failed. It is kept in the run's folder, for the report."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from phone_agent.runs.journal import open_private

FILE = "evidence.json"


class Evidence(BaseModel):
    """Three texts, with no secret in them."""

    format: Literal[1] = 1
    mishaps: str = ""
    logcat: str = ""
    tree: str = ""

    def save(self, folder: Path) -> None:
        with open_private(folder / FILE, "wb") as file:
            file.write(self.model_dump_json().encode())

    @classmethod
    def of(cls, folder: Path) -> "Evidence":
        """A run that has none, or a torn one, still gets its report."""
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except (OSError, ValidationError):
            return cls()
