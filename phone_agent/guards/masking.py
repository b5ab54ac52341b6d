"""Finds the lines of a screen that show a secret, and paints them over."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from PIL import ImageDraw, ImageFont
from PIL.Image import Image

from phone_agent.core.screen import Box, Element
from phone_agent.guards import spellings
from phone_agent.perception.wording import Ignore, likeness, normalise

SHORTEST_PIECE = 4  # letters; a shorter piece of a secret is in many harmless lines
MISREAD = 0.7  # a text with this likeness to a secret is the secret, misread


def showing(lines: Sequence[Element], secret: str, *, loosely: bool) -> list[Element]:
    """The lines that hold the secret or a part that wrapped; `loosely`, also misread or cut off."""
    if spellings.is_short_and_plain(secret):
        return [line for line in lines if _has_word(line.text, secret, loosely=loosely)]
    wanted = _as_read(secret)
    found = [line for line in lines if secret in line.text]
    for line in lines if wanted else ():
        text = _as_read(line.text)
        if loosely and len(text) >= SHORTEST_PIECE and text in wanted:
            found.append(line)
        found += _starting_in(line, lines, wanted, loosely=loosely)
    return [line for line in lines if line in found]


def painted(image: Image, masks: Sequence[tuple[Box, str]]) -> Image:
    """A copy of the picture, with a label in place of each box."""
    image = image.copy()
    draw = ImageDraw.Draw(image)
    for box, label in masks:
        left, top, right, bottom = box.within(image)
        pad = (bottom - top) // 4
        draw.rectangle((left - 2 * pad, top - pad, right + 2 * pad, bottom + pad), "#d8d8d8")
        size = min(bottom - top, 1.8 * (right - left + 4 * pad) / len(label))
        font = ImageFont.load_default(max(8, size))
        draw.text(((left + right) / 2, (top + bottom) / 2), label, "black", font, "mm")
    return image


def _has_word(line: str, secret: str, *, loosely: bool) -> bool:
    pattern, wanted = spellings.pattern(secret), _as_read(secret)
    if re.search(pattern, line, re.IGNORECASE):
        return True
    words = [word for word in re.findall("[A-Za-z0-9|]+", line) if word != secret]
    least = MISREAD if loosely and len(secret) > SHORTEST_PIECE else 1
    return any(
        len(word) <= len(secret) + 1 and likeness(_as_read(word), wanted) >= least for word in words
    )


def _starting_in(
    first: Element, lines: Sequence[Element], wanted: str, *, loosely: bool
) -> Iterator[Element]:
    """The lines touched by a secret that starts in this one, and may run on below it."""
    text = _as_read(first.text)
    starts, owners, line = len(text), [first] * len(text), first
    while len(text) < starts + len(wanted) and (below := _below(line, lines)):
        line, more = below, _as_read(below.text)
        text, owners = text + more, owners + [below] * len(more)
    for start in range(starts):
        if text.startswith(wanted, start):
            yield from owners[start : start + len(wanted)]
        elif loosely and len(wanted) > SHORTEST_PIECE:
            match = SequenceMatcher(None, text[start : start + len(wanted) + 1], wanted, False)
            if match.quick_ratio() >= MISREAD and match.ratio() >= MISREAD:
                for at, _, size in match.get_matching_blocks():
                    yield from owners[start + at : start + at + size] if size > 1 else ()


def _below(line: Element, lines: Sequence[Element]) -> Element | None:
    """Where the line's text would go on: the next row, from its left."""
    box = line.box
    row = [
        other
        for other in lines
        if box.bottom < other.box.centre[1] < box.bottom + 2 * box.height
        and other.box.left < box.right
    ]
    return min(row, key=lambda one: (one.box.right < box.left, one.box.top), default=None)


def _as_read(text: str) -> str:
    return spellings.squeezed(normalise(text, Ignore.SPACES | Ignore.DIGIT_FOR_LETTER))
