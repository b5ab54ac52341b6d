"""A feed of short videos, one to a page, which only a fling or a long drag turns."""

from phone_agent.sandbox.apps.base import App
from phone_agent.sandbox.ui import PageBuilder


class Videos(App):
    """It is installed on a phone whose profile has `short_videos`."""

    package = "com.ss.android.ugc.aweme"
    names = ("Douyin", "抖音")
    number = 1

    def draw_home(self, page: PageBuilder) -> None:
        page.add("photo", (0, 0, page.width, page.height), f"video {self.number}")
        title = self.t(f"Video {self.number}", f"视频 {self.number}")
        page.text(18, page.height - 80, title, 18, color="white")
        page.on_turn = self._turn

    def _turn(self, pages: int) -> None:
        self.number = max(1, self.number + pages)
