"""The question that the gate puts to a person, in their language."""

from phone_agent.actions import Press, Tap
from phone_agent.config.messages import message
from phone_agent.core.screen import Screen
from phone_agent.guards.consent.assessment import Assessment

LONGEST_QUOTE = 120
MOST_SUMS = 4  # a longer list says nothing
_UNNAMED = {"code": "keypad", "delete": "icon"}


def question(lang: str, screen: Screen, verdict: Assessment) -> str:
    """It names the app, the control, the amount, and the payee or the thing to be deleted."""
    action, risk, label, amounts = verdict.action, verdict.risk, verdict.label, verdict.amounts

    def say(key: str, **values: object) -> str:
        return message(f"consent.{key}", lang, **values)

    def quote(text: str) -> str:
        return say("quote", text=" ".join(text.split())[:LONGEST_QUOTE])

    what = quote(label) if label else ""
    if risk and not label:
        what = say("form" if isinstance(action, Press) else _UNNAMED.get(risk.kind, "button"))
    if what:
        do = say("enter" if isinstance(action, Press) else action.kind, what=what)
    else:
        do = str(action.model_copy(update={"warning": None}) if isinstance(action, Tap) else action)
    text = say("ask", app=screen.app or screen.package, do=do)
    if risk:
        text += say("risk", harm=say(risk.kind))
    quoting = not screen.unmasked  # a misread secret could not be scrubbed
    price, reason = verdict.price, risk.reason if risk else ""
    if price and price.caption and quoting and price.caption not in label:
        text += say("captioned", amount=price.amount.text, caption=quote(price.caption))
    elif price:
        text += say("amount", amount=price.amount.text)
    elif 0 < len(amounts) <= MOST_SUMS:
        text += say("sums", sums=say("comma").join(amounts))
    if price and reason == f"{price.caption} {price.amount.text}".strip():
        reason = ""
    if reason and reason in verdict.subject:
        reason = ""
    for key, words in ("payee", verdict.payee), ("subject", verdict.subject), ("reason", reason):
        if words and quoting:
            text += say(key, text=quote(words))
    if isinstance(action, Tap) and action.warning:
        text += say("warning", text=quote(action.warning))
    return text
