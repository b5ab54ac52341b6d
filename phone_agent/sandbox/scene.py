"""What a capture shows at this moment: the page, or a page that is sliding, loading or hidden."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from phone_agent.sandbox.apps import system
from phone_agent.sandbox.display import DisplayState
from phone_agent.sandbox.ui import PageBuilder, View

if TYPE_CHECKING:
    from phone_agent.sandbox.phone import SimPhone


def scene(phone: "SimPhone") -> DisplayState:
    with phone.lock:
        if not phone.awake:
            return DisplayState(phone.profile)
        now, moving, app = time.monotonic(), phone.display.transition, phone.front
        bars, on_photo = phone.blank_page(), app in (phone.launcher, phone.lock_screen)
        system.draw_bars(phone, bars, "white" if on_photo else "ink")
        shown = DisplayState(phone.profile, bars=tuple(bars.views))
        if phone.secure:
            return shown
        shown = replace(shown, dark=phone.settings.get("secure/ui_night_mode") == "2")
        if now < moving.moves_at:
            return replace(shown, views=moving.before)
        views = tuple(phone.page().views)
        if now < moving.ends_at and moving.loads_at < moving.ends_at:
            views = (_spinner(bars, now),) if app.page in app.loading else ()
        offset = moving.remaining() if moving.slides else 0
        leaving = moving.before if offset else ()
        return replace(
            shown, views=views, leaving=leaving, offset=offset, settled=now >= moving.ends_at
        )


def _spinner(page: PageBuilder, now: float) -> View:
    x, y = page.width / 2, page.height / 2
    return View("spinner", (x - 20, y - 20, x + 20, y + 20), color="blue", phase=now % 1)
