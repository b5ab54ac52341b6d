"""The prompt's commands, piped tasks, and several phones."""

import json

import pytest

from phone_agent import load_settings
from phone_agent.actions import Ask, Finish, Launch
from phone_agent.memory import Memory
from phone_agent.runs.store import JOURNAL, find_run
from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.endpoint import text_of
from phone_agent.terminal.commands import command_in, slip_in
from tests.support import run_cli


@pytest.mark.parametrize(
    ("lines", "meant"),
    [
        (["help", "/HELP", "？", "帮助。"], ("help", None)),
        (["quit", "Exit", "q", "／ｑｕｉｔ", "退出"], ("quit", None)),
        (["resume", "continue", "继续", "恢复"], ("resume", None)),
        (["resume 0101-3f", "继续　0101-3f"], ("resume", "0101-3f")),
    ],
)
def test_commands_in_both_languages(lines, meant):
    assert {command_in(line) for line in lines} == {meant}


@pytest.mark.parametrize(
    "line",
    [
        *("hlep", "hepl", "qiut", "quti", "exti", "resuem", "resme 0101-3f", "/hep", "/undo it"),
        *("推出", "帮组", "jixu", "y", "runs", "--help", "phone-agent runs", "...", ":q"),
        *("adb devices", 'python main.py "打开美团"'),
    ],
)
def test_a_slip_is_no_task(line):
    assert not command_in(line) and slip_in(line, ["runs"])


@pytest.mark.parametrize(
    "line",
    [
        "help me order",
        "resume the video",
        "quit the game",
        "继续播放",
        "退出登录",
        "退款",
        "好",
        "2",
    ],
)
def test_a_task_that_begins_like_a_command_is_a_task(line):
    assert not command_in(line) and not slip_in(line, ["runs"])


@pytest.mark.slow
def test_continue_follows_up_on_the_last_run_and_on_no_other(quick, home):
    model = quick.model([Finish(message="It is 18"), Finish()])
    assert run_cli("--continue", "Buy it").returncode == 2
    quick.agent().execute("Price of a mocha?")
    assert run_cli("--continue", "Buy it").returncode == 0
    assert "It is 18" in text_of(model.requests[-1])
    (find_run(home).folder / JOURNAL).write_bytes(b"\0" * 300)  # as a power cut leaves it
    requests, refused = len(model.requests), run_cli("--continue", "Cancel it")
    assert refused.returncode == 2 and "cannot be read" in refused.stderr
    assert len(model.requests) == requests


def test_a_journal_that_cannot_be_read_hides_no_other_run(quick, home):
    quick.model([Finish()])
    run = quick.agent().execute("Go").run
    (home / "runs" / "other" / JOURNAL).mkdir(parents=True)
    assert find_run(home).id == run


@pytest.mark.slow
def test_each_phone_that_is_named_does_the_task(quick):
    phones = [SimPhone("instant", lang="en") for _ in range(2)]
    quick.attach(*phones)

    def reply(request):
        turns = sum(message["role"] == "assistant" for message in request["messages"])
        return [Launch(app="Settings"), Ask(question="Size?"), Finish()][turns]

    quick.model(reply)
    serials = [phones[0].serial, "absent", phones[1].serial, phones[0].serial]
    flags = [word for serial in serials for word in ("-d", serial)]
    done = run_cli(*flags, "--json", "Open Settings", input="Large\nSmall\n")
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(one["device_id"], one["exit_code"]) for one in outcomes] == [
        *zip(serials[:3], [0, 3, 0], strict=True)
    ]
    assert done.returncode == 3 and all(phone.front.name == "Settings" for phone in phones)
    assert f"[{phones[1].serial}] Size?" in done.stderr
    refused = run_cli("resume", *flags)
    assert refused.returncode == 2 and "--device-id once" in refused.stderr


@pytest.mark.slow
def test_a_flow_in_the_sandbox_gets_no_hint_to_resume(quick, home, tmp_path):
    (flow := tmp_path / "a.flow.yaml").write_text("- launch: Settings")
    done = run_cli("replay", flow, "--sandbox", "--memory", "--confirm", "all")
    assert done.returncode == 5 and "resume" not in done.stderr
    assert Memory(load_settings()).handoff() is None and any(home.rglob("daily/*.md"))
