"""What the command loads. scripts/benchmark_footprint.py measures what that costs."""

import re
import subprocess
import sys

import pytest

from phone_agent.actions import Finish, Launch
from tests.support import run_cli

pytestmark = pytest.mark.slow

FOR_OTHER_COMMANDS = {
    *("fastapi", "starlette", "uvicorn", "segno", "apprise", "cronsim", "tzlocal", "mcp"),
    *("prompt_toolkit", "pytest", "dulwich", "jsonschema", "trafilatura", "lxml", "tokenizers"),
    *("rapidocr.main", "uiautomator2.core", "genai_prices", "openai.types.responses"),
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


def test_the_types_of_openai_still_come_when_they_are_asked_for():
    script = (
        "from phone_agent.cli.start_up import put_off_openai_types as put_off; put_off();"
        "import openai; from openai.types import Model; print(Model.__name__, openai.types.Batch)"
    )
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert said.stdout == "Model <class 'openai.types.batch.Batch'>\n", said.stderr
