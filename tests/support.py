"""Runs the command as users do: in a process of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "phone_agent"]
_SMALL_WORDS = "the|an?|is|are|was|has|have|not|no|cannot|it|this|of|to|in|on|for|with|and|or|be|by"
ENGLISH = re.compile(
    rf"(?<![^\s(])({_SMALL_WORDS}) [\w`]|\w ({_SMALL_WORDS})(?![^\s.,:])"
    r"|\b[A-Z][a-z]+( [a-zX]+)+[.:?]|^[A-Z][a-z]+ [a-z]+\b",
    re.ASCII | re.MULTILINE,
)
"""What gives away an English sentence."""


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
