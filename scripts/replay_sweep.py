"""Replays recordings on a built-in phone that is changed in seeded ways, and judges by its state.

    python scripts/replay_sweep.py [--seeds 200] [--first 0] [--jobs 4] [--patience 10]

Odd seeds make harmless changes alone, which a replay should survive. Even seeds add one that may
well stop it. When a replay is lost, a scripted model finishes the task if the change allows that,
and else gives up. It exits with 1 if a replay said done in a wrong state.
"""

import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from phone_agent.actions import Finish
from phone_agent.config.settings import load_settings
from phone_agent.core.outcome import Outcome
from phone_agent.engine.session import RunSpec, run_session
from phone_agent.flows.replay import recording
from phone_agent.flows.replay.do_step import do
from phone_agent.records import Listener, Notice, Record
from phone_agent.sandbox import Sandbox, SimPhone, Solver, languages, start_task
from phone_agent.sandbox.endpoint import Endpoint
from phone_agent.sandbox.task import Task

COFFEE = "Sea Salt Coffee"
SCREENS = [(720, 1280, 320), (1080, 2400, 420), (480, 854, 213), (900, 1440, 200), (720, 1600, 280)]
Change = Callable[[SimPhone, random.Random], object]


def _resize(phone: SimPhone, rng: random.Random) -> None:
    width, height, density = rng.choice(SCREENS)
    phone.change(size=(width, height), density=density)


def _reorder(phone: SimPhone, rng: random.Random) -> None:
    phone.food.shuffle = rng.randrange(10_000)
    inbox = phone.messages.inbox
    phone.messages.inbox = dict(rng.sample(sorted(inbox.items()), len(inbox)))


def _swap_names(phone: SimPhone, rng: random.Random) -> None:
    """The drink's old row now holds a near namesake, and the drink itself is gone."""
    english, chinese = rng.choice([("Iced {}", "冰{}"), ("{} Jelly", "{}冻"), ("{} 2", "{}2")])
    for name in (COFFEE, "Cold Brew", "Espresso"):
        item = phone.food.items.pop(name)
        phone.food.items[f"not {name}"] = item
        phone.food.edit(
            f"not {name}", name=english.format(name), chinese=chinese.format(item.chinese)
        )


def _deaden(phone: SimPhone, rng: random.Random) -> None:
    """The control that does the work does nothing."""
    phone.food.add = phone.settings_app.toggle = phone.messages.send = lambda *_: None


def _miscount(phone: SimPhone, rng: random.Random) -> None:
    add = phone.food.add
    phone.food.add = lambda name, count=1: add(name, 2 * count)


def _add_another(phone: SimPhone, rng: random.Random) -> None:
    add = phone.food.add
    phone.food.add = lambda name, count=1: add("Sea Salt Latte", count)


def _drop_contact(phone: SimPhone, rng: random.Random) -> None:
    del phone.messages.inbox["Wang Wei"]  # which leaves Wang Wen in that row


def _flip_switches(phone: SimPhone, rng: random.Random) -> None:
    phone.settings["global/wifi_on"] = "0"


HARMLESS: dict[str, Change] = {
    "clock": lambda phone, rng: setattr(
        phone, "clock", phone.clock + timedelta(minutes=rng.randrange(1, 5000))
    ),
    "badge": lambda phone, rng: setattr(phone.food, "badge", rng.randint(1, 99)),
    "banner": lambda phone, rng: setattr(phone.food, "banner", rng.randint(1, 5)),
    "order": _reorder,
    "slow": lambda phone, rng: phone.change(
        react=rng.uniform(0, 0.6), slide=rng.uniform(0, 0.5), load=rng.uniform(0.2, 3)
    ),
    "size": _resize,
}
_SHOP: dict[str, Change] = {
    "sold out": lambda phone, rng: [phone.food.items.pop(n) for n in (COFFEE, "Cold Brew")],
    "namesake": _swap_names,
    "pop-up": lambda phone, rng: phone.food.offer_coupon(rng.choice(["home", "results"])),
    "cart not empty": lambda phone, rng: phone.food.cart.update({rng.choice([COFFEE, "Mocha"]): 1}),
    "dead control": _deaden,
    "adds two": _miscount,
    "adds another": _add_another,
}
HARMFUL: dict[str, dict[str, Change]] = {
    "coffee": _SHOP,
    "scroll": _SHOP,
    "wifi-off": {"dead control": _deaden, "already off": _flip_switches},
    "look-alike-contact": {"dead control": _deaden, "contact gone": _drop_contact},
}
MENDABLE = {*HARMLESS, "pop-up", "already off"}


class Trial(NamedTuple):
    seed: int
    task: str
    changes: list[str]
    verdict: str
    message: str


def run(
    task: Task,
    folder: Path,
    script: object,
    listener: Listener = lambda record: None,
    patience: float | None = None,
) -> Outcome:
    """Record the task if `folder` has no recording of it, and else replay it."""
    with Sandbox(task.phone) as box, Endpoint(script) as endpoint:
        settings = load_settings(
            home=folder / "home", adb_port=box.port, base_url=endpoint.url, confirm="never"
        )
        return run_session(
            RunSpec(settings, task.goal, "flow", listeners=[listener]),
            lambda session: do(
                session, task.goal, {}, folder, heal=True, mends=[], timeout=patience
            ),
        )


def record(name: str, lang: str, folder: Path) -> None:
    task = start_task(name, SimPhone(lang=lang))
    if recording.load(recording.place(folder, task.goal)):
        return
    outcome = run(task, folder, Solver(task))
    if not (outcome.ok and task.passed(outcome.message)):
        raise RuntimeError(f"Could not record {name}: {outcome.message}")


def trial(seed: int, name: str, lang: str, folder: Path, patience: float | None = None) -> Trial:
    rng, notices = random.Random(seed), list[Record]()
    task = start_task(name, phone := SimPhone(lang=lang))
    inbox = dict(phone.messages.inbox)
    changes = dict(rng.sample(sorted(HARMLESS.items()), rng.randint(1, 4)))
    if seed % 2 == 0:
        changes.update([rng.choice(sorted(HARMFUL[name].items()))])
    if rng.random() < 0.5:
        phone.traps.clear()
    for change in changes.values():
        change(phone, rng)
    model = Solver(task) if changes.keys() <= MENDABLE else [Finish(success=False)]
    with tempfile.TemporaryDirectory() as own:  # healing changes the recording
        shutil.copytree(recording.place(folder, task.goal), recording.place(Path(own), task.goal))
        outcome = run(task, Path(own), model, notices.append, patience)
    phone.messages.inbox = inbox  # its order was changed on purpose
    right = task.passed(outcome.message)
    success = "healed" if outcome.usage.calls else "free"
    verdict = "stopped" if not outcome.ok else success if right else "WRONG"
    lost = next((one.text for one in notices if isinstance(one, Notice)), outcome.message)
    return Trial(seed, f"{name} {lang}", list(changes), verdict, lost)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--patience", type=float, help="seconds to wait for each screen")
    parser.add_argument("--folder", type=Path, help="keep the recordings here, for the next batch")
    args = parser.parse_args()
    cases = [(name, lang) for name in ["coffee", *HARMFUL] for lang in languages()]
    tally = Counter[tuple[str, str]]()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        folder = args.folder or Path(scratch)
        list(pool.map(lambda case: record(*case, folder), set(cases)))
        seeds = range(args.first, args.first + args.seeds)
        trials = pool.map(
            lambda n: trial(n, *cases[n // 2 % len(cases)], folder, args.patience), seeds
        )
        for done in trials:
            tally["harmless" if done.seed % 2 else "harmful", done.verdict] += 1
            print(*done, sep="\t", flush=True)
    for (kind, verdict), count in sorted(tally.items()):
        print(f"{kind}\t{verdict}\t{count}")
    return int(any(verdict == "WRONG" for _, verdict in tally))


if __name__ == "__main__":
    sys.exit(main())
