import os
import random
import shutil
import subprocess
import sys
import unicodedata
from datetime import date

import pytest
from ruamel.yaml import YAML

from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput
from phone_agent.memory import edit
from phone_agent.memory.dream import dream
from phone_agent.memory.pages import BY_HAND, Entry, one_line
from phone_agent.memory.store import Store
from tests.support import ROOT

MEMORY = "agents/default/MEMORY.md"


def test_any_text_comes_back_from_its_line():
    pieces = [*"ab咖 \n\\<[*`#^(),:-", "**said** ", " (source: memory add)", "---", "\x1b", "1. "]
    chance = random.Random(1)
    for _ in range(500):
        text = one_line("".join(chance.choices(pieces, k=8))) or "x"
        entry = Entry(text, "run-1", date(2026, 1, 2), 0.5, chance.choice(["", "said"]), {"a": "b"})
        assert Entry.parse(str(entry)) == entry


def test_words_added_to_a_line_make_it_the_persons():
    line = str(Entry("Less ice", "run-1", date(2026, 1, 2), 0.5))
    assert Entry.parse(f"{line} in summer") == Entry("Less ice in summer", day=date(2026, 1, 2))
    assert Entry.parse("* Opens at 9 (source: its site)") == Entry("Opens at 9 (source: its site)")


def test_accents_read_the_same_composed_or_not():
    entry = Entry("Café crème", "run-1", date(2026, 1, 2), 0.5)
    assert Entry.parse(unicodedata.normalize("NFD", str(entry))) == entry


def test_a_screen_cannot_plant_an_image_in_a_page():
    assert r"!\[x](http://a) \<img>" in str(Entry("![x](http://a) <img>"))


def test_front_matter_is_valid_yaml_without_wikilinks(settings, pages, root):
    edit.add(settings, "Slow to open", app='[[Odd]]: "app" ../#1')
    ((name, text),) = pages().items()
    assert name.startswith("wiki/odd-app-..-1-")
    front = YAML(typ="safe").load(text.split("---\n")[1])
    assert front == {"format": 1, "app": 'Odd: "app" ../#1', "owner": "default"}
    assert os.name == "nt" or root.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("saved", ["\ufeff{}", "{}", "\ufeff\n{}"])
def test_a_bom_and_crlf_read_the_same(settings, root, recall, saved):
    edit.add(settings, "Close the advert first", app="Meituan")
    edit.add(settings, "咖啡要少冰")
    before = recall("点咖啡", "Meituan")
    for path in root.rglob("*.md"):
        path.write_text(saved.format(path.read_text("utf-8")), "utf-8", newline="\r\n")
    assert recall("点咖啡", "Meituan") == before
    assert "advert" in before and "少冰" in before
    assert dream(settings).diff == ""


def test_what_a_person_writes_is_recalled_and_kept(settings, root, recall, git):
    edit.add(settings, "Coffee with oat milk")
    path = root / MEMORY
    text = (
        path.read_text("utf-8").replace("oat", "soy").replace("format: 1", "format: 1\ntags: [me]")
    )
    path.write_text(f"{text}\n## Mine\n\nNever decaf coffee", "utf-8")
    edited = path.read_text("utf-8")
    edit.add(settings, "Tea without sugar")
    dream(settings)
    assert path.read_text("utf-8").startswith(edited)
    assert "soy" in recall("a coffee") and "decaf" in recall("a coffee")
    assert [e.source for e in Store(settings).read(MEMORY).entries][:2] == [BY_HAND, BY_HAND]
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"---\nformat: 2\n---\n- tea\n", "format 2"),
        (b"---\na: [\n---\n- tea\n", "not valid YAML"),
        ("- 绿茶\n".encode("gbk"), "not UTF-8"),
    ],
)
def test_a_page_that_cannot_be_read_is_named_and_left_alone(settings, root, recall, content, cause):
    edit.add(settings, "Strong tea", profile=True)
    (root / MEMORY).write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        edit.add(settings, "More")
    assert cause in dream(settings).problems[0]
    assert "Strong tea" in recall("tea")
    assert (root / MEMORY).read_bytes() == content


def test_the_first_format_still_opens(root, recall):
    shutil.copytree(ROOT / "tests/formats/memory-1", root)
    notes = recall("Order a coffee", "Meituan")
    assert "less ice" in notes and "Close the coupon" in notes and "oat milk" in notes


@pytest.mark.parametrize("name", ["../up", "a/b", "con", "..", "x" * 99])
def test_an_agent_name_is_never_a_path(name):
    with pytest.raises(BadInput, match="cannot name an agent"):
        Store(load_settings(agent=name))


def test_agents_share_only_the_wiki_and_propose_to_its_owner(settings, recall, pages):
    work = load_settings(agent="Work")
    edit.add(settings, "Coffee with less ice")
    page = edit.add(settings, "Opens with an advert", app="美团").page
    proposed = edit.add(work, "The cart is at the bottom", app="com.sankuai.meituan").page
    assert page == "wiki/com.sankuai.meituan.md" and "cart" not in pages()[page]
    theirs = recall("coffee", "Meituan", agent="work")
    assert "advert" in theirs and "cart" in theirs and "ice" not in theirs
    assert "--agent default" in edit.forget(work, "advert").elsewhere[0]
    dream(work)
    assert "cart" not in recall("coffee", "Meituan")
    dream(settings)
    assert "by: work" in pages()[page] and "advert" in pages()[page] and proposed not in pages()


WRITER = """
import sys
from phone_agent.config.settings import load_settings
from phone_agent.memory import edit
from phone_agent.memory.pages import Entry
from phone_agent.memory.store import Store

me = sys.argv[1]
settings = load_settings(agent=f"agent{int(me) % 2}")
for n in range(3):
    edit.add(settings, f"own-{me}-{n}")
    edit.add(settings, f"wiki-{me}-{n}", app="Notes")
    Store(settings).log(Entry(f"day-{me}-{n}", "run"))
"""


@pytest.mark.slow
def test_eight_writers_lose_nothing(pages, git):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(me)]) for me in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    everything = "".join(pages().values())
    for kind in ("own", "wiki", "day"):
        assert all(everything.count(f"{kind}-{me}-{n} ") == 1 for me in range(8) for n in range(3))
    assert len(git("log", "--oneline").splitlines()) == 48
    git("fsck", "--strict")


@pytest.mark.parametrize("packed", [False, True])
def test_purge_leaves_no_copy(settings, root, git, live, recall, packed):
    live("Remember that I live at Quince Lane")
    gone = edit.add(settings, "Home is Quince Lane 7").entry
    edit.add(settings, "Coffee with less ice")
    assert "Quince" in recall("Quince Lane")
    if packed:
        git("tag", "-a", "mine", "-m", "A tag")
        git("commit", "--allow-empty", "-m", "By a person")
        git("gc")
    first = edit.forget(settings, gone.id)
    assert [hit.entry for hit in first.entries] == [gone] and first.commits == 2 + packed
    assert "Lane 7" in git("log", "-p")
    assert len(edit.forget(settings, "quince lane", purge=True).entries) == 1
    assert "Quince" not in git("cat-file", "--batch-all-objects", "--batch")
    assert not any(b"quince" in p.read_bytes().lower() for p in root.rglob("*") if p.is_file())
    assert git("fsck", "--strict") == git("status", "--porcelain") == ""
    assert "less ice" in git("log", "-p") and "less ice" in recall("coffee")


def test_forgetting_a_word_spares_entries_whose_source_it_is(settings, live):
    run = live("Order rice")
    edit.add(settings, "A dream holiday")
    dream(settings)
    assert [hit.page for hit in edit.forget(settings, "Dream").entries] == [MEMORY]
    assert len(edit.forget(settings, run).entries) == 2


def test_forgetting_much_needs_a_second_word(settings, live, pages):
    for number in range(11):
        live(f"Task {number}")
    before = pages()
    with pytest.raises(BadInput, match="11 entries match"):
        edit.forget(settings, "task")
    assert pages() == before
    assert len(edit.forget(settings, "task", many=True).entries) == 11


@pytest.mark.parametrize(
    "text",
    [
        "Log in with tulip-42-Rain",
        "My password for the bank is tulip-43",
        "支付密码是tulip",
        "PIN tulip7",
        "Use sk-tulip0123456789abcdef",
    ],
)
def test_no_secret_is_added(settings, pages, monkeypatch, text):
    monkeypatch.setenv("PHONE_AGENT_SECRET_PW", "tulip-42-Rain")
    edit.add(settings, text)
    assert "tulip" not in pages()[MEMORY]


@pytest.mark.parametrize(
    "text",
    ["A password is required here", "The password: {{secret:PW}}", "Pin the chat", "13800138000"],
)
def test_talk_of_passwords_is_no_secret(settings, text):
    assert edit.storable(settings, text) == text


def test_a_run_stores_no_credential_that_it_hears(live, pages):
    live(
        "Log in, password hunter22",
        asked=("What is the SMS code?", "83x920"),
        failure="hunter22 83x920?",
    )
    everything = "".join(pages().values())
    assert "Log in" in everything and "hunter22" not in everything and "83x920" not in everything
