"""Score an agent on MobileGym's tasks, or test replay on them. See docs/mobilegym.md."""

import asyncio
import os
import shlex
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Annotated

from gym.action_lists import ActionList, load_all
from gym.browser import Gym, Trial, check_address
from gym.checkout import Checkout
from gym.command import Attempt, attempt
from gym.repeats import Repeats
from gym.replays import Replays
from gym.results import Results, err
from typer import Argument, Option, Typer

from phone_agent import Status, Stop, load_settings
from phone_agent.core.errors import BadInput
from phone_agent.runs.store import find_run

OURS = "phone-agent run --json --max-steps 60 -- {task}"
app = Typer(
    help=__doc__, rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False
)

Address = Annotated[str, Argument(help="Where MobileGym's built files are served, on loopback.")]
Folder = Annotated[Path, Argument(help="MobileGym's checkout.")]
Out = Annotated[Path, Option(help="The results' folder. Name it again to go on where it stopped.")]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=32, help="Tasks at a time.")]
Limit = Annotated[float, Option(min=1, help="Seconds after which a command is killed.")]
Scale = Annotated[int, Option(min=1, max=4, help="Pixels to a dp: 2 is 720x1600, 3 is 1080x2400.")]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]


@app.command()
def score(
    address: Address,
    checkout: Folder,
    tasks: Annotated[
        list[str], Argument(help="Tasks, suites such as `clock`, or the split `test`.")
    ],
    out: Out,
    command: Annotated[str, Option(help="The agent. {task} stands for the task's text.")] = OURS,
    seed: Annotated[int, Option(help="Decides the tasks' parameters.")] = 0,
    adb_keyboard: Annotated[
        bool, Option("--adb-keyboard", help="Put ADB Keyboard on the phone, as Open-AutoGLM needs.")
    ] = False,
    answer_sheet: Annotated[
        bool, Option("--answer-sheet", help="Have questions answered in MobileGym's own form app.")
    ] = False,
    jobs: Jobs = 1,
    limit: Limit = 1800,
    scale: Scale = 2,
    json: Json = False,
) -> None:
    """Run a command on each task, and take MobileGym's verdict."""
    if "{task}" not in (words := _split(command)):
        raise BadInput("--command needs {task} as a word of its own.")
    gym = Gym(check_address(address), Checkout(checkout), scale, adb_keyboard, answer_sheet)
    method = {"command": command, "model": load_settings().model, "seed": seed, "scale": scale}
    method |= {"adb_keyboard": adb_keyboard, "answer_sheet": answer_sheet}
    _share_settings(out)

    async def live(task: str) -> AsyncIterator[Attempt]:
        async with gym.episode(Trial(task, seed)) as episode:
            line = [episode.goal if word == "{task}" else word for word in words]
            done = await attempt(task, episode, line, out, limit)
        if done.run and done.result == "passed":
            ActionList.of(task, seed, find_run(out, done.run)).save(out / "actions")
        yield done

    _complete(Results.open(out, method), gym, gym.checkout.choose(tasks), live, jobs, out, json)


@app.command()
def replay(
    address: Address,
    checkout: Folder,
    out: Out,
    tasks: Annotated[list[str] | None, Argument(help="Some of the stored tasks (all).")] = None,
    actions: Annotated[
        Path | None, Option(help="A folder of action lists (scripts/gym/actions).")
    ] = None,
    routes: Annotated[
        bool, Option("--routes", help="Repeat each task by its remembered route, with no flow.")
    ] = False,
    jobs: Jobs = 1,
    limit: Limit = 600,
    scale: Scale = 2,
    json: Json = False,
) -> None:
    """Record each task from its stored actions and replay it, with no model."""
    lists = load_all(actions or Path(__file__).with_name("gym") / "actions")
    gym = Gym(check_address(address), Checkout(checkout), scale)
    chosen = [task for task in gym.checkout.choose(tasks or list(lists)) if task in lists]
    if not chosen:
        raise BadInput(f"None of those tasks has an action list. These do: {', '.join(lists)}.")
    for name in [name for name in os.environ if name.startswith("PHONE_AGENT_")]:
        del os.environ[name]  # no run may reach the user's own models
    trials = (Repeats if routes else Replays)(gym, lists, out, limit)
    results = Results.open(out, {"mode": "routes" if routes else "replay", "scale": scale})
    _complete(results, gym, chosen, trials.of, jobs, out, json)


def _complete(
    results: Results,
    gym: Gym,
    tasks: list[str],
    work: Callable[[str], AsyncIterator[Attempt]],
    jobs: int,
    out: Path,
    as_json: bool,
) -> None:
    lacking = {task: gym.checkout.lacks(task) for task in tasks}
    results.skipped = {task: f"this copy lacks {file}" for task, file in lacking.items() if file}
    results.save(out)
    try:
        asyncio.run(results.complete(tasks, work, jobs, out))
    finally:  # what was paid for is shown, however it ends
        results.show(as_json)


def _share_settings(out: Path) -> None:
    """The runs have a data folder of their own, and the user's settings file."""
    own, link = load_settings().home / "config.toml", out / "config.toml"
    if own.exists() and not os.path.lexists(link):
        out.mkdir(parents=True, exist_ok=True)
        link.symlink_to(own.resolve())


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command) or [""]
    except ValueError as error:
        raise BadInput(f"--command cannot be read: {error}.") from None


if __name__ == "__main__":
    try:
        app()
    except (Stop, OSError) as error:
        err.print(f"Error: {error}")
        sys.exit(getattr(error, "status", Status.UNAVAILABLE).exit_code)
