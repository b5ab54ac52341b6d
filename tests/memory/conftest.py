import itertools
import shutil
import subprocess
import time
from datetime import timedelta

import pytest
from PIL import Image

from phone_agent import records
from phone_agent.actions import Tap
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import Status
from phone_agent.core.outcome import Outcome, Usage
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import Screen
from phone_agent.memory import Memory

APPS = {"Meituan": "com.sankuai.meituan", "Taobao": "com.taobao.taobao"}


@pytest.fixture
def settings(home):
    return load_settings(lang="en")


@pytest.fixture
def root(home):
    return home / "memory"


@pytest.fixture
def recall(home):
    """The notes for a task, as one text."""

    def recall(task, app=None, **flags):
        screen = app and Screen(Image.new("RGB", (1, 1)), APPS[app], app)
        return "\n".join(Memory(load_settings(lang="en", **flags)).recall(task, screen))

    return recall


@pytest.fixture
def live(home):
    """Gives memory the records of a run of one step."""
    numbers = itertools.count(1)

    def live(task, *, app="Meituan", asked=None, failure=None, days_ago=0, mode="task", **flags):
        run, memory = f"run-{next(numbers)}", Memory(load_settings(lang="en", **flags))
        tap, status = Tap(point=(1, 2)), Status.FAILED if failure else Status.DONE
        outcome = Outcome(message=failure or "Done", status=status, steps=4, usage=Usage(cost=0.02))
        questions = (
            [records.Asked(form="choose", question=asked[0], answer=asked[1])] if asked else []
        )
        for record in (
            records.Started(run=run, task=task, mode=mode),
            records.Looked(app=app, package=APPS[app]),
            *questions,
            records.Decided(step=1, decision=Decision(action=tap)),
            records.Intent(step=1, action=tap),
            records.Result(step=1, ok=True),
            records.Ended(outcome=outcome),
        ):
            record.at = time.time() - timedelta(days_ago).total_seconds()
            memory(record)
        return run

    return live


@pytest.fixture
def pages(root):
    """The text of each page, by its name."""
    return lambda: {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for path in root.rglob("*.md")
    }


@pytest.fixture
def git(root):
    if not shutil.which("git"):
        pytest.skip("the git program is the judge here")

    def git(*args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(
            ["git", *identity, *args],
            cwd=root,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return git
