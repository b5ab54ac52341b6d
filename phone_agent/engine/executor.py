"""Carries out the loop's looks and actions: on the phone, through a person, or by reading."""

from dataclasses import dataclass, field
from math import dist

from phone_agent.actions import (
    Ask,
    DoubleTap,
    Finish,
    Note,
    Point,
    Summarize,
    TakeOver,
    Tap,
    Type,
    Wait,
)
from phone_agent.adb.phone import LONGEST_WAIT, Phone
from phone_agent.config.prompts import render
from phone_agent.core.errors import ActionFailed, ActionUnsure, NeedsPerson
from phone_agent.core.person import BLOCKED
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import Screen
from phone_agent.engine.dialogue import Dialogue
from phone_agent.guards.asker import Asker, unheard
from phone_agent.guards.consent.double_tap import double_tap
from phone_agent.guards.secrets import Secrets
from phone_agent.language import tr
from phone_agent.model.models import Models
from phone_agent.perception import keypad
from phone_agent.perception.observation import Observation
from phone_agent.perception.reader import ScreenReader

HANDOVERS = 3
NOTE_LENGTH = 600


@dataclass
class Executor:
    """The loop's way to the phone, the person and the reading model."""

    phone: Phone
    reader: ScreenReader
    models: Models
    ask: Asker
    dialogue: Dialogue
    secrets: Secrets
    lang: str
    _said: list[str] = field(default_factory=list)
    """What the person said during a look, which no decider has heard yet."""

    def look(self) -> Screen:
        """The screen at rest, secrets masked. A locked or secure one goes to the person first."""
        screen = self.phone.look()
        for _ in range(HANDOVERS):
            if screen.blocked:
                words = self.ask.hand_over(BLOCKED[screen.blocked])
                screen = self.phone.look()
                if words and screen.blocked:  # no model can be shown this screen
                    raise unheard(words)
                self._said += filter(None, [words])
        if screen.blocked:
            raise NeedsPerson(BLOCKED[screen.blocked])
        return self.secrets.mask(screen, lambda shown: self.reader.view(shown.image).lines())

    def act(self, seen: Observation, decision: Decision) -> str:
        """Do the action, and give what the decider should hear of it."""
        if self._said:
            words, self._said = " ".join(self._said), []
            raise ActionFailed(self._pass_on("consent#overtaken", words, decision))
        match action := decision.action:
            case Finish():
                pass
            case TakeOver():
                if words := self.ask.hand_over(action.message or decision.thinking):
                    return self._pass_on("consent#said", words, decision)
                return render("loop#handed_back", self.lang)
            case Ask():
                which = tr("Which of the options on screen do you want?")
                answer = self.ask.choose(action.question or decision.thinking or which)
                return render("loop#answered", self.lang, answer=answer)
            case Note():
                page = " | ".join(line.text for line in seen.view.lines())
                remark = "" if action.message.lower() == "true" else action.message
                return render("loop#noted", self.lang, remark=remark, page=page[:NOTE_LENGTH])
            case Summarize():
                notes = [step for step in seen.history if isinstance(step.action, Note)]
                prompt = render("loop#sum_up", self.lang, seen=seen, notes=notes, action=action)
                return self.models.ask("read", prompt, seen.screen.image)
            case Wait():
                self.dialogue.pause(min(action.seconds, LONGEST_WAIT))
                self.phone.act(Wait(seconds=0))
            case Type():
                self._type(seen, action)
            case DoubleTap():
                return double_tap(self.phone, seen, action)
            case _:
                self.phone.act(action)
        return ""

    def _type(self, seen: Observation, action: Type) -> None:
        """A secret PIN is tapped in where the app has a keypad of its own, and so no field.

        The model cannot do that, since it does not know the digits, and no record shows the taps.
        """
        text = self.secrets.fill(written := action.text)
        is_pin = text != written and text.isdecimal() and not self.phone.keyboard.shown()
        lines = seen.view.lines() if is_pin else []
        keys = keypad.keys((line.text, line.box.centre) for line in lines)
        if not is_pin or not keys.keys() >= set(text):
            return self.phone.act(action.model_copy(update={"text": text}), secret=text != written)
        for done, digit in enumerate(text):
            if done and not self._still_there(seen, digit, keys[digit]):
                raise ActionUnsure(render("consent#keypad_gone", self.lang))
            try:
                self.phone.act(Tap(point=keys[digit]))
            except ActionFailed as failure:
                raise ActionUnsure(str(failure)) if done else failure from None
        return None

    def _still_there(self, seen: Observation, digit: str, key: Point) -> bool:
        """A code that is shorter than the secret ends early, and the next page is not tapped."""
        now = self.phone.look()
        if now.blocked or now.package != seen.screen.package:
            return False
        lines = self.reader.view(now.image).lines()
        there = keypad.keys((line.text, line.box.centre) for line in lines).get(digit)
        return there is not None and dist(there, key) < keypad.ALIGNED

    def _pass_on(self, prompt: str, words: str, decision: Decision) -> str:
        """The person's words for the decider. A flow or a recording cannot heed them, and stops."""
        if decision.source in ("flow", "recording"):
            raise unheard(words)
        return render(prompt, self.lang, words=self.secrets.scrub(words))
