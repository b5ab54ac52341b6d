"""Finds a step's target on a screen.

The picture is asked first: it is what a person sees, and many apps have no usable UI tree. The
tree adds ids, the descriptions of icons, and which of two equal texts can be pressed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise

from phone_agent.actions import Point
from phone_agent.core.screen import WHOLE, Element
from phone_agent.flows.format import patterns
from phone_agent.flows.format.targets import SIDES, Target
from phone_agent.flows.runner import placing, text_match
from phone_agent.language import listed, tr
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
    as_maestro: bool = False
    """Sides are told by corners, and a state is a node's own."""

    def shows(self) -> bool:
        """Whether the target is on the screen."""
        target = self.target
        simple = target.text and not target.is_a_node and target.index is None
        if simple and self._in_picture(whole=target.exact):
            return True
        return len(self.matches()) > (target.index or 0)

    def lacks(self) -> bool:
        """Whether the target is surely absent."""
        return not (self.shows() or self.doubt())

    def blind(self) -> str:
        """Why this screen cannot tell whether it has the text, if it cannot."""
        if ocr.can_read(self._words) or self._tree_is_complete():
            return next(filter(None, (self._for(one).blind() for one in self.target.others())), "")
        return tr(
            "This text cannot be read from a picture, and the screen gives no UI tree with all of "
            "its texts. Use a `check` step."
        )

    def doubt(self) -> str:
        """Why a target that was not found may be there all the same, if it may."""
        target, text, whole = self.target, self._words, self.target.exact
        if self.matches():
            return ""
        if target.is_a_node and not any(_label(node) or node.id for node in self._nodes()):
            return tr(
                "This screen gives no UI tree, so it has no ids or states. Use a text. "
                "If the app has a tree, check the settings ui_dumps and ui_dump_timeout."
            )
        if why := next(filter(None, (self._for(one).doubt() for one in target.others())), ""):
            return why
        if target.checked is not None and not self.as_maestro:
            named = self._for(target.model_copy(update={"checked": None})).matches()
            if named and not any(placing.switch_of(self.view, self._node(it)) for it in named):
                return tr("It has no switch or tick box that the UI tree knows of.")
        if not text:
            return ""
        lines = [] if target.is_a_node else self._placed(self._unconfirmed_lines())
        nodes = self._placed([node for node in self._nodes() if self._has_traits(node)])
        read, told = [line.text for line in lines], list(filter(None, map(_label, nodes)))
        if target.pattern:  # the tree is exact, so only the picture leaves room for doubt
            plain = read if patterns.is_plain(text) else []
            found = list(filter(text_match.may_say(text, whole=True), plain))
        elif found := list(filter(text_match.as_pattern(text), read + told)):
            return tr(
                "As a `pattern`, which a text is not, it would match {found}.",
                found=_quoted(found[:1]),
            )
        else:
            found = list(filter(text_match.may_say(text, whole=whole), read + told))
        if found := found or list(filter(text_match.misspells(text), read)):
            return tr(
                "The screen has {found}, which may or may not mean the same.",
                found=_quoted(found[:1]),
            )
        return self.blind()

    def point(self, size: tuple[int, int] | None = None) -> Point | None:
        """Where to touch it. `size` is the screen's, in the pixels that touches count in."""
        element = self.pick() if self.target.is_sought else Element("", WHOLE)
        if not element or not self.target.point:
            return element.box.centre if element else None
        return placing.point_in(element.box, self.target.point, size or self.view.image.size)

    def pick(self) -> Element | None:
        """The match to touch. A text that is only a part of several others is none of them."""
        found, index = self.matches(), self.target.index
        if index is not None:
            at = -index - 1 if self.target.from_end else index
            return found[at] if index < len(found) else None
        if len(found) < 2:
            return next(iter(found), None)
        if anchors := [anchor for side in SIDES for anchor in self._anchors.get(side, ())]:
            found = sorted(
                found, key=lambda one: min(placing.distance(self.view, one, to) for to in anchors)
            )
            if not self.as_maestro:
                return found[0]
        if self.as_maestro:
            return max(found, key=lambda one: one.clickable)
        if self.target.text and not self._matches(whole=True):
            labels = {wording.normalise(_label(element)) for element in found}
            return found[0] if len(labels) == 1 else None
        return max(found, key=self._pressable)

    def matches(self) -> list[Element]:
        """In reading order: what has the very text, or else what has it among other words."""
        found = self._matches(whole=True)
        return (
            found
            if found or self.target.exact or not self.target.text
            else self._matches(whole=False)
        )

    def node(self) -> Element | None:
        """The match as the UI tree has it, with its exact text and bounds, if the tree has it."""
        return self._node(found) if (found := self.pick()) else None

    def why_not(self) -> str:
        """What the screen has instead, for a person who wonders why the target was not found."""
        if self.unmasked:
            return ""
        found, target = self.matches(), self.target
        if found and target.index is not None:
            return tr("The matches have the indexes 0 to {last}.", last=len(found) - 1)
        if found:
            labels = _quoted([_label(element) for element in found])
            return tr(
                "It is a part of {labels}. Give the whole text, or an `index`.", labels=labels
            )
        if doubt := self.doubt():
            return doubt
        for other in target.others():
            if not (search := self._for(other)).shows():
                return tr("There is no {other}. {why}", other=other, why=search.why_not())
        keys = ("text", "pattern", "id", "id_pattern")
        named = {key: value for key in keys if (value := getattr(target, key))}
        if named and (target.states or any(target.others())) and self._for(Target(**named)).shows():
            return tr("There is {target}, but not in that place or state.", target=Target(**named))
        nodes = self._nodes()
        if (target.id or target.id_pattern) and not any(map(self._has_id, nodes)):
            what, sought = tr("ids"), target.id or target.id_pattern or ""
            there = [node.id.rpartition("/")[2] for node in nodes]
        else:
            what, sought = tr("texts"), self._words
            there = [_label(element) for element in (*self.view.lines(), *nodes)]
        there = list(dict.fromkeys(filter(None, there)))
        near = get_close_matches(sought, there, 1)
        hint = tr("The nearest is {near}. ", near=_quoted(near)) if near else ""
        return hint + tr("The screen's {what}: {all}.", what=what, all=_quoted(there) or tr("none"))

    @property
    def _words(self) -> str:
        return self.target.text or self.target.pattern or ""

    def _for(self, other: Target) -> "TargetSearch":
        return replace(self, target=other)

    @cached_property
    def _anchors(self) -> dict[str, list[Element]]:
        """The matches of each neighbour, by its side."""
        others = {side: getattr(self.target, side) for side in SIDES}
        return {side: self._for(other)._chosen() for side, other in others.items() if other}

    def _chosen(self) -> list[Element]:
        return self.matches() if self.target.index is None else list(filter(None, [self.pick()]))

    def _matches(self, *, whole: bool) -> list[Element]:
        """A pattern is tried on the tree first, since only that knows where a text ends."""
        target, seen = self.target, []
        if target.text and not target.is_a_node:
            seen = self._in_picture(whole=whole)
            if len(seen) == 1 and target.index is None:
                return seen
        nodes = list(filter(self._has_traits, self._nodes()))
        if self._words:
            fits = self._test(whole=whole, misread=False)
            nodes = [node for node in nodes if fits(node.text) or fits(node.description)]
        # A button and the label inside it are one match.
        boxes = {node.box: node for node in self._placed(nodes)}
        inner = [node for box, node in boxes.items() if sum(map(box.contains, boxes)) == 1]
        if inner or target.text or target.is_a_node:
            return inner or seen
        if not target.pattern:
            return self._placed(self.view.lines())
        return [line for line in self._in_picture(whole=True) if not self._tree_text_at(line)]

    def _test(self, *, whole: bool, misread: bool) -> text_match.Test:
        if pattern := self.target.pattern:
            if misread:
                return lambda line: text_match.matches_as_read(pattern, line)
            return lambda text: bool(text) and patterns.matches(pattern, text)
        return text_match.says(self._words, whole=whole, misread=misread)

    def _placed(self, elements: list[Element]) -> list[Element]:
        """Those that stand where the target says."""
        target = self.target
        beside = placing.is_beside_by_corners if self.as_maestro else placing.is_beside
        for side, anchors in self._anchors.items():
            elements = [
                it for it in elements if any(beside(self.view, side, it, to) for to in anchors)
            ]
        if target.child_of:
            outer = self._for(target.child_of)._as_nodes()
            elements = [it for it in elements if any(placing.is_inside(it, to) for to in outer)]
        for other in filter(None, [target.parent_of, *target.containing]):
            inner, direct = self._for(other)._as_nodes(), other is target.parent_of
            elements = [
                it
                for it in elements
                for depths in [{to.depth for to in inner if placing.is_inside(to, it)}]
                if (it.depth + 1 in depths if direct else depths)
            ]
        return elements

    def _as_nodes(self) -> list[Element]:
        return list(map(self._node, self._chosen()))

    def _node(self, element: Element) -> Element:
        """The labelled node under a line of the picture, or else the line itself."""
        under = (n for n in self._nodes() if n.text and n.box.holds(element.box.centre))
        same = [n for n in under if wording.plain(element.text) in wording.plain(n.text)]
        return element if element.depth or not same else max(same, key=lambda node: node.depth)

    def _has_traits(self, node: Element) -> bool:
        """Whether it has the id and the states. The label of a switch has the switch's state."""
        if not self._has_id(node):
            return False
        for state, wanted in self.target.states.items():
            if state == "checked" and not self.as_maestro:
                named = self._words or self.target.id or self.target.id_pattern
                switch = placing.switch_of(self.view, node) if named else node
                if not switch or switch.checked is not wanted:
                    return False
            elif bool(getattr(node, state)) is not wanted:
                return False
        return True

    def _in_picture(self, *, whole: bool) -> list[Element]:
        lines = self.view.lines()
        for misread in (False, True):
            fits = self._test(whole=whole, misread=misread)
            for count in range(1, LINES_JOINED + 1):
                found = [run for run in _runs(lines, count) if fits(run.text)]
                found = [run for run in found if not self._negated_above(run, misread)]
                if misread:  # the tree knows the spelling
                    found = [run for run in found if not self._tree_text_at(run)]
                if found and (found := self._placed(found)):
                    return found
        return []

    def _unconfirmed_lines(self) -> list[Element]:
        """The picture's lines, alone and joined, for which the tree has no like text."""
        runs = (run for n in range(LINES_JOINED) for run in _runs(self.view.lines(), n + 1))
        return [run for run in runs if not self._tree_text_at(run)]

    def _negated_above(self, line: Element, misread: bool) -> bool:
        """Whether a sentence wraps just after its "not"."""
        fits = text_match.says(self._words, whole=False, misread=misread)
        return any(
            text_match.ends_in_negation(above.text) and not fits(f"{above.text} {line.text}")
            for above in self.view.lines()
            if abs(line.box.top - above.box.bottom) < above.box.height / 2
            and above.box.left < line.box.right
            and line.box.left < above.box.right
        )

    def _tree_text_at(self, line: Element) -> bool:
        """Whether the tree has the line's words. Some apps scramble theirs."""
        read = wording.plain(line.text)
        return any(
            read in (told := wording.plain(node.text))
            or (len(told) > 1 and read.startswith(told))  # lines that only seem to be one text
            or wording.likeness(read, told) > 0.5
            for node in self._nodes()
            if node.text and node.box.holds(line.box.centre)
        )

    def _tree_is_complete(self) -> bool:
        """Whether the tree has words wherever the picture has a line. A web view's may not."""
        labelled = [node.box for node in self._nodes() if _label(node)]
        layout, lines = self.view.layout, self.view.lines()
        legible = all(ocr.can_read(_label(node)) for node in self._nodes())
        if legible and 2 * sum(map(self._tree_text_at, lines)) < len(lines) - 1:
            return False  # it does not say what the picture does, the clock aside
        return bool(labelled) and all(
            any(box.holds(line.centre) for box in labelled)
            for line in self.view.page.boxes()
            if not layout.band(0, STATUS_BAR).holds(line.centre)
            and (size := layout.size(line))[0] > WIDEST_ICON * size[1]
        )

    def _has_id(self, node: Element) -> bool:
        forms, pattern = (node.id, node.id.rpartition("/")[2]), self.target.id_pattern
        if pattern and not (node.id and any(patterns.matches(pattern, form) for form in forms)):
            return False
        return self.target.id in (None, *forms)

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
    more = [tr("and {n} more", n=len(texts) - TEXTS_SHOWN)] if len(texts) > TEXTS_SHOWN else []
    return listed([*(f'"{" ".join(text.split())}"' for text in texts[:TEXTS_SHOWN]), *more])
