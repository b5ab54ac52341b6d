"""HTTP to one endpoint. This is the only module that imports `openai`, which takes a second."""

import os
import queue
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import cache
from typing import Any

import httpx2
import openai

from phone_agent.core.errors import ModelUnavailable
from phone_agent.language import relayed, tr
from phone_agent.model.providers import PROVIDERS, Address
from phone_agent.model.refusals import NotAnApi, Refusal, Unreachable

CONNECT_SECONDS = 10
DONE = {"choices": [{"finish_reason": "stop"}]}
TOO_LONG = {"choices": [{"finish_reason": "length"}]}
LARGEST_BODY = 20_000_000  # bytes of an answer that is not streamed
_tls = cache(httpx2.create_ssl_context)  # loading the certificates takes 45 ms


class Connection:
    """An HTTP client for one endpoint, which raises each failure as a `Refusal`."""

    def __init__(
        self, address: Address, timeout: float, while_waiting: Callable[[], None] = lambda: None
    ) -> None:
        self._while_waiting = while_waiting
        self._timeout, far = timeout, not address.loopback
        self._listing_headers: dict[str, str | openai.Omit] = {}
        if address.provider == PROVIDERS["anthropic"]:  # its list of models refuses a bearer token
            own = {"x-api-key": address.key, "anthropic-version": "2023-06-01"}
            self._listing_headers = {**own, "Authorization": openai.omit}
        try:
            self._openai = openai.OpenAI(
                base_url=address.url,
                api_key=address.key,
                default_headers=_own_headers(address),
                max_retries=0,
                timeout=httpx2.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
                http_client=openai.DefaultHttpxClient(verify=_tls(trust_env=far), trust_env=far),
            )
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise ModelUnavailable(
                tr(
                    "Cannot use {url}: {error}. Check {setting}, and that HTTPS_PROXY, ALL_PROXY "
                    "and NO_PROXY are well formed.",
                    url=address.shown,
                    error=error,
                    setting=address.setting("base_url"),
                )
            ) from error

    def get(self, path: str) -> object:
        """Some JSON, or else the text."""

        def fetch() -> Generator[object, None, None]:
            options = openai.RequestOptions(headers=self._listing_headers)
            with _refusals():
                yield _body(self._openai.get(path, cast_to=httpx2.Response, options=options))

        patience = min(self._timeout, CONNECT_SECONDS) + 1
        with closing(_interruptible(fetch(), patience, lambda: None)) as bodies:
            return next(bodies)

    def post(self, path: str, body: dict[str, Any]) -> object:
        """The answer to a request that does not stream."""
        with _refusals():
            return _body(self._openai.post(path, body=body, cast_to=httpx2.Response))

    def chunks(self, body: dict[str, Any]) -> Generator[object, None, None]:
        """A completion as it arrives. From a server that does not stream, it is one chunk."""
        arriving = _interruptible(self._chunks(body), self._timeout, self._while_waiting)
        with closing(arriving) as chunks:
            for chunk in chunks:
                yield chunk
                if chunk is DONE:  # some servers leave the stream open after it
                    return

    def close(self) -> None:
        self._openai.close()

    def _chunks(self, body: dict[str, Any]) -> Generator[object, None, None]:
        # The raw events, since the library's own stream hides whether it ended or was cut.
        with _refusals():
            response = self._openai.post(
                "/chat/completions", body=body, cast_to=httpx2.Response, stream=True
            )
            with closing(response):
                if "text/event-stream" in response.headers.get("content-type", "").lower():
                    yield from _events(response)
                else:
                    yield from _unstreamed(response)


def _events(response: httpx2.Response) -> Iterator[object]:
    response.headers["content-type"] = "text/event-stream"  # a gateway may lose it
    for event in httpx2.EventSource(response):
        if event.data.strip():
            yield DONE if event.data.strip() == "[DONE]" else event.json()


def _unstreamed(response: httpx2.Response) -> Iterator[object]:
    data = bytearray()
    for piece in response.iter_bytes():
        data += piece
        if len(data) > LARGEST_BODY:
            yield TOO_LONG
            return
    whole = httpx2.Response(200, content=bytes(data), request=response.request)
    if re.search(rb"(?m)^data:", data) and not data.lstrip().startswith(b"<"):
        yield from _events(whole)
        return
    match body := _body(whole):
        case {"choices": _} | {"error": _} | {"errors": _}:
            yield from (body, DONE)
        case _:  # Zhipu, for one, answers a wrong path with HTTP 200
            raise NotAnApi(body)


def _own_headers(address: Address) -> dict[str, Any]:
    """The library adds what the OPENAI_* variables hold, which is for OpenAI alone to see."""
    if address.url == PROVIDERS["openai"].url:
        return {}
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = ["OpenAI-Organization", "OpenAI-Project", *(h.split(":")[0].strip() for h in custom)]
    unsent = {name: openai.omit for name in names if name.lower() not in ("", "authorization")}
    return {**unsent, "Authorization": f"Bearer {address.key}"}


def _body(response: httpx2.Response) -> object:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        body = error.body or error.response.reason_phrase
        raise Refusal(body, error.status_code, error.response.headers) from None
    except (openai.APIConnectionError, httpx2.HTTPError, ValueError, RecursionError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIError) else error
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            raise Unreachable(relayed(str(cause) or "timed out")) from None
        raise Refusal(tr("The reply broke off: {cause}", cause=cause or error)) from None


def _interruptible(
    items: Generator[object, None, None], patience: float, while_waiting: Callable[[], None]
) -> Generator[object, None, None]:
    """Read in a thread, because on Windows a Ctrl-C does not interrupt a socket."""
    arrived: queue.SimpleQueue[object] = queue.SimpleQueue()
    unwanted = threading.Event()

    def read() -> None:
        try:
            with closing(items):
                while not unwanted.is_set():
                    arrived.put(next(items))
        except Exception as end:  # noqa: BLE001 - StopIteration too; raised again below
            arrived.put(end)

    threading.Thread(target=read, daemon=True).start()
    deadline = time.monotonic() + patience
    try:
        while time.monotonic() < deadline or not arrived.empty():
            while_waiting()
            try:
                item = arrived.get(timeout=0.1)
            except queue.Empty:
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, Exception):
                raise item
            yield item
            deadline = time.monotonic() + patience
        raise Refusal(tr("It timed out: nothing came for {seconds:g} s.", seconds=patience))
    finally:
        unwanted.set()
