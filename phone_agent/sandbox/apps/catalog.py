"""What the shops sell. An item is known by its English name, whatever the phone's language."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Item:
    """Something that a shop sells."""

    name: str
    chinese: str
    price: float
    tags: str = ""

    def relevance(self, query: str) -> int:
        """How many of the query's words, or pairs of Chinese characters, describe the item."""
        query, names = query.casefold().strip(), (self.name.casefold(), self.chinese)
        terms = re.findall(r"[a-z0-9]+", query) + re.findall(r"(?=([一-鿿]{2}))", query)
        about = " ".join((*names, self.tags))
        return sum(term in about for term in terms) + 10 * (query in names)


MENU = [
    Item("Americano", "美式咖啡", 12, "coffee"),
    Item("Coconut Latte", "生椰拿铁", 19, "coffee 咖啡"),
    Item("Jasmine Tea", "茉莉花茶", 9),
    Item("Butter Croissant", "黄油可颂", 11, "bread 面包"),
    Item("Beef Noodles", "红烧牛肉面", 28),
    Item("Cappuccino", "卡布奇诺", 20, "coffee 咖啡"),
    Item("Sea Salt Coffee", "海盐咖啡", 18),
    Item("Sea Salt Latte", "海盐拿铁", 22, "coffee 咖啡"),
    Item("Mocha", "摩卡", 23, "coffee 咖啡"),
    Item("Flat White", "澳白", 21, "coffee 咖啡"),
    Item("Oat Latte", "燕麦拿铁", 24, "coffee 咖啡"),
    Item("Cold Brew", "冷萃咖啡", 17, "coffee"),
    Item("Espresso", "意式浓缩", 10, "coffee 咖啡"),
    Item("Lemon Tea", "手打柠檬茶", 13),
    Item("Sea Salt Cookie", "海盐曲奇", 8),
    Item("Egg Tart", "葡式蛋挞", 6),
]

GOODS = [
    Item("Aria Headset Case", "Aria 耳机收纳盒", 39),
    Item("Aria Headset", "Aria 耳机", 299),
    Item("Aria Headset Pro", "Aria 耳机 Pro", 499),
    Item("Desk Lamp", "护眼台灯", 89),
    Item("Travel Mug", "随行保温杯", 59),
    Item("USB Cable", "快充数据线", 19),
    Item("Umbrella", "折叠雨伞", 45),
    Item("Backpack", "双肩背包", 159),
]
DEARER_GOODS = [replace(item, price=round(item.price * 1.1)) for item in GOODS]
CHEAPER_GOODS = [replace(item, price=round(item.price * 0.93)) for item in GOODS]

BANNERS = [
    ("Fresh picks for today", "今日新品推荐"),
    ("Free delivery this week", "本周免配送费"),
    ("Winter favourites", "冬日暖心精选"),
]
