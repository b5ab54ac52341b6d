"""With a Chinese `lang`, a user reads no English sentence, and a program gets what it got."""

import html
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.main import get_command

from phone_agent import Agent, Callbacks, load_settings
from phone_agent.actions import Finish, Launch, Press, Tap
from phone_agent.cli.app import app
from phone_agent.cli.in_chinese import commands_in, run_in_chinese
from phone_agent.config.lang import chosen_lang
from phone_agent.config.text import width
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Outcome
from phone_agent.language import in_lang
from phone_agent.runs.report import write_report
from phone_agent.sandbox import SimPhone
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.output import speak
from tests.support import ENGLISH, run_cli

BAD_FLOW = """
steps:
  - tpa: 好
  - swipe: {direction: 斜}
  - see: {text: 好, timeout: 慢}
  - tap: {text: 好, index: 一}
"""


@pytest.fixture
def chinese(rig):
    rig.set(lang="zh")
    return rig


def assert_chinese(text):
    assert re.search("[一-鿿]", text), text
    assert not ENGLISH.search(text), (ENGLISH.search(text), text)


def words_of(page):
    body = re.sub(r"<(style|script).*?</\1>", "", page.read_text("utf-8"), flags=re.DOTALL)
    return html.unescape(re.sub(r"<[^>]*>", "\n", body))


def paths(command, path=()):
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from paths(inner, (*path, name))


def test_every_help_is_chinese_and_fits_the_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    group = get_command(app)
    for path in paths(group):
        assert run_in_chinese(group, [*path, "--help"]) == 0
        assert_chinese(shown := capsys.readouterr().out)
        assert shown.startswith("用法：") and "）。[默认" not in shown
        assert max(map(width, shown.splitlines())) <= 80


def test_every_command_takes_lang():
    commands = [one for one in commands_in(get_command(app)) if not hasattr(one, "commands")]
    assert [one.name for one in commands if "lang" not in [flag.name for flag in one.params]] == []


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("replay", "缺少参数 'FLOW'"),
        ("runs --jsno", "是不是想用 --json"),
        ("runs --last", "需要一个值"),
        ("runs --last 0", "不能小于 1"),
        ("runs --last x", "必须是整数"),
        ("runs --json=1", "不接受值"),
        ("runs x", "多出了参数"),
        ("run x --max-time soon", "必须是数字"),
        ("eval --stand-in x", "可选：'solver', 'done'"),
        ("memory ad", "是不是想用 'add'"),
        ("memory", "命令："),
    ],
)
def test_a_usage_error_is_chinese(capsys, line, said):
    assert run_in_chinese(get_command(app), line.split()) == 2
    assert_chinese(shown := capsys.readouterr().err)
    assert said in shown


@pytest.mark.parametrize(
    "text",
    [
        "max_steps = 0",
        "max_stpes = 3",
        "confirm = 'x'",
        "quiet = 'x'",
        "serve_url = 'x'",
        "model = glm",
        "model = 'a'\nmodel = 'b'",
        'system_prompt = "C:\\Users\\me"',
        "[prices]\nx = 1",
        "[app_aliases]\nmax_steps = 3",
    ],
)
def test_a_bad_setting_is_told_in_chinese_and_raised_in_english(home, text):
    (home / "config.toml").write_text(text, "utf-8")
    with pytest.raises(BadInput) as caught:
        load_settings()
    assert_chinese(in_lang(caught.value, "cn"))
    assert str(caught.value).replace(str(home), "").isascii()


def test_the_flag_wins_over_the_variable_and_that_over_the_file(home, monkeypatch):
    assert chosen_lang() == load_settings().lang == "cn"
    (home / "config.toml").write_text('\ufeffLang = "EN"\r\nmax_steps = "bad"', "utf-8")
    assert chosen_lang() == chosen_lang("fr") == "en"
    monkeypatch.setenv("PHONE_AGENT_LANG", "zh_CN")
    assert (chosen_lang(), chosen_lang("en")) == ("cn", "en")


@pytest.mark.slow
def test_help_follows_the_setting_and_is_chinese_by_default():
    assert run_cli("-h", env={"PHONE_AGENT_LANG": ""}).stdout.startswith("用法：")
    assert run_cli("runs", "--lang=zh", "-h").stdout.startswith("用法：")
    english = run_cli("--lang", "en", "-h", env={"PHONE_AGENT_LANG": "cn"}).stdout
    assert english.startswith("Usage: phone-agent [OPTIONS] COMMAND")
    assert run_cli("--sandbox", "-h").stdout.startswith("Usage: phone-agent run")


@pytest.mark.slow
def test_a_refused_run_is_chinese_on_stderr_and_in_its_report_and_english_in_json(chinese, home):
    chinese.model([Press(key="back"), Launch(app="不存在"), Tap(point=(500, 20), warning="小心")])
    done = run_cli("买咖啡", "--json")
    assert_chinese(done.stderr)
    assert "未完成：没有得到确认，所以没有执行：在桌面中点击" in done.stderr
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"]) == (5, "needs_person")
    assert result["message"].startswith("Not done, because nobody said yes: In ")
    assert result["sent"][0] == "1. Press 'back'"
    folder = home / "runs" / result["run"]
    assert_chinese(words_of(write_report(folder)))
    assert "nobody said yes" in words_of(write_report(folder, lang="en"))


@pytest.mark.slow
def test_a_success_keeps_open_autoglms_result_line(chinese):
    chinese.model([Finish(message="好了")])
    done = run_cli("看一眼")
    assert done.stdout == "Result: 好了\n"
    assert_chinese(done.stderr)


@pytest.mark.slow
def test_doctor_is_chinese_and_its_json_is_english(chinese):
    chinese.attach(SimPhone("xiaomi"))
    chinese.model([Tap(point=(1, 1))] * 2)
    assert_chinese(shown := run_cli("doctor").stdout)
    assert "USB 调试（安全设置）" in shown
    found = {it["check"]: it for it in json.loads(run_cli("doctor", "--json").stdout)}
    assert found["touch"]["status"] == "fail"
    assert found["touch"]["detail"].startswith("The phone refuses touches from adb.")


@pytest.mark.slow
def test_check_is_chinese_and_its_json_is_english(chinese, tmp_path):
    (tmp_path / "a.flow.yaml").write_text(BAD_FLOW, "utf-8")
    (tmp_path / "b.flow.yaml").write_text("steps:\n  - tap: 好: 的", "utf-8")
    (tmp_path / "c.yaml").write_text("appId: a.b\n---\n- runScript: a.js\n- tapOm: 好", "utf-8")
    assert_chinese(run_cli("check", ".", cwd=tmp_path).stdout)
    [first, *_] = json.loads(run_cli("check", ".", "--json", cwd=tmp_path).stdout)
    assert "unknown step `tpa`. Did you mean `tap`?" in first["errors"][0]


@pytest.mark.slow
def test_a_suite_and_its_index_are_chinese(chinese, tmp_path):
    (tmp_path / "a.flow.yaml").write_text("steps:\n  - press: home", "utf-8")
    (tmp_path / "b.flow.yaml").write_text("steps:\n  - see: 没有\n    timeout: 0", "utf-8")
    done = run_cli("test", ".", "--reports", "out", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout.endswith("失败 1 个、通过 1 个\n")
    assert_chinese(done.stdout + done.stderr)
    assert_chinese(words_of(tmp_path / "out/index.html"))


@pytest.mark.parametrize(
    ("message", "lang", "line"),
    [
        ("任务失败：已售罄", "cn", "未完成：已售罄"),
        ("Task failed: 已售罄", "cn", "未完成：已售罄"),
        ("Task failed: sold out", "en", "Not done: sold out"),
        ("Task failed:", "en", "Not done: The model gave up."),
        ("Not done, because nobody said yes: x", "en", "Not done: nobody said yes: x"),
        ("The task is not finished: it ran out.", "en", "Not done: it ran out."),
        ("It says 'task failed: no'", "en", "Not done: It says 'task failed: no'"),
    ],
)
def test_a_failure_is_called_one_once_and_json_keeps_its_words(capsys, message, lang, line):
    speak(lang)
    try:
        show_outcome(Outcome(message=message, status="failed", run="1"), quiet=True, as_json=True)
    finally:
        speak("en")
    shown = capsys.readouterr()
    assert (shown.err, json.loads(shown.out)["message"]) == (line + "\n", message)


def test_runs_in_two_languages_share_a_process(bare_rig):
    phones = {lang: SimPhone("instant") for lang in ("cn", "en")}
    bare_rig.attach(*phones.values())
    bare_rig.model(lambda request: Tap(point=(500, 20)))

    def ask(lang):
        asked = []
        settings = load_settings(
            lang=lang, device_id=phones[lang].serial, confirm="all", memory=False
        )
        outcome = Agent(settings, person=Callbacks(confirm=asked.append)).execute("x")
        return asked[0], outcome.message

    with ThreadPoolExecutor(2) as pool:
        (chinese, message), (english, same) = pool.map(ask, ("cn", "en"))
    assert_chinese(chinese)
    assert message == same == f"Not done, because nobody said yes: {english}"
