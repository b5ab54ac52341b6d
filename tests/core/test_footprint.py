"""What the command loads. scripts/benchmark_footprint.py measures what that costs."""

import re

import pytest

from phone_agent.actions import Finish, Launch
from tests.support import run_cli

pytestmark = pytest.mark.slow

FOR_OTHER_COMMANDS = {
    *("fastapi", "starlette", "uvicorn", "segno", "apprise", "cronsim", "tzlocal", "mcp"),
    *("prompt_toolkit", "pytest", "dulwich", "jsonschema", "trafilatura", "lxml", "tokenizers"),
    *("rapidocr.main", "uiautomator2.core", "genai_prices"),
    *(f"phone_agent.{name}" for name in ("server", "mcp", "planning", "sandbox", "compat.agent")),
}
FOR_A_RUN = {"pydantic", "openai", "httpx2", "PIL", "numpy", "cv2", "onnxruntime", "adbutils"}
FOR_A_RUN |= {"rich", "jinja2", "ruamel.yaml", "phone_agent.engine", "phone_agent.routes"}


def loaded_by(*args):
    done = run_cli(*args, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"(?m)import time:.*\| +(\S+)$", done.stderr))


def test_help_loads_nothing_heavy():
    loaded = loaded_by("--help")
    assert "typer" in loaded
    assert not loaded & (FOR_A_RUN | FOR_OTHER_COMMANDS)


def test_a_plain_run_loads_nothing_that_is_for_another_command(rig):
    rig.model([Launch(app="Settings"), Finish(message="Done")])
    loaded = loaded_by("Open settings")
    assert {"openai", "onnxruntime"} <= loaded
    assert not loaded & FOR_OTHER_COMMANDS
