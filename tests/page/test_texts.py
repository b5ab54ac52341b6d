"""What can be told of the page without a browser."""

import json
import re
from typing import get_args

from pydantic import TypeAdapter

from phone_agent.actions import Action, Key
from phone_agent.core.errors import Status
from phone_agent.core.outcome import Basis
from phone_agent.sandbox import SimPhone
from phone_agent.server.views import Unfinished
from tests.support import ROOT

STATIC = ROOT / "phone_agent/server/static"
ENGLISH, CHINESE = (
    json.loads((STATIC / f"texts/{lang}.json").read_text(encoding="utf-8")) for lang in ("en", "cn")
)
SCRIPTS = "\n".join(file.read_text(encoding="utf-8") for file in STATIC.glob("js/**/*.js"))


def test_both_languages_have_the_same_texts_with_the_same_blanks():
    def blanks(texts):
        return {key: set(re.findall(r"\{\w+\}", text)) for key, text in texts.items()}

    assert blanks(CHINESE) == blanks(ENGLISH)


def test_each_text_that_a_script_names_is_there_and_none_is_left_over():
    assert set(re.findall(r'\bt\("([\w.]+)"', SCRIPTS)) <= ENGLISH.keys()
    groups = set(re.findall(r'\bnamed\("(\w+)"', SCRIPTS))
    unused = [
        key
        for key in ENGLISH
        if key.partition(".")[0] not in groups and f'"{key.removesuffix(".one")}"' not in SCRIPTS
    ]
    assert unused == []


def test_the_hint_gives_the_built_in_phones_account():
    for word in SimPhone().food.account:
        assert word in ENGLISH["takeover.account"] and word in CHINESE["takeover.account"]


def test_the_page_has_a_word_for_each_action_key_status_and_ground():
    names = {
        "action": TypeAdapter(Action).json_schema()["discriminator"]["mapping"],
        "key": get_args(Key),
        "status": [*(status.value for status in Status), *get_args(Unfinished)],
        "basis": get_args(Basis),
    }
    assert {f"{group}.{name}" for group in names for name in names[group]} - ENGLISH.keys() == set()


def test_no_script_can_turn_text_into_markup_or_code():
    sinks = r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|srcdoc|DOMParser|\beval\("
    assert re.findall(sinks, SCRIPTS) == []
