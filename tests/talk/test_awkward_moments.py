"""Keys that come at an awkward moment, on a real pseudo-terminal."""

import json
import os
import socket
import threading

import pytest

from phone_agent.actions import Ask, Finish, Launch
from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.endpoint import Chunks, text_of
from tests.talk.conftest import PATIENCE, until
from tests.talk.test_handle import NEVER, at_checkout

if os.name == "nt":
    pytest.skip("Windows has no pseudo-terminal of this kind", allow_module_level=True)

from tests.talk.terminal import COLUMNS, CTRL_C, CTRL_D, Terminal

pytestmark = pytest.mark.slow
PROMPT = "Enter your task:"


def test_words_at_a_request_for_a_yes_are_a_correction(rig):
    pay = at_checkout(rig.phone)
    model = rig.model([pay, Ask(question="Which?"), pay])
    with Terminal() as terminal:
        terminal.wait_at(PROMPT)
        terminal.enter("Pay")
        terminal.wait_at("[y/N]")
        for line, reply in [("ok", "Type y"), ("help", "Ctrl-D"), ("好的", "Type y")]:
            terminal.enter(line)
            terminal.wait_for(reply)
        terminal.enter("等一下，要大杯")
        terminal.wait_at("Your answer:")
        assert "要大杯" in text_of(model.requests[1]) and terminal.text.count("Please confirm") == 1
        terminal.enter("退出")
        terminal.wait_at("[y/N]")
        assert "退出" in text_of(model.requests[2])
        terminal.type(CTRL_C)
        terminal.wait_for("Type `resume`")
        terminal.wait_at(PROMPT)
        terminal.type(CTRL_D)
        assert terminal.exit_code() == 0
    assert not rig.phone.payments


@pytest.mark.parametrize("keys", ["算了\r", CTRL_D])
def test_a_no_or_the_end_of_input_refuses(quick, keys):
    quick.model([Launch(app="Settings")])
    with Terminal("--confirm", "all", "Go") as terminal:
        terminal.wait_at("[y/N]")
        terminal.type(keys)
        assert terminal.exit_code() == 5
    assert quick.phone.front.name != "Settings"


def test_a_correction_that_the_end_cuts_in_two_is_not_run_unasked(quick):
    quick.set(dialect="tools")  # its finish has a status, so each reply is one request
    release = threading.Event()
    model = quick.model(lambda _: release.wait(PATIENCE) and Finish(success=True), "tools")
    with Terminal() as terminal:
        terminal.wait_at(PROMPT)
        terminal.paste("Order a latte\rand a cake")
        terminal.enter("")
        until(lambda: model.requests)
        assert "Order a latte\nand a cake" in text_of(model.requests[0])
        terminal.type("no ")
        terminal.wait_at("» no")
        release.set()
        terminal.wait_at(f"{PROMPT} no")
        terminal.enter("ice")
        terminal.wait_for("The task ended before")
        terminal.wait_at(f"{PROMPT} no ice")
        assert len(model.requests) == 1
        terminal.enter("")
        terminal.wait_for("Result:")
        terminal.wait_at(PROMPT)
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 0
    assert "The new task: no ice" in text_of(model.requests[1])


def test_the_foot_shows_the_newest_thought_and_ctrl_c_works_after_ctrl_d(quick, resources):
    released = threading.Event()

    def thinking():
        yield {"choices": [{"delta": {"content": "".join(f"第{n}步" for n in range(COLUMNS))}}]}
        released.wait(PATIENCE)

    model = quick.model([NEVER, Chunks(thinking())])
    resources.callback(released.set)
    with Terminal("Go") as terminal:
        until(lambda: model.requests)
        terminal.type('phone-agent "The next task"\r/undo\r/sdcard/Download is the folder\r')
        terminal.wait_for(f"第{COLUMNS - 1}步")
        told = text_of(model.requests[1])
        assert "/sdcard" in told and "next task" not in told and "undo" not in told
        terminal.type(CTRL_D)
        until(lambda: "The task goes on" in terminal.text and terminal.child.getecho())
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 130


def test_ctrl_c_does_not_wait_for_an_adb_server_that_is_silent(quick, resources, monkeypatch):
    silent = resources.enter_context(socket.create_server(("127.0.0.1", 0)))
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(silent.getsockname()[1]))
    silent.settimeout(PATIENCE)
    with Terminal("Go") as terminal, silent.accept()[0]:
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 130  # its own deadline would give 3
        assert "Stopping..." in terminal.text


def test_a_line_stops_a_replay(quick, tmp_path):
    (flow := tmp_path / "a.flow.yaml").write_text("- {see: Bananas, timeout: 100}")
    with Terminal("replay", flow) as terminal:
        terminal.wait_for("Bananas")
        terminal.enter("No, apples")
        assert terminal.exit_code() == 5 and "cannot follow a correction" in terminal.text


def test_a_conversation_with_two_phones(quick):
    phones = [SimPhone("instant", lang="en") for _ in range(2)]
    quick.attach(*phones)
    quick.set(dialect="tools", memory=False)

    def reply(request):
        told = text_of(request)
        size = next((size for size in ("Venti", "Grande") if size in told), None)
        if "no ice" not in told:
            return NEVER
        return Finish(message=size, success=True) if size else Ask(question="Size?")

    model = quick.model(reply, "tools")
    with Terminal("-d", phones[0].serial, "-d", phones[1].serial, "--json") as terminal:
        terminal.wait_at(PROMPT)
        terminal.enter("Order a latte")
        until(lambda: len(model.requests) == 2)
        terminal.type(CTRL_C)
        terminal.wait_for("Type `resume`")
        terminal.enter("resume")
        until(lambda: len(model.requests) == 4)
        terminal.enter("no ice")
        for size in "Venti", "Grande":
            terminal.wait_at("Your answer:")
            terminal.enter(size)
            terminal.wait_for(f"Your answer: {size}")
        terminal.wait_at(PROMPT)
        terminal.enter("The same again")
        until(lambda: terminal.text.count("Done: ") == 4)
        terminal.wait_at(PROMPT)
        terminal.enter("quit")
        assert terminal.exit_code() == 0
    text = terminal.printed
    asked = sorted((phone.serial for phone in phones), key=lambda one: text.index(f"{one}] Size?"))
    outcomes = [json.loads(row) for row in text.splitlines() if row.startswith("{")]
    assert [outcome["exit_code"] for outcome in outcomes] == [130, 130, 0, 0, 0, 0]
    for outcome in outcomes[2:]:  # each phone keeps its own answer, in the follow-up too
        assert outcome["message"] == ["Venti", "Grande"][asked.index(outcome["device_id"])]
