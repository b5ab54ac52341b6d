"""Runs the command as users do: in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "phone_agent"]


def environment(env=None):
    """In English, unless the test sets `lang`. An empty one gives the default."""
    return {"PHONE_AGENT_LANG": "en", **os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})}


def run_cli(*args, env=None, input="", encoding="utf-8", **more):
    return subprocess.run(
        [*COMMAND, *map(str, args)],
        env=environment(env),
        input=input,
        capture_output=True,
        encoding=encoding,
        timeout=240,
        **more,
    )
