"""What a dialect is: how one model family is prompted, and how its replies are read."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from phone_agent.actions import GRID, Action, Point
from phone_agent.config.prompts import render
from phone_agent.core.protocols import Step
from phone_agent.model.dialects.reading import Arguments, Reading
from phone_agent.model.dialects.tool_calls import MARKS
from phone_agent.model.messages import Message, Part, Size, assistant, fit, user


@dataclass(frozen=True)
class PastStep:
    """A recent step, ready to be told in the dialect at hand, whoever decided it."""

    step: Step
    reply: str
    line: str
    """The step and its outcome in one line."""
    outcome: str
    """What came of it, if that is worth telling. The last step's is in `Turn.news`."""
    image: Part | None


@dataclass(frozen=True)
class Turn:
    """All that goes into one request, in the order in which it tends to stay the same."""

    prompt: str
    task: str
    lang: str
    first_app: str
    kept: Sequence[str]
    """The notes and the person's answers from older steps."""
    older: Sequence[str]
    """Compact lines for the steps before `recent`."""
    recent: Sequence[PastStep]
    app: str
    image: Part
    news: str
    """Feedback, memory's notes and warnings, for the newest user message."""

    @property
    def lines(self) -> list[str]:
        """The whole history, for a family that takes it as lines rather than as turns."""
        return [*self.kept, *self.older, *(past.line for past in self.recent)]

    @property
    def earlier(self) -> str:
        """All before `recent`, under a heading."""
        lines = [*self.kept, *self.older]
        return render("turn#earlier", self.lang, lines=lines) if lines else ""

    def exchanges(self) -> list[Message]:
        """Each recent reply after its screenshot, if that is kept; then the present screen."""
        messages, told = [], ""
        for past in self.recent:
            messages += [user(told, past.image)] if told or past.image else []
            messages.append(assistant(past.reply))
            told = past.outcome
        return [*messages, user(self.news, self.image)]


@dataclass(frozen=True)
class Dialect(ABC):
    """How one model family is prompted and read. Subclass it for `register_dialect`."""

    name: str
    models: str
    """A regular expression, searched for in the model's name in any letter case.

    The name is also tried with hyphens for its spaces and underscores, as files are often named.
    """
    grid: int | None = GRID
    """What the model's coordinates are divided by. None: they are pixels of the image sent."""
    cells: tuple[int, int] | None = None
    """For Qwen's image processor: the fewest and the most 28-pixel cells that it leaves alone."""
    old_images: int = 0
    gui_only: bool = False
    """Whether the models that `models` matches write nothing but actions."""
    sampling: Mapping[str, Any] = field(default_factory=dict)
    whole_history: bool = False
    """Whether the model keeps what it has read in its thinking, and so needs all its turns."""

    action_marks: ClassVar[tuple[str, ...]] = MARKS
    """Where the thinking stops and the action starts, as a reply streams."""

    @abstractmethod
    def prompt(self, lang: str, size: Size) -> str:
        """The standing instructions."""

    @abstractmethod
    def messages(self, turn: Turn) -> list[Message]:
        """The request, laid out as the family was trained on it."""

    @abstractmethod
    def read(self, reply: str, size: Size) -> Reading:
        """Raises `Unreadable`, and nothing else, whatever the text."""

    def write(self, action: Action, thinking: str, size: Size) -> str:
        """What the model would have replied, for a step that something else decided."""
        return f"{thinking}\n{action}".strip()

    def tools(self, lang: str) -> list[dict[str, Any]]:
        """The request's `tools`."""
        return []

    def gist(self, reply: str) -> str:
        """The model's own short account of a step, where its replies have one."""
        return ""

    def serves(self, model: str) -> bool:
        spellings = model, re.sub(r"[\s_]+", "-", model)
        return any(re.search(self.models, name, re.IGNORECASE) for name in spellings)

    def image_size(self, screen: Size, pixels: float = math.inf, side: float = math.inf) -> Size:
        """A size that the server will not change, or pixel coordinates would miss."""
        if not self.cells:
            return fit(screen, pixels, side)
        fewest, most = self.cells
        width, height = (length / 28 for length in screen)
        across, down = max(1, round(width)), max(1, round(height))
        most = int(min(most, pixels / 28**2))
        if across * down > most or max(across, down) * 28 > side:
            scale = min(1, math.sqrt(most / (width * height)), side / max(screen))
            across, down = max(1, int(width * scale)), max(1, int(height * scale))
        elif across * down < fewest:
            scale = math.sqrt(fewest / (width * height))
            across, down = math.ceil(width * scale), math.ceil(height * scale)
        return across * 28, down * 28

    def space(self, size: Size) -> Size:
        """The far corner in the model's coordinates."""
        return (self.grid, self.grid) if self.grid else size

    def arguments(self, values: Mapping[str, object], size: Size) -> Arguments:
        return Arguments(values, self.space(size))

    def native(self, point: Point, size: Size) -> list[int]:
        """One of our points in the model's coordinates."""
        return [round(v * side / GRID) for v, side in zip(point, self.space(size), strict=True)]
