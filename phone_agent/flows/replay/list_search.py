"""Looks for a recorded target that is out of view."""

from phone_agent.actions import Swipe
from phone_agent.flows.replay import image_match
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.target import RecordedTarget

LOW = 0.7  # of the screen's height
MOST_SCROLLS = 60  # a feed has no end
ABOVE_A_KEYBOARD = 150  # on the grid: how much higher a stroke is made


class ListSearch:
    """Scrolls a list to one end and then to the other, in strokes that skip no row."""

    def __init__(self, recorded: Swipe | None = None) -> None:
        upwards = recorded and recorded.end[1] > recorded.start[1]
        self._strokes = [(680, 330), (330, 680)][:: -1 if upwards else 1]
        self._x = recorded.start[0] if recorded else None
        self._before: Scene | None = None
        self._count = 0
        self._may_lift = bool(recorded)
        self.avoids_keyboard = False
        """Whether a keyboard may be up. A stroke on it would type."""

    def lift(self, target: RecordedTarget, actual: Scene, y: float) -> Swipe | None:
        """One short stroke for a target that was scrolled to, and is now low on the screen.

        Down there a floating button or the tabs may cover half of it, and hide what a touch did.
        """
        recorded = target.box.centre[1] / target.scene.height
        if (
            self.avoids_keyboard
            or not self._may_lift
            or y / actual.height < max(LOW, recorded + 0.02)
        ):
            return None
        self._may_lift = False
        return Swipe(start=(self._x or 500, 640), end=(self._x or 500, 440))

    def next(self, target: RecordedTarget, actual: Scene) -> Swipe | None:
        if self._before and image_match.is_still_below_banner(self._before, actual):
            del self._strokes[:1]
        self._before, self._count = actual, self._count + 1
        if not self._strokes or self._count > MOST_SCROLLS:
            return None
        x = self._x or min(max(target.scene.to_grid(target.text[-1].box.centre)[0], 150), 850)
        start, end = (y - ABOVE_A_KEYBOARD * self.avoids_keyboard for y in self._strokes[0])
        return Swipe(start=(x, start), end=(x, end))
