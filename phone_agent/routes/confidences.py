"""Ends a route before anything that may be secret: a code, a password, or a person's part."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import dist
from pathlib import Path

from phone_agent.actions import Ask, Finish, Point, TakeOver, Tap, Type
from phone_agent.flows.replay import intent
from phone_agent.guards import masking
from phone_agent.memory import private
from phone_agent.perception import keypad, wording
from phone_agent.perception.view import ScreenView
from phone_agent.records import Asked, Decided, Record
from phone_agent.routes.trail import TrailStep, trail_of
from phone_agent.runs.store import StoredRun

SHORTEST_CODE = 4
KEY_REACH = 170  # on the grid: half the width of a key, where there are three in a row
_CODE = re.compile(r"\d{4,8}")


def without_confidences(
    run: StoredRun, folders: Sequence[Path]
) -> tuple[list[TrailStep], set[str]]:
    """The steps that may be kept, and the credentials that no text of the route may hold."""
    task, whole = run.started.task, trail_of(run.records)
    steps = _before_a_person(whole, run.records)
    said = [task, *(text for one in run.started.earlier for text in (one.task, *one.corrections))]
    said += [step.action.message for step in whole if isinstance(step.action, Finish)]
    credentials = private.credentials("\n".join(said))
    credentials |= set(_codes_entered(whole, folders))
    hidden = private.hide(task)  # as a later run will look for it
    is_given = hidden != task or "{{secret:" in task
    speaks_of_one = private.is_credential(task, "") or intent.SHOWS_A_CODE.search(task)
    if (speaks_of_one and not is_given) or private.hide(task, credentials) != hidden:
        return [], credentials
    return _before_a_credential(steps, credentials, folders) if credentials else steps, credentials


def _before_a_person(steps: list[TrailStep], records: Sequence[Record]) -> list[TrailStep]:
    """The steps up to where a person first had a part. What they said or did may be secret."""
    ends = [step.number for step in steps if isinstance(step.action, Ask | TakeOver)]
    number = 0
    for record in records:
        if isinstance(record, Decided):
            number = record.step
        elif isinstance(record, Asked) and isinstance(record.answer, str):
            ends.append(number)
    return [step for step in steps if not ends or step.number <= min(ends)]


def _codes_entered(steps: Sequence[TrailStep], folders: Sequence[Path]) -> Iterator[str]:
    """The digits that were typed or tapped in, and may be a code. Few runs need a screen read."""
    typed = (step.action.text for step in steps if isinstance(step.action, Type))
    yield from filter(_CODE.fullmatch, (text.replace(" ", "") for text in typed))
    for is_low, group in groupby(steps, lambda step: _tapped(step)[1] > keypad.KEYPAD_TOP):
        taps = list(group)
        samples = taps[SHORTEST_CODE - 1 :: SHORTEST_CODE] if is_low else []  # a code has one
        if any(_digit(tap, _view(tap, folders)).isdigit() for tap in samples):
            yield from _CODE.findall("".join(_digit(tap, _view(tap, folders)) for tap in taps))


def _before_a_credential(
    steps: list[TrailStep], credentials: set[str], folders: Sequence[Path]
) -> list[TrailStep]:
    """The steps up to where a PIN or a password is entered, and before any screen shows one.

    If that place cannot be found, there are none: some taps may spell it on an unknown keypad.
    """
    for at, step in enumerate(steps):
        view = _view(step, folders)
        if any(masking.showing(view.lines(), value, loosely=True) for value in credentials):
            return steps[:at]
        typed = step.action.text if isinstance(step.action, Type) else ""
        is_typed = any(wording.plain(value) in wording.plain(typed) for value in credentials)
        if is_typed or _digit(step, view).isdigit():
            return steps[: at + 1]
    return []


def _digit(step: TrailStep, view: ScreenView) -> str:
    """The digit that the step taps on a keypad, or else a dash."""
    keys, point = keypad.keys((line.text, line.box.centre) for line in view.lines()), _tapped(step)
    distances = {digit: dist(place, point) for digit, place in keys.items()}
    nearest = min(distances, key=distances.__getitem__, default="-")
    return nearest if distances.get(nearest, 0) < KEY_REACH else "-"


def _tapped(step: TrailStep) -> Point:
    return step.action.point if isinstance(step.action, Tap) else (0, 0)


def _view(step: TrailStep, folders: Sequence[Path]) -> ScreenView:
    return ScreenView(step.screen(folders).image)
