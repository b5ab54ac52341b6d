"""The stored form of a `do:` step: `recording.json`, beside a small picture of each screen.

It holds what was seen and done, and nothing worked out from that, so a later release can match
screens better without recording again. Secrets stand in it as placeholders, and are painted over
in the pictures; all else that the screens showed is there.
"""

import hashlib
import json
import os
import re
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import pydantic
from PIL import Image
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, ValidationError

from phone_agent.actions import Action, Finish, Seconds, Upkeep
from phone_agent.config.files import read_text
from phone_agent.core.errors import BadInput
from phone_agent.flows.replay.scene import Scene
from phone_agent.language import relayed, tr
from phone_agent.perception.thumbnail import Line, PixelBox

FORMAT = 1
FILE = "recording.json"
LARGEST_FILE = 5_000_000  # characters
LONGEST_SIDE = 2_000  # pixels
MOST_TRIES = 20
LONGEST_SAVE = 60  # seconds
_PICTURE = r"[0-9a-f]{12}\.webp"
_LINE = re.compile(r"(\d{1,4}) " * 4 + r"#([0-9a-f]{6}) #([0-9a-f]{6}) (.*)", re.DOTALL)


class _StoredScene(BaseModel):
    """A scene as `recording.json` has it."""

    package: str
    picture: str = Field(pattern=f"^{_PICTURE}$")
    lines: list[str] = Field(max_length=500)
    """Each is `LEFT TOP RIGHT BOTTOM #INK #PAPER TEXT`."""


def _picture_name(scene: Scene) -> str:
    return f"{hashlib.sha256(scene.picture).hexdigest()[:12]}.webp"


def _write_scene(scene: Scene) -> dict[str, Any]:
    lines = [
        "{:.0f} {:.0f} {:.0f} {:.0f} ".format(*line.box)
        + f"#{bytes(line.ink).hex()} #{bytes(line.paper).hex()} {line.text}"
        for line in scene.lines
    ]
    return {"package": scene.package, "picture": _picture_name(scene), "lines": lines}


def _read_scene(data: object, info: pydantic.ValidationInfo) -> Scene:
    if isinstance(data, Scene):
        return data
    stored = _StoredScene.model_validate(data)
    path = Path(str(info.context)) / stored.picture
    try:
        with Image.open(path, formats=["WEBP"]) as picture:
            if not 100 <= min(picture.size) <= max(picture.size) <= LONGEST_SIDE:
                raise ValueError(
                    tr("{picture} is not the picture that was recorded", picture=stored.picture)
                )
            picture.load()
        return Scene(stored.package, path.read_bytes(), tuple(map(_read_line, stored.lines)))
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(tr("{picture} is missing or damaged", picture=stored.picture)) from error


def _read_line(text: str) -> Line:
    parts = _LINE.fullmatch(text)
    if not parts or int(parts[1]) >= int(parts[3]) or int(parts[2]) >= int(parts[4]):
        raise ValueError(
            tr("{text!r} is not LEFT TOP RIGHT BOTTOM #INK #PAPER TEXT", text=text[:60])
        )
    ink, paper = tuple(bytes.fromhex(parts[5])), tuple(bytes.fromhex(parts[6]))
    return Line(parts[7], PixelBox(*map(int, parts.groups()[:4])), ink, paper)


StoredScene = Annotated[Scene, PlainValidator(_read_scene), PlainSerializer(_write_scene)]


def _one_a_model_can_take(action: Action) -> Action:
    """Nobody reviews a recording as they do a flow, so it may not install, wipe or say done."""
    if isinstance(action, Upkeep | Finish):
        raise ValueError(tr("a recording cannot hold `{kind}`", kind=action.kind))
    return action


class Move(BaseModel, extra="forbid"):
    """An action, and the screen that it was taken on."""

    action: Annotated[Action, pydantic.AfterValidator(_one_a_model_can_take)]
    tries: int = Field(default=1, ge=1, le=MOST_TRIES)
    """How often it had to be done before the phone reacted."""
    waited: Seconds = 0
    """How long the model then waited for the next screen."""
    reads: dict[str, str] = {}
    """Values to read from this screen first: for each name, what to look for."""
    scene: StoredScene


class Day(BaseModel, extra="forbid"):
    """A date that is worked out anew at each replay."""

    form: str
    days_from_today: int = Field(ge=-7, le=7)


class Recording(BaseModel, extra="forbid"):
    """How one `do:` step was done: its moves, and the screen that they ended on."""

    version: int
    task: str
    values: dict[str, str] = {}
    """What each {{name}} stood for at the time."""
    days: dict[str, Day] = {}
    moves: list[Move]
    last: StoredScene
    last_is_read: bool = False
    """The last screen holds an answer, which may be another each day."""
    hand_over: str = ""
    """Why the rest of the task is the model's each time."""
    asides: list[Move] = []
    """What to do about a screen, such as a pop-up, that may or may not come."""

    @property
    def scenes(self) -> list[Scene]:
        return [*(move.scene for move in self.moves), self.last]


def place(folder: Path, task: str, nth: int = 0) -> Path:
    """Where a step's recording lies. It goes by the step's text, so steps can be moved about."""
    task = " ".join(task.split())
    slug = "-".join(re.findall(r"[^\W_]+", task.casefold()))[:32].strip("-")
    digest = hashlib.sha256(task.encode()).hexdigest()[:8]
    return folder / "-".join(filter(None, [slug, digest, str(nth + 1) if nth else ""]))


def load(folder: Path) -> Recording | None:
    path = folder / FILE
    if not os.path.isfile(path):  # noqa: PTH113  Path's raises on a long name
        return None
    try:
        data = json.loads(read_text(path, LARGEST_FILE))
        if isinstance(data, dict) and data.get("version", FORMAT) != FORMAT:
            raise BadInput(
                tr(
                    "{path} is not version {version} of the format. Upgrade phone-agent.",
                    path=path,
                    version=FORMAT,
                )
            )
        return Recording.model_validate(data, context=folder)
    except json.JSONDecodeError as error:
        cause = f"{path}:{error.lineno}: " + relayed(error.msg)
    except RecursionError:
        cause = tr("{path}: it is nested too deeply", path=path)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        cause = f"{path}: {where}: " + relayed(first.get("ctx", {}).get("error", first["msg"]))
    raise BadInput(
        tr("{cause}. Restore the recording, or delete its folder to record it again.", cause=cause)
    )


def save(recording: Recording, folder: Path) -> None:
    """The pictures go first and the file is replaced whole, so a crash spoils nothing.

    Unused files are deleted only once they are old, as another phone may be saving this step too.
    """
    scenes = [*recording.scenes, *(move.scene for move in recording.asides)]
    pictures = {_picture_name(scene): scene.picture for scene in scenes}
    data = recording.model_dump(mode="json", exclude_defaults=True)
    for key in ("moves", "asides"):
        for stored, move in zip(data.get(key, []), getattr(recording, key), strict=True):
            stored["action"] = {"kind": move.action.kind, **stored["action"]}
    draft = folder / f"{uuid.uuid4().hex}.tmp"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, picture in pictures.items():
            draft.write_bytes(picture)
            draft.replace(folder / name)
        draft.write_bytes(json.dumps(data, ensure_ascii=False, indent=1).encode() + b"\n")
        draft.replace(folder / FILE)
        for path in folder.iterdir():
            with suppress(FileNotFoundError):
                is_ours = re.fullmatch(rf"{_PICTURE}|[0-9a-f]{{32}}\.tmp", path.name)
                is_old = path.stat().st_mtime < time.time() - LONGEST_SAVE
                if is_ours and is_old and path.name not in pictures:
                    path.unlink()
    except OSError as error:
        raise BadInput(
            tr(
                "Cannot write the recording in {folder}: {why}.",
                folder=folder,
                why=relayed(error.strerror),
            )
        ) from error
