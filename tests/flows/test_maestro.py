"""What a file in Maestro's form means, and what is refused."""

import json
from pathlib import Path

import pytest

from phone_agent.core.errors import BadInput
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.testing.finding import check
from phone_agent.flows.testing.suite import choose
from tests.support import run_cli

HEADER = "appId: com.sankuai.meituan\ntimeout: 0\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, commands="- back", header=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(f"{HEADER}{header}---\n{commands}", encoding="utf-8")
    return Path(name)


def run(rig, commands, params=None, header=""):
    return rig.run(f"{HEADER}{header}---\n{commands}", params)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("runScript: a.js", "`runScript` is not supported: it runs JavaScript"),
        ("inputText: ${1 + 1}", "JavaScript is not supported, and `${1 + 1}`"),
        ("launchApp: {clearKeychain: true}", "`clearKeychain` is not supported: it is for iOS"),
        ("tapOn: {css: '#a'}", "`css` is not supported"),
        ("tapOn: {below: {traits: square}}", "`traits` is not supported"),
        ("pressKey: Remote Dpad Center", "`pressKey: Remote Dpad Center` is not supported"),
        ("tapon: OK", "unknown command `tapon`. Did you mean `tapOn`?"),
        ("tapOn: {txt: OK}", "Did you mean `text`?"),
        ("tapOn: {point: '150%, 5%'}", "at most 100%"),
        ("tapOn: {text: A, index: '${I}'}", "a variable in `index`"),
        ("tapOn", "to look for"),
        ("inputText: [a]", "`text` needs a text"),
        ("back: twice", "a map of options"),
        ("pasteText", "no earlier `copyTextFrom`"),
        ("runFlow: none.yaml", "there is no file"),
        ("repeat: {commands: [back]}", "needs `times` or `while`"),
    ],
)
def test_a_refusal_has_its_name_and_line(command, cause):
    (file,) = check([write("a.yaml", f"- back\n- {command}")])
    (error,) = file["errors"]
    assert error.startswith("a.yaml:5: ")
    assert cause in error


def test_a_negative_time_is_the_default():
    path = write("a.yaml", "- scrollUntilVisible: {element: OK, timeout: -200}")
    assert load_flow(path).steps[0].timeout == 20


def test_check_lists_every_error_of_each_file():
    write("suite/good.yaml")
    write(
        "suite/in/bad.yaml", "- travel\n- repeat:\n    times: 2\n    commands:\n    - evalScript: x"
    )
    Path("suite/own.flow.yaml").write_text("- tapp: A\n- see: B\n- press: bak")
    done = run_cli("check", "suite", "none.yaml", "--json")
    files = json.loads(done.stdout)
    assert done.returncode == 2
    assert [(Path(file["path"]).stem, file["ok"]) for file in files] == [
        *[("good", True), ("bad", False), ("own.flow", False), ("none", False)]
    ]
    lines = [[error.split(":")[1] for error in file["errors"]] for file in files[1:3]]
    assert lines == [["4", "8"], ["1", "3"]]


def test_a_file_means_the_same_however_it_was_saved():
    clean = write("a.yaml", "- tapOn: 确定\n- inputText: 007")
    text, saved = clean.read_text("utf-8").replace("\n", "\r\n"), write("w/b.yaml")
    saved.write_bytes(text.encode("utf-8-sig"))
    assert choose([Path("w")], {}, [], []).files == [saved]
    assert load_flow(saved).model_dump() == load_flow(clean).model_dump()
    saved.write_bytes(text.encode("utf-16"))
    with pytest.raises(BadInput, match="not UTF-8"):
        choose([Path("w")], {}, [], [])


def test_a_workspace_chooses_and_orders_its_flows():
    for name in ("w/a", "w/b", "w/deep/er/c", "w/deep/slow", "w/parts/d"):
        write(f"{name}.yaml")
    write("w/ios.yaml", "- clearKeychain", "tags: [ios]\n")
    with pytest.raises(BadInput, match="clearKeychain"):
        choose([Path("w")], {}, [], [])
    assert [file.stem for file in choose([Path("w")], {"X": "1"}, [], ["ios"]).files] == ["a", "b"]
    Path("w/config.yaml").write_text(
        "flows: ['*', 'deep/**', '!**/{slow,late}.yaml']\nexcludeTags: ios\n"
        "executionOrder: {flowsOrder: [c, b], continueOnFailure: false}"
    )
    suite = choose([Path("w")], {}, [], [])
    assert [file.stem for file in suite.files] == ["c", "b", "a"]
    assert suite.stops_at_failure


def test_a_text_is_a_pattern_for_the_whole_text(rig):
    assert run(rig, "- assertVisible: search mei.*\n- assertNotVisible: Search").ok
    assert not run(rig, "- assertVisible: Search").ok
    rig.phone.change(tree="hidden")
    assert run(rig, "- assertVisible: search mei.*\n- assertNotVisible: Search").ok
    assert not run(rig, "- assertNotVisible: .*Meituan").ok


def test_values_come_from_env_and_the_command_line(rig, monkeypatch):
    monkeypatch.setenv("MAESTRO_D", "d")
    monkeypatch.setenv("PHONE_AGENT_SECRET_PIN", "s3cret")
    rig.food.go("search", focus="search")
    header = "env:\n  A: a\n  B: ${B || 'x'}\n  E: ${E || 'e'}\n"
    command = r"- inputText: ${A}${B}${C}${MAESTRO_D}${E}\${F}${PIN}"
    with pytest.raises(BadInput, match="add -e C=VALUE"):
        run(rig, command, {}, header)
    assert run(rig, command, {"A": "1", "B": "b", "C": "c"}, header).ok
    assert rig.food.fields["search"].text == "abcde${F}s3cret"
    assert "s3cret" not in str(rig.records)


def test_input_text_appends_any_text_and_launch_app_restarts(rig):
    rig.food.go("search", focus="search")
    assert run(rig, "- inputText: 100%s\n- inputText: 咖啡").ok
    assert rig.food.fields["search"].text == "100%s咖啡"
    rig.phone.change(pinyin=True)
    assert run(rig, "- inputText: tea").ok
    assert rig.food.fields["search"].text == "100%s咖啡tea"
    assert run(rig, "- launchApp: {stopApp: false}").ok
    assert rig.food.page == "search"
    assert run(rig, "- launchApp").ok
    assert rig.food.page == "home"


def test_the_gate_holds_and_says_how_to_grant(rig):
    rig.at_checkout()
    flow = write("pay.yaml", "- tapOn: Pay now.*")
    refused = rig.agent().replay(flow)
    assert refused.exit_code == 5
    assert not rig.phone.payments
    label = refused.message.partition("add --grant ")[2].strip("'")
    assert rig.agent().replay(load_flow(flow).granting([label])).ok
    assert len(rig.phone.payments) == 1
