"""A run's steps and the pictures that they were taken on, before anything has read those.

Reading a screen takes up to seconds, and most tasks never come again. So a run only copies its
pictures, and they are read when a route is first needed.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PIL import Image
from pydantic import BaseModel, Field

from phone_agent.actions import Action
from phone_agent.core.screen import Screen
from phone_agent.language import tr
from phone_agent.records import Intent, Looked, Record, Result


class TrailStep(BaseModel, extra="forbid"):
    """An action, and the screen that it was taken on."""

    number: int
    app: str
    package: str
    frame: str = Field(pattern=r"^(\d+\.jpg)?$")
    """The journal's picture."""
    action: Action | None
    """None on the screen where a route was cut short."""

    @property
    def copy_name(self) -> str:
        return f"{self.number}.png"

    def screen(self, folders: Sequence[Path]) -> Screen:
        """From the exact copy if one of the folders has it, and else from the journal's picture."""
        paths = [folder / name for name in (self.copy_name, self.frame) for folder in folders]
        path = next(filter(Path.exists, paths), paths[-1])
        try:
            with Image.open(path, formats=["PNG", "JPEG"]) as picture:
                return Screen(picture.convert("RGB"), self.package)
        except (SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise OSError(tr("{path} is damaged", path=path)) from error


def trail_of(records: Iterable[Record]) -> list[TrailStep]:
    """The steps of a stored run that landed, or may have. A successful run's last is its finish."""
    steps: dict[int, TrailStep] = {}
    look = None
    for record in records:
        match record:
            case Looked():
                look = record
            case Intent(step=number, action=action) if look:
                where = {"app": look.app, "package": look.package, "frame": look.frame}
                steps[number] = TrailStep(number=number, action=action, **where)
            case Result(ok=False):
                steps.pop(record.step, None)
    return list(steps.values())


class PictureCopier:
    """A listener that keeps an exact copy of the picture on which each step was taken.

    The journal's pictures are small and lossy, so they read otherwise than the live screen does.
    A copy is written on a worker while the phone reacts. If that fails, the journal's stands in.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._worker = ThreadPoolExecutor(1, "phone-agent-route")
        self._image: Image.Image | None = None
        self._writing: Future[None] | None = None

    def __call__(self, record: Record) -> None:
        if isinstance(record, Looked):
            self._image = record.image
        elif isinstance(record, Result) and record.ok is not False and self._image:
            if self._writing:
                self._writing.exception()  # waits, so that pictures never pile up in memory
            self._writing = self._worker.submit(self._write, self._image, record.step)

    def close(self) -> None:
        self._worker.shutdown()

    def _write(self, image: Image.Image, step: int) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        image.copy().save(draft := self._folder / "picture.tmp", "PNG", compress_level=1)
        draft.replace(self._folder / f"{step}.png")
