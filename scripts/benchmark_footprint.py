"""What the installed command costs the computer: its start, its reading, requests and memory.

    python scripts/benchmark_footprint.py              # every part
    python scripts/benchmark_footprint.py help start   # some of: help start gate task memory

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
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from phone_agent.actions import Finish, Press, Swipe, Tap, Type
from phone_agent.guards.consent.assessment import judge
from phone_agent.perception import ocr
from phone_agent.perception.view import ScreenView
from phone_agent.sandbox import PROFILES, Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Body, Endpoint, Reply, Slow

HELP_SECONDS, START_SECONDS = 0.4, 2
GATE_SHARE = 0.5  # of the time for all the text of a screen
REQUEST_KB = 600
THINKING = 2.5  # seconds, in which the gate reads the whole screen ahead
PEAK_MB, GROWTH_MB, LONG_RUN = 400, 15, 500
COMMAND = shutil.which("phone-agent", path=sysconfig.get_path("scripts")) or "phone-agent"


class Arrival(NamedTuple):
    """The command as it was when one of its requests arrived."""

    seconds: float
    """Since its process was started."""
    resident_mb: float
    peak_mb: float
    request_kb: float


def run_command(
    phone: SimPhone, model: Callable[[Body], Reply], stream: bool = True
) -> list[Arrival]:
    arrivals = []

    def reply(body: Body) -> Reply:
        seconds = time.monotonic() - began
        sizes = memory(process, "VmRSS"), memory(process, "VmHWM"), len(json.dumps(body)) / 1000
        arrivals.append(Arrival(seconds, *sizes))
        endpoint.requests.clear()
        return model(body)

    with Sandbox(phone) as box, Endpoint(reply) as endpoint, tempfile.TemporaryDirectory() as home:
        clean = {name: value for name, value in os.environ.items() if "PHONE_AGENT_" not in name}
        environment = clean | box.env | {"PHONE_AGENT_HOME": home}
        environment["PHONE_AGENT_SCREEN_STREAM"] = str(stream)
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


def busy_screen() -> Image.Image:
    """A bill of 60 pieces of text, and a button that pays it."""
    pen = ImageDraw.Draw(image := Image.new("RGB", (1080, 2400), "white"))
    for row in range(20):
        name = f"Green tea, harvest {row + 1}" if row else "Total"
        for x, text in (40, name), (600, f"{row * 37 + 5} in stock"), (900, f"${row + 12}.50"):
            pen.text((x, 260 + row * 95), text, "black", font_size=40)
    pen.rounded_rectangle((54, 2190, 1026, 2330), 20, "#1a73e8")
    pen.text((540, 2260), "Pay", "white", anchor="mm", font_size=48)
    return image


def time_gate() -> bool:
    """With nothing read ahead, as after a model that answers at once."""

    def afresh(work: Callable[[ScreenView], object]) -> float:
        ocr.load().forget()
        began = time.monotonic()
        work(ScreenView(image))
        return time.monotonic() - began

    def tap(point: tuple[int, int], is_risky: bool) -> Callable[[ScreenView], None]:
        def work(view: ScreenView) -> None:
            if bool(judge(view, Tap(point=point)).risk) != is_risky:
                sys.exit(f"The gate misjudged the tap at {point}.")

        return work

    image = busy_screen()
    whole, harmless, paying = (
        statistics.median(afresh(work) for _ in range(3))
        for work in (ScreenView.lines, tap((200, 475), False), tap((500, 942), True))
    )
    print(f"gate: all the text of a busy screen {whole:.2f} s, a payment {paying:.2f} s")
    print(f"  a harmless tap {harmless:.2f} s: {harmless / whole:.2f} of all (target {GATE_SHARE})")
    return harmless / whole < GATE_SHARE


def weigh_task(stream: bool) -> bool:
    """The home screen has a photo for its wallpaper, and the food app's pages have many."""
    solver = Solver(task := start_task("coffee", phone := SimPhone("usb")))
    arrivals = run_command(phone, lambda body: Slow(solver(body), THINKING), stream)
    if not task.passed():
        sys.exit("The coffee task failed.")
    sizes, peak = [each.request_kb for each in arrivals], arrivals[-1].peak_mb
    mean, largest = statistics.mean(sizes), max(sizes)
    print(
        f"task: requests of {mean:.0f} kB on average, {largest:.0f} at most (target {REQUEST_KB})"
    )
    print(f"  peak {peak:.0f} MB (target {PEAK_MB}), stream: {streamed(phone)}")
    return largest < REQUEST_KB and peak < PEAK_MB


def streamed(phone: SimPhone) -> str:
    """The size last asked for. A busy computer gets the small one, which takes less memory."""
    return str(["none", *re.findall(r"screenrecord .*--size (\S+)", "\n".join(phone.lines))][-1])


def browsing() -> Iterator[Reply]:
    """Search, scroll, open an item and come back, for ever. No two searches look the same."""
    for number in itertools.count():
        yield from (Tap(point=(400, 65)), Type(text=f"coffee {number}"), Press(key="enter"))
        yield Swipe(start=(500, 700), end=(500, 400))
        yield Swipe(start=(500, 400), end=(500, 700))
        yield Slow(Tap(point=(400, 280)), THINKING if number % 5 == 0 else 0)
        yield Press(key="back")


def watch_memory() -> bool:
    """The phone has a real one's pixels, but not its delays, which would only take time."""
    if sys.platform != "linux":
        print("memory: measured on Linux only")
        return True
    phone = SimPhone("instant", size=PROFILES["usb"].size, density=PROFILES["usb"].density)
    phone.open(phone.food.package)
    phone.food.search("coffee")
    arrivals = run_command(phone, saying(itertools.islice(browsing(), LONG_RUN)))
    if int(phone.food.query.removeprefix("coffee") or 0) < LONG_RUN // 7 - 1:
        sys.exit("The searches did not reach the phone.")
    part, resident = LONG_RUN // 5, [each.resident_mb for each in arrivals]
    sizes = [statistics.median(resident[at : at + part]) for at in range(0, LONG_RUN, part)]
    peak, growth = arrivals[-1].peak_mb, sizes[-1] - sizes[1]
    largest = max(each.request_kb for each in arrivals)
    print(
        f"memory: {', '.join(f'{size:.0f}' for size in sizes)} MB, the median of each {part} steps"
    )
    print(f"  growth from the second to the last {growth:.0f} MB (target {GROWTH_MB})")
    print(f"  peak {peak:.0f} MB (target {PEAK_MB}), stream: {streamed(phone)}")
    print(f"  requests of {largest:.0f} kB at most (target {REQUEST_KB})")
    return peak < PEAK_MB and growth < GROWTH_MB and largest < REQUEST_KB


def main() -> None:
    parts = {
        "help": time_help,
        "start": time_start,
        "gate": time_gate,
        "task": lambda: weigh_task(stream=True) & weigh_task(stream=False),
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
