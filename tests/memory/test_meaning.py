import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from phone_agent.config.settings import load_settings
from phone_agent.memory import Memory, edit
from phone_agent.memory.recall import Retriever
from phone_agent.memory.store import Store

pytestmark = pytest.mark.slow

COFFEE = "我喝咖啡喜欢少冰"


@pytest.fixture(autouse=True)
def notes(settings):
    for note in (COFFEE, "绿茶不加糖", "Likes trains"):
        edit.add(settings, note)


@pytest.fixture
def embeddings():
    """An endpoint whose vectors, like many models', are all rather alike."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.extend(body["input"])
            topics = [("咖啡", "latte"), ("train", "rail"), ("茶",), ("Wi-Fi",)]
            data = []
            for text in body["input"]:
                about = [float(any(word in text for word in topic)) for topic in topics]
                data.append({"embedding": [3.0, *about, float(not any(about))]})
            known = body["model"], self.headers["Authorization"]
            self.send_response(200 if known == ("good", "Bearer its-key") else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", heard
        server.shutdown()


def test_meaning_finds_what_words_miss_and_embeds_once(recall, embeddings, monkeypatch):
    monkeypatch.setenv("http_proxy", "not a proxy://")  # which a loopback endpoint must bypass
    url, heard = embeddings
    flags = {
        "embeddings_base_url": url,
        "embeddings_model": "good",
        "embeddings_api_key": "its-key",
    }
    assert recall("A latte") == ""
    assert recall("A latte", **flags).startswith(COFFEE)
    assert len(recall("Go by rail", **flags).splitlines()) == 1
    assert recall("Set an alarm", **flags) == ""
    assert heard.count(COFFEE) == 1


def test_recall_grows_warier_with_the_store_and_search_does_not(recall, embeddings, root):
    flags = {"embeddings_base_url": embeddings[0], "embeddings_model": "good"}
    flags["embeddings_api_key"] = "its-key"
    task = "A latte or 茶 by rail, with Wi-Fi"  # only just near enough to the note on trains
    assert "trains" in recall(task, **flags)
    (root / "agents/default/notes.md").write_text("".join(f"x{n}\n" for n in range(600)), "utf-8")
    assert "trains" not in recall(task, **flags)
    settings = load_settings(**flags)
    assert "trains" in str(Retriever(settings, Store(settings), pytest.fail).search(task, 5))


def test_meaning_follows_an_edit_during_a_run(embeddings, root):
    flags = {"embeddings_base_url": embeddings[0], "embeddings_api_key": "its-key"}
    memory = Memory(load_settings(embeddings_model="good", **flags))
    assert memory.recall("Go by rail")[0].startswith("Likes trains")
    page = root / "agents/default/MEMORY.md"
    page.write_text(page.read_text("utf-8").replace("Likes", "Dislikes"), "utf-8")
    assert memory.recall("Return by rail")[0].startswith("Dislikes trains")


def test_words_still_work_when_meaning_does_not(embeddings, tmp_path):
    for flags in (
        {"embeddings_base_url": embeddings[0], "embeddings_model": "good", "api_key": "its-key"},
        {"embeddings_base_url": embeddings[0]},
        {"embeddings_base_url": "localhost:1", "embeddings_model": "good"},
        {"embeddings_base_url": "http://[::1", "embeddings_model": "good"},
        {"embeddings_model": str(tmp_path)},
    ):
        notices = []
        assert "少冰" in Memory(load_settings(**flags), notices.append).recall("咖啡")[0]
        assert "by words alone" in notices[0].text


def protobuf(*fields):
    """A message of (number, value) fields, each an integer, bytes or a text."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)

    def field(number, value):
        if isinstance(value, int):
            return varint(number * 8) + varint(value)
        value = value.encode() if isinstance(value, str) else value
        return varint(number * 8 + 2) + varint(len(value)) + value

    return b"".join(field(*each) for each in fields)


def onnx_lookup(table):
    """An ONNX model that gives each token its row of the table."""
    floats, integers = 1, 7

    def port(name, kind):
        return protobuf((1, name), (2, protobuf((1, protobuf((1, kind))))))

    rows = np.array(table, "<f4")
    weights = (*((1, side) for side in rows.shape), (2, floats), (8, "rows"), (9, rows.tobytes()))
    node = protobuf((1, "rows"), (1, "input_ids"), (2, "out"), (4, "Gather"))
    ports = (11, port("input_ids", integers)), (12, port("out", floats))
    graph = protobuf((1, node), (2, "lookup"), (5, protobuf(*weights)), *ports)
    return protobuf((1, 8), (7, graph), (8, protobuf((2, 13))))


def test_a_local_model_with_whichever_tokenizers_is_installed(recall, tmp_path):
    rows = {"[PAD]": [99, 0, 0], "[UNK]": [0, 1, 0], "trains": [0, 0, 5], "rail": [0, 0, 5]}
    padding = {"strategy": {"Fixed": 64}, "direction": "Right", "pad_to_multiple_of": None}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "padding": padding | {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {
            "type": "WordLevel",
            "vocab": {word: number for number, word in enumerate(rows)},
            "unk_token": "[UNK]",
        },
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer), "utf-8")
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx/model.onnx").write_bytes(onnx_lookup(list(rows.values())))
    assert recall("Go by rail", embeddings_model=str(tmp_path)).startswith("Likes trains")
    assert recall("Set an alarm", embeddings_model=str(tmp_path)) == ""
