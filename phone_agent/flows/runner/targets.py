"""Finds a step's target on a screen.

The picture is asked first: it is what a person sees, and many apps have no usable UI tree. The
tree adds ids, the descriptions of icons, and which of two equal texts can be pressed.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from phone_agent.core.screen import Box, Element
from phone_agent.flows.format.steps import Target
from phone_agent.perception import wording

LINES_JOINED = 4
SHORTEST_MISREAD = 3
TEXTS_SHOWN = 30


@dataclass
class Sight:
    """What one screen shows. Each source is asked only when needed, and once."""

    read_lines: Callable[[], Sequence[Element]]
    read_tree: Callable[[], Sequence[Element]]

    @cached_property
    def lines(self) -> Sequence[Element]:
        return self.read_lines()

    @cached_property
    def tree(self) -> Sequence[Element]:
        nodes = (node for node in self.read_tree() if _has_area(node.box))
        return sorted(nodes, key=lambda node: (node.box.top, node.box.left))

    def shows(self, target: Target) -> bool:
        if not target.id and target.index is None and self._in_picture(target, whole=target.exact):
            return True
        return len(self.matches(target)) > (target.index or 0)

    def pick(self, target: Target) -> Element | None:
        """The one to touch. A text that is only a part of several others is none of them."""
        found = self.matches(target)
        if target.index is not None:
            return found[target.index] if target.index < len(found) else None
        if len(found) < 2:
            return next(iter(found), None)
        if target.text and not self._matches(target, whole=True):
            return (
                found[0]
                if len({wording.normal(_label(element)) for element in found}) == 1
                else None
            )
        return max(found, key=self._pressable)

    def matches(self, target: Target) -> list[Element]:
        """In reading order: what has the very text, or else what has it among other words."""
        found = self._matches(target, whole=True)
        return found if found or target.exact else self._matches(target, whole=False)

    def why_not(self, target: Target) -> str:
        """What the screen has instead, for a person who wonders why the target was not found."""
        found = self.matches(target)
        if found and target.index is not None:
            return f"The matches have the indexes 0 to {len(found) - 1}."
        if found:
            labels = _quoted([_label(element) for element in found])
            return f"It is a part of {labels}. Give the whole text, or an `index`."
        if target.id and not self.tree:
            return "This screen gives no UI tree, so it has no ids. Use a text."
        if target.id and not any(_has_id(node, target.id) for node in self.tree):
            what, sought = "ids", target.id
            there = [node.id.rpartition("/")[2] for node in self.tree]
        else:
            what, sought = "texts", target.text or ""
            there = [_label(element) for element in (*self.lines, *self.tree)]
        there = list(dict.fromkeys(filter(None, there)))
        near = get_close_matches(sought, there, 1)
        hint = f"The nearest is {_quoted(near)}. " if near else ""
        return f"{hint}The screen's {what}: {_quoted(there) or 'none'}."

    def _matches(self, target: Target, *, whole: bool) -> list[Element]:
        seen = [] if target.id else self._in_picture(target, whole=whole)
        if len(seen) == 1 and target.index is None:
            return seen
        nodes = [node for node in self.tree if not target.id or _has_id(node, target.id)]
        if target.text:
            fits = _matcher(target.text, whole=whole, misread=False)
            nodes = [node for node in nodes if fits(node.text) or fits(node.description)]
        # A button and the label inside it are one match.
        nodes = list({node.box: node for node in nodes}.values())
        return [node for node in nodes if not any(_wraps(node, other) for other in nodes)] or seen

    def _in_picture(self, target: Target, *, whole: bool) -> list[Element]:
        for misread in (False, True):
            fits = _matcher(target.text or "", whole=whole, misread=misread)
            for count in range(1, LINES_JOINED + 1):
                if found := [run for run in _runs(self.lines, count) if fits(run.text)]:
                    return found
        return []

    def _pressable(self, element: Element) -> int:
        """A button beats a title with the same words, and both beat what was just typed."""
        under = [node for node in self.tree if node.box.holds(element.box.centre)]
        if any(node.editable and node.focused for node in under):
            return -1
        return any(node.clickable for node in under)


def _matcher(text: str, *, whole: bool, misread: bool) -> Callable[[str], object]:
    """A sum is not cut at its point or comma, though 18.00 is 18."""
    letters = wording.normal(text).replace(" ", "")
    loose = misread and len(letters) >= SHORTEST_MISREAD
    before = r"(?<!\d[.,])" if letters[:1].isdigit() else ""
    after = r"(\.00?)?(?![.,]?\d)" if letters[-1:].isdigit() else ""
    pattern = re.compile(before + wording.mention(letters, look_alikes=loose).pattern + after)
    test = pattern.fullmatch if whole else pattern.search
    return lambda line: test(wording.normal(line))


def _runs(lines: Sequence[Element], count: int) -> Iterator[Element]:
    """Each run of this many neighbouring lines as one, since a sentence may wrap."""
    for start in range(len(lines) - count + 1):
        run = lines[start : start + count]
        if all(map(_adjoin, run, run[1:])):
            yield Element(" ".join(line.text for line in run), run[0].box)


def _adjoin(first: Element, second: Element) -> bool:
    return second.box.top - first.box.bottom < (first.box.bottom - first.box.top) / 2


def _has_area(box: Box) -> bool:
    return box.right > box.left and box.bottom > box.top


def _has_id(node: Element, wanted: str) -> bool:
    return wanted in (node.id, node.id.rpartition("/")[2])


def _wraps(outer: Element, inner: Element) -> bool:
    return outer.box != inner.box and all(map(outer.box.holds, (inner.box[:2], inner.box[2:])))


def _label(element: Element) -> str:
    return element.text or element.description


def _quoted(texts: Sequence[str]) -> str:
    more = [f"and {len(texts) - TEXTS_SHOWN} more"] if len(texts) > TEXTS_SHOWN else []
    return ", ".join([*(f'"{" ".join(text.split())}"' for text in texts[:TEXTS_SHOWN]), *more])
