"""Where two frames of one size differ, pixel by pixel, and what shape each difference has.

OCR misses lone digits and cannot read every script. Pixels miss nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from phone_agent.actions import GRID
from phone_agent.core.screen import Box
from phone_agent.perception.geometry import SHORT_SIDE, Geometry
from phone_agent.perception.layout import CONTRAST

FAINTEST = 12  # of 255; less than the palest print differs from its background
SAME_HUE = 0.97  # the cosine between two colours, as seen from their background
# In dp
JOINED = 12, 3  # across and down; pixels that are closer are one patch, as a word's letters are
CARET_WIDTH, CARET_HEIGHT = 4, 9  # at most, and at least

_Pixels = NDArray[np.int16]


class Patch(NamedTuple):
    """A place where two frames differ."""

    box: Box
    repainted: bool
    """Most of it has another colour: its background has changed, and not only some letters."""


def between(before: Image, after: Image) -> list[Patch]:
    """Every difference but a caret."""
    from phone_agent.perception.opencv import cv2

    if before is after:
        return []
    changed = _largest(cv2.absdiff(np.asarray(before), np.asarray(after))) > FAINTEST
    if not changed.any():
        return []
    dp = min(before.size) / SHORT_SIDE
    reach = np.ones([2 * round(gap * dp / 2) + 1 for gap in reversed(JOINED)], np.uint8)
    _, groups, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(changed.view("u1"), reach))
    patches, to_grid = [], np.divide(GRID, before.size * 2)
    for group, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[y : y + height, x : x + width]
        own = changed[window] & (groups[window] == group)
        left, top, width, height = cv2.boundingRect(own.view("u1"))
        sides = x + left, y + top, x + left + width, y + top + height
        patch = Patch(Box(*(to_grid * sides).tolist()), bool(own.sum() > width * height / 2))
        if not _is_caret(before, after, patch):
            patches.append(patch)
    return patches


def rewritten(before: Image, after: Image, line: Box) -> float:
    """How much of a line is drawn differently, in heights of its letters.

    Its start and its end are each compared where they now stand, since a wider digit moves them.
    """
    old, new = (_inked(_crop(image, line)) for image in (before, after))
    shared = min(old.shape[1], new.shape[1])
    if not shared:
        return float("inf")
    start = _columns_alike(old[:, :shared], new[:, :shared])
    end = _columns_alike(old[:, ::-1][:, :shared], new[:, ::-1][:, :shared])
    height = (old > CONTRAST).any(axis=1).sum()
    return float(max(0, max(old.shape[1], new.shape[1]) - start - end) / height)


def is_bar(patch: Patch, geometry: Geometry) -> bool:
    """Whether it has the shape of a caret, as an `l` or a `1` may too."""
    width, height = geometry.size(patch.box)
    return patch.repainted and width <= CARET_WIDTH and height >= max(CARET_HEIGHT, 4 * width)


def _is_caret(before: Image, after: Image, patch: Patch) -> bool:
    """Whether it is a bar and no letter: it reaches below its neighbours, or has another hue."""
    geometry = Geometry(*before.size)
    if not is_bar(patch, geometry):
        return False
    around = geometry.around(patch.box, 1.5 * geometry.size(patch.box)[1], 2)
    background = _background(_crop(before, around))
    without, shown = sorted(
        (before, after), key=lambda image: np.abs(_crop(image, patch.box) - background).sum()
    )
    beside = _crop(without, around) - background
    ink = _largest(np.abs(beside)) > CONTRAST
    ink &= ~ink.all(axis=0) & ~ink.all(axis=1, keepdims=True)  # the outline of a field
    foot = patch.box.within(before)[3] - around.within(before)[1]
    if not ink[foot - 2 :].any():
        return True
    bar, letters = (
        (_crop(shown, patch.box) - background).mean(axis=(0, 1)),
        beside[ink].mean(axis=0),
    )
    return bool(bar @ letters < SAME_HUE * np.linalg.norm(bar) * np.linalg.norm(letters))


def _crop(image: Image, box: Box) -> _Pixels:
    return np.asarray(image.crop(box.within(image)), np.int16)


def _background(pixels: _Pixels) -> _Pixels:
    return np.asarray(np.median(pixels, axis=(0, 1)), np.int16)


def _largest(channels: NDArray[np.generic]) -> _Pixels:
    return np.asarray(np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2]))


def _inked(line: _Pixels) -> _Pixels:
    """How far each pixel is from the background, from the line's first letter to its last."""
    ink = _largest(np.abs(line - _background(line)))
    columns = np.flatnonzero((ink > CONTRAST).any(axis=0))
    return ink[:, columns[0] : columns[-1] + 1] if columns.size else ink[:, :0]


def _columns_alike(one: _Pixels, other: _Pixels) -> int:
    """How many columns match from the left, where a stroke may be a pixel off."""
    from phone_agent.perception.opencv import cv2

    near = np.ones((3, 3), np.uint8)
    extra = np.maximum(one - cv2.dilate(other, near), other - cv2.dilate(one, near))
    differs = (extra > one.max() * 0.6).any(axis=0)
    return int(differs.argmax()) if differs.any() else len(differs)
