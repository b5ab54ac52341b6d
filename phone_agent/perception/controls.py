"""Which words belong to the control under a finger."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from phone_agent.actions import Point
from phone_agent.core.screen import Box, Element
from phone_agent.perception import amounts, wording
from phone_agent.perception.geometry import EDGE_TO_EDGE, FULL_WIDTH
from phone_agent.perception.layout import Layout, Surface
from phone_agent.perception.ocr import OcrPage

# In dp
ROW_REACH = 18  # from a touch to the top or the bottom of a row that has no background of its own
CAPTION_REACH = 30  # from the middle of an icon down to its caption
TOUCH_MARGIN = 8  # a button takes touches this far outside it
OFF_CENTRE = 24  # an icon before a button's label pushes it this far from the middle
NARROWEST_SOFT = 130  # a narrower patch with no clear edge is more often part of a picture
CUT_OFF = 5  # so much ink beside a line is a letter that it lacks
# On the grid
TALLEST_NODE = 160  # a taller node of the UI tree is a container

_WORD = r"\w.*\w|[\d是好否订訂买買购抢付删]"  # any other lone character may be an icon


class Control(NamedTuple):
    """A button, a row or a link, with the lines of text that name it."""

    lines: list[Element]
    box: Box
    button: bool = False
    """It has an outline or a fill of its own, which holds nothing but its label."""
    bold: bool = False
    """It stands out from what lies around it, as a main button does."""

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def names(self) -> list[str]:
        """Each way to read it, the fullest first."""
        return [self.text] * self.button + [line.text for line in self.lines]

    def labelled(self, point: Point) -> bool:
        """Whether the picture leaves no doubt that these words are the control's."""
        worded = sum(map(str.isalpha, self.text)) > 1 or bool(amounts.find(self.text))
        if self.button:
            return worded or self.text.isdigit()
        return worded and self.box.holds(point)


def control_at(page: OcrPage, layout: Layout, point: Point) -> Control:
    """The button at the point, blank edge included; or else the words nearest to it."""
    surface = layout.surface_at(point)
    if surface and (button := _button(page, layout, point, surface)):
        return button
    row = surface.box if surface and surface.low else layout.around(point, FULL_WIDTH, ROW_REACH)
    reach = layout.around(point, FULL_WIDTH, CAPTION_REACH)
    lines = _words(page, layout, point, reach._replace(top=min(row.top, reach.top)))
    nearest = _nearest(layout, point, lines, row)
    if not nearest:
        return Control([], layout.around(point, 12, 12))
    nearest = _nearest(layout, point, _apart(page, layout, nearest), row) or nearest
    # A row's second line stands for its first.
    over = layout.around(nearest.box, 0, 8)._replace(bottom=nearest.box.top)
    heads = [
        line
        for line in _words(page, layout, point, over)
        if line.box.centre[1] < nearest.box.top
        and abs(line.box.left - nearest.box.left) < 15  # on the grid: they start together
        and line.box.height >= nearest.box.height
    ]
    return Control([nearest, *heads], nearest.box)


def soft_button(page: OcrPage, layout: Layout, point: Point, line: Box) -> Control | None:
    """The filled button around a line, where a glow or a gradient hides its edge."""
    box = layout.fill_around(line)
    if not box or not box.holds(point):
        return None
    lines = [one for one in page.lines(box) if box.holds(one.box.centre)]
    if not 1 <= len(lines) <= 3 or layout.size(box)[0] < NARROWEST_SOFT:
        return None
    is_centred = _off_centre(layout, lines, box) < OFF_CENTRE
    return Control(lines, box, button=True, bold=True) if is_centred else None


def _off_centre(layout: Layout, lines: Sequence[Element], box: Box) -> float:
    left, right = min(line.box.left for line in lines), max(line.box.right for line in lines)
    return layout.gap(((left + right) / 2, box.top), layout.around(box.centre, 0, 0))[0]


def _button(page: OcrPage, layout: Layout, point: Point, surface: Surface) -> Control | None:
    """The surface as one control, unless it is a bar, a row or a card."""
    box = surface.box
    is_title_bar = layout.in_header(box.centre[1]) and box.width > EDGE_TO_EDGE
    if is_title_bar or not (surface.low or surface.bold):
        return None
    lines = _words(page, layout, point, box)
    # The navigation bar may cover half of the button, and with it the middle of its label.
    lines = [line for line in lines if box.holds(line.box.centre) or line.box.holds(point)]
    if not lines and surface.low:  # the finder misses faint, lone and widely spaced letters
        middle = layout.around(box.centre, min(70, layout.size(box)[0] / 2 - 3), 13)
        lines = page.read(middle)
    elif len(lines) == 1 and surface.low:
        lines = _in_full(page, layout, lines[0], box)
    width, height = layout.size(box)
    if upright := surface.bold and height > 1.3 * width:  # its label may be written downwards
        lines = [line for line in page.lines(box) if box.holds(line.box.centre)]
    is_priced = any(amounts.find(line.text) for line in lines)
    if not lines or len(lines) > (3 if surface.low or upright else 1 + is_priced):
        return None
    left, right = min(line.box.left for line in lines), max(line.box.right for line in lines)
    compact = sum(line.box.width for line in lines) > 0.6 * (right - left)
    centred = compact and _off_centre(layout, lines, box) < OFF_CENTRE
    # Such as "Place order      $23.50"
    is_one_label = len(lines) == 1 or is_priced
    if centred or (surface.bold and surface.low and not layout.in_header(box.top) and is_one_label):
        return Control(lines, box, True, surface.bold)
    # The page's own words may show through a button.
    own = [line for line in lines if _off_centre(layout, [line], box) < OFF_CENTRE / 2]
    is_level = len(own) == 1 and own[0].box.holds(box.centre)
    return Control(own, box, True, True) if surface.bold and surface.low and is_level else None


def _in_full(page: OcrPage, layout: Layout, line: Element, button: Box) -> list[Element]:
    """On a bare page, the finder may take in only a part of a button's label."""
    whole = layout.uncut(line.box, button)
    if layout.size(whole)[0] < layout.size(line.box)[0] + CUT_OFF:
        return [line]
    again = [one for one in page.read(layout.around(whole, 3, 1)) if re.search(_WORD, one.text)]
    return again if sum(len(one.text) for one in again) > len(line.text) else [line]


def _words(page: OcrPage, layout: Layout, point: Point, area: Box) -> list[Element]:
    """Without the labels of other buttons, nor what OCR makes of an icon."""
    worded = (line for line in page.lines(area) if re.search(_WORD, line.text))
    return [line for line in worded if _same_surface(layout, line, point)]


def _apart(page: OcrPage, layout: Layout, line: Element) -> list[Element]:
    """OCR may run neighbours such as CANCEL and DELETE into one line. Spaced letters stay one."""
    boxes = layout.pieces(line.box)
    pieces = [piece for box in boxes for piece in page.read(box)] if len(boxes) > 1 else []
    same = [word for piece in pieces for word in piece.text.split()] == line.text.split()
    words = all(sum(map(str.isalpha, piece.text)) > 1 for piece in pieces)
    return pieces if same and words else [line]


def _same_surface(layout: Layout, line: Element, point: Point) -> bool:
    theirs = layout.surface_at(line.box.centre)
    if not theirs or not theirs.low or line.box.holds(point):
        return True
    return max(layout.gap(point, theirs.box)) <= TOUCH_MARGIN


def _nearest(layout: Layout, point: Point, lines: Sequence[Element], row: Box) -> Element | None:
    """The label at the point, the caption under an icon, or the nearest words in its row."""
    gaps = {line: layout.gap(point, line.box) for line in lines}
    in_title = layout.in_header(point[1])  # there, the words in a row are not its label
    reach = TOUCH_MARGIN if in_title else 20  # a back arrow is close to the title
    close = [line for line, (across, down) in gaps.items() if across <= reach and down <= 14]
    captions = [line for line in lines if gaps[line][0] == 0 and line.box.top > point[1]]
    beside = [line for line in lines if line.box.overlaps(row) and not in_title]
    found = close or beside or captions
    return min(found, key=lambda line: gaps[line][0] + 2 * gaps[line][1], default=None)


def named_in_tree(tree: Sequence[Element], point: Point, control: Control) -> list[str]:
    """What the UI tree calls the control. It is not believed where the picture says otherwise."""
    under = [node for node in tree if node.box.holds(point) and node.box.height <= TALLEST_NODE]
    pressed = [node for node in under if node.clickable] or under
    node = min(reversed(pressed), key=lambda node: node.box.width * node.box.height, default=None)
    if not node or node.editable:
        return []
    inside = [other for other in tree if node.box.contains(other.box) and not other.clickable]
    names = [name for one in (node, *inside) for name in (one.text, one.description) if name][:2]
    if shown := [wording.plain(line.text) for line in control.lines if line.box.holds(point)]:
        alike = (wording.likeness(wording.plain(name), shown[0]) for name in names)
        if len(shown[0]) > 1 and max(alike, default=0) < 0.5:
            return []
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", node.id.rpartition("/")[2]).lower()
    return names or [re.sub(r"\b(btn|button|iv|ic|img|icon|action|menu|tv|fab)\b", "", words)]
