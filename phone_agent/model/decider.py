"""The model as the loop's decider: builds each request, reads the reply, and asks again."""

from dataclasses import dataclass, field, replace
from functools import partial

from phone_agent.actions import Action, Finish
from phone_agent.config.prompts import render
from phone_agent.config.text import PLACEHOLDER
from phone_agent.core.errors import Stop
from phone_agent.core.protocols import Decision, Step
from phone_agent.language import listed, tr
from phone_agent.model import history, verdict
from phone_agent.model.adapting import Request, RequestLimits
from phone_agent.model.client import Client
from phone_agent.model.dialects import DIALECTS, dialects_that_read
from phone_agent.model.dialects.base import Dialect, PastStep, Turn
from phone_agent.model.dialects.reading import Reading, Unreadable
from phone_agent.model.images import OLDER, EncodedImage
from phone_agent.model.messages import (
    Message,
    Size,
    assistant,
    clip,
    paragraphs,
    user,
)
from phone_agent.model.models import Models
from phone_agent.model.reasking import Reasking
from phone_agent.model.reply import ModelReply
from phone_agent.perception.observation import Observation
from phone_agent.records import Notice

HANDED_STEPS = 3


@dataclass
class ModelDecider:
    """A `Decider` that asks a model.

    Two failed actions in a row, two unreadable replies or a guard's warning hand the next
    `HANDED_STEPS` steps to the general model, with the history retold in its dialect.
    """

    models: Models
    messages: list[Message] = field(default_factory=list)
    """The last request, and the reply to it."""
    _pictures: dict[int, EncodedImage] = field(default_factory=dict)
    """By the place in the history of the step that each led to."""
    _queued: list[Decision] = field(default_factory=list)
    _last: Action | None = None
    _general_until: int = 0
    _corrections: int = 0
    """How many the last reply knew of."""

    def decide(self, seen: Observation) -> Decision:
        steps = seen.history
        if len(seen.corrections) > self._corrections:
            self._queued, self._corrections = [], len(seen.corrections)
        if self._queued and steps and steps[-1].ok and steps[-1].action == self._last:
            self.models.before_call("act")  # free, but it is a step
        else:
            self._queued = self._consult(seen)
        decision = self._queued.pop(0)
        self._last = decision.action
        if isinstance(decision.action, Finish):
            self._settle(seen, decision, decision.action)
        return decision

    def sample(self, seen: Observation) -> tuple[Dialect, str, Size]:
        """One reply from the model that acts, unread, and the size of the image that it saw."""
        self._pictures = {len(seen.history): self._encoded(seen)}
        build = partial(self._request, seen, "")
        client, request, reply = self.models.complete("act", build, general=False)
        return client.dialect, reply.text, request.image

    def _consult(self, seen: Observation) -> list[Decision]:
        now = len(seen.history)
        keep = max(client.terms.limits.old_images for client in self.models.clients)
        same = (p for p in self._pictures.values() if p.image is seen.screen.image)
        picture = next(same, self._encoded(seen))  # a dead action leaves the same image
        self._pictures = {at: p for at, p in self._pictures.items() if now - keep <= at < now}
        self._pictures[now] = picture
        failures = [step for step in seen.history[-2:] if step.ok is False]
        if seen.warnings or len(failures) == 2:
            self._hand_over(now)
        reasking = Reasking(self.models.settings.lang, self.models.emit)
        while True:
            client, request, reply = self.models.complete(
                "act",
                partial(self._request, seen, reasking.correction),
                general=now < self._general_until,
                narrate=True,
            )
            self.messages = [*request.messages, assistant(reply.text)]
            try:
                reading = _read(client.dialect, reply, request.image)
            except Unreadable as problem:
                reasking.failed(problem, reply, _advice(client, reply, request.image))
                if reasking.count == 2:
                    self._hand_over(now)
            else:
                self.messages[-1] = assistant(reading.reply)
                first, *rest = (
                    Decision(action=a, dialect=client.dialect.name) for a in reading.actions
                )
                first.thinking, first.reply = reading.thinking, reading.reply
                return [first, *rest]

    def _encoded(self, seen: Observation) -> EncodedImage:
        return EncodedImage(seen.screen.image, self.models.settings.lossless_images)

    def _settle(self, seen: Observation, decision: Decision, finish: Finish) -> None:
        """Give a finish its verdict, and note how that was learnt."""
        words = finish.message.strip() or decision.thinking
        if verdict.has_status(finish):
            decision.basis = "status"
        elif verdict.says_done(words):
            decision.basis = "words"
        else:
            decision.basis = "question"
            success = self._confirms(seen, Finish(message=words))
            decision.action = Finish(message=finish.message, success=success)

    def _confirms(self, seen: Observation, finish: Finish) -> bool:
        """Ask the model that finished, once, whether the task is done."""
        models, lang = self.models, self.models.settings.lang

        def build(client: Client, limits: RequestLimits) -> Request:
            request, dialect = self._request(seen, "", client, limits), client.dialect
            said = assistant(models.scrub(dialect.write(finish, "", request.image)))
            forms = verdict.answer_forms(dialect, request.image, lang)
            asked = user(paragraphs(verdict.question(lang), forms))
            return replace(request, messages=[*request.messages, said, asked])

        try:
            general = len(seen.history) < self._general_until
            client, request, reply = models.complete("check", build, general=general)
        except Stop:
            models.emit(
                Notice(
                    text=tr(
                        "The model's last words are unconfirmed: {message}", message=finish.message
                    )
                )
            )
            raise
        if verdict.is_yes(reply, client.dialect, request.image, finish.message):
            return True
        answer = clip(reply.text, 200)
        models.emit(
            Notice(
                text=tr(
                    "Asked whether it is done, the model gave no clear yes: {answer}", answer=answer
                )
            )
        )
        return False

    def _hand_over(self, now: int) -> None:
        """Give the next few steps to the general model, if there is one."""
        if general := self.models.general:
            if now >= self._general_until:
                name = general.address.model
                self.models.emit(
                    Notice(text=tr("It is going badly; {model} takes the next steps.", model=name))
                )
            self._general_until = now + HANDED_STEPS

    def _request(
        self, seen: Observation, correction: str, client: Client, limits: RequestLimits
    ) -> Request:
        dialect, lang, scrub = client.dialect, self.models.settings.lang, self.models.scrub
        size = dialect.image_size(seen.screen.image.size, limits.pixels, limits.side)
        steps, budget = seen.history, history.HISTORY_BUDGETS[limits.budget]
        now, split = len(steps), max(0, len(steps) - budget.recent)

        def said(step: Step) -> str:
            own = step.reply if step.dialect == dialect.name else ""
            return own or dialect.write(step.action, step.thinking, size)

        def gist(step: Step) -> str:
            return dialect.gist(said(step)) or f"{step.action} {step.thinking}"

        def past(at: int) -> PastStep:
            step, picture = steps[at], self._pictures.get(at)
            outcome = history.outcome(step, lang) if at < now - 1 else ""
            told = clip(f"{gist(step)} {step.feedback if outcome else ''}", 2000)
            return PastStep(
                step,
                scrub(said(step)),
                scrub(history.line(step, told, lang)),
                scrub(outcome),
                picture.part(size, OLDER) if picture and now - at <= limits.old_images else None,
            )

        own_words = scrub(" ".join([seen.task, *(said.text for said in seen.corrections)]))
        turn = Turn(
            prompt=scrub(self._prompt(client, size, own_words)),
            task=scrub(seen.brief),
            lang=lang,
            first_app=steps[0].app if steps else seen.screen.app,
            kept=list(map(scrub, history.kept_lines(steps[:split], budget, lang))),
            older=list(map(scrub, history.older_lines(steps[:split], budget, lang, gist))),
            recent=[past(at) for at in range(split, now)],
            app=seen.screen.app,
            image=self._pictures[now].part(size),
            news=scrub(paragraphs(*history.news(seen, lang), correction)),
        )
        return Request(dialect.messages(turn), size, dialect.tools(lang))

    def _prompt(self, client: Client, size: Size, task: str) -> str:
        """The user's own prompt was written for the main model's dialect, and no other."""
        lang = self.models.settings.lang
        own = self.models.system_prompt if client.dialect is self.models.dialect else None
        placeholders = list(dict.fromkeys(found[0] for found in PLACEHOLDER.finditer(task)))
        secrets = render("turn#secrets", lang, placeholders=placeholders) if placeholders else ""
        return paragraphs(own or client.dialect.prompt(lang, size), secrets)


def _advice(client: Client, reply: ModelReply, size: Size) -> str:
    """Which `--dialect` to use, if the reply is plainly in another family's format."""
    names = list(dialects_that_read(reply.text, size))
    formats = {type(DIALECTS[name]) for name in names}
    if not names or type(client.dialect) in formats or client.address.role == "general_":
        return ""
    best, *others = sorted(names, key=lambda name: not DIALECTS[name].serves(client.address.model))
    alike = (
        tr(" (or {others}; `phone-agent doctor` tells which hits)", others=listed(others))
        if others
        else ""
    )
    return tr(
        "It is not in the format of {dialect}: use --dialect {best}{alike}.",
        dialect=client.dialect.name,
        best=best,
        alike=alike,
    )


def _read(dialect: Dialect, reply: ModelReply, size: Size) -> Reading:
    if reply.end == "length":  # a call in it may be one that the model was about to reject
        raise Unreadable("cut_off")
    reading = dialect.read(reply.text, size)
    if reply.thinking and not reading.thinking:
        written = dialect.write(reading.actions[0], reply.thinking, size)
        return Reading(reply.thinking, reading.actions, written)
    thinking = paragraphs(reply.thinking, reading.thinking)
    return Reading(thinking, reading.actions, reading.reply or reply.text.strip())
