"""The icons that the gate knows by their outline: a waste bin, a cross, a plus and a tick."""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Resampling

from phone_agent.actions import Point
from phone_agent.core.screen import Box
from phone_agent.perception import ink
from phone_agent.perception.layout import Layout
from phone_agent.perception.ocr import OcrPage

Icon = Literal["bin", "cross", "plus", "tick"]
Glyph = NDArray[np.bool_]
REACH = 30  # dp looked at on each side of the point
LARGEST_TILE = 170  # dp; on a larger patch, a touch does not mean the icon in its middle
ZOOM = 3  # pixels to a dp

_CHINESE_WORD = re.compile("[\u3400-\u9fff]{2,}")


def icon_at(page: OcrPage, layout: Layout, point: Point) -> Icon | None:
    """The icon at the point, or in the middle of the small tile that the point is on."""
    mark, tile = _mark_at(layout, point), layout.surface_at(point)
    if not mark and tile and max(layout.size(tile.box)) < LARGEST_TILE:
        mark = _mark_at(layout, tile.box.centre)
    if not mark:
        return None
    glyph, place = mark
    icon = next((icon for icon, fits in _OUTLINES.items() if fits(glyph)), None)
    return None if icon == "bin" and _is_a_character(page, place) else icon


def _is_a_character(page: OcrPage, place: Point) -> bool:
    """Whether the mark is part of a Chinese word. 首, 直 and 市 have the outline of a bin.

    OCR may also add a real bin to the end of a word, so only a word of two can end in the mark.
    """
    for line in page.lines(Box(*place, *place)):
        for word in _CHINESE_WORD.finditer(line.text):
            end = word.end() - (word.end() == len(line.text) and len(word[0]) > 2)
            if ink.tail(line, word.start()).left <= place[0] <= ink.tail(line, end).left:
                return True
    return False


def _mark_at(layout: Layout, point: Point) -> tuple[Glyph, Point] | None:
    """The ink of the icon-sized mark at the point, loose parts and all, and where its middle is."""
    from phone_agent.perception.opencv import cv2

    window = layout.around(point, REACH, REACH)
    width, height = (round(side * ZOOM) for side in layout.size(window))
    crop = layout.original.crop(window.within(layout.original))
    pixels = np.asarray(crop.resize((width, height), Resampling.BICUBIC))
    contrast = np.abs(pixels - layout.colour(layout.around(point, 17, 17))).max(axis=2)
    x, y = (side * ZOOM for side in layout.size(window._replace(right=point[0], bottom=point[1])))
    top, left, side = max(0, int(y) - 12 * ZOOM), max(0, int(x) - 12 * ZOOM), 12 * ZOOM
    inked = contrast > max(20, contrast[top : int(y) + side, left : int(x) + side].max() * 0.45)
    joined = cv2.dilate(inked.astype(np.uint8), np.ones((3 * ZOOM, 1), np.uint8))
    _, marks, stats, centres = cv2.connectedComponentsWithStats(joined)
    near = {
        index: np.hypot(*(centres[index] - (x, y))) - across / 2
        for index, (_, _, across, down, _) in enumerate(stats.tolist()[1:], 1)
        if 7 * ZOOM <= across <= 40 * ZOOM  # an icon's size, in dp
        and 11 * ZOOM <= down <= 44 * ZOOM
        and np.abs(centres[index] - (x, y)).max() <= 18 * ZOOM
    }
    if not near:
        return None
    nearest = min(near, key=near.__getitem__)
    across, down = (centres[nearest] / (width, height)).tolist()
    place = window.left + across * window.width, window.top + down * window.height
    return _trimmed(inked & (marks == nearest)), place


def _trimmed(glyph: Glyph) -> Glyph:
    rows, columns = np.nonzero(glyph)
    return np.asarray(glyph[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1])


def _is_bin(glyph: Glyph) -> bool:
    """A solid lid over a narrower body. Bins differ, so one lesser trait may be missing."""
    height, width = glyph.shape
    if not 0.6 <= width / height <= 1.1:
        return False
    levels = np.linspace(0, height - 1, 41).round().astype(int)
    rows = np.logical_or.reduceat(glyph, levels)  # pooled: a sample could skip a thin lid
    left, right = rows.argmax(axis=1) / width, rows[:, ::-1].argmax(axis=1) / width
    span, solid = (1 - left - right) * rows.any(axis=1), rows.mean(axis=1)
    lid, body = int(solid[:16].argmax()), span[18:35]
    if not (
        solid[lid] > 0.88  # the lid is one bar across
        and 1 <= lid <= 13  # near the top
        and span[0] < 0.68  # under a narrower handle
        and 0.55 <= body.min() <= body.max() <= 0.94  # the body is narrower than the lid
        and np.abs(left - right)[[lid, *range(18, 38)]].max() < 0.09  # both are symmetric
        and np.abs(solid[39] - span[39]) < 0.1  # and has no legs
    ):
        return False
    lesser_traits = [
        -0.04 <= body[0] - body[-1] <= 0.16,  # little taper
        np.abs(body - np.linspace(body[0], body[-1], len(body))).max() < 0.05,  # straight sides
        span[lid:18].min(where=span[lid:18] > 0.3, initial=1) > body[0] - 0.12,  # no neck
        solid[37:].max() > 0.75 * body[-1],  # a closed foot
    ]
    return sum(map(bool, lesser_traits)) >= len(lesser_traits) - 1


def _is_cross(glyph: Glyph) -> bool:
    """A bare cross, one in a ring, or one that is cut out of a disc."""
    down, across = (round(side * 0.22) for side in glyph.shape)
    inside = glyph[down : -down or None, across : -across or None]
    is_round = _is_square(glyph) and bool((np.hypot(*_from_middle(glyph)) < 0.56).all())
    parts = [glyph, inside, ~inside] if is_round else [glyph]
    return any(_is_bare_cross(_trimmed(part)) for part in parts if part.mean() > 0.05)


def _is_bare_cross(glyph: Glyph) -> bool:
    x, y = _from_middle(glyph)
    rows, columns = np.nonzero(glyph)
    falling = (rows < len(glyph) / 2) == (columns < glyph.shape[1] / 2)
    has_both_strokes = 0.3 < falling.mean() < 0.7 and (x + y).min() < 0.15
    return bool((np.abs(x - y) < 0.17).mean() > 0.93 and _is_square(glyph) and has_both_strokes)


def _is_plus(glyph: Glyph) -> bool:
    return bool((np.minimum(*_from_middle(glyph)) < 0.13).mean() > 0.93 and _is_square(glyph))


def _is_tick(glyph: Glyph) -> bool:
    """One thin stroke that falls to a point left of the middle, and rises to the far corner."""
    rows, columns = np.nonzero(glyph)
    y, x = (rows + 0.5) / glyph.shape[0], (columns + 0.5) / glyph.shape[1]
    stroke = np.interp(x, (0, 0.35, 1), (0.45, 0.92, 0.03))
    return bool((np.abs(y - stroke) < 0.24).mean() > 0.9 and glyph.shape[1] > 0.9 * glyph.shape[0])


def _from_middle(glyph: Glyph) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """How far each pixel of ink is from the middle, across and down, as a share of the side."""
    rows, columns = np.nonzero(glyph)
    return np.abs((columns + 0.5) / glyph.shape[1] - 0.5), np.abs((rows + 0.5) / len(glyph) - 0.5)


def _is_square(glyph: Glyph) -> bool:
    return bool(0.8 < glyph.shape[0] / glyph.shape[1] < 1.25)


_OUTLINES: dict[Icon, Callable[[Glyph], bool]] = {
    "bin": _is_bin,
    "cross": _is_cross,
    "plus": _is_plus,
    "tick": _is_tick,
}
