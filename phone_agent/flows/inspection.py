"""Lists what a screen has, each thing with a target that has been tried and finds it."""

from collections.abc import Iterator
from json import dumps
from typing import Any, TypedDict

from PIL import ImageDraw, ImageFont
from PIL.Image import Image

from phone_agent.adb.phone import Phone
from phone_agent.config.settings import Settings
from phone_agent.core.errors import NeedsPerson
from phone_agent.core.person import BLOCKED
from phone_agent.core.screen import Box, Element, Screen
from phone_agent.flows.format.targets import Target
from phone_agent.flows.runner import placing
from phone_agent.flows.runner.failure import states_of, without_secrets
from phone_agent.flows.runner.targets import TargetSearch
from phone_agent.guards.secrets import Secrets
from phone_agent.perception.geometry import STATUS_BAR
from phone_agent.perception.reader import ScreenReader
from phone_agent.perception.view import ScreenView

MARK = "#e6005c"
NEIGHBOURS_TRIED = 3


class Inspected(TypedDict):
    """One control or text."""

    number: int
    text: str
    id: str
    state: list[str]
    box: list[int]
    """Left, top, right and bottom, on the grid of 0 to 1000."""
    target: Any
    """As a flow has it: a text, or a map."""


def inspect_phone(settings: Settings) -> tuple[Screen, list[Inspected]]:
    """The phone's screen, with its secrets masked, and what is on it. Nothing is touched."""
    phone, secrets = Phone.find(settings), Secrets(settings)
    try:
        screen, tree = phone.look(), phone.screens.tree()
    finally:
        phone.link.join_workers()
    if screen.blocked:
        raise NeedsPerson(BLOCKED[screen.blocked])
    reader = ScreenReader(lambda: without_secrets(tree, screen, secrets))  # the masked screen
    screen = secrets.mask(screen, lambda shown: reader.view(shown.image).lines())
    return screen, inspect(reader.view(screen.image))


def step_for(thing: Inspected) -> str:
    """The line of a flow that taps it."""
    return f"- tap: {_as_yaml(thing['target'])}"


def inspect(view: ScreenView) -> list[Inspected]:
    """The tree's controls and texts, and the lines that only the picture has, from the top."""
    nodes = [
        node
        for node in view.tree
        if _label(node) or node.clickable or node.editable or node.checked is not None
    ]
    taken = [view.layout.band(0, STATUS_BAR), *(node.box for node in nodes if _label(node))]
    lines = [line for line in view.lines() if not any(box.holds(line.box.centre) for box in taken)]
    things = sorted([*nodes, *lines], key=lambda thing: (thing.box.top, thing.box.left))
    labels = [_label(thing) for thing in things]
    landmarks = [it for it in things if _label(it) and labels.count(_label(it)) == 1]
    return [
        Inspected(
            number=number,
            text=_label(thing),
            id=thing.id,
            state=states_of(thing),
            box=[round(side) for side in thing.box],
            target=target_for(view, thing, landmarks).model_dump(exclude_defaults=True),
        )
        for number, thing in enumerate(things, 1)
    ]


def target_for(view: ScreenView, thing: Element, landmarks: list[Element]) -> Target:
    """The steadiest target that finds the thing. A point is the last resort."""
    for keys in _candidates(view, thing, landmarks):
        search = TargetSearch(view, Target(**keys))
        found = search.pick()
        sole = "index" in keys or len(search.matches()) == 1
        if found and sole and thing.box.holds(found.box.centre):
            return search.target
    return Target(point="{:.1f}%, {:.1f}%".format(*(at / 10 for at in thing.box.centre)))


def marked(image: Image, things: list[Inspected]) -> Image:
    """The screen with each thing's box and number."""
    draw, size = ImageDraw.Draw(image := image.copy()), max(10, min(image.size) // 38)
    font = ImageFont.load_default(size)
    for thing in things:
        left, top, right, bottom = Box(*thing["box"]).within(image)
        draw.rectangle((left, top, right, bottom), outline=MARK, width=max(1, size // 10))
        number, corner = str(thing["number"]), (min(right + 2, image.width - 1.5 * size), top)
        draw.rectangle(draw.textbbox(corner, number, font, "lt", stroke_width=3), MARK)
        draw.text(corner, number, "white", font, "lt")
    return image


def _candidates(
    view: ScreenView, thing: Element, landmarks: list[Element]
) -> Iterator[dict[str, Any]]:
    """What is typed in a field changes, so a field goes by its id first."""
    text, short_id = _label(thing), thing.id.rpartition("/")[2].strip()
    names: list[dict[str, Any]] = [{"text": text}] if text and "{{" not in text else []
    if short_id:
        names.insert(0 if thing.editable else len(names), {"id": short_id})
    yield from names
    if len(names) == 2:
        yield names[0] | names[1]
    in_row = [
        other
        for other in landmarks
        if other is not thing and placing.is_beside(view, "in_row_of", thing, other)
    ]
    for other in sorted(in_row, key=lambda it: any(map(str.isdigit, _label(it))))[
        :NEIGHBOURS_TRIED
    ]:
        yield from (name | {"in_row_of": _label(other)} for name in names)
    for other in [it for it in landmarks if placing.is_inside(it, thing)][:1]:
        yield from (name | {"containing": _label(other)} for name in names or [{}])
    for name in names:
        found = TargetSearch(view, Target(**name)).matches()
        yield from (name | {"index": n} for n, it in enumerate(found) if it.box.overlaps(thing.box))


def _as_yaml(target: object) -> str:
    if isinstance(target, dict):
        return f"{{{', '.join(f'{key}: {_as_yaml(item)}' for key, item in target.items())}}}"
    return dumps(target, ensure_ascii=False)


def _label(thing: Element) -> str:
    return " ".join((thing.text or thing.description).split())
