"""A scripted stand-in for a model, behind a real OpenAI-compatible HTTP server on loopback."""

import base64
import io
import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from PIL import Image

from phone_agent.actions import Action, Finish
from phone_agent.core.protocols import Decision
from phone_agent.model import verdict
from phone_agent.model.dialects import choose_dialect
from phone_agent.model.dialects.tool_calls import read_tool_call

Body = dict[str, Any]
PIECE = 24


@dataclass(frozen=True)
class Fault:
    """An HTTP error. A text is wrapped as OpenAI's errors are; other JSON or bytes are the body."""

    status: int
    body: object = "A scripted fault"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    """A stream that stops after this text, without its end."""

    text: str = ""


@dataclass(frozen=True)
class Slow:
    """A reply that comes after a delay."""

    reply: "Reply"
    seconds: float


@dataclass(frozen=True)
class Chunks:
    """These chunks as they are, and then `[DONE]`. A text is sent as a raw event."""

    chunks: Iterable[Body | str]


Reply = str | Body | Action | Decision | Fault | Cut | Slow | Chunks


class Endpoint:
    """Answers chat requests from a list of replies, or from a function of the request's body.

    A script that gives a `Finish` has stated its verdict, so the endpoint itself answers the closed
    question that may follow. After a finish in raw text, that question goes to the script.
    """

    def __init__(
        self,
        script: Iterable[Reply] | Callable[[Body], Reply],
        dialect: str | None = None,
        models: Sequence[str] | None = None,
        key: str | None = None,
    ) -> None:
        replies = iter(() if callable(script) else script)
        spent = Fault(400, "The script has no more replies")
        self._script = script if callable(script) else lambda body: next(replies, spent)
        self.dialect, self.models, self.key = dialect, models, key
        self.requests: list[Body] = []
        self.headers: dict[str, dict[str, str]] = {}
        """Those of the latest request to each path, with names in lower case."""
        self.usage: Body | None = {"prompt_tokens": 1000, "completion_tokens": 50}
        self._finish: Finish | None = None
        self.pages: dict[str, object] = {}
        """JSON that a GET of each path gives, such as Ollama's `/api/ps`."""
        self._closing = threading.Event()
        self._errors: list[Exception] = []

    def __enter__(self) -> "Endpoint":
        handler = type("Handler", (_Handler,), {"endpoint": self})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def answer(self, body: Body) -> Fault | Iterable[Body | str]:
        if self.models is not None and body["model"] not in self.models:
            return Fault(404, f"The model `{body['model']}` does not exist.")
        self.requests.append(body)
        try:
            reply = self._own_answer(body) or self._script(body)
        except Exception as error:  # noqa: BLE001 - raised again on leaving
            self._errors.append(error)
            return Fault(400, "The script failed")
        while isinstance(reply, Slow):
            self._closing.wait(reply.seconds)
            reply = reply.reply
        meant = reply.action if isinstance(reply, Decision) else reply
        if isinstance(meant, Finish | str):
            self._finish = meant if isinstance(meant, Finish) else None
        match reply:
            case Fault():
                return reply
            case Cut():
                return _deltas(reply.text)
            case Chunks():
                return (chunk for part in (reply.chunks, [_DONE]) for chunk in part)
            case str():
                chunks = _deltas(reply)
            case dict():
                chunks = _deltas(json.dumps(reply, ensure_ascii=False))
            case _:
                chunks = self._written(reply, body)
        end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
        usage = self.usage if "stream_options" in body else None
        return [*chunks, end, {"choices": [], "usage": usage}, _DONE]

    def _own_answer(self, body: Body) -> Finish | None:
        questions = verdict.question("en"), verdict.question("cn")
        if self._finish and text_of(body, -1).startswith(questions):
            return Finish(message="YES" if self._finish.success else "NO")
        return None

    def _written(self, reply: Action | Decision, body: Body) -> Iterator[Body]:
        decision = reply if isinstance(reply, Decision) else Decision(action=reply)
        dialect = choose_dialect(
            body["model"], self.dialect, "tools" if "tools" in body else "autoglm"
        )
        size = image.size if (image := image_of(body)) else (1000, 1000)
        text = dialect.write(decision.action, decision.thinking, size)
        if "tools" not in body:
            yield from _deltas(text)
            return
        thinking, name, arguments = read_tool_call(text)
        yield from _deltas(thinking)
        for function in ({"name": name}, {"arguments": json.dumps(arguments)}):
            call = {"index": 0, "id": "call_1", "type": "function", "function": function}
            yield {"choices": [{"index": 0, "delta": {"tool_calls": [call]}}]}


def text_of(body: Body, message: int | None = None) -> str:
    """All the text of a request, or of one of its messages."""
    messages = body["messages"] if message is None else [body["messages"][message]]
    return "\n".join(part["text"] for part in _parts(messages) if "text" in part)


def image_of(body: Body) -> Image.Image | None:
    """A request's newest image."""
    urls = [part["image_url"]["url"] for part in _parts(body["messages"]) if "image_url" in part]
    return Image.open(io.BytesIO(base64.b64decode(urls[-1].partition(",")[2]))) if urls else None


def _parts(messages: Iterable[Body]) -> Iterator[Body]:
    for content in (message["content"] for message in messages):
        yield from [{"text": content}] if isinstance(content, str) else content


def _deltas(text: str) -> Iterator[Body]:
    for start in range(0, len(text), PIECE):
        yield {"choices": [{"index": 0, "delta": {"content": text[start : start + PIECE]}}]}


_DONE = "data: [DONE]"


class _Handler(BaseHTTPRequestHandler):
    """Serves one HTTP request to an `Endpoint`."""

    endpoint: Endpoint
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self.path in self.endpoint.pages:
            self._send(200, self.endpoint.pages[self.path])
        elif self._admit("/v1/models" if self.endpoint.models else None):
            self._send(200, {"data": [{"id": name} for name in self.endpoint.models or ()]})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self._admit("/v1/chat/completions"):
            return
        answer = self.endpoint.answer(body)
        with suppress(ConnectionError):  # the client has stopped listening
            if isinstance(answer, Fault):
                self._send(answer.status, answer.body, answer.headers)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for chunk in answer:
                event = chunk if isinstance(chunk, str) else f"data: {json.dumps(chunk)}"
                self.wfile.write(f"{event}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _admit(self, path: str | None) -> bool:
        self.endpoint.headers[self.path] = {k.lower(): v for k, v in self.headers.items()}
        if self.endpoint.key and self.headers["Authorization"] != f"Bearer {self.endpoint.key}":
            self._send(401, "Incorrect API key provided")
        elif self.path != path:
            self._send(404, "Not Found")
        else:
            return True
        return False

    def _send(self, status: int, body: object, headers: Mapping[str, str] = {}) -> None:
        body = {"error": {"message": body}} if isinstance(body, str) else body
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        own = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in {**own, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
