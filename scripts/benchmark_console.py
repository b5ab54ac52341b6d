"""Whether a viewer slows the runs of `phone-agent serve`, with four phones at work at once.

    python scripts/benchmark_console.py              # a viewer on a slow link
    python scripts/benchmark_console.py --rate 1e9   # one that takes every picture on offer

In each round, every built-in phone does the coffee task with a real phone's USB delays. Rounds with
and without the viewer take turns, so that a computer that grows busier weighs on both alike. A step
runs from the end of one reply of the scripted model to the arrival of its next request. The exit
code is 1 if steps take over 10% longer with the viewer.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import httpx2

from phone_agent.sandbox import Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint, Reply, text_of

TARGET = 1.10
TOKEN = "benchmark"
PAGE_PAUSE = 0.15  # seconds between two of the page's requests for a picture


class Model:
    """The scripted model of all the phones, which holds the stopwatch."""

    def __init__(self, phones: list[SimPhone]) -> None:
        self._phones = phones
        self.begin(0)

    def begin(self, thinking: float) -> None:
        """Put the phones back, and start a round."""
        for phone in self._phones:
            with phone.lock:
                phone.food.stop()
                phone.food.cart.clear()
                phone.go_home()
        self.tasks = {phone.serial: start_task("coffee", phone) for phone in self._phones}
        self._solvers = {serial: Solver(task) for serial, task in self.tasks.items()}
        self._thinking, self._answered = thinking, dict[str, float]()
        self.steps: list[float] = []

    def __call__(self, request: dict[str, Any]) -> Reply:
        arrived, text = time.monotonic(), text_of(request)
        [serial] = (serial for serial in self.tasks if serial in text)
        if serial in self._answered:
            self.steps.append(arrived - self._answered[serial])
        time.sleep(self._thinking)
        reply = self._solvers[serial](request)
        self._answered[serial] = time.monotonic()
        return reply


@contextmanager
def console(env: dict[str, str]) -> Iterator[httpx2.Client]:
    """The installed command, on an empty data folder and with none of the user's settings."""
    outside = {name: value for name, value in os.environ.items() if "PHONE_AGENT_" not in name}
    own = {"PHONE_AGENT_SERVE_TOKEN": TOKEN, "PHONE_AGENT_FRESH": "true"}
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        command = [sys.executable, "-m", "phone_agent", "serve", "--port", "0", "--home", home]
        process = subprocess.Popen(
            command, env=outside | own | env, stdout=subprocess.PIPE, encoding="utf-8"
        )
        stack.enter_context(process)
        stack.callback(process.terminate)
        url = process.stdout and re.search(r"http://\S+", process.stdout.readline())
        if not url:
            sys.exit("`serve` did not start.")
        headers = {"Authorization": f"Bearer {TOKEN}"}
        yield stack.enter_context(
            httpx2.Client(base_url=f"{url[0]}/api", headers=headers, timeout=120, trust_env=False)
        )


@contextmanager
def viewer(
    api: httpx2.Client, serials: list[str], rate: float, got: Counter[int]
) -> Iterator[None]:
    """Pulls every screen as the page does, at `rate` bytes a second in all.

    It also opens the event stream, and never reads it.
    """
    gone = threading.Event()

    def watch(serial: str) -> None:
        tag = ""
        while not gone.wait(PAGE_PAUSE):
            path, headers = f"/phones/{serial}/screen", {"If-None-Match": tag}
            with api.stream("GET", path, headers=headers) as response:
                tag = response.headers["ETag"]
                for piece in response.iter_raw(4096):
                    gone.wait(len(piece) * len(serials) / rate)
            got[response.status_code] += 1

    with api.stream("GET", "/events") as events, ThreadPoolExecutor(len(serials)) as pool:
        events.raise_for_status()
        watching = [pool.submit(watch, serial) for serial in serials]
        try:
            yield
        finally:
            gone.set()
        for one in watching:
            one.result()


def run_round(api: httpx2.Client, model: Model) -> float:
    """The mean time of a step, with all the phones started at once."""
    for serial, task in model.tasks.items():
        api.post(
            "/runs", json={"task": f"{task.goal} ({serial})", "phone": serial}
        ).raise_for_status()
    while any(phone["run"] or phone["queue"] for phone in api.get("/phones").json()):
        time.sleep(1)
    if not all(task.passed("") for task in model.tasks.values()):
        runs = api.get("/runs", params={"limit": len(model.tasks)}).json()
        sys.exit(f"A task was not done: {[run['message'] for run in runs]}")
    return statistics.mean(model.steps)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--phones", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=2, help="of each kind")
    parser.add_argument("--rate", type=float, default=100e3, help="the viewer's bytes a second")
    parser.add_argument("--thinking", type=float, default=2, metavar="SECONDS")
    given = parser.parse_args()
    if min(given.phones, given.rounds, given.rate) < 1 or given.thinking < 0:
        parser.error("--phones, --rounds and --rate are 1 or more, and --thinking is 0 or more")

    phones = [SimPhone("usb") for _ in range(given.phones)]
    serials, model, got = [phone.serial for phone in phones], Model(phones), Counter[int]()
    means: dict[bool, list[float]] = {False: [], True: []}
    with ExitStack() as stack:
        box, endpoint = stack.enter_context(Sandbox(*phones)), stack.enter_context(Endpoint(model))
        api = stack.enter_context(console({**box.env, "PHONE_AGENT_BASE_URL": endpoint.url}))
        run_round(api, model)  # not counted: it loads the text reader and the libraries
        for number in range(2 * given.rounds):
            watched = number % 4 in (1, 2)
            model.begin(given.thinking)
            with viewer(api, serials, given.rate, got) if watched else ExitStack():
                means[watched].append(mean := run_round(api, model))
            kind = "with a viewer" if watched else "alone"
            print(f"{kind:14} {mean:.2f} s a step, over {len(model.steps)} steps", flush=True)

    alone, viewed = statistics.mean(means[False]), statistics.mean(means[True])
    print(f"The viewer got {got[200]} pictures, and was told {got[304]} times that none was new.")
    verdict = " MISSED" * (viewed / alone > TARGET)
    print(f"{viewed:.2f} s / {alone:.2f} s = {viewed / alone:.2f}, target {TARGET:.2f}{verdict}")
    sys.exit(bool(verdict))


if __name__ == "__main__":
    main()
