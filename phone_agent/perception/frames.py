"""Comparing frames as a person would: the status bar and a blinking caret do not count."""

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from phone_agent.actions import GRID
from phone_agent.core.screen import WHOLE, Box
from phone_agent.perception.geometry import HEADER, Geometry
from phone_agent.perception.thumbnail import brightness

Sketch = NDArray[np.int16]
"""A frame shrunk to about 270 pixels across, which is all that comparing needs."""

NOISE = 6  # of 255; a colour that differs by less is the same
LETTERING = 40  # of 255; the least step from a background to what is written on it
CARET_WIDTH, CARET_HEIGHT = 3.5, 0.06  # at most: in a sketch's pixels, and of the long side
TABS = 900  # on the grid: where a page's body ends


def sketch(image: Image) -> Sketch:
    small = image.reduce(max(1, round(min(image.size) / 270)))
    return np.asarray(small.convert("RGB"), dtype=np.int16)


def same(a: Image, b: Image) -> bool:
    """Whether a person would see no difference."""
    return a is b or difference(sketch(a), sketch(b)) is None


def difference(a: Sketch, b: Sketch, *, but: Box | None = None) -> Box | None:
    """The rectangle around all that differs, or None if nothing does that matters."""
    if a is b:
        return None
    if a.shape != b.shape:
        return WHOLE
    height, width = a.shape[:2]
    marks = _differs(a, b)
    marks[: _status_bar(a)] = False
    if but:
        marks[_slices(but, a)] = False
    box = _bounds(marks, WHOLE)
    if box is None:
        return None
    across, down = box.width * width / GRID, box.height * height / GRID
    caret = across < CARET_WIDTH and 2 * across < down < CARET_HEIGHT * max(height, width)
    return None if caret else box


def content(frame: Sketch) -> Box | None:
    """The rectangle around all that is drawn on the page's body, or None if it is blank."""
    body = frame[_slices(_body(frame), frame)]
    background = np.median(body[::8, ::8].reshape(-1, 3), axis=0).astype(np.int16)
    return _bounds(_differs(frame, background), _body(frame))


def has_header(frame: Sketch) -> bool:
    """Whether a title or an icon stands above the page's body. A plain bar is neither."""
    header = frame[_status_bar(frame) : _slices(_body(frame), frame)[0].start]
    return bool((brightness(np.abs(np.diff(header, axis=1))) > LETTERING).any())


def blackness(frame: Sketch, within: Box | None = None) -> float:
    """The share of an area that is pure black, as a hidden window and a dark panel are."""
    return float((brightness(frame[_slices(within or _body(frame), frame)]) == 0).mean())


def area(box: Box) -> float:
    """The box's area, as a share of the screen."""
    return box.width * box.height / GRID**2


def _differs(a: Sketch, b: Sketch) -> NDArray[np.bool_]:
    return brightness(np.abs(a - b)) > NOISE


def _status_bar(frame: Sketch) -> int:
    """Its rows, with a notch. It is a share, since a bar in dp would cover a tablet's title too."""
    height, width = frame.shape[:2]
    return round(int(height) * (0.045 if height > width else 0.07))


def _body(frame: Sketch) -> Box:
    """The page below its title and above its tabs."""
    return Box(0, Geometry(frame.shape[1], frame.shape[0]).band(0, HEADER).bottom, GRID, TABS)


def _slices(box: Box, frame: Sketch | NDArray[np.bool_]) -> tuple[slice, slice]:
    y, x = frame.shape[0] / GRID, frame.shape[1] / GRID
    left, top, right, bottom = (max(0, side) for side in box)
    return slice(int(top * y), int(bottom * y) + 1), slice(int(left * x), int(right * x) + 1)


def _bounds(marks: NDArray[np.bool_], within: Box) -> Box | None:
    down, across = _slices(within, marks)
    rows = np.flatnonzero(marks[down, across].any(axis=1)) + down.start
    columns = np.flatnonzero(marks[down, across].any(axis=0)) + across.start
    if not rows.size:
        return None
    y, x = GRID / marks.shape[0], GRID / marks.shape[1]
    sides = columns[0] * x, rows[0] * y, (columns[-1] + 1) * x, (rows[-1] + 1) * y
    return Box(*map(float, sides))
