"""A program written against a release keeps working. Each JSON file here is one: never edit it."""

import json
from pathlib import Path

import pytest

from tests.release import surface

RELEASES = [json.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("*.json")]


def released(part):
    return [pytest.param(*item, id=item[0]) for one in RELEASES for item in one[part].items()]


@pytest.fixture(scope="module")
def commands():
    return surface.commands()


@pytest.mark.parametrize(("name", "then"), released("commands"))
def test_a_command_takes_what_it_took(commands, name, then):
    now = commands[name]
    for flag, takes in then["flags"].items():
        assert now["flags"][flag] in (takes, takes.replace("value", "values")), flag
    assert now["arguments"][: len(then["arguments"])] == then["arguments"]
    assert not any(required for _, required in now["arguments"][len(then["arguments"]) :])


@pytest.mark.parametrize("part", ["settings", "exit_codes"])
def test_settings_and_exit_codes_keep_their_values(part):
    now = getattr(surface, part)()
    for release in RELEASES:
        assert {name: now[name] for name in release[part]} == release[part]


@pytest.mark.parametrize(("name", "then"), released("names"))
def test_a_name_imports_and_takes_its_arguments(name, then):
    now = surface.parameters(surface.find(name))
    by_place = [one.strip("=") for one in then if not one.startswith("*")]
    assert [one.strip("=") for one in now[: len(by_place)]] == by_place
    assert {one.strip("*=") for one in then} <= {one.strip("*=") for one in now}
    required = {one.strip("*") for one in now if not one.endswith("=")}
    assert required <= {one.strip("*") for one in then}
