"""Whether the phone shows the page that was recorded.

A page is known by its frame: the title, the tabs, the fixed labels and what the task names.
Numbers, a banner, and which rows of a list are in view are free to change. A dialog, another tab
or a new error message makes it another page, and so does another language or theme.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from phone_agent.flows.replay import image_match
from phone_agent.flows.replay.scene import Scene
from phone_agent.language import tr
from phone_agent.perception import wording
from phone_agent.perception.thumbnail import TITLE_BAR, Line, contrast

BACK_ARROW = 56  # where it ends, from the left
TALLEST_BANNER = 130  # changed text within a band this tall, on its own paper, is a banner
KEPT_FOR_EACH_CHANGE = 4  # lines that must stay for each fixed label that comes or goes
SAME_PICTURE = 0.9  # the resemblance asked of a page with no words
DARKER, BRIGHTER = 0.82, 1.22  # a line's brightness, as a ratio, when a dialog comes or goes
HEADING = 1.25  # times the height of the page's usual line
RECOLOURED, SAME_COLOUR = 45, 35  # contrasts: a tab that is now chosen takes the other's colours
_TROUBLE = re.compile(
    r"\b(fail(ed|ure)?|error|declined|denied|invalid|incorrect|unable|unavailable|cannot|can't"
    r"|could ?n[o']t|try again|sold out|out of stock|went wrong|not (sent|saved|delivered))\b"
    r"|失败|错误|异常|无法|售罄|不足|重试"
)


def is_same_page(one: Scene, other: Scene) -> bool:
    return difference(one, other) is None


def difference(
    expected: Scene, actual: Scene, task: str = "", *, other_values: bool = False
) -> str | None:
    """Why this is not the expected page, or None if it is.

    With `other_values` the page is about another thing than it was, so its content may differ.
    """
    return next(_differences(expected, actual, task, other_values), None)


def _differences(expected: Scene, actual: Scene, task: str, other_values: bool) -> Iterator[str]:
    if expected.package != actual.package:
        yield tr(
            "the app is {actual}, not {expected}",
            actual=actual.package or tr("unknown"),
            expected=expected.package or tr("unknown"),
        )
    # A calendar says something else each day. Only its dialogs and what the task names hold.
    is_calendar = expected.is_calendar and actual.is_calendar
    yield from _colour_differences(expected, actual, has_tabs=not is_calendar)
    if not expected.worded and image_match.resemblance(expected, actual) < SAME_PICTURE:
        yield tr("it looks different")
    gone, new = missing_lines(expected, actual), missing_lines(actual, expected)
    for line in new:
        if _is_trouble(line) and not actual.is_in_long_list(line):
            yield tr("it says {text!r}", text=line.text)
    if expected.dialog and actual.dialog:  # every word of a question counts, and none behind it
        yield from (_missing(line) for line in gone if line in expected.dialog)
        yield from (tr("it says {text!r}", text=line.text) for line in new if line in actual.dialog)
        if any(line.words for line in expected.dialog):
            return
    for line in _landmarks(expected, task):
        is_named = line.is_named_in(task)
        is_there = _has_exactly(actual, line, numbered=is_named)
        if not (
            is_there or expected.is_drawn_as_in(actual, line) or (is_calendar and not is_named)
        ):
            yield _missing(line)
    kept = len(expected.worded) - len(gone)
    if (other_values and kept) or (is_calendar and bool(expected.dialog) == bool(actual.dialog)):
        return
    gone_frame = _fixed_labels(gone, expected, actual)
    new_frame = _fixed_labels(new, actual, expected)
    if max(len(gone_frame), len(new_frame)) * KEPT_FOR_EACH_CHANGE > kept or (gone and not kept):
        yield (
            _missing((gone_frame or gone)[0])
            if gone
            else tr("it says {text!r}", text=new_frame[0].text)
        )
    yield from (_missing(line) for line in gone_frame if is_heading(line, expected))
    if popup := _popup(new, actual, expected):
        yield tr("{text!r} covers the page", text=popup.text)


def without_replies(scene: Scene, sent: str) -> Scene:
    """A chat without what the other side has written since the message that was sent.

    One's own messages stand on the right, and the replies below them on the left.
    """
    own = [line for line in scene.worded if line.words == wording.words(sent)]
    if not own or own[-1].box.centre[0] < 0.55 * scene.width:
        return scene
    below = (line for line in scene.worded if line.y > own[-1].y and not _is_trouble(line))
    replies = {line for line in below if line.box.left < 0.25 * scene.width}
    return replace(scene, lines=tuple(line for line in scene.lines if line not in replies))


def _is_trouble(line: Line) -> bool:
    return bool(_TROUBLE.search(wording.normalise(line.text)))


def _missing(line: Line) -> str:
    return tr("{text!r} is not there", text=line.text)


@lru_cache(16)
def missing_lines(scene: Scene, other: Scene) -> list[Line]:
    """The lines whose words the other screen does not have, however it wraps or joins them."""
    known = {line.words for line in other.worded}
    running = "".join(line.words for line in other.worded)
    return [
        line
        for line in scene.worded
        if line.words not in known
        and not (len(line.words.encode()) >= 6 and line.words in running)
        and not any(wording.misread(line.words, words) for words in known)
        and not scene.is_drawn_as_in(other, line)
        and not scene.is_on_keyboard(line)
    ]


def _fixed_labels(changed: Sequence[Line], scene: Scene, other: Scene) -> list[Line]:
    """The changed lines but for a list's rows, a banner, and what a shorter screen cuts off."""
    cut_off = other.height / scene.scale_to(other)
    lowest = cut_off - 110 if cut_off < 0.97 * scene.height else scene.height  # above its tabs
    rest = [one for one in changed if one.y <= lowest and not _is_row(one, changed, scene, other)]
    off_the_paper = [line for line in rest if not line.stands_on(scene.paper)]
    bands = (
        [line for line in off_the_paper if 0 <= line.y - first.y < TALLEST_BANNER]
        for first in off_the_paper
    )
    banner = max(bands, key=len, default=[])
    is_the_content = len(banner) > len(scene.worded) - len(changed)
    return [line for line in rest if is_the_content or line not in banner]


def is_heading(line: Line, scene: Scene) -> bool:
    """Whether it is the page's tallest line, by a clear margin."""
    others = sorted(other.box.height for other in scene.worded)
    return line.box.height == others[-1] and line.box.height > HEADING * others[len(others) // 2]


def _is_row(line: Line, changed: Sequence[Line], scene: Scene, other: Scene) -> bool:
    """Whether a changed line is only a row of a list that both screens have."""
    rows = scene.column(line)
    if scene.is_in_long_list(line):
        scale = scene.scale_to(other)
        return any(
            line.is_styled_like(twin, scale)
            and other.column(twin)
            and abs(line.box.left * scale - twin.box.left) < 12
            for twin in other.worded
        )
    return 2 * sum(row in changed for row in rows) < len(rows)


def _landmarks(scene: Scene, task: str) -> list[Line]:
    """The title, and whatever the task names outside a list that scrolls."""
    bar = [line for line in scene.worded if line.y < TITLE_BAR and not _is_hint(line)]
    title = [max(bar, key=lambda line: line.box.height)] if bar else []
    named = [line for line in scene.worded if line.is_named_in(task)]
    return title + [line for line in named if not scene.is_in_long_list(line)]


def _is_hint(line: Line) -> bool:
    """Grey text, as in a search box that suggests something new each time."""
    return contrast(line.ink, line.paper) < 140 and max(line.ink) - min(line.ink) < 30


def _has_exactly(scene: Scene, line: Line, *, numbered: bool) -> bool:
    """Whether the scene has that very line. A title must also be near the top."""
    is_title = line.y < TITLE_BAR and not numbered
    return any(
        (twin.name == line.name if numbered else wording.misread(twin.words, line.words))
        or _is_arrow_and(line, twin)
        or _is_arrow_and(twin, line)
        for twin in scene.worded
        if not is_title or twin.y < TITLE_BAR + TALLEST_BANNER / 2
    )


def _is_arrow_and(line: Line, title: Line) -> bool:
    """Whether the line is that title, with the back arrow before it read as a letter."""
    on_the_arrow = line.y < TITLE_BAR and line.box.left < BACK_ARROW / 2 < title.box.left
    return on_the_arrow and line.name[1:] == title.name


def _colour_differences(expected: Scene, actual: Scene, *, has_tabs: bool) -> Iterator[str]:
    """The same words in other colours: a dialog has dimmed them, or another tab is chosen."""
    once = (line for line in expected.worded if len(expected.named(line.name)) == 1)
    pairs = [(line, twins[0]) for line in once if len(twins := actual.named(line.name)) == 1]
    ratios = [max(*new.ink, *new.paper) / max(*old.ink, *old.paper, 1) for old, new in pairs]
    # The dialog's own lines keep their brightness, so two in five are enough.
    if sum(ratio < DARKER for ratio in ratios) > 0.4 * len(pairs):
        yield tr("something covers the page")
    if sum(ratio > BRIGHTER for ratio in ratios) > 0.4 * len(pairs):
        yield tr("the dialog is not there")
    in_front = expected.dialog or expected.lines
    pairs = [(old, new) for old, new in pairs if has_tabs and old in in_front]
    recoloured = [pair for pair in pairs if _colour_change(*pair) > RECOLOURED]
    for (old, new), (old_too, new_too) in combinations(recoloured, 2):
        if max(_colour_change(old, new_too), _colour_change(old_too, new)) < SAME_COLOUR:
            yield tr(
                "the choice between {one!r} and {other!r} is the other one",
                one=old.text,
                other=old_too.text,
            )


def _colour_change(one: Line, other: Line) -> int:
    return max(contrast(one.ink, other.ink), contrast(one.paper, other.paper))


def _popup(new: Sequence[Line], actual: Scene, expected: Scene) -> Line | None:
    """Two rows or more of new text, in no list, where the middle of the page had none."""
    middle = (line for line in new if 0.33 < line.y / actual.height < 0.75)
    added = [line for line in middle if not _is_row(line, new, actual, expected)]
    on_new_paper = any(not any(one.stands_on(old.paper) for old in expected.lines) for one in added)
    heights = [line.y for line in added]
    return added[0] if on_new_paper and max(heights) - min(heights) > 45 else None
