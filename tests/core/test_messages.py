"""The tables in `messages/`."""

from string import Formatter

import pytest

from phone_agent.config.files import read_toml
from phone_agent.config.messages import message
from tests.support import ROOT


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("path", sorted(ROOT.glob("messages/*.toml")), ids=lambda path: path.stem)
def test_each_text_is_in_both_languages_with_the_same_named_blanks(path):
    for key, texts in read_toml(path).items():
        assert texts.keys() == {"cn", "en"}, key
        assert blanks(texts["cn"]) == blanks(texts["en"]), key
        assert all(name.isidentifier() for name in blanks(texts["en"])), key


def test_a_value_stays_text():
    assert message("consent.ask", "en", app="{do}", do="{0.real}") == "In {do}: {0.real}?"
    assert message("consent.ask", "cn", app="美团", do="付款") == "在美团中付款？"
