"""Finds the flows in a folder, and checks them with no phone."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from phone_agent.core.errors import BadInput
from phone_agent.flows import is_flow_file
from phone_agent.flows.format.loading import faults_of, load_flow
from phone_agent.flows.format.source import Source
from phone_agent.flows.maestro.reader import is_their_form
from phone_agent.flows.maestro.values import NotRunnable
from phone_agent.flows.maestro.workspace import CONFIG_NAMES, Workspace, has_their_header
from phone_agent.language import listed, tr


class Checked(TypedDict):
    """What `check` says of one file."""

    path: str
    ok: bool
    errors: list[str]


def check(paths: Sequence[Path]) -> list[Checked]:
    """Load each file, and every flow of each folder, those that others include too."""
    errors: dict[Path, list[str]] = {}
    for path in paths:
        files = [path]
        if os.path.isdir(path):  # noqa: PTH112  Path's raises on a long name
            files = flows_in(path)
            try:
                workspace = workspace_at(path)
                files = files or tests_in(path, workspace)  # which says that there are none
            except BadInput as error:
                errors[path] = faults_of(error)
        for file in files:
            try:
                load_flow(file)
                errors[file] = []
            except BadInput as error:
                errors[file] = faults_of(error)
    return [Checked(path=str(path), ok=not found, errors=found) for path, found in errors.items()]


def flows_in(folder: Path) -> list[Path]:
    """Every flow under a folder, in our form or in Maestro's."""
    return [it for it in _yaml_in(folder) if is_flow_file(it.name) or has_their_header(it)]


def workspace_at(path: Path) -> Workspace | None:
    """The folder as Maestro's workspace, if it has a flow in that form."""
    if not any(map(has_their_header, _yaml_in(path))):
        return None
    config = next((path / name for name in CONFIG_NAMES if (path / name).is_file()), None)
    if not config:
        return Workspace()
    source = Source(config)
    try:
        workspace = Workspace.of(source.data)
        workspace.takes(config)  # which tries each glob
    except NotRunnable as error:
        raise BadInput("\n".join(f"{config}: {cause}" for cause in error.causes)) from None
    return workspace


def tests_in(path: Path, workspace: Workspace | None) -> list[Path]:
    """The file itself, or a folder's `*.flow.yaml` files and the flows that its workspace takes."""
    if not os.path.exists(path):  # noqa: PTH110  Path's raises on a long name
        raise BadInput(tr("There is no file or folder {path}.", path=path))
    if not path.is_dir():
        return [path]

    def is_test(file: Path) -> bool:
        if not workspace or (is_flow_file(file.name) and not has_their_header(file)):
            return is_flow_file(file.name)
        return workspace.takes(file.relative_to(path)) and _may_be_a_flow(file)

    if found := list(filter(is_test, _yaml_in(path))):
        return found
    if workspace:
        raise BadInput(
            tr(
                "No flow in {path} fits {globs}. List folders under `flows` in its config.yaml.",
                path=path,
                globs=listed(workspace.globs),
            )
        )
    raise BadInput(
        tr("{path} holds no *.flow.yaml file, and no flow in Maestro's form.", path=path)
    )


def maestro_tags(file: Path) -> list[str] | None:
    """The tags of a file in Maestro's form, so that one for iOS or the web can be left out."""
    with suppress(BadInput):  # which loading it will tell
        if has_their_header(file) and is_their_form(data := Source(file).data):
            tags = data.get("tags") or []
            return list(map(str, tags if isinstance(tags, list) else [tags]))
    return None


def _may_be_a_flow(file: Path) -> bool:
    """One that has lost its `appId` must be refused, not passed over."""
    if has_their_header(file):
        return True
    try:
        data = Source(file).data
    except BadInput:
        return file.name not in CONFIG_NAMES
    return isinstance(data, dict) and "steps" in data and b"\n---" in file.read_bytes()


def _yaml_in(path: Path) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(path):
        hidden = [name for name in folders if name[0] == "." and name != ".maestro"]
        folders[:] = [name for name in folders if name not in (*hidden, "node_modules")]
        shown = (name for name in names if name[0] != ".")
        found += [Path(folder, name) for name in shown if name.lower().endswith((".yaml", ".yml"))]
    return sorted(found)
