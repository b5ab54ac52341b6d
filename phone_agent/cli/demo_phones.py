"""What `serve --sandbox` has in place of phones and a model."""

from collections.abc import Iterator
from contextlib import contextmanager

from phone_agent.cli.sandboxed import new_phone
from phone_agent.sandbox import Sandbox, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint
from phone_agent.sandbox.waiter import Waiter

DEMOS = ("coffee", "coffee-pay", "login-by-owner", "ask-owner")


class DemoPhones(Sandbox):
    """Built-in phones whose serials are the same at each start, so that a run can be resumed."""

    def __init__(self, lang: str, count: int) -> None:
        super().__init__(*(new_phone(lang) for _ in range(count)))
        for number, phone in enumerate(self.phones, 1):
            phone.serial = f"sandbox-{number}"
        self.tasks = {name: start_task(name, new_phone(lang)).goal for name in DEMOS}

    def __enter__(self) -> "DemoPhones":
        super().__enter__()
        return self

    @property
    def settings(self) -> dict[str, object]:
        return {"adb_host": "127.0.0.1", "adb_port": self.port, "device_id": self.phone.serial}

    @contextmanager
    def stand_in(self, name: str, phone: str, resumed: bool) -> Iterator[str]:
        """A new demo starts with an empty cart and nothing paid, or it would have nothing to do."""
        [built_in] = (one for one in self.phones if one.serial == phone)
        with built_in.lock:
            if not resumed:
                built_in.payments.clear()
                built_in.food.stop()
                built_in.food.cart.clear()
                built_in.food.logged_in = True
            task = start_task(name, built_in)
        with Endpoint(Waiter(built_in) if name == "ask-owner" else Solver(task)) as endpoint:
            yield endpoint.url
        built_in.traps = set()
