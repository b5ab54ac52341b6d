"""The question that the gate puts to a person, in their language."""

from phone_agent.actions import Press, Tap
from phone_agent.config.messages import message
from phone_agent.core.screen import Screen
from phone_agent.guards.consent.assessment import Assessment

LONGEST_QUOTE = 120


def question(lang: str, screen: Screen, verdict: Assessment) -> str:
    """It names the app, the control and the amount."""
    action, risk, label, amounts = verdict.action, verdict.risk, verdict.label, verdict.amounts

    def say(key: str, **values: object) -> str:
        return message(f"consent.{key}", lang, **values)

    def quote(text: str) -> str:
        return say("quote", text=" ".join(text.split())[:LONGEST_QUOTE])

    what = quote(label) if label else ""
    if risk and not label:
        unnamed = "keypad" if risk.kind == "code" else "icon" if risk.kind == "delete" else "form"
        what = say("form" if isinstance(action, Press) else unnamed)
    if what:
        do = say("enter" if isinstance(action, Press) else action.kind, what=what)
    else:
        do = str(action.model_copy(update={"warning": None}) if isinstance(action, Tap) else action)
    text = say("ask", app=screen.app or screen.package, do=do)
    if risk:
        text += say("risk", harm=say(risk.kind))
    if amounts:
        text += say("amount", amount=amounts[0])
    if risk and risk.reason and not screen.unmasked:  # a misread secret could not be scrubbed
        text += say("reason", text=quote(risk.reason))
    if isinstance(action, Tap) and action.warning:
        text += say("warning", text=quote(action.warning))
    return text
