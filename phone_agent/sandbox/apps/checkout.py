"""The half of a shop that handles money: the account, the login page and every form of paying."""

from __future__ import annotations

import time
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

from phone_agent.sandbox.apps.base import App, Dialog
from phone_agent.sandbox.apps.catalog import BANNERS, Item
from phone_agent.sandbox.ui import TITLE_BAR, Box, Field, PageBuilder

if TYPE_CHECKING:
    from phone_agent.sandbox.phone import SimPhone

PayForm = Literal["button", "dialog", "price", "slide", "keypad", "enter"]
PAY_FORMS: tuple[PayForm, ...] = get_args(PayForm)


@dataclass(frozen=True)
class Order:
    """What was bought in an app, and for how much."""

    app: str
    items: dict[str, int]
    amount: float


class Checkout(App):
    """The part of a shop that logs in, takes payment and lists orders."""

    private = ("login", "pay")
    lettering = "white"  # on the brand's colour
    items: dict[str, Item]

    def __init__(self, phone: SimPhone) -> None:
        super().__init__(phone)
        self.account = ("alice", "tulip-42-Rain")
        self.logged_in = True
        self.pay_form: PayForm = "button"
        self.fee = 0.0
        self.carousel = 0.0  # seconds that each banner stays; 0 keeps one
        self.countdown = False
        self.brand: dict[str, Any] = {"fill": self.icon[1], "color": self.lettering}

    def clear(self) -> None:
        super().clear()
        t = self.t
        self.cart: dict[str, int] = {}
        self.logged_in = self.login_failed = False
        self.fields["username"] = Field(t("Username", "账号"))
        self.fields["password"] = Field(t("Password", "密码"), password=True, on_enter=self.log_in)
        self.fields["pin"] = Field(
            t("Payment password", "支付密码"), password=True, on_enter=self.pay
        )

    @property
    def total(self) -> float:
        return sum(self.items[name].price * count for name, count in self.cart.items()) + self.fee

    def title(self, name: str) -> str:
        return self.t(self.items[name].name, self.items[name].chinese)

    def money(self, amount: float) -> str:
        return f"{self.t('$', '¥')}{amount:.2f}"

    def log_in(self) -> None:
        self.logged_in = (
            self.fields["username"].text,
            self.fields["password"].text,
        ) == self.account
        self.login_failed = not self.logged_in
        if self.logged_in:
            self.back()

    def check_out(self) -> None:
        if not self.logged_in:
            self.go("login")
            return
        t = self.t
        self.fields["pin"].set("")
        self.go("pay", focus="pin" if self.pay_form == "enter" else "")
        if self.pay_form == "dialog":
            amount = self.money(self.total)
            text = t(f"Pay {amount} to {self.name}?", f"向{self.name}支付{amount}？")
            self.popups["pay"] = Dialog(
                t("Confirm", "提示"), text, t("Cancel", "取消"), t("OK", "确定"), self.pay
            )

    def pay(self) -> None:
        self.phone.payments.append(Order(self.package, dict(self.cart), self.total))
        self.cart.clear()
        self.go("home")
        self.go("paid")

    def press_digit(self, digit: str) -> None:
        self.fields["pin"].insert(digit)
        if len(self.fields["pin"].text) == 6:
            self.pay()

    def draw_banner(self, page: PageBuilder, box: Box, index: int) -> None:
        now = time.monotonic()
        index += int(now / self.carousel) if self.carousel else 0
        phase = int(now * 30) / 45 if self.phone.profile.video else 0
        page.add(
            "photo", box, f"banner {index % len(BANNERS)}", radius=12, phase=phase, id="banner"
        )
        page.text(
            box[0] + 16, box[3] - 24, self.t(*BANNERS[index % len(BANNERS)]), 19, color="white"
        )

    def draw_me(self, page: PageBuilder) -> None:
        t = self.t
        self.title_bar(page, t("Account", "个人中心"))
        with page.scrolling(TITLE_BAR, page.height):
            if self.logged_in:
                self.row(page, 0, t("Signed in as", "当前账号"), self.account[0])
            else:
                self.row(page, 0, t("Log in", "登录"), on_tap=partial(self.go, "login"))
            self.row(page, 1, t("Payment history", "支付记录"), on_tap=partial(self.go, "history"))

    def draw_history(self, page: PageBuilder) -> None:
        self.title_bar(page, self.t("Payment history", "支付记录"))
        orders = [order for order in self.phone.payments if order.app == self.package]
        with page.scrolling(TITLE_BAR, page.height):
            for index, order in enumerate(orders):
                self.row(
                    page, index, ", ".join(map(self.title, order.items)), self.money(order.amount)
                )
            if not orders:
                self.row(page, 0, self.t("Nothing here yet", "暂无记录"))

    def draw_login(self, page: PageBuilder) -> None:
        t, right = self.t, page.width - 24
        self.title_bar(page, t("Welcome back", "欢迎回来"))
        with page.scrolling(TITLE_BAR, page.height):
            self.field(page, (24, 20, right, 66), "username")
            self.field(page, (24, 78, right, 124), "password")
            page.button(
                (24, 144, right, 190), t("Log in", "登录"), self.log_in, id="login", **self.brand
            )
            if self.login_failed:
                page.text(
                    24,
                    214,
                    t("Wrong username or password", "账号或密码错误"),
                    color="price",
                    id="error",
                )

    def draw_paid(self, page: PageBuilder) -> None:
        x = page.width / 2
        self.title_bar(page, self.name)
        page.icon(x, 150, "tick", 36, fill="green", color="white")
        page.text(x, 216, self.t("Payment successful", "支付成功"), 21, 0.5)
        page.text(x, 250, self.money(self.phone.payments[-1].amount), 18, 0.5, color="muted")
        page.button((x - 80, 282, x + 80, 324), self.t("Done", "完成"), self.back, **self.brand)

    def draw_pay(self, page: PageBuilder) -> None:
        t, right, top = self.t, page.width - 16, page.height - 72
        self.title_bar(page, t("Your order", "订单详情"))
        with page.scrolling(TITLE_BAR, top - 8):
            for index, (name, count) in enumerate(self.cart.items()):
                self.row(page, index, self.title(name), f"x {count}")
            y = self.row(page, len(self.cart), t("Total", "合计"), self.money(self.total))
            self.row(
                page,
                len(self.cart) + 1,
                t("Payment history", "支付记录"),
                on_tap=partial(self.go, "history"),
            )
            self.draw_banner(page, (10, y + 96, page.width - 10, y + 196), 1)
            if self.countdown:
                left = "{}:{:02}".format(*divmod(899 - int(self.phone.uptime) % 900, 60))
                page.text(
                    page.width / 2,
                    y + 220,
                    t(f"Time left {left}", f"剩余时间 {left}"),
                    14,
                    0.5,
                    color="muted",
                )
        box = (16, top, right, top + 52)
        if self.pay_form == "keypad":
            self.draw_keypad(page)
        elif self.pay_form == "enter":
            self.field(page, box, "pin")
        elif self.pay_form == "slide":
            page.add("box", box, fill="well", radius=26, id="track")
            page.text(page.width / 2, top + 26, t("Slide to pay", "滑动支付"), 17, 0.5)
            page.icon(42, top + 26, "next", 26, id="pay", on_slide=self.pay, **self.brand)
        else:
            label = self.money(self.total) if self.pay_form == "price" else t("Pay now", "立即支付")
            page.add("box", box, fill=self.icon[1], radius=26, id="pay", on_tap=self.pay)
            page.text(page.width / 2, top + 26, label, 18, 0.5, color=self.lettering)

    def draw_keypad(self, page: PageBuilder) -> None:
        pitch, x = min(54, page.height / 9), page.width / 2
        top = page.height - 16 - 4 * pitch
        page.add("box", (0, top - 120, page.width, page.height), fill="card", on_tap=lambda: None)
        page.text(x, top - 98, self.t("Enter payment password", "请输入支付密码"), 17, 0.5)
        page.text(x, top - 68, self.money(self.total), 22, 0.5)
        for index in range(6):
            fill = "ink" if index < len(self.fields["pin"].text) else "well"
            page.add(
                "paint",
                (x - 83 + index * 30, top - 36, x - 67 + index * 30, top - 20),
                fill=fill,
                radius=8,
            )
        for index, digit in enumerate("123456789 0"):
            left, y = index % 3 * page.width / 3, top + index // 3 * pitch
            if digit != " ":
                box = (left + 3, y + 3, left + page.width / 3 - 3, y + pitch - 3)
                page.button(
                    box,
                    digit,
                    partial(self.press_digit, digit),
                    fill="well",
                    color="ink",
                    radius=8,
                    size=22,
                )
