"""Reads the screens of a stored run or a route, so that a recording can be cut from them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from phone_agent.actions import Finish
from phone_agent.config.app_names import identify
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.flows.replay import recording
from phone_agent.flows.replay.recorder import MoveLog
from phone_agent.flows.replay.recording import Recording
from phone_agent.guards.secrets import Secrets
from phone_agent.perception.reader import ScreenReader
from phone_agent.routes.store import RememberedRoute
from phone_agent.routes.trail import TrailStep


def read_trail(
    settings: Settings, steps: Sequence[TrailStep], at: datetime, folders: Sequence[Path]
) -> MoveLog:
    """The steps with their screens read. It raises `OSError` if a picture is gone."""
    log = _empty_log(settings, steps, at)
    for step in steps:
        log.add(step.action or Finish(), log.see(step.screen(folders)))
    return log


def read_route(settings: Settings, route: RememberedRoute, folder: Path) -> MoveLog:
    """The same for a route, whose large pictures then give way to what was read from them."""
    if not (folder / recording.FILE).exists():
        try:
            log = read_trail(settings, route.steps, route.at, [folder])
        except FileNotFoundError:  # another process has read them meanwhile, or they are lost
            pass
        else:
            with suppress(BadInput, OSError):
                read = Recording(version=recording.FORMAT, task="", moves=log.moves, last=log.last)
                recording.save(read, folder)
                for picture in [*folder.glob("*.png"), *folder.glob("*.jpg")]:
                    picture.unlink()
            return log
    if not (stored := recording.load(folder)):
        raise FileNotFoundError(folder / recording.FILE)
    log, end = _empty_log(settings, route.steps, route.at), route.steps[-1].action
    log.moves = stored.moves
    log.add(end if isinstance(end, Finish) else Finish(), stored.last)
    return log


def _empty_log(settings: Settings, steps: Sequence[TrailStep], at: datetime) -> MoveLog:
    packages = {step.app.casefold(): step.package for step in steps}

    def package_of(app: str) -> str:
        return packages.get(app.casefold()) or identify(app, settings.app_aliases)[1]

    return MoveLog(ScreenReader(), Secrets(settings).scrub, settings.lang, package_of, at)
