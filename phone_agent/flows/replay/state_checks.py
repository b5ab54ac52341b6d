"""Whether the page is also in the recorded state: the count, the switch, the row that went.

The same page is not enough to go on, or to say done. What an action brought about when it was
recorded, it must bring about again. A wrong state that no screen shows goes unnoticed.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from phone_agent.flows.replay import image_match, page_match
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.target import LEVEL, RecordedTarget
from phone_agent.language import tr
from phone_agent.perception import amounts, wording
from phone_agent.perception.geometry import BOTTOM_BAR
from phone_agent.perception.thumbnail import TITLE_BAR, Line, PixelBox

_QUANTITY = re.compile(r"(?<![a-z])[x×]\s*\d|\d\s*(items?|pcs|件|份|杯|个)|qty|quantity|数量", re.I)
CLOSE = 26  # of 255: the most by which two pictures of one control differ
MOST_COUNTS = 6  # that one action changes; where more do, the page is about another thing
REWORDED = 0.65  # the likeness of a line to its opposite, such as "Renewal is on" and "... off"
CUT_OFF = 0.8  # of a line's recorded height; OCR's boxes of a whole line vary less


def missing_effects(
    before: Scene, after: Scene, actual: Scene, task: str, *, numbers_only: bool
) -> Iterator[str]:
    """What changed between two recorded views of one page, and has not changed so now."""
    new = [
        line
        for line in after.lines
        if not (_is_passing(line, after) or _shows(before, line, after))
    ]
    counts = [line for line in new if _is_count(line)]
    for line in new:
        is_count = line in counts and len(counts) <= MOST_COUNTS
        matters = is_count or (line.words and not numbers_only)
        if matters and not _shows(actual, line, after, task):
            yield tr("{text!r} did not appear", text=line.text)
    for line in before.worded:
        went = len(after.named(line.name)) < len(before.named(line.name))
        still_there = len(actual.named(line.name)) > len(after.named(line.name))
        if went and still_there and line.is_named_in(task):
            yield tr("{text!r} is still there", text=line.text)


def switches(target: RecordedTarget, after: Scene) -> list[PixelBox]:
    """The controls in the touched row whose look the touch changed."""
    for line in target.text:
        if not any(abs(twin.y - line.y) < 4 for twin in after.named(line.name)):
            return []  # the row went or moved, and another is in its place
    text = [*target.scene.worded, *after.worded]
    return [
        box
        for box in image_match.changes(target.scene, after)
        if abs(box.centre[1] - target.point[1]) < 2 * LEVEL
        and not any(line.box.distance(box.centre) < 4 for line in text)
    ]


def is_switch(box: PixelBox) -> bool:
    """By its shape. A stepper's button or a tick box is about square."""
    return 1.4 < box.width / box.height < 2.6 and box.width > 26


def is_set_as(wanted: Scene, other: Scene, box: PixelBox, actual: Scene, y: float) -> bool:
    """Whether the control at height `y` looks as it does in `wanted`, rather than in `other`."""
    off_wanted, off_other = image_match.mismatch([wanted, other], box, actual, y)
    return off_wanted < CLOSE and off_wanted <= off_other


def ending_differences(
    last: Scene, earlier: Sequence[Scene], actual: Scene, task: str, *, other_values: bool
) -> Iterator[str]:
    """The finer differences, which count on the last screen alone: counts, switches, wording."""
    for line in last.worded:
        if line.is_named_in(task) and line.y > TITLE_BAR:
            yield from _row_differences(line, last, actual, task, other_values)
        quantity = _QUANTITY.search(line.text) and not last.is_in_long_list(line)
        if quantity and not _is_passing(line, last) and not _shows(actual, line, last):
            yield tr("{text!r} is not there", text=line.text)
    if other_values:
        return
    gone, new = page_match.missing_lines(last, actual), page_match.missing_lines(actual, last)
    fixed = [line for line in new if not actual.is_in_long_list(line)]
    for line in gone:
        is_news = all(line in page_match.missing_lines(last, scene) for scene in earlier)
        if is_news and page_match.is_heading(line, last) and not last.is_in_long_list(line):
            yield tr("{text!r} is not there", text=line.text)
        for other in () if _is_passing(line, last) else fixed:
            is_cut = _is_cut_off(other, actual, line.box.height * last.scale_to(actual))
            if wording.likeness(line.words, other.words) >= REWORDED and not is_cut:
                yield tr(
                    "it says {actual!r}, not {expected!r}", actual=other.text, expected=line.text
                )
    repriced = set(_amounts(last)) - set(_amounts(actual))
    if repriced and not any(map(last.is_in_long_list, last.worded)):
        added = (line for line in new if not _is_toast_or_banner(line, actual))
        yield from (tr("it also has {text!r}", text=line.text) for line in added)


def choice_differences(expected: Scene, actual: Scene) -> Iterator[str]:
    """For a task that weighs things up: what was decided holds only while all reads as it did."""
    for one, other in (expected, actual), (actual, expected):
        texts = list(map(_meaning, other.lines))
        for line in one.lines:
            is_same = _meaning(line) in texts or one.is_drawn_as_in(other, line)
            if not (is_same or one.is_on_keyboard(line)):
                yield tr(
                    "the task weighs what it sees, and {text!r} has come or gone", text=line.text
                )
    then, now = ([row.words for row in s.worded if s.column(row)] for s in (expected, actual))
    if not all(map(wording.misread, then, now)) or _amounts(expected) != _amounts(actual):
        yield tr("the task weighs what it sees, and the order has changed")


def _meaning(line: Line) -> tuple[str, str]:
    return line.words, line.figures


def _row_differences(
    name: Line, last: Scene, actual: Scene, task: str, other_values: bool
) -> Iterator[str]:
    """The row of a thing that the task names: how many, and how it is set."""
    place = RecordedTarget(last, name.box.centre, task).find(actual)
    if not place:
        return
    scale = last.scale_to(actual)
    then, now = _beside(last, name.box.centre), _beside(actual, place)
    for line in then:
        is_count = not line.words and wording.counts(line.text) and not _is_badge(line.paper)
        if is_count and not _shows(actual, line, last, task):
            yield tr("the number by {text!r} is another", text=name.text)
        is_value = line.words and abs(line.y - name.y) < LEVEL / 2 and not other_values
        if is_value and not any(wording.misread(line.words, twin.words) for twin in now):
            yield tr("{text!r} is not by {name!r}", text=line.text, name=name.text)
    for box in image_match.icons(last):
        rise = box.centre[1] - name.y
        # A switch stands at the right end of its row, and a tick box just before the name.
        at_an_end = box.left > 0.78 * last.width or 0 < name.box.left - box.right < 30
        is_control = at_an_end and box.height < 36 and not _is_red(last, box)
        if is_control and abs(rise) < LEVEL and not (other_values and box.left < name.box.left):
            (off,) = image_match.mismatch([last], box, actual, place[1] + rise * scale)
            if off > CLOSE:
                yield tr("the control by {text!r} looks different", text=name.text)


def _beside(scene: Scene, place: tuple[float, float]) -> list[Line]:
    """The lines to the right of a row's name, down to its stepper."""
    x, y = place
    return [line for line in scene.lines if line.box.left > x and -LEVEL < line.y - y < 4 * LEVEL]


def _is_badge(colour: Sequence[float]) -> bool:
    """Red, as a count of unread things is."""
    return colour[0] > 180 and max(colour[1], colour[2]) < 110


def _is_red(scene: Scene, box: PixelBox) -> bool:
    left, top, right, bottom = map(round, box)
    colour = scene.pixels[top:bottom, left:right].mean(axis=(0, 1)) * (1, 0.8, 0.8)
    return _is_badge(colour.tolist())


def _amounts(scene: Scene) -> list[Decimal]:
    """The values alone, since OCR often misses a small currency sign."""
    return [one.value for line in scene.lines for one in amounts.find(line.text, bare=True)]


def _is_passing(line: Line, scene: Scene) -> bool:
    """A banner, a toast, a key, or a row of a long list: none shows what an action did."""
    is_row = bool(line.words and scene.is_in_long_list(line))
    return is_row or scene.is_on_keyboard(line) or _is_toast_or_banner(line, scene)


def _is_cut_off(line: Line, scene: Scene, height: float) -> bool:
    """Whether a line of that height has slid half under the bottom bar, where OCR misreads it."""
    is_low = BOTTOM_BAR.holds(scene.to_grid(line.box.centre))
    return is_low and line.box.height < CUT_OFF * height


def _is_count(line: Line) -> bool:
    """Whether it says how many. A number beside a date and no word is a size or an id."""
    numbers = wording.counts(line.text)
    return bool(numbers) and (bool(line.words) or len(line.figures.split()) <= 2)


def _is_toast_or_banner(line: Line, scene: Scene) -> bool:
    """A toast is dark and centred; a banner has a background of its own, high on the page."""
    if line.stands_on(scene.paper) or line.y < TITLE_BAR or not line.words:
        return False
    is_toast = abs(line.box.centre[0] - scene.width / 2) < 8 and max(line.paper) < 130
    return is_toast or line.y < image_match.BANNERS * scene.height


def _shows(scene: Scene, line: Line, home: Scene, task: str = "") -> bool:
    """Whether the scene has this line of `home`, with the same counts."""
    if home.is_drawn_as_in(scene, line):
        return True
    counts = wording.counts(line.text)
    if not line.words:
        return bool(counts) and RecordedTarget(home, line.box.centre, task).find(scene) is not None
    if not counts:
        return line not in page_match.missing_lines(home, scene)
    return any(
        wording.counts(twin.text) == counts and wording.misread(twin.words, line.words)
        for twin in scene.worded
    )
