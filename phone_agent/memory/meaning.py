"""Search by meaning, through an embeddings endpoint or a model on this machine."""

import hashlib
import sqlite3
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, ModelUnavailable, Unavailable
from phone_agent.guards.secrets import Secrets
from phone_agent.language import tr
from phone_agent.memory.store import Store
from phone_agent.model.providers import NO_KEY, Address, Provider
from phone_agent.model.refusals import Refusal

BATCH = 10  # the most that some endpoints take
PATIENCE = 15  # seconds for an endpoint's answer
TOKENS = 128  # of a text, for a local model
NEAR = 0.4
"""How far a text must lie along the way from unrelated sentences (0) to the query itself (1)."""
NEARER = 0.05  # for each tenfold of 100 texts

Vectors = NDArray[np.float32]
Embed = Callable[[list[str]], Vectors]


class SemanticSearch:
    """Ranks texts by the similarity of their embeddings to a query's."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._scrub = Secrets(settings).scrub
        self._queries: dict[str, Vectors] = {}
        self._texts: list[str] = []
        self._matrix: Vectors = np.empty(0, np.float32)
        model = _key(f"{settings.embeddings_base_url} {settings.embeddings_model}")
        self._path = store.cache / f"vectors-1-{model.hex()}.sqlite"

    def nearest(self, query: str, texts: Sequence[str], limit: int, strict: bool) -> list[str]:
        """The texts related to the query, nearest first.

        Each model has its own idea of a low similarity, so it is measured on fixed sentences.
        The more texts, the nearer one comes by chance: `strict` allows for that.
        """
        if not texts:
            return []
        baseline = render("memory-baseline", self._settings.lang).splitlines()
        if query not in self._queries:
            self._queries[query] = self._vectors([query])[0]
        if (wanted := [*baseline, *texts]) != self._texts:
            self._matrix, self._texts = self._stored(wanted, len(self._queries[query])), wanted
        floor, scores = np.split(self._matrix @ self._queries[query], [len(baseline)])
        near = NEAR + strict * NEARER * max(0, np.log10(len(texts) / 100))
        least = floor.mean() + near * (1 - floor.mean()) + 1e-4
        return [texts[at] for at in np.argsort(-scores)[:limit] if scores[at] > least]

    def _stored(self, texts: list[str], size: int) -> Vectors:
        """Each text is embedded once, and kept under its hash."""
        keys = [_key(text) for text in texts]
        try:
            with closing(sqlite3.connect(self._path, timeout=10)) as database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
                fitting = "SELECT key, vector FROM vectors WHERE length(vector) = ?"
                known = dict(database.execute(fitting, [4 * size]))
                missing = [text for key, text in zip(keys, texts, strict=True) if key not in known]
                for at in range(0, len(missing), BATCH):
                    batch = missing[at : at + BATCH]
                    vectors = (vector.tobytes() for vector in self._vectors(batch))
                    rows = list(zip(map(_key, batch), vectors, strict=True))
                    with database:
                        database.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
                    known.update(rows)
        except sqlite3.Error as error:
            raise Unavailable(
                tr("Cannot use {path}: {error}. Delete it.", path=self._path, error=error)
            ) from error
        packed = b"".join(known[key] for key in keys)
        if len(packed) != 4 * size * len(keys):
            raise ModelUnavailable(tr("The embeddings model gave vectors of different lengths."))
        return np.frombuffer(packed, np.float32).reshape(len(keys), size)

    def _vectors(self, texts: list[str]) -> Vectors:
        vectors = self._embed([self._scrub(text)[:1000] for text in texts])
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise ModelUnavailable(
                tr("The embeddings model did not give one vector for each text.")
            )
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)

    @cached_property
    def _embed(self) -> Embed:
        if not (model := self._settings.embeddings_model):
            raise BadInput(tr("Set embeddings_model to the name of the endpoint's model."))
        url = self._settings.embeddings_base_url
        return _endpoint(self._settings, url, model) if url else _local(model)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:12]


def _endpoint(settings: Settings, url: str, model: str) -> Embed:
    from phone_agent.model.connection import Connection

    key = settings.embeddings_api_key.get_secret_value() if settings.embeddings_api_key else NO_KEY
    address = Address(url, model, key, Provider(url), "embeddings_")
    connection = Connection(address.checked(), PATIENCE)

    def embed(texts: list[str]) -> Vectors:
        body = {"model": model, "input": texts, "encoding_format": "float"}
        try:
            reply: Any = connection.post("/embeddings", body)
            return np.array([item["embedding"] for item in reply["data"]], np.float32)
        except Refusal as refusal:
            problem = address.without_key(str(refusal))
        except (KeyError, TypeError, ValueError):
            problem = tr("its answer holds no vectors")
        raise ModelUnavailable(
            tr(
                "The embeddings endpoint {url} failed: {problem}",
                url=address.shown,
                problem=problem,
            )
        )

    weakref.finalize(embed, connection.close)
    return embed


def _local(model: str) -> Embed:
    """A sentence-transformers model with ONNX weights, from a folder or the Hugging Face hub.

    A text's vector is the mean of its tokens' vectors.
    """
    try:
        from onnxruntime import InferenceSession, SessionOptions
        from tokenizers import Tokenizer

        loaded: Any = Tokenizer.from_file(_file(model, "tokenizer.json"))
        # tokenizers 1.0 has to compile one; Python 3.10 gets an older release, which cannot.
        tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        options = SessionOptions()
        options.intra_op_num_threads = 1  # a sentence is little work, and OCR needs the rest
        weights = _file(model, "onnx/model.onnx")
        session = InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except ImportError as error:
        raise BadInput(
            tr("A local embeddings model needs phone-agent's `meaning` extra.")
        ) from error
    except Exception as error:  # these three libraries' errors have no narrower common base
        raise ModelUnavailable(
            tr("Cannot load the embeddings model {model}: {error}", model=model, error=error)
        ) from error

    def embed_one(text: str) -> Vectors:
        encoded = tokenizer.encode(text)  # padded or cut short, as the model's file may say
        ids = np.array([list(compress(encoded.ids, encoded.attention_mask))[:TOKENS]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        tokens = session.run(None, {item.name: given[item.name] for item in session.get_inputs()})
        return np.asarray(tokens[0][0].mean(axis=0), np.float32)

    return lambda texts: np.stack([embed_one(text) for text in texts])


def _file(model: str, name: str) -> str:
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder / name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name)
    return cached if isinstance(cached, str) else hf_hub_download(model, name)
