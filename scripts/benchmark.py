"""How long a step takes outside the model, beside Open-AutoGLM's commands and sleeps.

    python scripts/benchmark.py                   # usb, no-stream and wifi, on the built-in phone
    python scripts/benchmark.py --real-adb        # the same behind the real adb server
    python scripts/benchmark.py usb old           # some of those, or an old phone
    python scripts/benchmark.py --serial SERIAL   # a real phone; it only browses Settings

Both sides talk to the same scripted endpoint, which holds the stopwatch: a step runs from the end
of one reply to the arrival of the next request. The endpoint and the built-in phone have a process
of their own. Each ratio must hold as measured, and again with the time that each request would take
on an uplink. The exit code is 1 if any target is missed.
"""

import argparse
import base64
import io
import itertools
import json
import math
import multiprocessing
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import openai
from adbutils import adb_path
from PIL import Image

from phone_agent.actions import Action, Finish, Launch, Press, Swipe, Tap, Type
from phone_agent.adb.adb_keyboard import ADB_KEYBOARD
from phone_agent.adb.phone import Phone
from phone_agent.adb.touch import pixel
from phone_agent.agent import Agent
from phone_agent.config.settings import Settings, load_settings
from phone_agent.model.dialects import DIALECTS
from phone_agent.records import Decided, Intent, Looked, Record, Result
from phone_agent.sandbox import Adbd, Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint, image_of

THINKING = 2.5
UPLINK = 20e6 / 8  # bytes a second
MOST_CAPTURES = 2  # in any step, with the stream
UP, DOWN = Swipe(start=(500, 700), end=(500, 400)), Swipe(start=(500, 400), end=(500, 700))
BROWSING = [Launch(app="com.android.settings"), UP, DOWN, Press(key="home")] * 2 + [Finish()]


class Part(NamedTuple):
    """A kind of phone, and the share of Open-AutoGLM's time that a step may take on it."""

    profile: str | None
    """None for a real phone."""
    target: float | None = None
    stream: bool = True


PARTS = {
    "usb": Part("usb", 0.33),
    "no-stream": Part("usb", 0.50, stream=False),
    "wifi": Part("wifi", 0.45),
    "old": Part("old"),
}


@dataclass(frozen=True)
class Trial:
    part: Part
    real_adb: bool
    thinking: float = 0


@dataclass
class Measured:
    steps: list[float]
    sizes: list[int]
    """The bytes of the request that ends each step."""
    captures: list[int]
    """How often `screencap` ran between two requests."""
    unsettled: int
    passed: bool
    parts: Counter[str] = field(default_factory=Counter)

    @property
    def mean(self) -> float:
        return statistics.mean(self.steps)

    @property
    def with_uplink(self) -> float:
        return self.mean + statistics.mean(self.sizes) / UPLINK


@contextmanager
def behind_real_adb(phone: SimPhone) -> Iterator[int]:
    """The port of an adb server of our own, which looks for no other phone."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    off = dict.fromkeys(("ADB_MDNS", "ADB_EMU", "ADB_USB", "ADB_LOCAL_TRANSPORT_MAX_PORT"), "0")
    with tempfile.TemporaryDirectory() as home, Adbd(phone) as daemon:

        def adb(*arguments: str) -> None:
            command, env = [adb_path(), "-P", str(port), *arguments], {"HOME": home, **off}
            subprocess.run(command, env=os.environ | env, capture_output=True, check=True)

        try:
            adb("connect", daemon.address)
            yield port
        finally:
            adb("kill-server")


def serve(trial: Trial, pipe: Connection) -> None:
    """The far end: the model, and the built-in phone. The baseline needs ADB Keyboard."""
    phone = SimPhone(trial.part.profile or "instant", adb_keyboard="installed")
    phone.enabled_imes.append(ADB_KEYBOARD)
    if not trial.part.stream:
        phone.change(lacks=("screenrecord",))
    task = start_task("coffee", phone)
    script, solver, solving = iter(BROWSING), Solver(task), bool(trial.part.profile)
    arrived, answered, taken = [], [], []

    def reply(body: dict[str, Any]) -> Any:
        arrived.append(time.monotonic())
        taken.append(sum(command[0] == "screencap" for command in phone.commands))
        time.sleep(trial.thinking)
        answer = solver(body) if solving else next(script)
        answered.append(time.monotonic())
        return answer

    with ExitStack() as stack:
        keep = stack.enter_context
        port = keep(behind_real_adb(phone)) if trial.real_adb else keep(Sandbox(phone)).port
        endpoint = keep(Endpoint(reply))
        pipe.send((port, endpoint.url))
        pipe.recv()
    images = filter(None, map(image_of, endpoint.requests))
    steps = [then - since for since, then in zip(answered, arrived[1:], strict=False)]
    sizes = [len(json.dumps(body)) for body in endpoint.requests[1:]]
    captures = [after - before for before, after in itertools.pairwise(taken)]
    unsettled = sum(map(phone.was_unsettled, images)) if solving else 0
    pipe.send((steps, sizes, captures, unsettled, not solving or task.passed("")))


def measure(trial: Trial, run: Callable[[Settings], Counter[str]], **flags: Any) -> Measured:
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("spawn")
    context.Process(target=serve, args=(trial, theirs), daemon=True).start()
    port, url = ours.recv()
    if trial.part.profile:
        flags |= {"adb_host": "127.0.0.1", "adb_port": port, "device_id": ""}
    try:
        with tempfile.TemporaryDirectory() as home:
            parts = run(load_settings(home=home, base_url=url, model="autoglm-phone-9b", **flags))
    finally:
        ours.send("done")
        found = ours.recv()  # by then its adb server has ended
    return Measured(*found, parts)


def run_ours(settings: Settings) -> Counter[str]:
    """The whole product: the loop, its guards, the journal and the model client."""
    parts, marks = Counter[str](), {}

    def note(record: Record) -> None:
        marks[type(record)] = record.at
        if isinstance(record, Looked) and Result in marks:
            parts["settle"] += record.seconds
        elif isinstance(record, Intent):
            parts["gate"] += record.at - marks[Decided]
        elif isinstance(record, Result) and record.ok:
            parts["act"] += record.at - marks[Intent]

    outcome = Agent(settings, listeners=[note]).execute("Add a Sea Salt Coffee to the cart")
    if not outcome.ok:
        sys.exit(outcome.message)
    return parts


class Baseline:
    """Open-AutoGLM's step. It is spared the start of an adb process for each command."""

    def __init__(self, settings: Settings) -> None:
        self.phone, self.parts = Phone.find(settings), Counter[str]()
        self.client = openai.OpenAI(base_url=settings.base_url, api_key="none")

    def run(self) -> Counter[str]:
        with ExitStack() as stack:
            stack.callback(self.phone.link.shell, "rm -f /sdcard/tmp.png")
            image = self.capture()
            self.parts.clear()
            while not isinstance(action := self.decide(image), Finish):
                self.act(action, image.size)
                image = self.capture()
        return self.parts

    def capture(self) -> Image.Image:
        with self.timing("capture"):
            self.phone.link.shell("screencap -p /sdcard/tmp.png")
            png = self.phone.link.device.sync.read_bytes("/sdcard/tmp.png")
            self.phone.link.shell("dumpsys window")
        return Image.open(io.BytesIO(png))

    def decide(self, image: Image.Image) -> Action:
        image.save(png := io.BytesIO(), "PNG")
        url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        content: Any = [{"type": "image_url", "image_url": {"url": url}}]
        stream = self.client.chat.completions.create(
            model="autoglm-phone-9b", messages=[{"role": "user", "content": content}], stream=True
        )
        reply = "".join(c.choices[0].delta.content or "" for c in stream if c.choices)
        return DIALECTS["autoglm"].read(reply, image.size).actions[0]

    def act(self, action: Action, size: tuple[int, int]) -> None:
        match action:
            case Launch():
                package = self.phone.package_of(action.app)
                self.do(f"monkey -p {package} -c android.intent.category.LAUNCHER 1")
            case Tap():
                self.do("input tap {} {}".format(*pixel(action.point, size)))
            case Swipe():
                start, end = pixel(action.start, size), pixel(action.end, size)
                length = min(max(round(math.dist(start, end) ** 2 / 1000), 1000), 2000)
                self.do("input swipe {} {} {} {} {}".format(*start, *end, length))
            case Press():
                self.do(f"input keyevent KEYCODE_{action.key.upper()}")
            case Type():
                own = self.phone.keyboard.adb.active()
                typing = "am broadcast -a ADB_INPUT_B64 --es msg"
                self.do(f"ime set {ADB_KEYBOARD}", f"{typing} ''")
                self.do("am broadcast -a ADB_CLEAR_TEXT")
                self.do(f"{typing} {base64.b64encode(action.text.encode()).decode()}")
                self.do(f"ime set {own}")
            case _:
                self.do()

    def do(self, *commands: str) -> None:
        with self.timing("act"):
            for command in commands:
                self.phone.link.shell(command)
        with self.timing("sleep"):
            time.sleep(1)

    @contextmanager
    def timing(self, part: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.parts[part] += time.monotonic() - began


def run_baseline(settings: Settings) -> Counter[str]:
    return Baseline(settings).run()


def show(name: str, results: list[Measured]) -> Measured:
    """Print the median run, and give it."""
    middle = sorted(results, key=lambda result: result.mean)[len(results) // 2]
    parts = {part: total / len(middle.steps) for part, total in middle.parts.items()}
    parts["encode and send"] = middle.mean - sum(parts.values())
    print(
        f"  {name:13} {middle.mean:.2f} s a step, {middle.with_uplink:.2f} s with the uplink",
        f"runs: {' '.join(f'{result.mean:.2f}' for result in results)}",
        f"steps: {' '.join(f'{seconds:.2f}' for seconds in middle.steps)}",
        ", ".join(f"{part} {seconds:.2f}" for part, seconds in parts.items()),
        sep=f"\n{'':16}",
    )
    return middle


def compare(part: Part, baselines: list[Measured], results: list[Measured]) -> bool:
    """Print each target with what was measured. Every run must meet them all."""
    baseline = show("Open-AutoGLM", baselines)
    show("phone-agent", results)
    captures = [count for result in results for count in result.captures]
    figures: list[tuple[str, float, float | None]] = [
        ("worst ratio", max(one.mean for one in results) / baseline.mean, part.target),
        (
            "with the uplink",
            max(one.with_uplink for one in results) / baseline.with_uplink,
            part.target,
        ),
    ]
    if part.profile:
        figures += [
            ("captures a step", statistics.mean(captures), None),
            ("most in one step", max(captures), MOST_CAPTURES if part.stream else None),
            ("unsettled frames", sum(one.unsettled for one in results), 0),
            ("extra calls", max(len(one.steps) for one in results) - len(baseline.steps), 0),
            ("failed runs", sum(not one.passed for one in results), 0),
        ]
    for name, figure, target in figures:
        verdict = "" if target is None else f"target {target:g}" + " MISSED" * (figure > target)
        print(f"  {name:17} {figure:<6.3g} {verdict}".rstrip(), flush=True)
    return all(target is None or figure <= target for _, figure, target in figures)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=[name for name in PARTS if PARTS[name].target])
    parser.add_argument("--serial")
    parser.add_argument("--real-adb", action="store_true")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--thinking", type=float, default=THINKING, metavar="SECONDS")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}")
    if given.runs < 1 or given.thinking < 0:
        parser.error("--runs is 1 or more, and --thinking is 0 or more")
    parts = {given.serial: Part(None)} if given.serial else {n: PARTS[n] for n in given.parts}

    def repeat(trial: Trial, run: Callable[[Settings], Counter[str]]) -> list[Measured]:
        return [measure(trial, run, device_id=given.serial) for _ in range(given.runs)]

    good, baselines = True, dict[str | None, list[Measured]]()
    for name, part in parts.items():
        print(f"\n{name}", flush=True)
        if part.profile not in baselines:  # it has no use for the stream
            baselines[part.profile] = repeat(Trial(part, given.real_adb), run_baseline)
        results = repeat(Trial(part, given.real_adb, given.thinking), run_ours)
        good &= compare(part, baselines[part.profile], results)
    sys.exit(not good)


if __name__ == "__main__":
    main()
