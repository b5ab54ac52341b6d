"""What all the steps of a flow have in common."""

from typing import Any, TypeVar

from pydantic import Field, PrivateAttr

from phone_agent.config.text import in_words
from phone_agent.flows.format.fields import Grants, Part, Timeout
from phone_agent.flows.format.targets import Condition

_Same = TypeVar("_Same", bound="BaseStep")


class BaseStep(Part):
    """The options that every step has. A step's own key is its last field."""

    optional: bool = False
    """Go on if this step fails."""
    timeout: Timeout | None = None
    """How long the step may wait, in seconds."""
    when: Condition | None = None
    """Skip the step unless the screen shows this."""
    grant: Grants = Field(default=[])
    """Risky controls that this step may press without asking."""
    _line: int = PrivateAttr(0)
    _title: str = PrivateAttr("")
    """What a command of Maestro's is called in its own file."""

    @classmethod
    def kind(cls) -> str:
        return list(cls.model_fields)[-1]

    @property
    def line(self) -> int:
        return self._line

    def written(self) -> Any:
        """The step as plain data, as short as a file can have it."""
        data = self.model_dump(exclude_defaults=True)
        value = data.pop(self.kind(), None)
        return self.kind() if value is None and not data else {self.kind(): value, **data}

    def __str__(self) -> str:
        """One line for people, such as `tap: OK`."""
        value = self.head().model_dump(exclude_defaults=True).get(self.kind())
        told = self.kind() if value in (None, {}) else f"{self.kind()}: {in_words(value)}"
        return self._title or told

    @property
    def inner_steps(self) -> list[Any]:
        """The steps that are written inside this one."""
        return getattr(getattr(self, self.kind()), "steps", [])

    def head(self: _Same) -> _Same:
        """The step without those inside it, which get their values only when they run."""
        if not self.inner_steps:
            return self
        block = getattr(self, self.kind()).model_copy(update={"steps": []})
        return self.model_copy(update={self.kind(): block})
