"""Finds on today's screen what a recorded touch meant.

A touch means a label, an icon, or the blank part of a row. Where others look the same, the
text of its row tells it from them: its words, or a time, a date, a sum or a number. Its old
position decides nothing: at most its order does, among things that nothing else tells apart.
"""

from functools import cached_property

from phone_agent.actions import Point
from phone_agent.flows.replay import image_match
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.touch import RecordedTouch, is_price
from phone_agent.language import tr
from phone_agent.perception import wording
from phone_agent.perception.thumbnail import (
    SAME_PAPER,
    TITLE_BAR,
    Line,
    PixelBox,
    contrast,
)

TALLEST_ROW = 150  # a card with a picture; a text further above a control does not name it
LONE_ROW = 84  # the height taken for a row that has no others to measure by
LEVEL = 14  # two things are level if their centres are within this
LARGEST_ICON = 32  # a wider shape before a row's name is its photo, which may change
SAME_COLUMN = 8  # how far a control may move sideways
GREYED_OUT = 60  # the contrast between a button and the same one disabled or dimmed
UNCHANGED = 0.97  # the resemblance at which a spot with no text near it is touched again


class RecordedTarget(RecordedTouch):
    """What a recorded touch meant: a `label`, an `icon` or neither, in the row of its `names`."""

    def __str__(self) -> str:
        what = (
            repr(self.label.text) if self.label else tr("the icon") if self.icon else tr("the spot")
        )
        return tr("{what} by {name!r}", what=what, name=self.names[0].text) if self.names else what

    @property
    def text(self) -> list[Line]:
        """All that it is looked for by."""
        return [self.label, *self.names] if self.label else self.names

    @cached_property
    def names(self) -> list[Line]:
        """As many lines of its row as it takes to tell it from its look-alikes."""
        rivals, row = self._rivals, self._row()
        if not rivals:
            return [line for line in row if self._names_its_row(line, row)][:1]
        names: list[Line] = []
        for line in row:
            left = [box for box in rivals if self._has_beside(box, line, self.scene)]
            if not names or len(left) < len(rivals) or self._is_named_by_figures(line):
                names.append(line)
                rivals = left
        return names

    def find(self, actual: Scene) -> Point | None:
        """Where to touch, in the actual scene's pixels; None unless there is one clear answer."""
        if self._is_blank:
            return self._beside_name(actual)
        then, now = self._candidates(self.scene), self._candidates(actual)
        if len(now) > 1 or len(then) > 1:
            then, now = self._in_its_column(then, self.scene), self._in_its_column(now, actual)
        if len(then) > 1 and self.label and self.label.figures:  # a list of times, or of sums
            then, now = self._with_label(then, self.scene), self._with_label(now, actual)
        if now and len(now) == len(then):  # only their order tells these apart
            order = [box.distance(self.box.centre) for box in then]
            return now[order.index(min(order))].centre
        is_photo = self.icon and self.names and self.icon.right <= self.names[0].box.left
        if is_photo and self.box.width > LARGEST_ICON and not now:
            return self._beside_name(actual)
        return None

    def _in_its_column(self, boxes: list[PixelBox], scene: Scene) -> list[PixelBox]:
        """A search box that repeats a row's name is in no column, wherever its text starts."""
        if self.label and self.box.top > TITLE_BAR:
            boxes = [box for box in boxes if box.bottom > TITLE_BAR]
        return [box for box in boxes if self._drift(self.box, box, scene) < SAME_COLUMN]

    def _with_label(self, boxes: list[PixelBox], scene: Scene) -> list[PixelBox]:
        """Those of the boxes that have the label's very figures."""
        figures = self.label and self.label.figures
        return [line.box for line in scene.lines if line.box in boxes and line.figures == figures]

    @cached_property
    def _rivals(self) -> list[PixelBox]:
        """The target's look-alikes on the recorded screen, without itself."""
        return [box for box in self._look_alikes_in(self.scene) if not box.holds(self.box.centre)]

    def _look_alikes_in(self, scene: Scene) -> list[PixelBox]:
        """The places in that scene with the same icon or label, in reading order."""
        if self.icon:
            found = image_match.look_alikes(self.scene, self.icon, scene)
            return sorted(found, key=lambda box: (round(box.top / LEVEL), box.left))
        if not (label := self.label):
            return []
        lines = scene.dialog if label in self.scene.dialog else scene.lines
        if self._is_named_by_figures(label):
            lines = [line for line in lines if line.figures == label.figures]
        if is_price(label):  # it may be another today
            return [line.box for line in lines if is_price(line)]
        alike = [line for line in lines if line.name == label.name]
        if not alike and label.words and not self._is_numbered(label):
            alike = [line for line in lines if line.words == label.words]
        if not alike and self.scene.is_drawn_as_in(scene, label):  # OCR reads it otherwise today
            alike = [label]
        return [line.box for line in alike if contrast(label.paper, line.paper) < GREYED_OUT]

    def _row(self) -> list[Line]:
        """The lines that may name its row, the likeliest first.

        A row's name stands level with its controls or above them, but a caption is below its icon.
        """
        rivals, box, (x, y) = self._rivals, self.box, self.box.centre
        above = [r.centre[1] for r in rivals if r.centre[1] < y - LEVEL]
        below = [r.centre[1] for r in rivals if r.centre[1] > y + LEVEL]
        pitch = min((abs(other - y) for other in above + below), default=LONE_ROW)
        top = max([y - min(TALLEST_ROW, pitch - LEVEL), *(other + LEVEL for other in above)])
        level = [r for r in rivals if abs(r.centre[1] - y) <= LEVEL]
        left = max((r.right for r in level if r.right <= x), default=0)
        right = min((r.left for r in level if r.left >= x), default=self.scene.width)
        bottom = y + min(pitch / 3, 2 * LEVEL)

        def belongs(line: Line) -> bool:
            if line.y < TITLE_BAR - LEVEL and y > TITLE_BAR:  # the page's title names no row
                return False
            names_it = not rivals and self._is_named(line) and 0 < y - line.y < TALLEST_ROW
            further = self.icon and (names_it or _is_caption(line, box))
            return left <= line.box.centre[0] <= right and bool(top < line.y < bottom or further)

        row = [line for line in self._naming_lines if line != self.label and belongs(line)]
        if self._is_blank:
            row = [line for line in row if not self._heading_over(line)] or row
            return sorted(row, key=lambda line: (self._is_aside(line, row), self._distance(line)))
        return sorted(row, key=lambda line: self._rank(line, row), reverse=True)

    def _distance(self, line: Line) -> float:
        """How far a line is from a blank spot. One on the spot's own background is nearer."""
        across, down = line.box.gaps(self.point)[0], abs(line.y - self.point[1])
        on_one_paper = contrast(line.paper, self.scene.colour_at(self.point)) < SAME_PAPER
        return down + across / 20 - LEVEL * on_one_paper * (1 + self._is_named(line))

    def _is_aside(self, line: Line, row: list[Line]) -> bool:
        """A price or a time names its row only if the task does so, or it is the row's heading."""
        if line.words or self._is_named(line):
            return False
        return is_price(line) or any(one.words and one.prominence > line.prominence for one in row)

    def _rank(self, line: Line, row: list[Line]) -> tuple[bool, bool, bool, float]:
        caption = bool(self.icon) and _is_caption(line, self.box)
        is_level = abs(line.y - self.box.centre[1]) < LEVEL  # it beats its equal in the row above
        is_first = self._is_named(line) or (caption and not self._rivals)
        return (
            is_first,
            not self._is_aside(line, row),
            caption,
            line.prominence * (1 + is_level / 4),
        )

    def _names_its_row(self, line: Line, row: list[Line]) -> bool:
        """Whether the line names a control that had no look-alike, but may have one today."""
        if self._is_blank:
            return True
        is_a_count = not line.words and bool(wording.counts(line.text))
        if self._floats or is_a_count or self._is_aside(line, row):
            return False
        to_its_left = line.box.right <= self.box.left
        if self.label and (self._is_named(self.label) or self.scene.column(self.label)):
            return to_its_left and self._is_named(line)
        if self.label:
            rise = abs(line.y - self.label.y)
            is_next_tab = rise < 4 and line.stands_on(self.label.paper)
            return to_its_left and (rise < 2 * LEVEL or self._is_named(line)) and not is_next_tab
        names_it = to_its_left or self._is_named(line) or _is_caption(line, self.box)
        return names_it and min(line.y, self.box.centre[1]) >= TITLE_BAR  # the title is checked

    def _candidates(self, scene: Scene) -> list[PixelBox]:
        """The look-alikes in that scene that have all the target's names beside them."""
        boxes = self._look_alikes_in(scene)
        for name in self.names:
            boxes = [box for box in boxes if self._has_beside(box, name, scene)]
        return boxes

    def _has_beside(self, box: PixelBox, name: Line, scene: Scene) -> bool:
        """Whether the name stands by that box as it did by the target."""
        rise = self.box.centre[1] - name.y
        rises = rise * self.scene.scale_to(scene), rise * scene.height / self.scene.height
        return any(
            min(abs(box.centre[1] - line.y - rise) for rise in rises) < max(LEVEL, abs(rise) / 4)
            and self._is_in_place(line, name, box, scene)
            for line in scene.lines
            if self._is_same_name(line, name)
        )

    def _is_same_name(self, line: Line, name: Line) -> bool:
        """Its figures count where they are all that it has, or all that tells it from another."""
        if line.words != name.words:
            return False
        twins = {other.figures for other in self.scene.worded if other.name == name.name}
        if not name.words or len(twins) > 1 or self._is_named_by_figures(name):
            return line.figures == name.figures
        return line.name == name.name or not self._is_numbered(name)

    def _is_in_place(self, line: Line, name: Line, box: PixelBox, scene: Scene) -> bool:
        """The same words in a search box, or in the next cell of a grid, name nothing here."""
        if self.icon and _is_caption(name, self.icon):
            return _is_caption(line, box)
        scale, (x, y) = self.scene.scale_to(scene), self.box.centre
        rose_into_the_bar = name.y > TITLE_BAR and line.y < (TITLE_BAR - 20) * scale
        if rose_into_the_bar or contrast(line.paper, name.paper) > 20:
            return False
        if any(abs(rival.centre[1] - y) <= LEVEL for rival in self._rivals):  # a grid
            run = (x - name.box.left) * scale
            return abs(box.centre[0] - line.box.left - run) < max(2 * LEVEL, abs(run) / 3)
        return self._drift(name.box, line.box, scene) < 20

    def _drift(self, then: PixelBox, now: PixelBox, scene: Scene) -> float:
        """How far a thing is from keeping its distance to the left, the middle or the right."""
        scale = self.scene.scale_to(scene)
        return min(
            abs(now.left - then.left * scale),
            abs(now.centre[0] - then.centre[0] * scene.width / self.scene.width),
            abs(scene.width - now.right - (self.scene.width - then.right) * scale),
        )

    def _beside_name(self, actual: Scene) -> Point | None:
        """A blank spot is found through the text next to it, or else on an unchanged screen."""
        x, y = self.point
        if not self.names:
            alike = image_match.resemblance(self.scene, actual) > UNCHANGED
            return actual.from_grid(self.scene.to_grid(self.point)) if alike else None
        name, scale = self.names[0], self.scene.scale_to(actual)
        anchor = RecordedTarget(self.scene, name.box.centre, self.task).find(actual)
        if not anchor:
            return None
        point = x * actual.width / self.scene.width, anchor[1] + (y - name.y) * scale
        in_a_grid = abs(anchor[0] / actual.width - name.box.centre[0] / self.scene.width) > 0.25
        taken = not self.icon and image_match.icon_at(actual, point)
        return anchor if in_a_grid or taken else point


def _is_caption(line: Line, icon: PixelBox) -> bool:
    is_below = icon.centre[1] < line.box.top < icon.bottom + 16  # a close one merges with its icon
    return is_below and abs(line.box.centre[0] - icon.centre[0]) < 8
