"""Finds a step's target on a screen.

The picture is asked first: it is what a person sees, and many apps have no usable UI tree. The
tree adds ids, the descriptions of icons, and which of two equal texts can be pressed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise

from phone_agent.actions import Point
from phone_agent.core.screen import Element
from phone_agent.flows.format.steps import Target
from phone_agent.flows.runner import text_match
from phone_agent.perception import ocr, wording
from phone_agent.perception.geometry import STATUS_BAR
from phone_agent.perception.view import ScreenView

LINES_JOINED = 4  # the most lines that one text may wrap over
WIDEST_ICON = 1.4  # times its height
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
        return not (self.shows() or self.doubt() or (self.target.id and not self._nodes()))

    def blind(self) -> str:
        """Why this screen cannot tell whether it has the text, if it cannot."""
        if ocr.can_read(self.target.text or "") or self._tree_is_complete():
            return ""
        return (
            "This text cannot be read from a picture, and the screen gives no UI tree with all of "
            "its texts. Use a `check` step."
        )

    def doubt(self) -> str:
        """Why a text that was not found may be there all the same, if it may."""
        text, whole = self.target.text, self.target.exact
        if not text or self.matches():
            return ""
        nodes = [node for node in self._nodes() if not self.target.id or self._has_id(node)]
        lines = [] if self.target.id else self.view.lines()
        unsure = [run for n in range(LINES_JOINED) for run in _runs(lines, n + 1)]
        unsure = [line for line in unsure if not self._tree_text_at(line)]
        labels = [*(line.text for line in unsure), *filter(None, map(_label, nodes))]
        if found := list(filter(text_match.as_pattern(text), labels)):
            return f"A text is no pattern, but as one it would match {_quoted(found[:1])}."
        found = list(filter(text_match.may_say(text, whole=whole), labels))
        found += filter(text_match.misspells(text), (line.text for line in unsure))
        if found:
            return f"The screen has {_quoted(found[:1])}, which may or may not mean the same."
        return self.blind()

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
        if doubt := self.doubt():
            return doubt
        nodes = self._nodes()
        if target.id and not nodes:
            return "This screen gives no UI tree, so it has no ids. Use a text."
        if target.id and not any(map(self._has_id, nodes)):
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
        nodes = [node for node in self._nodes() if not target.id or self._has_id(node)]
        if target.text:
            fits = text_match.says(target.text, whole=whole)
            nodes = [node for node in nodes if fits(node.text) or fits(node.description)]
        # A button and the label inside it are one match.
        boxes = {node.box: node for node in nodes}
        inner = [node for box, node in boxes.items() if sum(map(box.contains, boxes)) == 1]
        return inner or seen

    def _in_picture(self, *, whole: bool) -> list[Element]:
        lines, text = self.view.lines(), self.target.text or ""
        for misread in (False, True):
            fits = text_match.says(text, whole=whole, misread=misread)
            for count in range(1, LINES_JOINED + 1):
                found = [run for run in _runs(lines, count) if fits(run.text)]
                found = [run for run in found if not self._negated_above(run, misread)]
                if misread:  # the tree knows the spelling
                    found = [run for run in found if not self._tree_text_at(run)]
                if found:
                    return found
        return []

    def _negated_above(self, line: Element, misread: bool) -> bool:
        """Whether a sentence wraps just after its "not"."""
        fits = text_match.says(self.target.text or "", whole=False, misread=misread)
        return any(
            text_match.ends_in_negation(above.text) and not fits(f"{above.text} {line.text}")
            for above in self.view.lines()
            if abs(line.box.top - above.box.bottom) < above.box.height / 2
            and above.box.left < line.box.right
            and line.box.left < above.box.right
        )

    def _tree_text_at(self, line: Element) -> bool:
        return any(node.text and node.box.holds(line.box.centre) for node in self._nodes())

    def _tree_is_complete(self) -> bool:
        """Whether the tree has words wherever the picture has a line. A web view's may not."""
        labelled = [node.box for node in self._nodes() if _label(node)]
        layout = self.view.layout
        return bool(labelled) and all(
            any(box.holds(line.centre) for box in labelled)
            for line in self.view.page.boxes()
            if not layout.band(0, STATUS_BAR).holds(line.centre)
            and (size := layout.size(line))[0] > WIDEST_ICON * size[1]
        )

    def _has_id(self, node: Element) -> bool:
        return self.target.id in (node.id, node.id.rpartition("/")[2])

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


def _runs(lines: Sequence[Element], count: int) -> Iterator[Element]:
    """Each run of this many neighbouring lines as one, since a sentence may wrap."""
    for start in range(len(lines) - count + 1):
        run = lines[start : start + count]
        if all(low.box.top - up.box.bottom < up.box.height / 2 for up, low in pairwise(run)):
            yield Element(" ".join(line.text for line in run), run[0].box)


def _label(element: Element) -> str:
    return element.text or element.description


def _quoted(texts: Sequence[str]) -> str:
    more = [f"and {len(texts) - TEXTS_SHOWN} more"] if len(texts) > TEXTS_SHOWN else []
    return ", ".join([*(f'"{" ".join(text.split())}"' for text in texts[:TEXTS_SHOWN]), *more])
