"""Plays a recording in the model's place, through the same loop, guards and journal.

Before each move it waits for three things, and raises `Lost` if they do not come in time:

1. The page that was recorded (`page_match`).
2. The effect of the last move, such as a count that rose or a switch that turned (`state_checks`).
3. The move's target (`target`). If that is out of view, it scrolls the list to both ends.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from phone_agent.actions import Action, Finish, Launch, Swipe, Type, Wait
from phone_agent.core.protocols import Decision, Step
from phone_agent.core.screen import Screen
from phone_agent.flows.replay import image_match, page_match
from phone_agent.flows.replay.list_search import ListSearch
from phone_agent.flows.replay.pruning import is_scroll, target_of
from phone_agent.flows.replay.recording import Recording
from phone_agent.flows.replay.route import Route, aimed
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.target import RecordedTarget
from phone_agent.language import relayed, tr
from phone_agent.perception.observation import Observation
from phone_agent.perception.thumbnail import TITLE_BAR

SOURCE = "recording"
PATIENCE = 10.0  # seconds to wait for a screen
BEFORE_A_RETRY = 0.3  # of the patience, at most
SOONEST_RETRY = 1.5  # seconds after a touch, however quick the phone has been
BETWEEN_LOOKS = 0.2  # seconds
MOST_REFUSALS = 3  # in a row, by a guard or the phone
MOST_LAUNCHES = 3


class Lost(Exception):
    """The recording cannot go on from this screen."""

    def __init__(self, why: str, route: Route, position: int, seen: Observation) -> None:
        super().__init__(why)
        self.expected, self.seen = route.scenes[position], seen
        self.at_the_end = position == len(route.moves)


class _NotYet(Exception):
    """Not the expected screen, but it may still come."""


@dataclass
class _SentMove:
    """The recorded move that was done last."""

    index: int
    scene: Scene
    y: float = 0
    """The height at which it touched the screen."""
    tries: int = 1
    at: float = field(default_factory=time.monotonic)


class Player:
    """A `Decider` that acts on the screens of its recording, and on no others.

    `see` turns a screen into a scene, `read` has the model read values from one, and `patience` is
    the wait for each screen in seconds.
    """

    def __init__(
        self,
        recording: Recording,
        params: Mapping[str, str],
        see: Callable[[Screen], Scene],
        read: Callable[[Mapping[str, str], Screen], dict[str, str]],
        patience: float = PATIENCE,
    ) -> None:
        self.route = Route(recording, params)
        self.position = 0
        """The move that comes next."""
        self._params, self._see, self._read, self._patience = dict(params), see, read, patience
        self._sent: _SentMove | None = None
        self._undo: tuple[int, _SentMove | None] = 0, None
        self._since: float | None = None
        self._looked = time.monotonic()
        self._read_at: set[int] = set()
        self._asides: set[tuple[int, int]] = set()
        self._steps_seen = self._refusals = 0
        self._scrolled = False
        self._search: ListSearch | None = None
        self._reactions: list[float] = []
        """How long this phone took to show what each touch did."""

    def resume(self, history: Sequence[Step]) -> bool:
        """Take up a replay that was cut off. A move that may have landed is not made again."""
        replies = (step.reply for step in history if step.ok is not False)
        made = [int(reply) for reply in replies if reply.isdecimal()]
        self.position = min(max(made, default=-1) + 1, len(self.route.moves))
        self._steps_seen = len(history)
        has_read = any(move.reads for move in self.route.moves[: self.position])
        return not has_read and all(step.source == SOURCE for step in history)

    def decide(self, seen: Observation) -> Decision | None:
        """The next action, or None to look again."""
        now, sent = time.monotonic(), self._sent
        self._since = self._since or now
        waited = self._looked - self._since  # reading a screen takes time, which is not waiting
        self._undo_if_refused(seen)
        if why := self.route.unusable() if self.position == 0 else None:
            raise self._lost(why, seen)
        actual = self._see(seen.screen)
        self._undo = self.position, self._sent
        try:
            decision: Decision | None = self._advance(seen, actual)
            if sent and self.route.targets[sent.index]:
                self._reactions.append(now - sent.at)
        except _NotYet as why:
            decision = self._close_popup(actual) or self._retry(seen, actual, waited)
            extra = 2 * self.route.moves[self._sent.index].waited if self._sent else 0
            if not decision and waited >= self._patience + extra:
                raise self._lost(str(why), seen) from None
        if decision:
            self._since = None
        else:
            time.sleep(BETWEEN_LOOKS)
        self._looked = time.monotonic()
        return decision

    def _undo_if_refused(self, seen: Observation) -> None:
        """A step that a guard or the phone turned down was not made."""
        is_new, self._steps_seen = len(seen.history) > self._steps_seen, len(seen.history)
        if is_new and seen.history[-1].ok is False:
            self.position, self._sent = self._undo
            self._refusals += 1
            if self._refusals >= MOST_REFUSALS:
                raise self._lost(seen.history[-1].feedback, seen)
        elif is_new:
            self._refusals = 0

    def _lost(self, why: str, seen: Observation) -> Lost:
        count, at = len(self.route.moves), self.position
        where = (
            tr("before move {number} of {count}", number=at + 1, count=count)
            if at < count
            else tr("at its last screen")
        )
        return Lost(
            tr("The recording is lost {where}: {why}.", where=where, why=why), self.route, at, seen
        )

    def _advance(self, seen: Observation, actual: Scene) -> Decision:
        """The next move, if this is its screen."""
        route = self.route
        if not route.starts_anywhere(self.position):
            self._recognise(actual)
        if self.position == len(route.moves):
            if route.recording.hand_over:
                raise Lost(relayed(route.recording.hand_over), route, self.position, seen)
            return _decision(Finish(), tr("The last screen is the recorded one."))
        self._take_readings(seen)
        if (ahead := self.route.after_scrolls(self.position)) > self.position:
            swipe = self.route.moves[self.position].action
            self._search = ListSearch(swipe if isinstance(swipe, Swipe) else None)
            self.position, self._sent, self._scrolled = ahead, None, True
            self._undo = ahead, None
        move, target = self.route.moves[self.position], self.route.targets[self.position]
        if not target:
            return self._send(move.action, actual)
        if route.is_set_already(self.position, actual):
            self.position, self._sent, self._search = self.position + 1, None, None
            return self._advance(seen, actual)
        if not (found := aimed(move, target, actual)):
            return self._scroll_for(target, actual)
        action, y = found
        if self._search and (stroke := self._search.lift(target, actual, y)):
            return _decision(
                stroke, tr("Bringing {target} clear of what floats over the list.", target=target)
            )
        if self.route.wrong_switch(self.position, actual, y, done=False):
            raise _NotYet(tr("a control in the row of {target} is not as it was", target=target))
        return self._send(action, actual, y, tr(" Found {target}.", target=target))

    def _recognise(self, actual: Scene) -> None:
        """Raise `_NotYet` unless this is the expected page, and shows the last move's effect."""
        route, sent = self.route, self._sent
        for why in route.differences(self.position, actual, scrolled=self._scrolled):
            raise _NotYet(why)
        if not sent:
            return
        action, (before, after) = route.moves[sent.index].action, route.scenes[sent.index :][:2]
        may_be_idle = is_scroll(action) or isinstance(action, Launch | Type | Wait)
        must_show = not may_be_idle and not image_match.is_still(before, after)
        if must_show and image_match.is_still(sent.scene, actual):
            raise _NotYet(tr("the last action had no effect"))
        if route.wrong_switch(sent.index, actual, sent.y, done=True):
            raise _NotYet(
                tr(
                    "a control in the row of {target} did not change",
                    target=route.targets[sent.index],
                )
            )

    def _take_readings(self, seen: Observation) -> None:
        wanted = self.route.moves[self.position].reads
        if wanted and self.position not in self._read_at:
            found = self._read(wanted, seen.screen)
            if absent := [what for name, what in wanted.items() if name not in found]:
                raise self._lost(tr("this could not be read: {what}", what=absent[0]), seen)
            self._params |= found
            self._read_at.add(self.position)
            self.route = Route(self.route.recording, self._params)

    def _send(self, action: Action, actual: Scene, y: float = 0, remark: str = "") -> Decision:
        index = self.position
        self._scrolled = is_scroll(action) or (self._scrolled and self.route.stays_on_page(index))
        self.position, self._sent, self._search = index + 1, _SentMove(index, actual, y), None
        return _decision(
            action,
            tr(
                "Move {number} of {count}.{remark}",
                number=index + 1,
                count=len(self.route.moves),
                remark=remark,
            ),
            index,
        )

    def _scroll_for(self, target: RecordedTarget, actual: Scene) -> Decision:
        self._search = self._search or ListSearch()
        has_typed = self._sent and isinstance(self.route.moves[self._sent.index].action, Type)
        self._search.avoids_keyboard |= bool(has_typed) or actual.has_keyboard
        can_scroll = target.text and target.point[1] > TITLE_BAR and not actual.dialog
        swipe = self._search.next(target, actual) if can_scroll else None
        if not swipe:
            raise _NotYet(tr("{target} is not there, or not as it was", target=target))
        self._sent, self._scrolled = None, True
        return _decision(swipe, tr("Looking for {target}.", target=target))

    def _close_popup(self, actual: Scene) -> Decision | None:
        """Close a pop-up that the recording knows, once before each move at most."""
        for number, move in enumerate(self.route.asides):
            if (self.position, number) in self._asides or page_match.difference(move.scene, actual):
                continue
            target = target_of(move, self.route.task)
            if found := aimed(move, target, actual) if target else (move.action, 0):
                self._asides.add((self.position, number))
                return _decision(found[0], tr("This screen comes only sometimes."))
        return None

    def _retry(self, seen: Observation, actual: Scene, waited: float) -> Decision | None:
        """The last move again, if it surely did nothing.

        That is a launch that did not bring its app up, or a touch that had to be repeated when it
        was recorded and has changed nothing now. The wait goes by how quick the phone has been.
        """
        sent = self._sent
        if not sent or not seen.history[-1].ok:
            return None
        slowest = max(self._reactions, default=math.inf)
        is_late = self._looked - sent.at > max(SOONEST_RETRY, 2 * slowest)
        is_due = is_late or waited >= BEFORE_A_RETRY * self._patience
        move, target = self.route.moves[sent.index], self.route.targets[sent.index]
        action: Action | None = None
        if isinstance(move.action, Launch):
            elsewhere = actual.package != self.route.scenes[self.position].package
            is_due |= sent.tries == 1 and not seen.history[-1].changed  # a second does no harm
            action = move.action if is_due and elsewhere and sent.tries < MOST_LAUNCHES else None
        elif is_due and target and sent.tries < move.tries:
            is_unmoved = image_match.is_still_below_banner(sent.scene, actual, sent.y)
            action = found[0] if is_unmoved and (found := aimed(move, target, actual)) else None
        if not action:
            return None
        sent.tries, sent.at = sent.tries + 1, time.monotonic()
        return _decision(action, tr("Nothing happened, so once more."), sent.index)


def _decision(action: Action, thinking: str, move: int | None = None) -> Decision:
    """The reply is the move's index, which is how a resumed run finds its place."""
    reply = "" if move is None else str(move)
    return Decision(action=action, thinking=thinking, source=SOURCE, dialect=SOURCE, reply=reply)
