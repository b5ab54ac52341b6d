"""Finds a step's target on a screen.

The picture is asked first: it is what a person sees, and many apps have no usable UI tree. The
tree adds ids, the descriptions of icons, and which of two equal texts can be pressed.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise

from phone_agent.actions import Point
from phone_agent.core.screen import Element
from phone_agent.flows.format.steps import Target
from phone_agent.perception import wording
from phone_agent.perception.view import ScreenView

LINES_JOINED = 4  # the most lines that one text may wrap over
SHORTEST_MISREAD = 3  # letters; in a shorter text, 1 for l or 0 for o would match too much
TEXTS_SHOWN = 30  # in the message about a target that was not found


@dataclass
class TargetSearch:
    """The search for one target on one screen. The slow UI tree is read only if it is needed."""

    view: ScreenView
    target: Target
    unmasked: bool = False
    """The view shows a secret, so no message may quote it: a misread one cannot be scrubbed."""

    def shows(self) -> bool:
        """Whether the target is on the screen."""
        target = self.target
        if not target.id and target.index is None and self._in_picture(whole=target.exact):
            return True
        return len(self.matches()) > (target.index or 0)

    def lacks(self) -> bool:
        """Whether the target is surely absent. Without a tree, nobody can tell that of an id."""
        return not self.shows() and (not self.target.id or bool(self._nodes()))

    def point(self) -> Point | None:
        """Where to touch it."""
        element = self.pick()
        return element.box.centre if element else None

    def pick(self) -> Element | None:
        """The match to touch. A text that is only a part of several others is none of them."""
        found, index = self.matches(), self.target.index
        if index is not None:
            return found[index] if index < len(found) else None
        if len(found) < 2:
            return next(iter(found), None)
        if self.target.text and not self._matches(whole=True):
            labels = {wording.normalise(_label(element)) for element in found}
            return found[0] if len(labels) == 1 else None
        return max(found, key=self._pressable)

    def matches(self) -> list[Element]:
        """In reading order: what has the very text, or else what has it among other words."""
        found = self._matches(whole=True)
        return found if found or self.target.exact else self._matches(whole=False)

    def why_not(self) -> str:
        """What the screen has instead, for a person who wonders why the target was not found."""
        if self.unmasked:
            return ""
        found, target = self.matches(), self.target
        if found and target.index is not None:
            return f"The matches have the indexes 0 to {len(found) - 1}."
        if found:
            labels = _quoted([_label(element) for element in found])
            return f"It is a part of {labels}. Give the whole text, or an `index`."
        nodes = self._nodes()
        if target.id and not nodes:
            return "This screen gives no UI tree, so it has no ids. Use a text."
        if target.id and not any(_has_id(node, target.id) for node in nodes):
            what, sought = "ids", target.id
            there = [node.id.rpartition("/")[2] for node in nodes]
        else:
            what, sought = "texts", target.text or ""
            there = [_label(element) for element in (*self.view.lines(), *nodes)]
        there = list(dict.fromkeys(filter(None, there)))
        near = get_close_matches(sought, there, 1)
        hint = f"The nearest is {_quoted(near)}. " if near else ""
        return f"{hint}The screen's {what}: {_quoted(there) or 'none'}."

    def _matches(self, *, whole: bool) -> list[Element]:
        target = self.target
        seen = [] if target.id else self._in_picture(whole=whole)
        if len(seen) == 1 and target.index is None:
            return seen
        nodes = [node for node in self._nodes() if not target.id or _has_id(node, target.id)]
        if target.text:
            fits = _matcher(target.text, whole=whole, misread=False)
            nodes = [node for node in nodes if fits(node.text) or fits(node.description)]
        # A button and the label inside it are one match.
        boxes = {node.box: node for node in nodes}
        inner = [node for box, node in boxes.items() if sum(map(box.contains, boxes)) == 1]
        return inner or seen

    def _in_picture(self, *, whole: bool) -> list[Element]:
        lines = self.view.lines()
        for misread in (False, True):
            fits = _matcher(self.target.text or "", whole=whole, misread=misread)
            for count in range(1, LINES_JOINED + 1):
                if found := [run for run in _runs(lines, count) if fits(run.text)]:
                    return found
        return []

    def _nodes(self) -> list[Element]:
        """The nodes of the UI tree that take up room, in reading order."""
        nodes = (node for node in self.view.tree if min(node.box.width, node.box.height) > 0)
        return sorted(nodes, key=lambda node: (node.box.top, node.box.left))

    def _pressable(self, element: Element) -> int:
        """A button beats a title with the same words, and both beat what was just typed."""
        under = [node for node in self._nodes() if node.box.holds(element.box.centre)]
        if any(node.editable and node.focused for node in under):
            return -1
        return any(node.clickable for node in under)


def _matcher(text: str, *, whole: bool, misread: bool) -> Callable[[str], object]:
    """A sum is not cut at its point or comma, though 18.00 is 18."""
    letters = wording.normalise(text).replace(" ", "")
    loose = misread and len(letters) >= SHORTEST_MISREAD
    before = r"(?<!\d[.,])" if letters[:1].isdigit() else ""
    after = r"(\.00?)?(?![.,]?\d)" if letters[-1:].isdigit() else ""
    pattern = re.compile(before + wording.mention(letters, look_alikes=loose).pattern + after)
    test = pattern.fullmatch if whole else pattern.search
    return lambda line: test(wording.normalise(line))


def _runs(lines: Sequence[Element], count: int) -> Iterator[Element]:
    """Each run of this many neighbouring lines as one, since a sentence may wrap."""
    for start in range(len(lines) - count + 1):
        run = lines[start : start + count]
        if all(low.box.top - up.box.bottom < up.box.height / 2 for up, low in pairwise(run)):
            yield Element(" ".join(line.text for line in run), run[0].box)


def _has_id(node: Element, wanted: str) -> bool:
    return wanted in (node.id, node.id.rpartition("/")[2])


def _label(element: Element) -> str:
    return element.text or element.description


def _quoted(texts: Sequence[str]) -> str:
    more = [f"and {len(texts) - TEXTS_SHOWN} more"] if len(texts) > TEXTS_SHOWN else []
    return ", ".join([*(f'"{" ".join(text.split())}"' for text in texts[:TEXTS_SHOWN]), *more])
