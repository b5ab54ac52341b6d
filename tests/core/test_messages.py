"""Texts in two languages: `tr`, and the Chinese in `messages/`."""

import ast
import copy
import json
import pickle
import re
from string import Formatter
from typing import Annotated, Literal

import pytest
from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError
from typer.main import get_command

from phone_agent import load_settings
from phone_agent.actions import Action
from phone_agent.cli.app import app
from phone_agent.cli.in_chinese import commands_in
from phone_agent.config.files import device_data, read_toml
from phone_agent.core.errors import BadInput
from phone_agent.core.outcome import Outcome
from phone_agent.guards.secrets import Secrets
from phone_agent.language import catalogue, edited, in_lang, joined, listed, relayed, sentences, tr
from phone_agent.records import Notice
from phone_agent.runs.journal import Journal
from phone_agent.runs.store import StoredRun
from tests.support import ENGLISH, ROOT

PACKAGE = ROOT / "phone_agent"
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
}
TABLES = {path.stem: read_toml(path) for path in ROOT.glob("messages/*.toml")}
RELAYED = TABLES.pop("relayed")


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def written(node):
    """The templates that an argument of `tr` can be. It must be written out."""
    if isinstance(node, ast.IfExp):
        return written(node.body) + written(node.orelse)
    assert isinstance(node, ast.Constant), ast.unparse(node)
    return [node.value]


CALLS = [
    (file, template, {keyword.arg for keyword in node.keywords})
    for file, tree in SOURCES.items()
    for node in ast.walk(tree)
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "tr"
    for template in written(node.args[0])
]
CALLS += [
    (path.name, template, {None})
    for path in PACKAGE.glob("runs/templates/*.html")
    for template in re.findall(r'\btr\("(.*?)"', path.read_text("utf-8"))
]
HELPS = [
    text
    for command in commands_in(get_command(app))
    for text in (command.help, command.epilog, *(flag.help for flag in command.params))
    if text
]
NOT_FOR_USERS = (
    "sandbox/",  # Android's own words, and an app's
    "mcp/",  # a model reads these
    "compat/",  # Open-AutoGLM's scripts compare these
)
STAYS_ENGLISH = (
    *("Enter your task: ", "Task completed"),  # Open-AutoGLM's scripts look for these
    # Python's and pytest's own manner
    *("module X has no", "X: a tag of", "Give either --phone", "Several phones need the xdist"),
    # Memory's format: its pages' titles and marks, and its commits
    *("Unfinished run X", "Proposed for X", "(not stored)"),
    *("Dream of X", "Accept a prompt improvement", "Add an entry to X"),
    # What Android and adb say
    *("No activities found", "Successfully paired", "Night mode: "),
    # The API's description, for programmers
    *("The request is refused.", "A phone, a service or the disk"),
    # No sentences
    *("X bytes before the picture", "shell:", "not found|"),  # in `doctor --report`
    *("Xteardown X.", "Xime set X", "ignore:Module already"),
)
GLOSSARY = {
    "部手机": "台手机",
    "接管": "人工接手|请人?接手",  # a person takes the phone over; a model that does so 接手
    "纠正": "更正",
    "追问": "后续任务",
    "点击": "触摸|触控",
    "整理记忆": "记忆整理|做梦",
    "忘记": "忘掉",
    "运行的 id": "运行的?编号",
    "目录": "文件夹",
    "重放": "回放",
    "输出": "打印",
    "选项": "命令行参数",
    "定时任务": "计划任务|日程",
    "内置手机": "沙[盒箱]",
    "控件树": "UI ?树|界面树",
}
"""The word that the messages use for a thing, and a pattern of those that they do not."""


def both(text):
    return in_lang(text, "en"), in_lang(text, "cn")


def test_each_template_has_its_chinese():
    assert [(file, template) for file, template, _ in CALLS if template not in catalogue()] == []


def test_each_entry_is_used():
    used = {template for _, template, _ in CALLS} | set(HELPS)
    assert catalogue().keys() - used == set()


def test_all_help_has_its_chinese():
    assert [text for text in HELPS if text not in catalogue() and relayed(text).cn == text] == []


def loose_texts(node):
    """The strings in a source that neither `tr` makes, nor a docstring or a pattern holds."""
    match node:
        case (
            ast.Expr(value=ast.Constant())
            | ast.keyword(arg="help" | "epilog" | "description")
            | ast.Assert()
        ):
            return
        case ast.Call(func=ast.Name(id="tr") | ast.Attribute(value=ast.Name(id="re"))):
            inner = [*node.args[1:], *node.keywords]
        case ast.Constant(value=str(text)):
            yield text
            return
        case ast.JoinedStr():
            yield "".join(it.value if isinstance(it, ast.Constant) else "X" for it in node.values)
            return
        case _:
            inner = ast.iter_child_nodes(node)
    for child in inner:
        yield from loose_texts(child)


def test_no_sentence_is_left_in_english_alone():
    loose = {
        (file, text)
        for file, tree in SOURCES.items()
        if not file.startswith(NOT_FOR_USERS)
        for text in loose_texts(tree)
        if ENGLISH.search(text) and not text.startswith(STAYS_ENGLISH)
        if text not in RELAYED and text not in HELPS
    }
    assert sorted(loose) == []


def test_each_template_is_given_its_values():
    short = [call for call in CALLS if None not in call[2] and blanks(call[1]) - call[2]]
    assert short == []


def test_the_chinese_is_chinese_and_has_the_same_named_blanks():
    for english, chinese in catalogue().items():
        assert re.search("[一-鿿，。：；、“（]", chinese), english
        assert blanks(chinese) == blanks(english), english
        assert all(name.isidentifier() for name in blanks(english)), english


@pytest.mark.parametrize(("word", "others"), GLOSSARY.items())
def test_each_thing_has_one_chinese_word(word, others):
    page = json.loads((PACKAGE / "server/static/texts/cn.json").read_text("utf-8"))
    texts = [*catalogue().values(), *RELAYED.values(), *page.values()]
    assert any(word in text for text in texts)
    released = TABLES["compat"].values()
    assert [text for text in texts if re.search(others, text) and text not in released] == []


def test_no_template_has_two_translations():
    entries = {entry for table in TABLES.values() for entry in table.items()}
    assert entries - catalogue().items() == set()


def test_no_relayed_template_is_hidden_by_an_earlier_one():
    for template, chinese in RELAYED.items():
        values = dict.fromkeys(blanks(template), "7")
        english = template.format(**values)
        assert both(relayed(english)) == (english, chinese.format(**values))


def sentences_in(data):
    if isinstance(data, str):
        return [data] if data.endswith(".") and " " in data else []
    parts = data.values() if isinstance(data, dict) else data if isinstance(data, list) else []
    return [sentence for part in parts for sentence in sentences_in(part)]


@pytest.mark.parametrize("name", ["quirks", "maestro"])
def test_each_sentence_of_a_data_file_has_its_chinese(name):
    sentences = sentences_in(device_data(name))
    assert sentences
    assert [text for text in sentences if relayed(text).cn == text] == []


def test_what_the_system_says_is_relayed_with_its_values(tmp_path):
    with pytest.raises(OSError) as caught:
        (path := tmp_path / "{why}").read_text()
    assert both(relayed(caught.value)) == (str(caught.value), f"文件或目录不存在：{str(path)!r}")
    taken = OSError(98, "Address already in use (while attempting to bind on address ('::1', 80))")
    assert relayed(taken).cn == "地址已被占用"
    assert both(relayed("Something new")) == ("Something new", "Something new")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (int, "{oops"),
        (AwareDatetime, '"soon"'),
        (AwareDatetime, '"2027-01-31T09:00"'),
        (Literal[1], "2"),
        (list[int], "1"),
        (Annotated[list[int], Field(min_length=1)], "[]"),
        (Annotated[str, Field(max_length=1)], '"ab"'),
        (Annotated[str, Field(pattern="a")], '"b"'),
        (Notice, "[]"),
        (Notice, "{}"),
        (Action, '{"kind": "飞"}'),
    ],
)
def test_what_pydantic_says_of_a_bad_file_is_relayed(kind, text):
    with pytest.raises(ValidationError) as caught:
        TypeAdapter(kind).validate_json(text)
    assert not re.search("[A-Za-z]", relayed(caught.value.errors()[0]["msg"]).cn)


def test_a_value_stays_text():
    asked = tr("In {app}: {do}?", app="{do}", do="{0.real}")
    assert both(asked) == ("In {do}: {0.real}?", "在{do}中{0.real}？")
    assert both(tr("In {app}: {do}?", app="A", do="pay"))[1] == "在A中pay？"


def test_a_template_with_no_chinese_stays_english():
    assert both(tr("No {such} text", such=1)) == ("No 1 text", "No 1 text")


def test_the_chinese_comes_along():
    pay = tr("pay")
    assert both(BadInput(pay)) == ("pay", "付款")
    assert both(tr("tap {what}", what=BadInput(pay))) == ("tap pay", "点击付款")
    assert both("<" + pay + ">") == ("<pay>", "<付款>")
    assert both(joined("/", [pay, "x"])) == ("pay/x", "付款/x")
    assert both(listed([pay, "x"])) == ("pay, x", "付款、x")
    assert both(sentences(pay, pay)) == ("pay pay", "付款付款")
    assert both(edited(pay, lambda text: text[:1])) == ("p", "付")
    assert both(copy.deepcopy(pay)) == both(pickle.loads(pickle.dumps(pay))) == ("pay", "付款")


def test_a_program_gets_the_english():
    outcome = Outcome.of(BadInput(tr("pay")))
    assert both(outcome.message) == ("pay", "付款")
    assert type(outcome.model_dump()["message"]) is str
    assert '"message":"pay"' in outcome.model_dump_json()


def test_the_journal_keeps_both_languages_and_a_secret_in_neither(monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_PIN", "804913")
    journal = Journal(settings := load_settings())
    journal(Secrets(settings).scrub(Notice(text=tr("tap {what}", what="804913"))))
    journal.close()
    [notice] = StoredRun(journal.folder).records
    assert both(notice.text) == ("tap {{secret:PIN}}", "点击{{secret:PIN}}")


@pytest.mark.parametrize("name", ["cn", "zh", "ZH", "zh-CN", "zh_CN.UTF-8", " zh-Hans "])
def test_zh_means_cn(name):
    assert load_settings(lang=name).lang == "cn"
