"""Keeps the second half of a double tap off whatever the first half opens."""

from phone_agent.actions import GRID, DoubleTap, Point, Tap
from phone_agent.adb.phone import Phone
from phone_agent.config.prompts import render
from phone_agent.core.errors import ActionFailed, ActionUnsure
from phone_agent.guards.consent.assessment import judge
from phone_agent.guards.consent.changes import target_changed
from phone_agent.perception import amounts
from phone_agent.perception.observation import Observation
from phone_agent.perception.view import ScreenView

BUTTONS_BELOW = 0.7 * GRID  # where sheets and checkouts have their main button


def double_tap(phone: Phone, seen: Observation, action: DoubleTap) -> str:
    """Send it, and say if only its first tap was sent.

    No look fits between the taps of a real double tap. So one is sent at once only on a bare
    picture. Elsewhere a single tap goes first, and what follows depends on what it did.
    """
    before, point, settings = seen.unmasked_view, action.point, phone.settings
    if settings.confirm == "never" or _is_bare_picture(before, point):
        phone.act(action)
        return ""
    tap = Tap(point=point)
    phone.act(tap)
    screen = phone.look()
    after = seen.reader.view(screen.image)
    first, second = (judge(view, tap, sending=settings.confirm_sending) for view in (before, after))
    if (
        screen.blocked
        or screen.package != seen.screen.package
        or target_changed(before, after, point)
        or first.serious  # a yes is for one press
        or second.serious
        or (second.doubtful and screen.changed)
    ):
        return render("consent#one_tap", settings.lang)
    ignores_one_tap = not screen.changed and not before.control_at(point).button
    try:
        phone.act(action if ignores_one_tap else tap)
    except ActionFailed as failure:  # the first tap has landed
        raise ActionUnsure(str(failure)) from None
    return ""


def _is_bare_picture(view: ScreenView, point: Point) -> bool:
    """Whether it is a spot such as a photo, with no control there and no price in sight."""
    control = view.control_at(point)
    if point[1] > BUTTONS_BELOW or control.lines or control.button or control.bold:
        return False
    return not any(map(amounts.find, view.texts())) and not judge(view, Tap(point=point)).serious
