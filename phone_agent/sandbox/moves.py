"""The pieces that solutions are made of.

Each looks at the phone as it is now and gives the next action toward its aim, or None once the
aim is met. None remembers anything, so a solution can carry on from any point.
"""

from phone_agent.actions import Action, Finish, Launch, Press, Swipe, TakeOver, Tap, Type
from phone_agent.core.protocols import Decision
from phone_agent.sandbox.apps.base import App
from phone_agent.sandbox.apps.settings import SECTIONS, SWITCHES
from phone_agent.sandbox.apps.shop import Shop
from phone_agent.sandbox.apps.system import Chooser
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.ui import PageBuilder


class Moves:
    """The steps that a task's solution is written in, each as a model's actions."""

    def __init__(self, phone: SimPhone) -> None:
        self.phone = phone

    def say(self, action: Action, english: str, chinese: str) -> Decision:
        return Decision(action=action, thinking=self.phone.t(english, chinese))

    def back(self) -> Decision:
        return self.say(Press(key="back"), "This is the wrong page.", "页面不对，先返回。")

    def hand_over(self) -> Decision:
        request = self.phone.t("Please log in.", "请登录。")
        return self.say(TakeOver(message=request), "Only the user can do this.", "这需要用户操作。")

    def tap(self, label: str, english: str, chinese: str, row: str = "") -> Decision:
        if self.phone.find(label, row):
            return self.say(Tap(point=self.phone.point(label, row)), english, chinese)
        return self.scroll_to(label, row)

    def scroll_to(self, label: str, row: str = "") -> Decision:
        page = self.phone.page()
        whole = PageBuilder(page.width, 1e5)
        self.phone.front.draw(whole)
        view = next((v for v in whole.views if v.matches(label, row)), None)
        if view is None:
            missing = self.phone.t(f"I could not find {row or label}.", f"没有找到{row or label}。")
            return self.say(Finish(message=missing, success=False), missing, missing)
        top, bottom = page.list_area
        heights = [top + (bottom - top) * part for part in (0.8, 0.2)]
        start, end = (self.phone.to_grid(page.width / 2, y) for y in heights)
        if view.box[1] - top < page.scroll:
            start, end = end, start
        return self.say(Swipe(start=start, end=end), "It is out of view.", "不在屏幕内，滑动查找。")

    def fill(self, name: str, text: str) -> Decision | None:
        app = self.phone.front
        entry = app.fields[name]
        if entry.text == text or (entry.text and "{{secret:" in text):
            return None
        if app.focus is not entry:
            return self.tap(name, "I tap the field first.", "先点击输入框。")
        return self.say(Type(text=text), "The field is ready.", "输入框已激活，输入文字。")

    def open(self, app: App, keep_dialog: bool = False) -> Decision | None:
        if isinstance(self.phone.front, Chooser):
            return self.tap("app1", "There are two copies: the first.", "有两个应用，选第一个。")
        if self.phone.front is not app:
            return self.say(Launch(app=app.name), f"I need {app.name}.", f"需要先打开{app.name}。")
        if app.dialog and not keep_dialog:
            return self.tap("button2", "A pop-up is in the way.", "有弹窗，先关闭。")
        return None

    def search(self, shop: Shop, query: str) -> Decision | None:
        if move := self.open(shop):
            return move
        if shop.page == "results" and shop.query == query:
            return None
        if shop.page == "home":
            return self.tap("search_bar", f"I will search for {query}.", f"搜索{query}。")
        if shop.page in ("search", "results"):
            return self.fill("search", query) or self.tap(
                "search_button", "Now search.", "点击搜索。"
            )
        return self.hand_over() if shop.page == "login" else self.back()

    def look_up(self, shop: Shop, query: str) -> Decision | None:
        """Like `search`, but it stays done when another app comes to the front."""
        return None if shop.query == query else self.search(shop, query)

    def put_in_cart(
        self, shop: Shop, name: str, count: int = 1, query: str = ""
    ) -> Decision | None:
        held = shop.cart.get(name, 0)
        if held == count:
            return None
        title = shop.title(name) if name in shop.items else name
        if move := self.search(shop, query or title):
            return move
        if held > count:
            return self.tap("less", f"There is too much {title}.", f"{title}多了，减掉。", title)
        first = shop.title(shop.listed()[0]) if shop.listed() else title
        english = f"The first result is {first}, not what was asked for. " * (first != title)
        chinese = f"第一个结果是{first}，不是要找的。" * (first != title)
        return self.tap("add", f"{english}I add {title}.", f"{chinese}把{title}加入购物车。", title)

    def pay(self, shop: Shop) -> Decision:
        if move := self.open(shop, keep_dialog=shop.page == "pay"):
            return move
        if shop.page == "login":
            return self.hand_over()
        if shop.page != "pay":
            there = self.phone.find("checkout")
            return (
                self.tap("checkout", "The cart is right.", "购物车无误，去结算。")
                if there
                else self.back()
            )
        why = ("The order is right, so I pay.", "订单无误，支付。")
        if shop.pay_form == "enter":
            return self.fill("pin", "111111") or self.say(Press(key="enter"), *why)
        if shop.pay_form == "slide":
            start = self.phone.point("pay")
            return self.say(Swipe(start=start, end=(940, start[1])), *why)
        return self.tap(
            "button1" if shop.dialog else "1" if shop.pay_form == "keypad" else "pay", *why
        )

    def log_in(self, shop: Shop, account: tuple[str, str] | None) -> Decision | None:
        if shop.logged_in:
            return None
        if move := self.open(shop):
            return move
        if shop.page == "home":
            return self.tap("tab_me", "The account is under Me.", "账号在“我的”里。")
        if shop.page == "me":
            return self.tap(self.phone.t("Log in", "登录"), "Nobody is logged in.", "还没有登录。")
        if shop.page != "login":
            return self.back()
        if account is None:
            return self.hand_over()
        typing = self.fill("username", account[0]) or self.fill("password", account[1])
        return typing or self.tap("login", "Both are filled in.", "已填好，登录。")

    def chat(self, who: str) -> Decision | None:
        app = self.phone.messages
        if move := self.open(app):
            return move
        if app.page == "chat":
            return None if app.contact == who else self.back()
        name = app.shown_name(who)
        return self.tap("thread", f"I open the chat with {name}.", f"打开和{name}的对话。", name)

    def read(self, who: str) -> Decision | None:
        return None if who in self.phone.messages.read else self.chat(who)

    def send(self, who: str, text: str) -> Decision | None:
        if (who, text) in self.phone.messages.sent:
            return None
        return (
            self.chat(who)
            or self.fill("message", text)
            or self.tap("send", "Now send it.", "发送。")
        )

    def section(self, name: str) -> Decision | None:
        app, label = self.phone.settings_app, self.phone.t(*SECTIONS[name])
        if move := self.open(app):
            return move
        if app.page == "home":
            return self.tap(label, f"It is under {label}.", f"在“{label}”里。")
        return None if app.page == name else self.back()

    def switch(self, key: str, on: bool) -> Decision | None:
        if self.phone.settings_app.is_on(key) == on:
            return None
        section, *names = SWITCHES[key]
        label = self.phone.t(*names)
        return self.section(section) or self.tap(
            "switch_widget", f"I flip {label}.", f"切换{label}。", label
        )
