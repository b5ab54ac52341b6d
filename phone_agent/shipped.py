"""Where the data that ships with the package is."""

from pathlib import Path


def shipped(name: str) -> Path:
    """A folder of data, such as `prompts`: in the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
