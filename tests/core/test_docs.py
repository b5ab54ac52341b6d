"""Keeps the manual true. The flows in it are loaded by the tests of flows."""

import re
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from phone_agent import load_settings
from phone_agent.actions import Finish
from phone_agent.cli.app import app, with_defaults
from phone_agent.sandbox.endpoint import text_of
from tests.release import surface
from tests.support import ROOT, environment

pytestmark = pytest.mark.slow

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def examples(find):
    return [
        pytest.param(example, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, example in enumerate(find(page.read_text("utf-8")), 1)
    ]


def blocks(language):
    return lambda text: [code for kind, code in FENCE.findall(text) if kind == language]


def commands(text):
    lines = "\n".join(blocks("sh")(text)).replace("\\\n", " ")
    spans = re.findall(r"`phone-agent ([^`]+)`", FENCE.sub("", text))
    return re.findall(r"^ *(?:uv run )?phone-agent ([^|>&\n]+)", lines, re.MULTILINE) + spans


def anchors(page):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {
        re.sub(r"\]\(.*?\)|[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readmes_list_every_page():
    for readme in ROOT.glob("README*.md"):
        listed = set(re.findall(r"docs/([\w-]+\.md)", readme.read_text("utf-8")))
        assert listed == {page.name for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("line", examples(commands))
def test_commands_and_their_flags_exist(line):
    command = get_command(app)
    words = with_defaults(shlex.split(line, comments=True), command)
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    known = {name for flag in command.params for name in flag.opts + flag.secondary_opts}
    assert {word for word in words if word.startswith("-")} <= {*known, "--help"}


def test_every_command_and_flag_is_in_the_manual():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    commands = surface.commands()
    names = {name.removeprefix("phone-agent ") for name in commands}
    assert {name for name in names if not re.search(rf"(`|phone-agent ){name}\b", text)} == set()
    flags = {flag for command in commands.values() for flag in command["flags"]}
    assert flags - set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text)) == set()


@pytest.mark.parametrize("text", examples(blocks("toml")))
def test_settings_load(home, text):
    (home / "config.toml").write_text(text, "utf-8")
    assert load_settings().model_fields_set > {"home"}


def obliging(request):
    """Plans nothing, finishes at once, and fills in the one schema that the manual has."""
    if "JSON Schema" not in (text := text_of(request)):
        return Finish(message="Done")
    return {"subtasks": []} if '"subtasks"' in text else {"shop": "JD", "price": 300}


@pytest.mark.parametrize("code", examples(blocks("python")))
def test_python_runs(rig, code, tmp_path):
    code = code.replace("http://localhost:8000/v1", rig.model(obliging).url)
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        encoding="utf-8",
        env=environment(),
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert "Status." not in done.stdout.replace("Status.DONE", "")
