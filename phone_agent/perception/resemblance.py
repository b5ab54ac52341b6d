"""Whether two pictures that were scaled by different means show the same screen.

A phone shrinks a frame by sampling a few of its pixels, so thin lines come out stronger or vanish.
Only the mean colours of whole cells can be compared. `frames.py` has the exact comparison.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from phone_agent.core.screen import Box
from phone_agent.perception.frames import Sketch
from phone_agent.perception.thumbnail import brightness

_CELLS = 18, 40  # along the short and the long side
_STATUS_BAR = 3  # rows of cells, in which the clock may have ticked
_ROUGH = 200  # pixels; a sketch with a shorter side was sampled, and not averaged
# Of 255
_OFF, _OFF_IF_ROUGH = 16, 36  # a cell that differs by more shows something else
_DRIFT = 10  # the most that the cells may differ on average
_MOVED = 8  # a difference that no way of scaling would hide
# Counts of cells
_STRAYS = 7  # so many may be off, by chance or for a caret
_MORE_THAN_A_CARET = 4


def same(streamed: Sketch, captured: Sketch, but: Box | None = None) -> bool:
    if _is_upright(streamed) != _is_upright(captured):
        return False
    distances = _distances(streamed, captured)
    if but:
        left, top, right, bottom = but.within(Image.new("1", distances.shape[::-1]))
        distances[max(0, top - 1) : bottom + 1, max(0, left - 1) : right + 1] = 0
    limit = _OFF_IF_ROUGH if min(streamed.shape[:2]) < _ROUGH else _OFF
    return bool((distances > limit).sum() <= _STRAYS and distances.mean() <= _DRIFT)


def moved(before: Sketch, after: Sketch) -> bool:
    """Whether two captures differ so much that the smallest stream must have shown it."""
    if before.shape != after.shape:
        return True
    return bool((_distances(before, after) > _MOVED).sum() > _MORE_THAN_A_CARET)


def _is_upright(sketch: Sketch) -> bool:
    return bool(sketch.shape[0] >= sketch.shape[1])


def _distances(one: Sketch, other: Sketch) -> NDArray[np.uint8]:
    distances = brightness(np.abs(_cells(one) - _cells(other)))
    distances[: _STATUS_BAR if _is_upright(one) else _STATUS_BAR // 2] = 0
    return distances


def _cells(sketch: Sketch) -> Sketch:
    size = _CELLS if _is_upright(sketch) else _CELLS[::-1]
    cells = Image.fromarray(sketch.astype(np.uint8)).resize(size, Image.Resampling.HAMMING)
    return np.asarray(cells, dtype=np.int16)
