"""How long a step takes outside the model, beside Open-AutoGLM's commands and sleeps.

    python scripts/benchmark.py                   # every part, on the built-in phone
    python scripts/benchmark.py usb wifi          # some of: usb wifi old
    python scripts/benchmark.py --serial SERIAL   # a real phone; it only browses Settings

Both sides talk to the same scripted endpoint, which holds the stopwatch: a step runs from the end
of one reply to the arrival of the next request. The endpoint and the built-in phone have a process
of their own. The exit code is 1 if a target is missed or an unsettled frame was sent.
"""

import argparse
import base64
import io
import math
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

import openai
from PIL import Image

from phone_agent.actions import Action, Finish, Launch, Press, Swipe, Tap, Type
from phone_agent.adb.adb_keyboard import ADB_KEYBOARD
from phone_agent.adb.phone import Phone
from phone_agent.adb.touch import pixel
from phone_agent.agent import Agent
from phone_agent.config.settings import Settings, load_settings
from phone_agent.model.dialects import DIALECTS
from phone_agent.records import Decided, Intent, Looked, Record, Result
from phone_agent.sandbox import Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint, image_of

TARGETS = {"usb": 1 / 3, "wifi": 1 / 2, "old": None}
THINKING = 2.5
UP, DOWN = Swipe(start=(500, 700), end=(500, 400)), Swipe(start=(500, 400), end=(500, 700))
BROWSING = [Launch(app="com.android.settings"), UP, DOWN, Press(key="home")] * 2 + [Finish()]


@dataclass(frozen=True)
class Trial:
    profile: str | None
    """None for a real phone."""
    thinking: float = 0
    changes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Measured:
    steps: list[float]
    unsettled: int | None
    passed: bool
    parts: Counter[str] = field(default_factory=Counter)

    @property
    def mean(self) -> float:
        return statistics.mean(self.steps)


def serve(trial: Trial, pipe: Connection) -> None:
    """The far end: the model, and the built-in phone."""
    phone = SimPhone(trial.profile or "instant", **trial.changes)
    task = start_task("coffee", phone)
    if phone.profile.adb_keyboard:
        phone.enabled_imes.append(ADB_KEYBOARD)  # as Open-AutoGLM needs it
    script, solver, solving = iter(BROWSING), Solver(task), bool(trial.profile)
    arrived, answered = [], []

    def reply(body: dict[str, Any]) -> Any:
        arrived.append(time.monotonic())
        time.sleep(trial.thinking)
        answer = solver(body) if solving else next(script)
        answered.append(time.monotonic())
        return answer

    with Sandbox(phone) as box, Endpoint(reply) as endpoint:
        pipe.send((box.port, phone.serial, endpoint.url))
        pipe.recv()
    images = filter(None, map(image_of, endpoint.requests))
    unsettled = sum(map(phone.was_unsettled, images)) if solving else None
    steps = [then - since for since, then in zip(answered, arrived[1:], strict=False)]
    pipe.send((steps, unsettled, not solving or task.passed("")))


def measure(trial: Trial, run: Any, **flags: Any) -> Measured:
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("spawn")
    context.Process(target=serve, args=(trial, theirs), daemon=True).start()
    port, _, url = ours.recv()
    if trial.profile:
        flags |= {"adb_host": "127.0.0.1", "adb_port": port, "device_id": ""}
    with tempfile.TemporaryDirectory() as home:
        parts = run(load_settings(home=home, base_url=url, model="autoglm-phone-9b", **flags))
    ours.send("done")
    return Measured(*ours.recv(), parts)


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


def compare(profile: str | None, runs: int, **flags: Any) -> bool:
    """Print the baseline and ours beside it, each the median of its runs."""
    keyboard, target = {"adb_keyboard": "installed"}, TARGETS.get(profile or "")
    rows = [
        ("Open-AutoGLM", Trial(profile, 0, keyboard), run_baseline, "never"),
        ("gate off, instant model", Trial(profile, 0, keyboard), run_ours, "never"),
        (f"gate on, {THINKING} s model", Trial(profile, THINKING, keyboard), run_ours, "risky"),
        ("gate off, no ADB Keyboard", Trial(profile), run_ours, "never"),
    ]
    print(f"\n{profile or flags['device_id']}", f"(target {target:.2f})" if target else "")
    good, baseline = True, 0.0
    for name, trial, run, confirm in rows if profile else rows[:3]:
        results = [measure(trial, run, confirm=confirm, **flags) for _ in range(runs)]
        middle = sorted(results, key=lambda result: result.mean)[runs // 2]
        baseline = baseline or middle.mean
        parts = {part: total / len(middle.steps) for part, total in middle.parts.items()}
        parts["encode and send"] = middle.mean - sum(parts.values())
        unsettled = sum(result.unsettled or 0 for result in results)
        print(
            f"  {name:26} {middle.mean:.2f} s a step, ratio {middle.mean / baseline:.2f},",
            f"{unsettled} unsettled" if profile else "",
            f"\n{'':29}{', '.join(f'{part} {seconds:.2f}' for part, seconds in parts.items())}",
            f"\n{'':29}steps: {' '.join(f'{seconds:.2f}' for seconds in middle.steps)}",
        )
        if run is run_ours:
            quick = not target or middle.mean / baseline <= target
            good &= quick and not unsettled and all(result.passed for result in results)
    return good


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(TARGETS))
    parser.add_argument("--serial")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    if given.serial:
        sys.exit(not compare(None, given.runs, device_id=given.serial))
    if unknown := set(given.parts) - set(TARGETS):
        parser.error(f"no part is called {unknown.pop()}")
    results = [compare(part, given.runs) for part in given.parts]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
