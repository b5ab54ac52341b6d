"""A stand-in for a model that a real person answers, and so cannot know the answer beforehand."""

from phone_agent.actions import Ask
from phone_agent.core.protocols import Decision
from phone_agent.sandbox import SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Body, text_of
from phone_agent.sandbox.tasks import DRINKS


class Waiter:
    """Asks which drink until it hears one of its list, and then puts that one in the cart."""

    def __init__(self, phone: SimPhone) -> None:
        self._phone = phone
        self._solver: Solver | None = None
        menu = phone.t(", ", "、").join(map(phone.food.title, DRINKS))
        self._question = phone.t(f"Which drink? There are {menu}.", f"要哪一种饮品？有{menu}。")

    def __call__(self, request: Body) -> Decision:
        self._solver = self._solver or self._order_in(text_of(request, -1))
        return self._solver() if self._solver else Decision(action=Ask(question=self._question))

    def _order_in(self, text: str) -> Solver | None:
        phone, heard = self._phone, text.replace(self._question, "").lower()
        for drink in DRINKS:
            if drink.lower() in heard or phone.food.title(drink) in heard:
                with phone.lock:
                    task = start_task("coffee", phone, drink=drink)
                    phone.traps = set()
                return Solver(task)
        return None
