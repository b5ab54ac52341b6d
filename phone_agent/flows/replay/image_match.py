"""Compares scenes by their pixels, for what has no text: icons, switches and whole pictures."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from phone_agent.actions import Point
from phone_agent.flows.replay.scene import Scene
from phone_agent.perception.ocr import require_opencv
from phone_agent.perception.thumbnail import STATUS_BAR, PixelBox, Pixels, brightness

require_opencv()  # a broken one ends the run with its fix, not with a traceback
from phone_agent.perception.opencv import cv2  # noqa: E402

SMALLEST, LARGEST = 7, 72  # the sides of an icon or a switch
REACH = 14  # how far beside an icon a touch still means it
OUTLINE = 28  # the step in colour at an icon's edge
REDRAWN = 48  # a smaller change of colour may come from WebP alone
BANNERS = 0.4  # the share of a page, from its top, where banners stand
ALIKE, IDENTICAL = 0.8, 0.98  # correlations: to count as a match, and to try no other size


@lru_cache(16)
def icons(scene: Scene) -> list[PixelBox]:
    """The small shapes that stand free of the text."""
    kernel = np.ones((3, 3), np.uint8)
    edges = brightness(cv2.morphologyEx(scene.pixels, cv2.MORPH_GRADIENT, kernel)) > OUTLINE
    text = [line.box for line in scene.worded]
    return [box for box in _patches(edges) if not any(line.holds(box.centre) for line in text)]


def icon_at(scene: Scene, point: Point) -> PixelBox | None:
    """The nearest icon in reach; of one inside another, the outer."""
    near = [box for box in icons(scene) if box.distance(point) <= REACH]
    return min(near, key=lambda box: (box.distance(point), -box.width), default=None)


def changes(before: Scene, after: Scene) -> list[PixelBox]:
    """The small places where two pictures of one page differ."""
    if before.pixels.shape != after.pixels.shape:
        return []
    return _patches(_differing(before, after))


def is_still(before: Scene, after: Scene, below: float = 0) -> bool:
    """Whether nothing differs, below that height, but the status bar and a cursor."""
    if before.package != after.package or before.pixels.shape != after.pixels.shape:
        return False
    then = [line.name for line in before.lines if line.y > below and line.name]
    now = [line.name for line in after.lines if line.y > below and line.name]
    differing = _differing(before, after)[max(0, round(below)) :].astype(np.uint8)
    return then == now and int(cv2.erode(differing, np.ones((1, 4), np.uint8)).sum()) < 4


def is_still_below_banner(before: Scene, after: Scene, row: float = math.inf) -> bool:
    """The same, but a banner may have turned meanwhile. The row at that height always counts."""
    return is_still(before, after, min(BANNERS * before.height, row - 30))


def resemblance(one: Scene, other: Scene) -> float:
    """From -1 to 1, for whole screens that have no text to go by."""
    pages = one.pixels[STATUS_BAR:], other.pixels[STATUS_BAR:]
    a, b = (cv2.resize(page, (24, 48), interpolation=cv2.INTER_AREA) for page in pages)
    if np.abs(a.astype(int) - b).mean() > 20:
        return 0
    return float(cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED)[0, 0])


@lru_cache(16)
def look_alikes(scene: Scene, icon: PixelBox, within: Scene) -> list[PixelBox]:
    """Every place that looks like the icon. Failing any, those that do but for a badge."""
    for badge in (False, True):
        tries = []
        for size in _around(scene.scale_to(within)):
            tries.append(found := _matches(_cut(scene, icon, size), within, badge))
            if found and found[0][0] > IDENTICAL:
                break
        if found := max(tries, key=lambda found: found[0][0] if found else 0):
            return [box for score, box in found if score > found[0][0] - 0.1]
    return []


def mismatch(scenes: Sequence[Scene], box: PixelBox, within: Scene, y: float) -> list[float]:
    """How far each scene's look of the box is, 0 to 255, from the place most like the first's."""
    scene, scale = scenes[0], scenes[0].scale_to(within)
    x = box.centre[0]  # a control keeps its distance from the nearer edge
    x = within.width - (scene.width - x) * scale if x > scene.width / 2 else x * scale
    best = [255.0] * len(scenes)
    for size in _around(scale):
        patches = [_cut(each, box, size) for each in scenes]
        down, across = patches[0].shape[0] // 2 + REACH, patches[0].shape[1] // 2 + 2 * REACH
        area = within.pixels[max(0, round(y) - down) : max(0, round(y) + down)]
        area = _soft(area[:, max(0, round(x) - across) : max(0, round(x) + across)])
        if min(np.subtract(area.shape, patches[0].shape)) >= 0:
            errors = [cv2.matchTemplate(area, p, cv2.TM_SQDIFF).ravel() / p.size for p in patches]
            best = min(best, [abs(float(error[errors[0].argmin()])) ** 0.5 for error in errors])
    return best


def _differing(before: Scene, after: Scene) -> Any:
    differing = brightness(cv2.absdiff(before.pixels, after.pixels)) > REDRAWN
    differing[: STATUS_BAR + 6] = False
    return differing


def _patches(marked: Any) -> list[PixelBox]:
    """The icon-sized groups of marked pixels."""
    joined = cv2.morphologyEx(marked.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    stats = cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
    return [
        PixelBox(x, y, x + width, y + height)
        for x, y, width, height, _ in stats
        if SMALLEST <= max(width, height) <= LARGEST and min(width, height) > 4 and y > STATUS_BAR
    ]


def _around(scale: float) -> tuple[float, ...]:
    """The scale comes from the widths of text, which is only roughly that of the icons."""
    return scale, scale * 0.93, scale * 1.07, 1


def _soft(pixels: Any) -> Any:
    return cv2.GaussianBlur(pixels, (0, 0), 0.8) if pixels.size else pixels


def _cut(scene: Scene, box: PixelBox, scale: float) -> Any:
    left, top, right, bottom = map(round, box)
    patch: Pixels = scene.pixels[max(0, top - 2) : bottom + 2, max(0, left - 2) : right + 2]
    return _soft(cv2.resize(patch, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR))


def _matches(patch: Any, within: Scene, badge: bool) -> list[tuple[float, PixelBox]]:
    """Places with the patch's shape and colours, the best first."""
    height, width = patch.shape[:2]
    picture = _soft(within.pixels)
    if height > within.height or width > within.width:
        return []
    mask = np.ones((height, width), np.uint8)
    if badge:
        mask[: round(height * 0.55), round(width * 0.45) :] = 0
    scores = cv2.matchTemplate(picture, patch, cv2.TM_CCOEFF_NORMED, mask=mask if badge else None)
    scores = np.where(np.abs(scores) <= 1.001, scores, 0)  # a flat place divides by zero
    scores[:STATUS_BAR] = 0
    found = []
    for _ in range(60):
        y, x = map(int, np.unravel_index(scores.argmax(), scores.shape))
        if (score := float(scores[y, x])) < ALIKE + 0.1 * badge:
            break
        scores[max(0, y - height // 2) : y + height, max(0, x - width // 2) : x + width] = 0
        place = picture[y : y + height, x : x + width]
        if brightness(cv2.absdiff(place, patch))[mask > 0].mean() < 30:
            found.append((score, PixelBox(x, y, x + width, y + height)))
    return found
