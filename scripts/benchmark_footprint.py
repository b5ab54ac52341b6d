"""What the installed command costs the computer: its start, its memory and its requests.

    python scripts/benchmark_footprint.py              # every part
    python scripts/benchmark_footprint.py help start   # some of: help start request memory

The command runs in a process of its own. This one holds the built-in phone and a scripted model,
and measures the command from outside. The exit code is 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from phone_agent.actions import Finish, Swipe, Type
from phone_agent.sandbox import Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Body, Endpoint, Reply

HELP_SECONDS, START_SECONDS = 0.4, 2
REQUEST_KB = 600
PEAK_MB, GROWTH_MB, LONG_RUN = 400, 15, 500
COMMAND = shutil.which("phone-agent", path=sysconfig.get_path("scripts")) or "phone-agent"
UP, DOWN = Swipe(start=(500, 700), end=(500, 400)), Swipe(start=(500, 400), end=(500, 700))


class Arrival(NamedTuple):
    """The command as it was when one of its requests arrived."""

    seconds: float
    """Since its process was started."""
    resident_mb: float
    peak_mb: float


def run_command(phone: SimPhone, model: Callable[[Body], Reply]) -> list[Arrival]:
    arrivals = []

    def reply(body: Body) -> Reply:
        seconds = time.monotonic() - began
        arrivals.append(Arrival(seconds, memory(process, "VmRSS"), memory(process, "VmHWM")))
        endpoint.requests.clear()
        return model(body)

    with Sandbox(phone) as box, Endpoint(reply) as endpoint, tempfile.TemporaryDirectory() as home:
        clean = {name: value for name, value in os.environ.items() if "PHONE_AGENT_" not in name}
        environment = clean | box.env | {"PHONE_AGENT_HOME": home}
        flags = ["--base-url", endpoint.url, "--max-steps", str(LONG_RUN + 1), "--quiet"]
        began = time.monotonic()
        with subprocess.Popen(
            [COMMAND, *flags, "Add a Sea Salt Coffee to the cart"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            said = process.communicate()[0]
    if process.returncode:
        sys.exit(said.decode(errors="replace"))
    return arrivals


def memory(process: subprocess.Popen[bytes], name: str) -> float:
    """One of Linux's counts, in MB. Other systems give 0."""
    if sys.platform != "linux":
        return 0
    status = Path(f"/proc/{process.pid}/status").read_text("utf-8")
    return int(re.findall(rf"{name}:\s*(\d+) kB", status)[0]) * 1024 / 1e6


def saying(replies: Iterable[Reply]) -> Callable[[Body], Reply]:
    script = iter(replies)
    return lambda body: next(script, Finish())


def time_help() -> bool:
    def once() -> float:
        began = time.monotonic()
        subprocess.run([COMMAND, "--help"], check=True, capture_output=True)
        return time.monotonic() - began

    seconds = statistics.median(once() for _ in range(9))
    print(f"--help: {seconds:.2f} s (target {HELP_SECONDS})")
    return seconds < HELP_SECONDS


def time_start() -> bool:
    seconds = statistics.median(
        run_command(SimPhone("usb"), saying([]))[0].seconds for _ in range(5)
    )
    print(f"first model call: {seconds:.2f} s (target {START_SECONDS})")
    return seconds < START_SECONDS


def weigh_request() -> bool:
    """The home screen has a photo for its wallpaper, and the food app's pages have many."""
    phone, sizes = SimPhone("usb"), []
    solver = Solver(start_task("coffee", phone))

    def model(body: Body) -> Reply:
        sizes.append(len(json.dumps(body)) / 1000)
        return solver(body)

    run_command(phone, model)
    mean, largest = statistics.mean(sizes), max(sizes)
    print(f"requests: {mean:.0f} kB on average, {largest:.0f} kB at most (target {REQUEST_KB})")
    return largest < REQUEST_KB


def watch_memory() -> bool:
    if sys.platform != "linux":
        print("memory: measured on Linux only")
        return True
    phone = SimPhone("instant")
    phone.open(phone.food.package)
    phone.food.search("coffee")
    rounds = ([Type(text=f"coffee {number}"), UP, DOWN] for number in itertools.count())
    steps = itertools.islice(itertools.chain.from_iterable(rounds), LONG_RUN)
    arrivals = run_command(phone, saying(steps))
    sizes = {step: arrivals[step].resident_mb for step in range(100, LONG_RUN + 1, 100)}
    peak, growth = arrivals[-1].peak_mb, sizes[LONG_RUN] - sizes[100]
    print("memory:", ", ".join(f"{size:.0f} MB at step {step}" for step, size in sizes.items()))
    print(f"  peak {peak:.0f} MB (target {PEAK_MB}), growth {growth:.0f} MB (target {GROWTH_MB})")
    return peak < PEAK_MB and growth < GROWTH_MB


def main() -> None:
    parts = {
        "help": time_help,
        "start": time_start,
        "request": weigh_request,
        "memory": watch_memory,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    results = [parts[part]() for part in given.parts]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
