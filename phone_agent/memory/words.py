"""Turns Chinese and English into search terms, with no dictionary to download.

Chinese has no spaces, so its terms are pairs of characters: 咖啡 is then found inside a sentence.
"""

import re
import unicodedata

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUNS = re.compile(rf"([{_CJK}]+)|([^\W_{_CJK}]+)")

# Words that any task may have. To share only these with a task does not make an entry related.
_COMMON_ENGLISH = """
a about after again all also always am an and another any app apps are as at be been before but by
can check could d did do does don each every find first for from get give go had has have he help
her him his how i if in into is it its just last launch let like likes ll look m make me more most
much must my need never new next no not now of off ok on once one only open opens or order our out
over page phone please prefer prefers put re remember s same screen search second see send set she
should show so some start t take takes tap tell than that the their them then there these they this
those time to today tomorrow too turn two up us use user uses usual usually ve want wants was we
were what when where which who will with would yes you your
"""
_COMMON_CHINESE = """
帮我 帮忙 麻烦 打开 启动 进入 点击 搜索 查看 查找 查询 看看 告诉 然后 之后 以后 现在 今天 明天
一下 一个 一杯 一份 一条 一张 一些 第一 第二 这个 那个 什么 怎么 多少 可以 需要 想要 不要 没有
用户 喜欢 记住 总是 每次 手机 应用 页面 时候 我们 我 你 的 了 吗 吧 呢 在 是 把 给 和 请 再 都
"""
_TOO_WEAK_ALONE = set("点买看发查找开关去用说订叫做来要有到上下里个杯份不好对就也还搜打一二两三")
_COMMON = frozenset(_COMMON_ENGLISH.split())
_COMMON_RUNS = re.compile("|".join(_COMMON_CHINESE.split()))


def fold(text: str) -> str:
    """Without differences of case or width, and with Wi-Fi as wifi."""
    return re.sub(
        r"\b([a-z]{1,2})-(?=[a-z])", r"\1", unicodedata.normalize("NFKC", text).casefold()
    )


def canonical(text: str) -> str:
    """The same for two texts that differ only in case, spacing and punctuation outside numbers."""
    return re.sub(r"(?!(?<=\d)[.:/-]\d)[\W_]", "", fold(text)) or text


def terms(text: str) -> list[str]:
    found = []
    for run, word in _RUNS.findall(fold(text)):
        found += [word] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return found


def indexed(text: str) -> str:
    """The terms, then each character alone, so that 茶 finds 绿茶."""
    return " ".join([*terms(text), *re.findall(f"[{_CJK}]", text)])


def keywords(text: str) -> list[str]:
    """The terms that say what a text is about."""
    found = dict.fromkeys(terms(_COMMON_RUNS.sub(" ", text)))
    return [
        term
        for term in found
        if term not in _COMMON
        and term not in _TOO_WEAK_ALONE
        and not (term.isdigit() and len(term) < 3)
    ]


def has_phrase(text: str, name: str) -> bool:
    """Whether the text has the name as whole words, so "ice" is not in "price".

    It is stricter than the matching of a screen's text, which forgives OCR's spacing: `forget`
    deletes what this finds.
    """
    text, name = text.casefold(), name.casefold()
    edge = "(?:(?<![a-z0-9])|(?![a-z0-9]))"
    return name in text and bool(re.search(f"{edge}{re.escape(name)}{edge}", text))
