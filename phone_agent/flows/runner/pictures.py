"""Screenshots that a flow writes, and compares the screen with."""

from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image, UnidentifiedImageError

from phone_agent.core.errors import BadInput, Failed
from phone_agent.language import relayed, tr

ALIKE = 0.1  # two colours are, within this share of the distance from black to white


def named(file: str) -> Path:
    """The file's path with `.png` at its end."""
    file = file.replace("\\", "/")
    return Path(file if file.lower().endswith(".png") else f"{file}.png")


def write(image: Image.Image, folder: Path, file: str) -> Path:
    """The name may have come from a screen, so it may not lead out of the folder."""
    path = named(file)
    if ".." in path.parts or PureWindowsPath(path).anchor or "\0" in file:
        raise BadInput(
            tr("A screenshot's name must stay within its folder, and {file} does not.", file=file)
        )
    try:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        image.save(folder / path)
    except OSError as error:
        raise BadInput(
            tr("Cannot write {path}: {why}.", path=folder / path, why=relayed(error.strerror))
        ) from error
    return folder / path


def read(folders: list[Path], file: str) -> Image.Image:
    """The picture from the first folder that has it."""
    for path in (folder / named(file) for folder in folders):
        try:
            with Image.open(path) as opened:
                return opened.convert("RGB")
        except FileNotFoundError:
            continue
        except (OSError, ValueError, UnidentifiedImageError, Image.DecompressionBombError) as error:
            raise Failed(
                tr("Cannot read the picture {path}: {error}", path=path, error=error)
            ) from None
    raise Failed(
        tr(
            "There is no picture {path}. Take a screenshot to make it.",
            path=folders[0] / named(file),
        )
    )


def compare(stored: Image.Image, shown: Image.Image) -> tuple[float, Image.Image]:
    """How many per cent of the pixels are alike, and the screen with the others in red."""
    pixels = np.array(shown)
    apart = np.linalg.norm(np.asarray(stored, np.float32) - pixels, axis=2) > ALIKE * 255 * 3**0.5
    pixels[apart] = 255, 0, 0
    return 100 * (1 - float(apart.mean())), Image.fromarray(pixels)
