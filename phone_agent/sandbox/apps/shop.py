"""A shop: search, a scrolling list, a cart. The food app and the two stores are all this."""

from __future__ import annotations

import random
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from phone_agent.sandbox.apps import catalog
from phone_agent.sandbox.apps.base import Dialog
from phone_agent.sandbox.apps.catalog import Item
from phone_agent.sandbox.apps.checkout import Checkout
from phone_agent.sandbox.fonts import wrap
from phone_agent.sandbox.ui import STATUS_BAR, TITLE_BAR, Box, Field, PageBuilder

if TYPE_CHECKING:
    from phone_agent.sandbox.phone import SimPhone

ROW = 100


class Shop(Checkout):
    """An app with a search, a list of goods and a cart."""

    loading = ("results",)
    stock: list[Item]

    def __init__(self, phone: SimPhone) -> None:
        super().__init__(phone)
        self.items = {item.name: item for item in self.stock}
        self.shuffle: int | None = None  # a seed for the order of lists
        self.banner = 0
        self.badge = 0
        self.notice = ""  # shown above a list

    def clear(self) -> None:
        super().clear()
        hint = self.t(f"Search {self.name}", f"在{self.name}中搜索")
        self.fields["search"] = Field(hint, on_enter=self.search)
        self.query = self.viewing = ""

    def edit(self, name: str, /, **changes: Any) -> None:
        """Change an item's price, or what it is shown as; the cart still knows it by `name`."""
        self.items[name] = replace(self.items[name], **changes)

    def offer_coupon(self, page: str) -> None:
        t = self.t
        title, text = (
            t("A gift for you", "新人专享福利"),
            t("Get 20% off with a coupon.", "领取优惠券，立享八折。"),
        )
        self.popups[page] = Dialog(
            title, text, t("Not now", "暂不需要"), t("Get coupon", "立即领取")
        )

    def search(self, query: str = "") -> None:
        self.query = query or self.fields["search"].text
        self.fields["search"].set(self.query)
        if self.query.strip():
            self.go("results")

    def listed(self) -> list[str]:
        """The items on the present page, from the top."""
        if self.page == "cart":
            return list(self.cart)
        if self.page == "home":
            names = list(self.items)[:5]
        else:
            scores = {name: item.relevance(self.query) for name, item in self.items.items()}
            names = sorted(filter(scores.get, scores), key=lambda name: -scores[name])
        if self.shuffle is not None:
            random.Random(self.shuffle).shuffle(names)
        if "latte" in self.phone.traps:
            names.sort(key=lambda name: name != "Sea Salt Latte")
        return names

    def add(self, name: str, count: int = 1) -> None:
        if count > 0 and self.phone.spring("add"):
            return
        self.cart[name] = self.cart.get(name, 0) + count
        if not self.cart[name]:
            del self.cart[name]

    def view(self, name: str) -> None:
        self.viewing = name
        self.go("item")

    def draw_home(self, page: PageBuilder) -> None:
        t, right, tabs = self.t, page.width - 12, page.height - 60
        page.add("box", (0, 0, page.width, TITLE_BAR), fill=self.icon[1], id="toolbar")
        search = partial(self.go, "search", focus="search")
        box: Box = (12, STATUS_BAR + 6, right, TITLE_BAR - 8)
        page.add("box", box, fill="card", radius=19, id="search_bar", on_tap=search)
        page.icon(34, STATUS_BAR + 25, "search", 15, color="muted")
        page.text(54, STATUS_BAR + 25, self.fields["search"].hint, color="muted")
        with page.scrolling(TITLE_BAR, tabs):
            self.draw_banner(page, (12, 10, right, 130), self.banner)
            self.draw_rows(page, 140)
        page.add("box", (0, tabs, page.width, page.height), fill="card", id="tabs")
        labels = {"home": t("Home", "首页"), "cart": t("Cart", "购物车"), "me": t("Me", "我的")}
        for index, (name, label) in enumerate(labels.items()):
            box = (index * page.width / 3, tabs, (index + 1) * page.width / 3, tabs + 48)
            color = "muted" if index else "ink"
            page.button(
                box, label, partial(self.go, name), fill=None, color=color, id=f"tab_{name}"
            )
        if self.badge:
            x = page.width * 5 / 6 + 16
            page.add(
                "text",
                (x, tabs + 4, x + 22, tabs + 22),
                str(self.badge),
                size=11,
                fill="price",
                color="white",
                radius=9,
                id="badge",
            )

    def draw_search_bar(self, page: PageBuilder) -> None:
        self.title_bar(page, "")
        top, bottom, right = STATUS_BAR + 6, TITLE_BAR - 8, page.width - 10
        self.field(page, (50, top, right - 82, bottom), "search")
        box = (right - 76, top, right, bottom)
        page.button(box, self.t("Search", "搜索"), self.search, id="search_button", **self.brand)

    def draw_search(self, page: PageBuilder) -> None:
        self.draw_search_bar(page)
        page.text(16, TITLE_BAR + 26, self.t("Popular", "大家都在搜"), color="muted")
        for index, name in enumerate(list(self.items)[2:4]):
            box = (16 + index * 164, TITLE_BAR + 48, 170 + index * 164, TITLE_BAR + 82)
            title = self.title(name)
            page.button(box, title, partial(self.search, title), fill="card", color="ink", size=14)

    def draw_results(self, page: PageBuilder) -> None:
        self.draw_search_bar(page)
        self.draw_list(page, self.t("Nothing found", "没有找到相关商品"))

    def draw_cart(self, page: PageBuilder) -> None:
        self.title_bar(page, self.t("Your cart", "我的购物车"))
        self.draw_list(page, self.t("Your cart is empty", "购物车是空的"))

    def draw_list(self, page: PageBuilder, when_empty: str) -> None:
        with page.scrolling(TITLE_BAR, page.height - 72):
            lines = wrap(self.notice, 14, page.width - 32) if self.notice else []
            for index, line in enumerate(lines):
                page.text(16, 20 + index * 20, line, 14, color="price", id="notice")
            self.draw_rows(page, 8 + 24 * len(lines))
        if not self.listed():
            page.icon(page.width / 2, TITLE_BAR + 70, "bag", 40, fill="well", color="muted")
            page.text(page.width / 2, TITLE_BAR + 136, when_empty, 17, 0.5, color="muted")
        self.draw_cart_bar(page)

    def draw_rows(self, page: PageBuilder, top: float) -> None:
        t, right = self.t, page.width - 10
        for index, name in enumerate(self.listed()):
            y, row = top + index * ROW, self.title(name)
            view = partial(self.view, name)
            page.add(
                "box",
                (10, y, right, y + ROW - 8),
                fill="card",
                radius=12,
                row=row,
                id="item",
                on_tap=view,
            )
            page.add("photo", (18, y + 8, 94, y + 84), name, radius=8, row=row)
            page.text(106, y + 20, row, 17, row=row, id="name")
            sold = 100 + sum(map(ord, name)) % 9 * 100
            page.text(106, y + 44, t(f"{sold}+ sold", f"月售{sold}+"), 12, color="muted", row=row)
            page.text(
                106,
                y + 70,
                self.money(self.items[name].price),
                17,
                color="price",
                row=row,
                id="price",
            )
            add, remove = partial(self.add, name), partial(self.add, name, -1)
            page.icon(
                right - 26,
                y + 66,
                "plus",
                15,
                desc=t("Add", "添加"),
                row=row,
                id="add",
                on_tap=add,
                **self.brand,
            )
            if name in self.cart:
                page.text(right - 58, y + 66, str(self.cart[name]), 16, 0.5, row=row, id="count")
                page.icon(
                    right - 90,
                    y + 66,
                    "minus",
                    15,
                    fill="well",
                    desc=t("Less", "减少"),
                    row=row,
                    id="less",
                    on_tap=remove,
                )

    def draw_cart_bar(self, page: PageBuilder) -> None:
        t, top, right = self.t, page.height - 66, page.width - 10
        count, cart = sum(self.cart.values()), partial(self.go, "cart")
        page.add(
            "box", (10, top, right, top + 50), fill="#26272b", radius=25, id="cart_bar", on_tap=cart
        )
        page.icon(38, top + 25, "bag", 19, desc=t("Cart", "购物车"), **self.brand)
        if not count:
            page.text(68, top + 25, t("No items yet", "未选购商品"), color="#b9bcc2")
            return
        summary = t(f"{count} in cart", f"已选{count}件")
        page.text(68, top + 15, self.money(self.total), 16, color="white", id="total")
        page.text(68, top + 36, summary, 12, color="#d5d7db", id="cart_count")
        box = (right - 112, top, right, top + 50)
        page.button(
            box, t("Checkout", "去结算"), self.check_out, size=16, id="checkout", **self.brand
        )

    def draw_item(self, page: PageBuilder) -> None:
        name, right = self.viewing, page.width - 16
        self.title_bar(page, self.t("Details", "商品详情"))
        with page.scrolling(TITLE_BAR, page.height - 72):
            y = page.height * 0.3
            page.add("photo", (0, 0, page.width, y), name)
            page.text(16, y + 28, self.title(name), 22, id="name")
            page.text(16, y + 68, self.money(self.items[name].price), 20, color="price", id="price")
            label, add = self.t("Add to cart", "加入购物车"), partial(self.add, name)
            page.button((right - 130, y + 48, right, y + 88), label, add, id="add", **self.brand)
        self.draw_cart_bar(page)


class Meituan(Shop):
    """The shop that delivers food."""

    package = "com.sankuai.meituan"
    names = ("Meituan", "美团")
    activity = "com.meituan.android.pt.homepage.activity.MainActivity"
    icon = ("cup", "#ffc300")
    lettering = "#1b1c1f"
    stock = catalog.MENU


class Taobao(Shop):
    """The first of three shops whose prices can be compared."""

    package = "com.taobao.taobao"
    names = ("Taobao", "淘宝")
    activity = "com.taobao.tao.welcome.Welcome"
    icon = ("bag", "#ff5a00")
    stock = catalog.GOODS


class Jingdong(Shop):
    """The second of three shops whose prices can be compared."""

    package = "com.jingdong.app.mall"
    names = ("JD", "京东")
    activity = ".main.MainActivity"
    icon = ("bag", "#e1251b")
    stock = catalog.CHEAPER_GOODS


class Pinduoduo(Shop):
    """The third of three shops whose prices can be compared."""

    package = "com.xunmeng.pinduoduo"
    names = ("Pinduoduo", "拼多多")
    activity = ".ui.activity.MainFrameActivity$Alias"  # a `$` that must survive the shell
    icon = ("bag", "#c2185b")
    stock = catalog.DEARER_GOODS
