import json
import socket

import pytest

from phone_agent.core.errors import BadInput
from phone_agent.planning import load_schema


def load(tmp_path, text):
    (tmp_path / "schema.json").write_bytes(text.encode())
    return load_schema(tmp_path / "schema.json")


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "number"},
        {"$defs": {"价": {"type": "number"}}, "properties": {"a": {"$ref": "#/$defs/价"}}},
        {"$id": "urn:example:tree", "items": {"$ref": "#"}},
        {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]},
        {"properties": {"$ref": {"type": "string"}}},
    ],
)
def test_a_schema_saved_on_windows_is_read(tmp_path, schema):
    text = "\ufeff" + json.dumps(schema, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert load(tmp_path, text) == schema


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "not valid JSON"),
        ('{"type": "object",\n}', "line"),
        ("[" * 50_000, "not valid JSON"),
        ("[]", "not a JSON Schema"),
        ('{"$schema": 7}', "not a JSON Schema"),
        ('{"price": 278}', "an example"),
        ('{"properties": {"a": {"type": "float"}}}', "properties.a.type"),
        ('{"pattern": "("}', "regex"),
        ('{"items": {"$ref": "#/$defs/absent"}}', "#/.defs/absent"),
        ('{"title": "x", "$ref": "#/title"}', "#/title"),
        ('{"$ref": "#"}', "without end"),
        (" " * 100_001, "limit"),
    ],
    ids=range(12),
)
def test_a_bad_schema_is_refused_with_the_cause(tmp_path, text, why):
    with pytest.raises(BadInput, match=why):
        load(tmp_path, text)


def test_a_reference_is_never_fetched(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/offer.json"
        with pytest.raises(BadInput, match="Nothing is fetched"):
            load(tmp_path, json.dumps({"items": {"$ref": url}}))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
