"""Runs an agent's command on an episode's phone, and has MobileGym judge what it did."""

import asyncio
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError, computed_field

from gym.browser import Episode
from phone_agent import Outcome, Status
from phone_agent.core.errors import BadInput, Unavailable

YES_TO_ALL = b"y\n" * 500  # so that a bad choice shows in the phone's state
# Open-AutoGLM prints these as results, and exits with 0.
NO_CLAIM = ("Max steps reached", "Model error", "User cancelled", "Task failed")


class Attempt(BaseModel):
    """One run of a command. What only our `--json` tells is None for other commands."""

    task: str
    variant: str = ""
    claimed: bool
    faults: list[str]
    message: str
    steps: int
    seconds: float
    cost: float | None = None
    calls: dict[str, int] | None = None
    run: str | None = None
    captures: int = 0
    streams: int = 0
    """How often `screenrecord` was started: once, if it was trusted to the end."""

    @computed_field
    @property
    def result(self) -> str:
        if self.claimed:
            return "false success" if self.faults else "passed"
        return "failed" if self.faults else "false failure"


async def attempt(
    name: str,
    episode: Episode,
    command: Sequence[str],
    home: Path,
    limit: float,
    secrets: Mapping[str, str] = {},
    memory: bool = False,
) -> Attempt:
    """`home` is our data folder for this run, and `limit` the seconds after which it is killed."""
    phone, began = episode.box.phone, time.monotonic()
    ours = {"PHONE_AGENT_HOME": str(home.resolve()), "PHONE_AGENT_MEMORY": str(memory)}
    ours |= {f"PHONE_AGENT_SECRET_{name}": value for name, value in secrets.items()}
    aimed = {"ANDROID_ADB_SERVER_HOST": "127.0.0.1", "PHONE_AGENT_ADB_HOST": "127.0.0.1"}
    aimed |= {"ANDROID_SERIAL": phone.serial, "PHONE_AGENT_DEVICE_ID": phone.serial}
    aimed |= {"PHONE_AGENT_ADB_PORT": str(episode.box.port), **episode.box.env}
    aimed |= {"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{episode.box.port}"}
    code, output, errors = await _run(command, {**os.environ, **ours, **aimed}, limit)
    seconds = round(time.monotonic() - began, 1)

    if outcome := _outcome(output):
        if outcome.status in (Status.BAD_INPUT, Status.UNAVAILABLE) and not outcome.steps:
            raise Unavailable(f"{name} could not start, and is not scored: {outcome.message}")
        data = outcome.data if isinstance(outcome.data, dict) else {}
        claimed, message = outcome.ok, " ".join(map(str, data.values())) or outcome.message
        calls = {purpose: usage.calls for purpose, usage in outcome.usage_by_purpose.items()}
        told = {"steps": outcome.steps, "cost": outcome.usage.cost, "calls": calls}
        told["run"] = outcome.run
    else:
        if code and not phone.commands:
            raise Unavailable(f"{name} is not scored: the command never used the phone.\n{errors}")
        message = re.split(r"^Result:", output, flags=re.M)[-1].strip()[-2000:] or errors
        claimed = code == 0 and not message.startswith(NO_CLAIM)
        told = {"steps": sum(map(_is_action, phone.commands))}
    programs = Counter(command[0] for command in phone.commands)
    told |= {"captures": programs["screencap"], "streams": programs["screenrecord"]}
    faults = await episode.faults(message)
    return Attempt(
        task=name, claimed=claimed, faults=faults, message=message, seconds=seconds, **told
    )


async def _run(command: Sequence[str], env: dict[str, str], limit: float) -> tuple[int, str, str]:
    if not shutil.which(command[0]):
        raise BadInput(f"There is no command {command[0]!r}.")
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=pipe, env=env | {"PYTHONIOENCODING": "utf-8"}
    )
    try:
        streams = await asyncio.wait_for(process.communicate(YES_TO_ALL), limit)
    except asyncio.TimeoutError:
        streams = f"It was killed after {limit:g} s.".encode(), b""
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    output, errors = (stream.decode(errors="replace") for stream in streams)
    return await process.wait(), output, (errors or output).strip()[-2000:]


def _outcome(output: str) -> Outcome | None:
    with suppress(ValidationError):
        return Outcome.model_validate_json(output) if '"exit_code"' in output else None
    return None


def _is_action(command: list[str]) -> bool:
    """A touch, a key, a launch, or a text that is typed."""
    typed = "ADB_INPUT_B64" in command and command[-1] not in ("", "msg")
    return command[0] in ("input", "monkey") or command[:2] == ["am", "start"] or typed
