"""The question that the gate puts to a person, in their language."""

from phone_agent.actions import Press, Tap
from phone_agent.core.screen import Screen
from phone_agent.guards.consent.assessment import Assessment

LONGEST_QUOTE = 120

_WORDS = {
    "ask": ("在{app}中{do}？", "In {app}: {do}?"),
    "tap": ("点击{what}", "tap {what}"),
    "double_tap": ("双击{what}", "double-tap {what}"),
    "long_press": ("长按{what}", "long-press {what}"),
    "swipe": ("滑动{what}", "swipe {what}"),
    "drag": ("拖动{what}", "drag {what}"),
    "enter": ("按回车提交{what}", "press Enter to submit {what}"),
    "quote": ("“{}”", '"{}"'),
    "icon": ("垃圾桶图标", "the bin icon"),
    "keypad": ("支付键盘", "the payment keypad"),
    "form": ("表单", "the form"),
    "type": ("输入支付密码", "type the payment code"),
    "amount": ("金额：{}。", " Amount: {}."),
    "reason": ("屏幕显示：{}", " The screen says: {}"),
    "warning": ("模型提示：{}", " The model warns: {}"),
    "risk": ("这可能会{}。", " This may {}."),
    "code": ("付款", "pay"),
    "pay": ("付款", "pay"),
    "order": ("下单", "place or change an order"),
    "transfer": ("转出资金", "move money"),
    "subscribe": ("开通或更改订阅", "start or change a subscription"),
    "delete": ("删除内容", "delete something"),
    "uninstall": ("卸载应用", "uninstall an app"),
    "reset": ("重置数据或设置", "reset data or settings"),
    "send": ("发送或发布内容", "send or post something"),
}


def question(lang: str, screen: Screen, verdict: Assessment) -> str:
    """It names the app, the control and the amount."""
    action, risk, label, amounts = verdict.action, verdict.risk, verdict.label, verdict.amounts
    words = {key: pair[lang == "en"] for key, pair in _WORDS.items()}

    def quote(text: str) -> str:
        return words["quote"].format(" ".join(text.split())[:LONGEST_QUOTE])

    what = quote(label) if label else ""
    if risk and not label:
        unnamed = "keypad" if risk.kind == "code" else "icon" if risk.kind == "delete" else "form"
        what = words["form" if isinstance(action, Press) else unnamed]
    if what:
        do = words["enter" if isinstance(action, Press) else action.kind].format(what=what)
    else:
        do = str(action.model_copy(update={"warning": None}) if isinstance(action, Tap) else action)
    text = words["ask"].format(app=screen.app or screen.package, do=do)
    if risk:
        text += words["risk"].format(words[risk.kind])
    if amounts:
        text += words["amount"].format(amounts[0])
    if risk and risk.reason and not screen.unmasked:  # a misread secret could not be scrubbed
        text += words["reason"].format(quote(risk.reason))
    if isinstance(action, Tap) and action.warning:
        text += words["warning"].format(quote(action.warning))
    return text
