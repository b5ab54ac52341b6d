"""Draws on a screenshot where an action would land."""

from PIL import ImageDraw
from PIL.Image import Image

from phone_agent.actions import Drag, Point, Swipe
from phone_agent.core.screen import Box
from phone_agent.guards.consent.assessment import Assessment
from phone_agent.perception.geometry import SHORT_SIDE
from phone_agent.perception.observation import Observation

MARK = "#ff00c8"  # a colour that few apps use
# In dp
LINE = 3
CLEARANCE = 6  # between the control and its frame, so that the frame hides no letter
FINGER = 18  # the frame is at least this far from the touch


def marked(seen: Observation, assessment: Assessment) -> Image:
    """The masked screenshot, with a frame around the control and a line along a stroke."""
    image, view, action = seen.screen.image.copy(), seen.unmasked_view, assessment.action
    draw, line = ImageDraw.Draw(image), max(1, round(LINE * min(image.size) / SHORT_SIDE))

    def pixel(point: Point) -> tuple[int, int]:
        return Box(*point, *point).within(image)[:2]

    if isinstance(action, Swipe | Drag):
        draw.line([pixel(action.start), pixel(action.end)], MARK, line)
    if point := assessment.point:
        control = view.layout.around(view.control_at(point).box, CLEARANCE, CLEARANCE)
        finger = view.layout.around(point, FINGER, FINGER)
        frame = Box(*map(min, control[:2], finger[:2]), *map(max, control[2:], finger[2:]))
        draw.rectangle(frame.within(image), outline="white", width=line + line // 2)
        draw.rectangle(frame.within(image), outline=MARK, width=line)
    return image
