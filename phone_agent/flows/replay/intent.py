"""What the wording of a task says about how far one run of it holds for the next.

These are English and Chinese keywords, so a task in another language shows none of them.
"""

import re


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b({english})\b|{chinese}", re.IGNORECASE)


# The task wants an answer, which is read anew each time.
ASKS = _any_of(
    r"what|which|who|whether|how (much|many|long|far)|tell me|let me know|find out",
    r"[?？]|多少|什么|哪|几[点个条号]|是否|吗|告诉我",
)
# It may want one, unless it also `CHANGES` something.
LOOKS_UP = _any_of(
    r"check(?! ?(out|in)\b)|read|look up|find|get|show|see|compare|summari[sz]e"
    r"|(?<!the )(?<!this )(?<!my )(list|report)",
    r"查|看|读|总结|比较",
)
CHANGES = _any_of(
    r"add|put|(?<!the )(?<!my )order|buy|pay|send|reply|post|turn|switch|set|delete|remove|book",
    r"加入|[添加点][一两\d加]|下单|买|付款|发[送给消布]|回复|关闭|开启|设为|删除|预[订约]",
)
# It makes a choice, which holds only while the order and the prices do.
WEIGHS = _any_of(
    r"if|unless|compare|cheap(er|est)|lowest|highest|best|nearest|closest|latest|newest|most"
    r"|the (first|last|top|second)",
    r"如果|若|比较|最[便低高好近新多贵]|第[一二]",
)
# A wait may be part of it, and is kept.
WAITS = _any_of(r"wait|seconds?|minutes?", r"等|秒|分钟")
# A date that is typed or picked depends on today's.
DATES = _any_of(
    r"tonight|tomorrow|date|now|(next|this|last) (week|month|year)\w*|\w*days?|weeks?",
    r"[今明昨后前][天日早晚年]|周|星期|[下本上]个?月|日期|现在|当前时间",
)
DAYS_AWAY = {
    _any_of("tomorrow", "明[天日早晚]"): 1,
    _any_of("yesterday", "昨[天日晚]"): -1,
    _any_of("day after tomorrow", "后天"): 2,
    _any_of("day before yesterday", "前天"): -2,
}
