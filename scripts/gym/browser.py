"""A browser that reaches MobileGym and nothing else, and one task set up in a tab of it."""

import asyncio
import logging
import re
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from gym.checkout import Checkout
from gym.phone import HEIGHT, WIDTH, GymPhone
from phone_agent.core.errors import BadInput, Unavailable
from phone_agent.sandbox import Sandbox

LOOPBACK = ("127.0.0.1", "localhost", "::1")
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_SHIFT_THE_CLOCK = """{
    const Real = Date, shift = %d;
    globalThis.Date = class extends Real {
        constructor(...given) { super(...(given.length ? given : [Real.now() + shift])); }
        static now() { return Real.now() + shift; }
    };
}"""


def check_address(address: str) -> str:
    """The origin of a MobileGym that is safe to use: on loopback, and served as plain files."""
    url = urlsplit(address if "//" in address else f"http://{address}")
    if url.scheme != "http" or url.hostname not in LOOPBACK:
        raise BadInput(f"{address} is not an http address on loopback, such as 127.0.0.1:4173.")
    origin = f"http://{url.netloc}"
    try:
        page = build_opener(ProxyHandler({})).open(origin, timeout=10).read()
    except (OSError, ValueError) as error:
        raise Unavailable(f"No MobileGym answers at {origin}: {error}") from error
    if b"/@vite/client" in page:
        raise BadInput(
            f"{origin} is MobileGym's development server, which has an open proxy. Stop it, and "
            "serve its built files instead."
        )
    return origin


@dataclass(frozen=True)
class Trial:
    """One task, as it is to be set up."""

    task: str
    seed: int
    values: dict[str, Any] = field(default_factory=dict)
    clock: datetime | None = None
    """When the phone is switched on, if not now."""
    change: Callable[[Any], Awaitable[None]] | None = None
    """Alters MobileGym's environment once the task is set up."""


@dataclass(frozen=True)
class Episode:
    """A task that is set up on a phone, and can be judged."""

    goal: str
    values: dict[str, Any]
    box: Sandbox
    faults: Callable[[str], Awaitable[list[str]]]
    """What MobileGym finds wrong with the phone's state and this answer."""


class _Tab:
    """Lets the ADB server's threads use a page that belongs to the event loop."""

    def __init__(self, page: Any, devtools: Any) -> None:
        self._page, self._devtools, self._loop = page, devtools, asyncio.get_running_loop()
        self._capturing = asyncio.Lock()
        self._painted = ""
        devtools.on("Page.screencastFrame", self._keep)

    def call(self, function: str, *arguments: object) -> Any:
        return self._wait(self._page.evaluate(f"given => ({function})(...given)", list(arguments)))

    def capture(self) -> str:
        return str(self._wait(self._capture())["data"])

    def painted(self) -> str:
        """Chrome's screencast sends a frame whenever the page is painted, as Android does."""
        if not self._painted:
            self._painted = self.capture()
            options = {"format": "jpeg", "quality": 90}  # it cannot write PNGs quickly enough
            self._wait(self._devtools.send("Page.startScreencast", options))
        return self._painted

    async def _keep(self, frame: dict[str, Any]) -> None:
        from playwright.async_api import Error

        self._painted = frame["data"]
        with suppress(Error):  # the episode is over
            await self._devtools.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    async def _capture(self) -> Any:
        async with self._capturing:
            options = {"format": "png", "optimizeForSpeed": True}
            return await self._devtools.send("Page.captureScreenshot", options)

    def _wait(self, work: Coroutine[Any, Any, Any]) -> Any:
        from playwright.async_api import Error

        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result()
        except Error as error:
            raise ConnectionAbortedError(str(error)) from error  # the command sees a cut stream


@dataclass
class Gym:
    """A running MobileGym."""

    origin: str
    checkout: Checkout
    scale: int = 2
    adb_keyboard: bool = False
    answer_sheet: bool = False

    @asynccontextmanager
    async def episode(self, trial: Trial) -> AsyncIterator[Episode]:
        """Each has a browser of its own, so that nothing is left of the one before."""
        from bench_env.env.mobile_gym import MobileGymEnv
        from bench_env.runner.base import Controller, Evaluator

        logging.getLogger("bench_env").setLevel(logging.ERROR)
        mode = "grounded" if self.answer_sheet else "text"
        async with self._context(trial.clock) as context:
            env = await MobileGymEnv(url=self.origin, context=context, verbose=False).start()
            task = self.checkout.task(trial.task, trial.seed, trial.values)
            before, values = await Controller.setup(env, task, mode)
            if trial.change:
                await trial.change(env)
                before = await env.get_observation()

            async def faults(answer: str) -> list[str]:
                said, after = SimpleNamespace(agent_answer=answer), await env.get_observation()
                return _faults(await Evaluator(eval_mode=mode).evaluate(task, before, after, said))

            tab = _Tab(env.page, await context.new_cdp_session(env.page))
            phone = GymPhone(tab, self.checkout.apps(), self.scale, self.adb_keyboard)
            with Sandbox(phone) as box:
                yield Episode(task.description, values, box, faults)

    @asynccontextmanager
    async def _context(self, clock: datetime | None) -> AsyncIterator[Any]:
        """No name resolves in it, and each request but those for MobileGym's files is refused."""
        from bench_env.env.mobile_gym import MobileGymEnv
        from playwright.async_api import async_playwright

        if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
            raise Unavailable("No Chromium or Chrome is on the PATH. Install one.")
        unresolved = ", ".join(["MAP * ~NOTFOUND", *(f"EXCLUDE {host}" for host in LOOPBACK)])
        flags = [f"--host-resolver-rules={unresolved}", "--no-proxy-server", "--disable-gpu"]
        flags.append(f"--force-device-scale-factor={self.scale}")  # or a frame has a pixel to a dp
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=program, args=flags)
            device = MobileGymEnv.get_context_args(WIDTH, HEIGHT, self.scale)
            context = await browser.new_context(**device, service_workers="block")
            outside = re.compile(f"^(?!{re.escape(self.origin)}/(?!api/))")
            await context.route(outside, lambda route: route.abort())
            if clock:
                shift = (clock - datetime.now()).total_seconds() * 1000
                await context.add_init_script(_SHIFT_THE_CLOCK % shift)
            yield context


def _faults(verdict: Any) -> list[str]:
    if verdict.passed:
        return []
    missed = [issue for issue in verdict.issues if not issue.get("passed")]
    found = [f"the judge failed: {verdict.judge_error}"] if verdict.judge_error else []
    found += [
        issue.get("reason") or "{}: {!r}, not {!r}".format(*map(issue.get, _CHECK))
        for issue in missed
    ]
    found += [f"{warning.get('field')} was changed too" for warning in verdict.warnings]
    return [text[:300] for text in found] or ["the goal was not reached"]


_CHECK = ("field", "actual", "expected")
