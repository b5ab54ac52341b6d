"""Comparing frames as a person would: the status bar and a blinking cursor do not count."""

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from phone_agent.actions import GRID
from phone_agent.core.screen import Box

Sketch = NDArray[np.int16]
"""A frame shrunk to about 270 pixels across, which is all that comparing needs."""

WHOLE = Box(0, 0, GRID, GRID)
_BODY = Box(0, 140, GRID, 900)  # below the title bar and above the tabs
_NOISE = 6


def sketch(image: Image) -> Sketch:
    small = image.reduce(max(1, round(min(image.size) / 270)))
    return np.asarray(small.convert("RGB"), dtype=np.int16)


def same(a: Image, b: Image, within: Box = WHOLE) -> bool:
    return a is b or difference(sketch(a), sketch(b), within) is None


def difference(a: Sketch, b: Sketch, within: Box = WHOLE, *, but: Box | None = None) -> Box | None:
    """The rectangle around all that differs, or None if nothing does that matters."""
    if a is b:
        return None
    if a.shape != b.shape:
        return WHOLE
    height, width = a.shape[:2]
    marks = _differs(a, b)
    marks[: round(height * (0.045 if height > width else 0.07))] = False
    if but:
        marks[_slices(but, a)] = False
    box = _bounds(marks, within)
    if box is None:
        return None
    across, down = (box.right - box.left) * width / GRID, (box.bottom - box.top) * height / GRID
    cursor = across < 3.5 and 2 * across < down < 0.06 * max(height, width)
    return None if cursor else box


def content(frame: Sketch) -> Box | None:
    """The rectangle around all that is drawn on the page's body, or None if it is blank."""
    body = frame[_slices(_BODY, frame)]
    background = np.median(body[::8, ::8].reshape(-1, 3), axis=0).astype(np.int16)
    return _bounds(_differs(frame, background), _BODY)


def blackness(frame: Sketch, within: Box = _BODY) -> float:
    """The share of an area that is pure black, as a hidden window and a dark panel are."""
    area = frame[_slices(within, frame)]
    return float(((area[..., 0] | area[..., 1] | area[..., 2]) == 0).mean())


def area(box: Box) -> float:
    """As a share of the screen."""
    return (box.right - box.left) * (box.bottom - box.top) / GRID**2


def _differs(a: Sketch, b: Sketch) -> NDArray[np.bool_]:
    far: NDArray[np.bool_] = np.abs(a - b) > _NOISE
    return far[..., 0] | far[..., 1] | far[..., 2]


def _slices(box: Box, frame: Sketch) -> tuple[slice, slice]:
    y, x = frame.shape[0] / GRID, frame.shape[1] / GRID
    left, top, right, bottom = (max(0, side) for side in box)
    return slice(int(top * y), int(bottom * y) + 1), slice(int(left * x), int(right * x) + 1)


def _bounds(marks: NDArray[np.bool_], within: Box) -> Box | None:
    down, across = _slices(within, marks)  # type: ignore[arg-type]
    rows = np.flatnonzero(marks[down, across].any(axis=1)) + down.start
    columns = np.flatnonzero(marks[down, across].any(axis=0)) + across.start
    if not rows.size:
        return None
    y, x = GRID / marks.shape[0], GRID / marks.shape[1]
    sides = columns[0] * x, rows[0] * y, (columns[-1] + 1) * x, (rows[-1] + 1) * y
    return Box(*map(float, sides))
