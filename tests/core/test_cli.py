import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from phone_agent.actions import Finish, Launch, TakeOver, Tap
from phone_agent.core.protocols import Decision
from phone_agent.sandbox.endpoint import text_of
from tests.support import COMMAND, ROOT, environment, run_cli

pytestmark = pytest.mark.slow

OPEN = Decision(action=Launch(app="Settings"), thinking="First the app.")


def test_the_demo_orders_and_replays():
    done = run_cli("demo", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["replay"]["status"]) == (0, "done", "done")
    assert (result["usage"]["calls"], result["replay"]["usage"]["calls"]) == (8, 0)
    assert "scripted stand-in" in done.stderr


def test_progress_goes_to_stderr_and_the_result_to_stdout(rig):
    rig.model([OPEN, 'finish(message="It is [bold]open\x1b[2J")', "YES"])
    done = run_cli("Open settings")
    assert (done.returncode, done.stdout) == (0, "Result: It is [bold]open[2J\n")
    assert "First the app.\n  1 Launch 'Settings'" in done.stderr
    assert "Done: 2 steps" in done.stderr
    assert "\x1b" not in done.stderr


def test_quiet_json_through_main_py(rig):
    rig.model([Finish(message="好了")])
    command = [sys.executable, ROOT / "main.py", "-q", "--json", "--lang", "cn", "打开设置"]
    done = subprocess.run(command, capture_output=True, env=environment())
    assert (json.loads(done.stdout)["message"], done.stderr) == ("好了", b"")


def test_a_gbk_console_survives_emoji(rig):
    rig.model(lambda request: Decision(action=Finish(message="咖啡☕"), thinking="😀"))
    gbk = {"env": {"PYTHONIOENCODING": "gbk"}, "encoding": "gbk"}
    assert run_cli("点咖啡", **gbk).stdout == "Result: 咖啡?\n"
    assert json.loads(run_cli("--json", "点咖啡", **gbk).stdout)["message"] == "咖啡☕"


@pytest.mark.parametrize(("answer", "code", "taps"), [("Y\r\n", 0, 1), ("\n", 5, 0), ("", 5, 0)])
def test_a_sensitive_tap_asks_in_the_terminal(rig, answer, code, taps):
    rig.model([Tap(point=(500, 700), warning="It costs 18 yuan"), Finish()])
    done = run_cli("Buy it", input=answer)
    assert (done.returncode, len(rig.phone.touches)) == (code, taps)
    assert "It costs 18 yuan" in done.stderr
    assert bool(done.stdout) == (code == 0)


def test_the_next_line_of_a_shell_loop_does_not_hand_the_phone_back(rig):
    rig.model([TakeOver(message="Log in"), Finish()])
    assert run_cli("First task", input="Second task\n").returncode == 5


def test_with_no_task_it_asks_for_tasks_each_with_a_fresh_history(rig):
    model = rig.model([Finish(message="one"), Finish(message="two")])
    done = run_cli(input="First task\n\nSecond task\nQUIT\nThird task\n")
    assert (done.returncode, done.stdout) == (0, "Result: one\nResult: two\n")
    assert "First task" not in text_of(model.requests[2])


@pytest.mark.skipif(os.name == "nt", reason="a Ctrl-C cannot be sent to one process alone")
def test_no_action_follows_a_ctrl_c(rig):
    def interrupt_and_reply(request):
        process.send_signal(signal.SIGINT)
        return Tap(point=(500, 700))

    rig.model(interrupt_and_reply)
    with subprocess.Popen([*COMMAND, "--json", "Tap"], stdout=subprocess.PIPE) as process:
        assert json.loads(process.communicate()[0])["status"] == "interrupted"
    assert (process.returncode, rig.phone.touches) == (130, [])


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["--device-type", "ios", "Go"], 2, "iOS is not supported"),
        (["--wda-status"], 2, "iOS is not supported"),
        (["docter"], 2, "'doctor'"),
        (["-d", "serial", "runs"], 2, "'runs'"),
        (["help"], 2, "'--help'"),
        (["--max-steps", "0", "Go"], 2, "max_steps"),
        (["--system-prompt", "missing.md", "Go"], 2, "missing.md"),
        (["-d", "127.0.0.1:1", "Go"], 3, "127.0.0.1:1"),
        (["--apikey", "a-wrong-key", "Go"], 3, "key"),
    ],
)
def test_a_bad_start_names_its_cause(rig, arguments, code, cause):
    rig.model([], key="right")
    done = run_cli("--json", *arguments)
    assert (done.returncode, json.loads(done.stdout)["exit_code"]) == (code, code)
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_open_autoglms_chores(rig):
    assert rig.phone.serial in run_cli("--list-devices").stdout
    assert "美团" in run_cli("--list-apps").stdout
    address = rig.phone.link.address.partition(":")[0]
    assert address in run_cli("--enable-tcpip").stdout
    assert f"{address}:5555" in run_cli("-c", address, "--list-devices").stdout
    assert run_cli("--disconnect").returncode == 0
    assert address not in run_cli("--list-devices").stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no full disk to write to")
def test_a_full_disk_behind_stdout_is_exit_3():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "--list-apps", "--lang=en"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (3, b"Error: [Errno 28] No space left on device\n")
