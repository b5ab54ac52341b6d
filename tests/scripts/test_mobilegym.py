"""The test bed's own parts. MobileGym is not ours to ship, so a small page stands in for it."""

import asyncio
import base64
import io
import json
import subprocess
import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from gym.action_lists import Edit, load_all
from gym.browser import Episode, check_address
from gym.command import Attempt, attempt
from gym.phone import GymPhone
from gym.repeats import FirstRun, JoiningStandIn
from gym.results import Results
from PIL import Image

from phone_agent import load_settings
from phone_agent.actions import Finish, Launch, Tap, Type
from phone_agent.adb.phone import Phone
from phone_agent.core.errors import BadInput, Unavailable
from tests.support import ROOT

NOTES = {"id": "jot", "package": "org.example.jot", "label": "随手记"}


class OneFieldPage:
    """Answers the calls that the phone makes of MobileGym's page."""

    def __init__(self):
        self.app, self.text, self.taps = False, "old", []

    def call(self, function, *arguments):
        if "launchApp" in function:
            self.app = arguments[0]
        elif "__SIM_INPUT__.tap" in function:
            self.taps.append(arguments)
        elif "__SIM_INPUT__.type" in function:
            self.text = arguments[0] if arguments[1] else self.text + arguments[0]
        elif "activeElement" in function:
            return {"key": 1, "text": self.text, "password": False, "multiline": False}
        return self.app if "activeAppId" in function else True

    def capture(self):
        image = Image.new("RGB", (720, 1600), "white")
        image.paste("navy", (100, 300, 600, 700 + 200 * len(self.taps)))
        image.save(file := io.BytesIO(), "PNG")
        return base64.b64encode(file.getvalue()).decode()

    painted = capture


@pytest.fixture
def page(bare_rig):
    bare_rig.attach(GymPhone(page := OneFieldPage(), [NOTES], scale=2, adb_keyboard=False))
    return page


@pytest.mark.parametrize("text", ["tea 100%s", "海盐咖啡"])
def test_the_page_is_a_phone_like_any_other(page, text):
    with Phone.find(load_settings()) as phone:
        for action in Launch(app="随手记"), Tap(point=(500, 250)), Type(text=text):
            phone.act(action)
        assert phone.look().app == "随手记"
    assert (page.taps, page.text) == ([(180, 200)], text)


def test_the_page_has_a_frame_stream_that_earns_trust(page):
    with Phone.find(load_settings()) as phone:
        phone.look()
        watcher = phone.screens.watcher
        assert watcher.stream.first(30) and watcher.trusted()
        phone.act(Tap(point=(500, 250)))
        assert phone.look().changed
        assert watcher.stream.followed and not watcher.stream.fault


def test_an_app_that_was_open_already_is_named_by_its_label(page):
    page.app = "jot"
    assert Phone.find(load_settings()).look().app == "随手记"


@pytest.mark.parametrize(
    ("script", "faults", "result"),
    [
        ("print('Result: Done')", [], "passed"),
        ("print('Result: Done')", ["no note"], "false success"),
        ("print('Result: Max steps reached')", ["no note"], "failed"),
        ("print('Result: Model error: 500')", [], "false failure"),
        ("import time; time.sleep(60)", ["no note"], "failed"),
    ],
)
def test_another_program_is_judged_by_the_phone(bare_rig, page, tmp_path, script, faults, result):
    async def judge(answer):
        return faults

    bare_rig.phone.commands += [["screencap"], ["input", "tap", "1", "1"]]
    episode, command = Episode("", {}, bare_rig.box, judge), [sys.executable, "-c", script]
    limit = 0.1 if "sleep" in script else 60
    done = asyncio.run(attempt("notes.New", episode, command, tmp_path, limit))
    assert (done.result, done.steps, done.cost) == (result, 1, None)
    assert (done.captures, done.streams) == (1, 0)


def test_a_command_that_cannot_start_gets_no_score(bare_rig, page, tmp_path):
    episode, command = Episode("", {}, bare_rig.box, None), [sys.executable, "-c", "1 / 0"]
    with pytest.raises(Unavailable, match="ZeroDivisionError"):
        asyncio.run(attempt("notes.New", episode, command, tmp_path, 60))


def test_an_interrupted_list_goes_on_where_it_stopped(tmp_path):
    begun = []

    async def work(task):
        begun.append(task)
        if begun == ["a", "b"]:
            raise Unavailable("The model is down.")
        yield Attempt(task=task, claimed=True, faults=[task] * (task == "c"), **figures)

    def run(method):
        results = Results.open(tmp_path, method)
        asyncio.run(results.complete(["a", "b", "c"], work, 1, tmp_path))
        return json.loads(results.model_dump_json())["totals"]["all"]

    figures = {"message": "", "steps": 2, "seconds": 1.5, "cost": 0.25}
    with pytest.raises(Unavailable):
        run({"seed": 0})
    total = run({"seed": 0})
    assert begun == ["a", "b", "b", "c"]
    assert [total[key] for key in ("passed", "false_successes", "steps", "cost")] == [2, 1, 6, 0.75]
    with pytest.raises(BadInput, match="another way"):
        run({"seed": 1})


def test_only_plain_files_on_loopback_are_used(tmp_path, resources):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    server = resources.enter_context(HTTPServer(("127.0.0.1", 0), handler))
    Thread(target=server.serve_forever, args=[0.02]).start()
    resources.callback(server.shutdown)
    address = f"127.0.0.1:{server.server_port}"
    assert check_address(address) == f"http://{address}"
    (tmp_path / "index.html").write_text('<script type="module" src="/@vite/client"></script>')
    with pytest.raises(BadInput, match="development server"):
        check_address(address)
    with pytest.raises(BadInput, match="loopback"):
        check_address("gym.invalid:4173")


def test_an_edit_changes_a_row_or_adds_a_copy_above():
    rows = [{"id": 1, "on": True}, {"id": 2, "on": True}]
    edit = Edit(path="clock.alarms", where={"id": 2}, to={"on": False})
    changed, state = {"id": 2, "on": False}, {"clock": {"alarms": rows}}
    assert edit.patch(state) == {"clock": {"alarms": [rows[0], changed]}}
    added = edit.model_copy(update={"add": True}).patch(state)
    assert added == {"clock": {"alarms": [changed, *rows]}}


def test_the_stored_action_lists_open_and_are_saved_as_they_were(tmp_path):
    stored = load_all(ROOT / "scripts" / "gym" / "actions")
    for one in stored.values():
        one.save(tmp_path)
    assert load_all(tmp_path) == stored
    assert {one.actions[-1].kind for one in stored.values()} == {"finish"}


@pytest.mark.slow
@pytest.mark.parametrize("script", ["relay", "mobilegym"])
def test_help_is_help(script, tmp_path):
    command = [sys.executable, ROOT / "scripts" / f"{script}.py", "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout[:6].lower(), [*tmp_path.iterdir()]) == (0, "usage:", [])


def test_a_stand_in_that_joins_late_types_no_text_again():
    stored = load_all(ROOT / "scripts/gym/actions")["alipay.SendMessageToContact"]
    pictures = [Image.new("RGB", (180, 400), (20 * at,) * 3) for at in range(len(stored.actions))]
    pictures[-1], pictures[-2] = pictures[-2], pictures[-1]
    pictures[6].save(file := io.BytesIO(), "PNG")  # the chat, before anything was typed
    image = {"image_url": {"url": f"data:,{base64.b64encode(file.getvalue()).decode()}"}}

    def reply(history):
        request = {"tools": [], "messages": [{"content": [{"text": history}, image]}]}
        return JoiningStandIn(stored, FirstRun(pictures), {"发票抬头是XX公司": "明天见"})(request)

    assert reply("None") == stored.actions[6]
    assert isinstance(done := reply("8. type(text=明天见)"), Finish) and done.success
