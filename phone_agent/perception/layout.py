"""The shapes on a screen that its text does not show: buttons, and the dialog around them."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from phone_agent.actions import GRID, Point
from phone_agent.core.screen import Box

DP = 400  # the short side of a phone, in Android's density-independent pixels
SCALE = 1.35  # working pixels to a dp
EDGE = 9  # a step in colour above this ends a surface
TALLEST_BUTTON = 84  # dp
WIDE_GAP = 0.9  # of the letters' height; a space is under a half


class Surface(NamedTuple):
    """A patch of one colour, or of a smooth gradient."""

    box: Box
    low: bool
    """It is as low as a button or a row."""
    bold: bool
    """It stands out from what lies around it, as a main button does."""


class Layout:
    def __init__(self, image: Image) -> None:
        zoom = DP * SCALE / min(image.size)
        size = round(image.width * zoom), round(image.height * zoom)
        self.original = image
        self.image = image.resize(size, Resampling.BOX)
        self.pixels = np.asarray(self.image)
        self._dp = GRID * SCALE / size[0], GRID * SCALE / size[1]

    def around(self, centre: Box | Point, across: float, down: float) -> Box:
        """The box or point, grown by so many dp on each side, within the screen."""
        left, top, right, bottom = centre if isinstance(centre, Box) else (*centre, *centre)
        x, y = across * self._dp[0], down * self._dp[1]
        return Box(max(0, left - x), max(0, top - y), min(GRID, right + x), min(GRID, bottom + y))

    def size(self, box: Box) -> tuple[float, float]:
        """In dp."""
        return (box.right - box.left) / self._dp[0], (box.bottom - box.top) / self._dp[1]

    def gap(self, point: Point, box: Box) -> tuple[float, float]:
        """How far outside the box the point is, in dp across and down."""
        x, y = point
        across, down = max(box.left - x, 0, x - box.right), max(box.top - y, 0, y - box.bottom)
        return across / self._dp[0], down / self._dp[1]

    def crop(self, box: Box) -> NDArray[np.uint8]:
        left, top, right, bottom = box.within(self.image)
        left, top = min(left, self.image.width - 1), min(top, self.image.height - 1)
        return self.pixels[top : max(bottom, top + 1), left : max(right, left + 1)]

    def colour(self, box: Box) -> NDArray[np.float64]:
        """The background there."""
        colour: NDArray[np.float64] = np.median(self.crop(box).reshape(-1, 3), axis=0)
        return colour

    def dimmed(self, box: Box) -> bool:
        """Whether this is a light page under the grey veil behind a dialog."""
        background = self.colour(box).max()
        return bool(60 < background < 185 and self.crop(box).max() < background + 20)

    def pieces(self, line: Box) -> list[Box]:
        """A line of text, cut wherever a gap is much wider than a space."""
        crop = self.crop(line)
        ink = np.abs(crop - self.colour(line)).max(axis=2) > 40
        inked = np.flatnonzero(ink.any(axis=0))
        gaps = np.flatnonzero(np.diff(inked) > WIDE_GAP * ink.any(axis=1).sum())
        shares = [0, *((inked[gaps] + inked[gaps + 1]) / 2 / crop.shape[1]).tolist(), 1]
        cuts = [line.left + share * (line.right - line.left) for share in shares]
        return [line._replace(left=left, right=right) for left, right in pairwise(cuts)]

    def surface_at(self, point: Point) -> Surface | None:
        """The smallest one that holds the point, or that a finger there would still touch."""
        for box in self.surfaces:
            if max(self.gap(point, box)) <= 2.5:
                low = self.size(box)[1] <= TALLEST_BUTTON
                return Surface(
                    box, low, self.size(box)[1] <= 2 * TALLEST_BUTTON and self._stands_out(box)
                )
        return None

    def dialog_around(self, control: Box) -> Box | None:
        """The dialog or sheet that a control belongs to: the panel that goes on above it."""
        import cv2

        above = self.around(control, 30, 30)._replace(bottom=control.top)
        colour = self.colour(above)
        alike = cv2.inRange(self.pixels, colour - EDGE, colour + EDGE)
        bridged = cv2.morphologyEx(alike, cv2.MORPH_CLOSE, np.ones((5, 5)))
        _, regions, stats, _ = cv2.connectedComponentsWithStats(bridged, connectivity=4)
        left, top, right, bottom = above.within(self.image)
        there = regions[top:bottom, left:right].astype(np.intp)
        if not there.any():
            return None
        panel = self._on_grid(*stats[np.bincount(there[there > 0]).argmax()][:4].tolist())
        panel = panel._replace(bottom=max(panel.bottom, control.bottom))
        if panel.top < 60 or self.size(panel)[0] < DP / 2:
            return None
        # Behind a dialog, the page is dimmed: even its brightest parts are grey.
        behind = self.crop(Box(0, 50, GRID, max(60, panel.top / 2))).max(axis=2)
        floats = panel.left > 40 and panel.right < GRID - 40 and panel.top > 150
        return panel if floats or (behind < 200).mean() > 0.9 else None

    @cached_property
    def surfaces(self) -> list[Box]:
        """Smallest first."""
        import cv2

        steps = cv2.morphologyEx(self.pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        flat = (steps[..., 0] <= EDGE) & (steps[..., 1] <= EDGE) & (steps[..., 2] <= EDGE)
        stats = cv2.connectedComponentsWithStats(flat.astype(np.uint8), connectivity=4)[2][1:]
        width, height, area = stats[:, 2], stats[:, 3], stats[:, 4]
        solid = (area > 0.3 * width * height) | (height > TALLEST_BUTTON * SCALE)
        stats = stats[(width >= 30 * SCALE) & (height >= 19 * SCALE) & solid]
        return [
            self._on_grid(*row[:4]) for row in sorted(stats.tolist(), key=lambda r: r[2] * r[3])
        ]

    def _stands_out(self, box: Box) -> bool:
        inside, outer = self.colour(box), self.around(box, 6, 6)
        rims = outer._replace(bottom=box.top), outer._replace(top=box.bottom)
        return all(np.abs(self.colour(rim) - inside).max() > 40 for rim in rims) or bool(
            np.ptp(inside) > 80
        )

    def _on_grid(self, x: int, y: int, width: int, height: int) -> Box:
        across, down = GRID / self.image.width, GRID / self.image.height
        return Box(x * across, y * down, (x + width) * across, (y + height) * down)
