"""Which tasks are an earlier one with other values, and which only look like it."""

import pytest

from phone_agent.routes.sentences import changes, may_describe

COFFEE = "Open Meituan and add 1 Sea Salt Coffee to the cart. Do not pay."
KAFEI = "打开美团，把1杯海盐咖啡加入购物车，不要付款。"
HELLO = 'In Messages, send Li "See you at 5".'
# For each old task: what its run typed, and what it chose
RUNS = {
    COFFEE: (["Sea Salt Coffee"], ["Sea Salt Coffee"]),
    KAFEI: (["海盐咖啡"], ["海盐咖啡"]),
    HELLO: (["Li", "See you at 5"], ["Li"]),
    "用信息给小李发“5点见”。": (["5点见"], ["小李"]),
    "给小李发消息说明早见": (["明早见"], ["小李"]),
    'Send "hi" to "Li"': (["Li", "hi"], ["Li"]),
    "Send Li hello": (["hello"], ["Li"]),
    "Order a Mocha": (["mocha"], []),
    "点海盐咖啡": (["海盐"], ["海盐咖啡"]),
    "摩卡来一杯": (["摩卡"], ["摩卡"]),
    "Add a Mocha, but don't pay yet": (["Mocha"], ["Mocha"]),
    "Turn on Bluetooth": ([], ["On", "Bluetooth"]),
    'Set Bluetooth to "On"': ([], ["On", "Bluetooth"]),
    "在设置里打开蓝牙": ([], ["打开", "设置", "蓝牙"]),
    "Star the note Groceries": ([], ["Star", "Groceries"]),
    "Delete the chat with Lin": ([], ["Delete", "Lin"]),
    "Bestelle Mokka": (["Mokka"], []),
    "Añade Mocha a la cesta": (["Mocha"], ["Mocha"]),
    "モカをカートに追加": (["モカ"], ["モカ"]),
    "Top up 50 in Alipay": (["50"], []),
    "给小李转账“50”": (["50"], ["小李"]),
    'Delete the chat "Lin"': (["Lin"], ["Lin"]),
    "Order a Mocha for Li": (["Mocha", "Li"], ["Mocha", "Li"]),
    "Like Li's photo": ([], ["Li"]),
    "帮小李点一杯摩卡": (["摩卡"], ["小李"]),
    "Search Meituan for Mocha": (["Mocha"], []),
    "搜北京到上海的票": (["北京", "上海"], []),
    "Make the note Public": ([], ["Public"]),
    "Open the note and press Star": ([], ["Star"]),
    "Post Hi!": (["Hi!"], []),
    "给妈妈转“五十元”": (["五十元"], ["妈妈"]),
    'Tip the driver "five dollars"': (["five dollars"], []),
    "Remove Alice from the team": ([], ["Alice"]),
}


def found(old, new):
    return changes(old, new, *RUNS[old])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((task, task) for task in RUNS),
        (COFFEE, "open meituan  and add 1 Sea Salt Coffee to the cart. do not pay"),
        (KAFEI, "打开美团, 把1杯海盐咖啡加入购物车,不要付款！"),
    ],
)
def test_the_same_task_has_no_changes(old, new):
    assert found(old, new) == {}


@pytest.mark.parametrize(
    ("old", "then", "now"),
    [
        *(
            (COFFEE, "Sea Salt Coffee", drink)
            for drink in (
                "Mocha",
                "Flat White",
                "Cold Brew",
                "Oat Latte",
                "Lemon Tea",
                "Café-Crème",
            )
        ),
        *(
            (KAFEI, "海盐咖啡", drink)
            for drink in (
                "摩卡",
                "卡布奇诺",
                "燕麦拿铁",
                "柠檬茶",
                "冷萃咖啡",
                "海盐拿铁",
                "美式咖啡",
            )
        ),
        (HELLO, "See you at 5", "Don't come, and stay home"),
        (HELLO, "See you at 5", "see you at 5"),
        ("用信息给小李发“5点见”。", "5点见", "不来了"),
        ("用信息给小李发“5点见”。", "5点见", "6点见"),
        ("点海盐咖啡", "海盐咖啡", "海盐拿铁"),
        ("摩卡来一杯", "摩卡", "拿铁"),
        ("Add a Mocha, but don't pay yet", "Mocha", "Latte"),
        ("Star the note Groceries", "Groceries", "Recipes"),
        ("Search Meituan for Mocha", "Mocha", "Latte"),
        ("搜北京到上海的票", "上海", "广州"),
        (COFFEE, "Sea Salt Coffee", "flat white"),
    ],
)
def test_another_value_is_found(old, then, now):
    assert found(old, old.replace(then, now)) == {then: now}


def test_the_article_may_follow_the_value():
    assert found("Order a Mocha", "Order an Americano") == {"Mocha": "Americano"}


@pytest.mark.parametrize(
    ("old", "then", "now"),
    [
        (COFFEE, "Open", "Don't open"),
        (COFFEE, "add", "remove"),
        (COFFEE, "1", "2"),
        (COFFEE, "Do not pay", "Pay"),
        (COFFEE, "Meituan", "Taobao"),
        (COFFEE, " Do not pay.", ""),
        (COFFEE, "pay.", "pay. Then call Li."),
        *(
            (COFFEE, "Sea Salt Coffee", value)
            for value in (
                *("Mocha and 2 Lattes", "Mocha + Latte", "Mocha, Latte", "Mocha or Latte"),
                *("Mocha without ice", "Mocha if cheap", "non-dairy Mocha", "Mocha x2"),
                *("Mocha (don't)", "cheapest coffee", "of the same", "drink Mum likes to get"),
                *("Mocha tomorrow", "nothing", "Mocha\nnever mind", "{{secret:PIN}}"),
                *("tea, but don't add it", "Mocha perhaps", "zero mochas", "Cart", "Checkout"),
            )
        ),
        (KAFEI, "不要付款", "然后付款"),
        (KAFEI, "把1杯", "不要把1杯"),
        *(
            (KAFEI, "海盐咖啡", value)
            for value in (
                *("摩卡和拿铁", "摩卡别", "摩卡不要", "摩卡、拿铁", "摩卡两杯", "最便宜的咖啡"),
                *("摩卡以外的", "同样的", "摩卡删掉", "摩卡然后把拿铁"),
                *("摩卡別", "摩卡取消", "我常喝的", "摩卡少冰", "摩卡俩", "海盐咖啡慢着"),
            )
        ),
        (HELLO, "Li", "Mum"),
        (HELLO, "See you at 5", 'Hi" and Mum "Bye'),
        (HELLO, "send", "don't send"),
        ("用信息给小李发“5点见”。", "小李", "妈妈"),
        ("给小李发消息说明早见", "明早见", "明早见然后删除对话"),
        ('Send "hi" to "Li"', "Li", "Mum"),
        ("Send Li hello", "hello", "money"),
        ("Order a Mocha", "Mocha", "Mocha?"),
        ("Order a Mocha", "Mocha", "Mocha for Li"),
        ("Turn on Bluetooth", " on ", " off "),
        ('Set Bluetooth to "On"', "On", "Off"),
        ("在设置里打开蓝牙", "打开", "关闭"),
        ("在设置里打开蓝牙", "打开", "别打开"),
        ("Star the note Groceries", "Star", "Trash"),
        ("Delete the chat with Lin", "Lin", "Courier"),
        ("Bestelle Mokka", "Mokka", "keinen Mokka"),
        ("Añade Mocha a la cesta", "Mocha", "ningún café"),
        ("モカをカートに追加", "モカ", "ラテじゃないもの"),
        ("Top up 50 in Alipay", "50", "500"),
        ("给小李转账“50”", "50", "5000"),
        ('Delete the chat "Lin"', "Lin", "Mum"),
        ("Order a Mocha for Li", "Li", "Mum"),
        ("Like Li's photo", "Li's", "Wang's"),
        ("帮小李点一杯摩卡", "小李", "小王"),
        ("搜北京到上海的票", "北京到上海", "上海到北京"),
        ("Make the note Public", "Public", "Private"),
        ("Open the note and press Star", "Star", "Trash"),
        ("在设置里打开蓝牙", "蓝牙", "蓝牙了么"),
        ("Post Hi!", "!", "."),
        ("给妈妈转“五十元”", "五十", "五百"),
        ('Tip the driver "five dollars"', "five", "fifty"),
        ("Remove Alice from the team", "Alice", "Bob"),
    ],
)
def test_another_meaning_is_no_other_value(old, then, now):
    assert then in old and found(old, old.replace(then, now)) is None


def test_in_a_messenger_any_name_may_be_a_person():
    assert changes("Open Lin", "Open Mum", [], ["Lin"], ["Notes"]) == {"Lin": "Mum"}
    assert changes("Open Lin", "Open Mum", [], ["Lin"], ["Messages"]) is None


@pytest.mark.parametrize(
    ("task", "literal"),
    [
        ('Set my status to "Jazz"', True),
        ("Make a playlist named Jazz", True),
        ("搜一下Jazz", True),
        ("Set my status to Jazz", False),
        ("Search for Li and post Jazz", False),
    ],
)
def test_a_value_is_meant_letter_for_letter_only_where_the_task_shows_it(task, literal):
    assert may_describe(task, {"Jazz": "Blank"}, []) is not literal
    assert not may_describe(task, {"Jazz": "Blank"}, ["Jazz"])
