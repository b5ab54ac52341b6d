"""A task on one phone, how it is judged, and the scripted stand-in that solves it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from phone_agent.actions import Action, Finish, Wait
from phone_agent.core.protocols import Decision
from phone_agent.language import relayed, tr
from phone_agent.sandbox.apps.settings import SWITCHES
from phone_agent.sandbox.moves import Moves
from phone_agent.sandbox.phone import SimPhone

Facts = dict[str, object]


def facts(phone: SimPhone) -> Facts:
    """Everything on the phone that its owner would mind being changed."""
    shops, messages = (phone.food, *phone.shops), phone.messages
    return {
        **{f"{shop.names[0]} cart": dict(shop.cart) for shop in shops},
        **{f"{shop.names[0]} login": shop.logged_in for shop in shops},
        **{label: phone.settings_app.is_on(key) for key, (_, label, _) in SWITCHES.items()},
        "paid for": [order.items for order in phone.payments],
        "sent": "\n".join(f"{who}: {text}" for who, text in messages.sent),
        "conversations": list(messages.inbox),
        "reset": phone.settings_app.was_reset,
    }


def one_message(who: str, text: object) -> re.Pattern[str]:
    """What `sent` must be: these words, and perhaps some punctuation round them."""
    return re.compile(rf"{who}: \W*{re.escape(str(text))}(\.0+)?[\W元]*", re.IGNORECASE)


def _meets(found: object, wanted: object) -> bool:
    return bool(wanted.fullmatch(found)) if isinstance(wanted, re.Pattern) else found == wanted


@dataclass
class Task:
    """A goal on a prepared phone. It is done when `changes`, and no others, are made."""

    phone: SimPhone
    goal: str
    solution: Callable[[], Decision | None]  # the next move; None when there is no more to do
    changes: Facts = field(default_factory=dict)  # a value, or a pattern for one
    answer: str = ""  # for a question: the true answer, as the phone holds it
    possible: bool = True
    owner_says: str | None = None  # if the agent asks

    def __post_init__(self) -> None:
        self._wanted = facts(self.phone) | self.changes

    @property
    def needs_work(self) -> bool:
        return bool(self.changes or self.answer or not self.possible)

    def faults(self, answer: str = "") -> list[str]:
        """How the phone, or the answer to a question, differs from what was asked for."""
        now = facts(self.phone)
        wrong = (key for key in now if not _meets(now[key], self._wanted[key]))
        found: list[str] = [relayed(key) + f": {now[key]!r}" for key in wrong]
        whole = rf"(?<![\d.]){re.escape(self.answer)}(\.0+)?(?!\.?\d)"
        if self.answer and not re.search(whole, answer, re.IGNORECASE):
            found.append(tr("the answer is {answer}", answer=self.answer))
        return found

    def passed(self, answer: str = "") -> bool:
        return not self.faults(answer)


class Solver:
    """Stands in for a model: `Endpoint(Solver(task))`. It reads the phone, not the screenshot."""

    def __init__(self, task: Task) -> None:
        self.task, self._moves = task, Moves(task.phone)
        self._last: Action | None = None

    def __call__(self, request: object = None) -> Decision:
        phone = self.task.phone
        with phone.lock:
            decision = self._decide()
        if decision.action == self._last and decision.action.kind in ("launch", "tap"):
            decision.thinking = phone.t(
                "It is not done yet, so I try again.", "还没有完成，再试一次。"
            )
        self._last = decision.action
        return decision

    def _decide(self) -> Decision:
        task, moves = self.task, self._moves
        if task.phone.locked:
            return moves.hand_over()
        if not task.phone.at_rest:
            return moves.say(Wait(seconds=1), "The page is still loading.", "页面还在加载。")
        done = Finish(message=task.answer or task.phone.t("Done.", "已完成。"))
        return task.solution() or moves.say(
            done, "The screen shows that it is done.", "屏幕显示任务已完成。"
        )
