"""Reading files, inside the folders that the user named and nowhere else."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import NonNegativeInt

from phone_agent.config.files import read_text
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.planning.tools import Sourced, ToolError


def named_folders(names: Iterable[str], setting: str) -> list[Path]:
    folders = [Path(name).expanduser().resolve() for name in names]
    for folder in folders:
        if not folder.is_dir():
            raise BadInput(
                tr(
                    "{folder}, named in the setting {setting}, is not a folder.",
                    folder=folder,
                    setting=setting,
                )
            )
    return folders


class Files:
    """The `read_file` tool, over the folders that it may read."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders

    def read_file(self, path: str, start: NonNegativeInt = 0) -> Sourced:
        found = self._find(path)
        if found.is_dir():
            names = sorted(entry.name + "/" * entry.is_dir() for entry in found.iterdir())
            return Sourced("\n".join(names)[start:], str(found))
        try:
            return Sourced(read_text(found)[start:], str(found))
        except BadInput as error:
            raise ToolError("unreadable", why=error) from error

    def _find(self, path: str) -> Path:
        """Links are followed first. Whether something exists outside is never given away."""
        wanted = Path(path).expanduser()
        # On Windows, merely resolving \\host\share would connect to that host.
        near = [folder for folder in self.folders if wanted.drive.lower() in _drives(folder)]
        places = [(folder / wanted).resolve() for folder in near]
        inside = [place for place in places if any(map(place.is_relative_to, self.folders))]
        if not inside:
            raise ToolError("outside", folders=self.folders)
        for place in inside:
            if place.is_file() or place.is_dir():  # reading a pipe or a device would never end
                return place
        raise ToolError("no_file", path=path)


def _drives(folder: Path) -> tuple[str, str]:
    return "", folder.drive.lower()
