import json
import random
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from phone_agent.core.errors import BadInput
from phone_agent.flows.format.flow import Flow, fill, filled, parse_assignments, save_flow
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.format.schema import flow_schema
from phone_agent.flows.format.steps import KINDS
from tests.support import ROOT

LATER = ROOT / "tests" / "flows" / "later_steps.yaml"
SAMPLE = ROOT / "tests/formats/flow-1.yaml"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, name="a.flow.yaml"):
    Path(name).write_bytes(text.encode())
    return load_flow(Path(name))


def fault(text):
    with pytest.raises(BadInput) as caught:
        load(text)
    return str(caught.value)


def test_version_1_opens_with_every_kind_of_step():
    flow = load_flow(SAMPLE)
    assert {step.kind() for step in flow.all_steps + load_flow(LATER).all_steps} == set(KINDS)
    assert flow.params == {"drink": "海盐咖啡", "code": "007"}
    assert flow.steps[4].written() == {
        "long_press": "Coupon",
        "optional": True,
        "timeout": 0.5,
        "when": {"not_see": "Sold out"},
    }
    assert flow.setup[2].permissions.model_extra == {"camera": True, "location": False}


@pytest.mark.parametrize(
    "text",
    ["007", "no", "1.10", "null", "~", "0x1F", "1e3", "2026-01-02", "12:30", "{{secret:PIN}}"],
)
def test_a_value_is_the_text_that_was_written(text):
    flow = load(f"steps:\n  - type: {text}\n")
    assert flow.steps[0].type == text
    save_flow(flow, Path("b.flow.yaml"))
    assert load_flow(Path("b.flow.yaml")).steps[0].type == text


def test_any_text_survives_saving():
    rng = random.Random(6)
    pieces = [*" :#-'\"\\\n\t{}[]&*!|>%@`,?", "咖啡", "😀", "a", "0", "\x1b"]
    written = ["".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(300)]
    written = [text for text in written if "{{" not in text]
    save_flow(Flow.model_validate({"steps": [{"type": text} for text in written]}), Path("b.yaml"))
    assert [step.type for step in load_flow(Path("b.yaml")).steps] == written


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsteps:\r\n\r\n- tap: OK\r\n  optional: true\r\n- press: back\r\n",
        "---\nSteps:\n  - TAP: {Text: ' OK ', optional: yes}\n  - Press: Back\n---\n",
        "app: Maps\n---\n- tap: {text: OK, optional: true}\n- press: back",
        "steps:\n\xa0\xa0-\xa0tap:\xa0OK\n\xa0 \xa0 optional:\xa0true\n  - press: back",
        "# a comment\n- tap:\n    text: OK\n    optional: True\n- press: back",
        "steps:\n  - <<: &maybe {optional: true}\n    tap: OK\n  - press: back\nteardown:\n",
        '{"steps": [{"tap": "OK", "optional": true}, {"press": "back"}]}',
    ],
)
def test_ways_of_writing_read_the_same(text):
    steps = [step.written() for step in load(text).all_steps]
    assert steps == [{"tap": "OK", "optional": True}, {"press": "back"}]


@pytest.mark.parametrize(
    ("step", "line", "cause"),
    [
        ("- tapp: OK", 3, "unknown step `tapp`. Did you mean `tap`?"),
        ("- assertVisible: OK", 3, "Did you mean `see`?"),
        ("- tap: OK\n  timout: 3", 4, "unknown key `timout`. Did you mean `timeout`?"),
        ("- tap:\n    text: OK\n    indx: 1", 5, "Did you mean `index`?"),
        ("- tap: OK\n  when:\n    visible: A", 5, "Did you mean `see`?"),
        ("- tap: {text: OK, index: first}", 3, "`index` needs a whole number"),
        ("- tap: {index: 1}", 3, "give a `text` or an `id`"),
        ("- tap: OK\n  timeout: 5000", 4, "`timeout` is in seconds"),
        ("- tap: OK\n  optional: maybe", 4, "`optional` needs true or false"),
        ("- tap: OK\n  see: Done", 3, "are two steps"),
        ("- tap: OK\n  tap: Next", 4, "`tap` is given twice"),
        ("- tap:", 3, "`tap` needs a text or a map"),
        ("- tap: ' '", 3, "the text is empty"),
        ("- tap：确定", 3, "a plain colon"),
        ("- optional: true", 3, "belong to no step"),
        ("- sleep: 3", 3, "`see` and `not_see` wait"),
        ("- press: bak", 3, "Did you mean `back`?"),
        ("- type: [a]", 3, "`type` needs a text"),
        ("- launch: {clearState: true}", 3, "`clear_state` before it"),
        ("- stop", 3, "names no app"),
        ("- permissions: {app: Maps, camera: perhaps}", 3, "`camera` needs `allow` or `deny`"),
        ("- read: {price: The total}\n- type: '{{prise}}'", 4, "Did you mean `price`?"),
        ("- type: '{{price}}'\n- read: {price: The total}", 3, "no earlier step reads it"),
        ("- tap: OK\n  grant: '{{what}}'", 4, "written out in full"),
        ("- tap: {{drink}} tea", 3, "Put quotes round"),
        ("- see: Total: 18", 3, "Put quotes round"),
        ("- see: 'open\n- tap: OK", 3, "not valid YAML"),
        ("\t- tap: OK", 3, "Use spaces"),
        ("```", 3, "Markdown fence"),
        ("- see: a\x00b", 3, "not valid YAML"),
        ("- type: !!python/object/apply:os.getcwd []", 3, "no YAML tags"),
        ("- &self [*self]", 3, "no anchor &self"),
        ("- include: absent.yaml", 3, "there is no file absent.yaml"),
        ("- include: a.flow.yaml", 3, "cycle: a.flow.yaml -> a.flow.yaml"),
        ("teardwn: []", 3, "Did you mean `teardown`?"),
        ("version: 2\nnovelty: 1", 3, "reads version 1"),
        ("---\n- tap: OK", 4, "Remove the `---`"),
        ("- read: {sum: The sum}\n- type: ${sum}", 4, "write {{sum}} in place of ${sum}"),
    ],
)
def test_a_fault_has_its_file_line_and_cause(step, line, cause):
    message = fault(f"steps:\n- see: Home\n{step}\n")
    assert message.startswith(f"a.flow.yaml:{line}: ")
    assert cause in message


@pytest.mark.parametrize("text", ["", "# nothing\n", "words", "name: x", "steps: []", "steps: 1"])
def test_a_file_without_steps_is_refused(text):
    assert "steps" in fault(text)


def test_a_file_that_mixes_the_forms_is_led_to_our_keys_line_by_line():
    assert fault("app: a\nenv: {}\n---\n- stop").startswith("a.flow.yaml:2: unknown key `env`")
    assert fault("app: a\n---\n- stop\n- tapOn: OK").startswith("a.flow.yaml:4: unknown step")


def test_a_fault_in_an_included_file_names_that_file():
    Path("b.yaml").write_text("- see: A\n- include: a.flow.yaml\n", encoding="utf-8")
    assert fault("- include: b.yaml").startswith("b.yaml:2: the includes form a cycle")


def test_an_included_file_must_be_given_its_required_parameters():
    Path("b.yaml").write_text("params:\n  user:\nsteps: [see: '{{user}}']", encoding="utf-8")
    assert "b.yaml needs the parameter `user`" in fault("- include: b.yaml")


def test_what_would_be_huge_is_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 40)]
    assert "its aliases make it longer" in fault("\n".join(["a0: &a0 x", *levels]))
    assert "limit of 100,000 characters" in fault("- see: A\n" * 20_000)
    assert "levels deep" in fault("[" * 50_000)
    for n in range(15):
        Path(f"{n}.yaml").write_text(f"- include: {n + 1}.yaml\n" * 9, encoding="utf-8")
    Path("15.yaml").write_text("- see: A", encoding="utf-8")
    assert "limit of 2,000 steps" in fault("- include: 0.yaml")


def test_a_damaged_file_is_read_or_refused_but_never_crashes():
    rng, text = random.Random(1), SAMPLE.read_text(encoding="utf-8")
    Path("flow-1-part.yaml").write_text("- see: A", encoding="utf-8")
    refused = 0
    for _ in range(120):
        at = rng.randrange(len(text))
        junk = rng.choice([*"{}[]:-&*!'\"\n\t ?|%", "{{", "<<: ", "\n- ", "", '"\\U9fffffff"'])
        try:
            load(text[:at] + junk + text[at + rng.randrange(12) :])
        except BadInput as error:
            refused += str(error).startswith("a.flow.yaml:")
    assert refused > 60


def test_values_are_put_in_once():
    assert fill("{{a}} {{ b }}", {"a": "{{b}}", "b": r"\1"}) == r"{{b}} \1"


def test_a_value_stays_one_value_in_a_link():
    step = load("params: {a: x, b: x}\nsteps: [open_link: '{{a}}/find?q={{b}}&n=1']").steps[0]
    link = filled(step, {"a": "shop://app", "b": "tea & 茶#"}).open_link
    assert link == "shop://app/find?q=tea%20%26%20%E8%8C%B6%23&n=1"


def test_assignments():
    assert parse_assignments(["a=007", "b=x=y", "c="]) == {"a": "007", "b": "x=y", "c": ""}
    with pytest.raises(BadInput, match="NAME=VALUE"):
        parse_assignments(["drink"])


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "docs/flow.schema.json").read_text(encoding="utf-8"))
    assert published == flow_schema(), "Run: python -m phone_agent.flows.format.schema"


@pytest.mark.parametrize("page", ["flows.md", "replay.md"])
def test_the_examples_in_the_docs_load(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)
    assert examples
    assert all(load(example).steps for example in examples)


def test_the_schema_takes_real_flows_and_refuses_slips():
    validator = jsonschema.Draft7Validator(flow_schema())
    validator.check_schema(validator.schema)
    examples = [path for path in ROOT.glob("examples/*/*.yaml") if path.parent.name != "maestro"]
    for path in [SAMPLE, LATER, *examples]:
        validator.validate(YAML(typ="safe").load(path))
    for step in ({"tapp": "OK"}, {"tap": {"txt": "OK"}}, {"press": "bak"}, {"see": "A", "x": 1}):
        assert not validator.is_valid({"steps": [step]})
