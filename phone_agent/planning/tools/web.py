"""Searching the web, and reading a page from a public address."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

import httpx2
from pydantic import BaseModel, NonNegativeInt, ValidationError

from phone_agent.planning.tools import Sourced, ToolError

Address = IPv4Address | IPv6Address
TAVILY = "https://api.tavily.com"
SECONDS = 20
MOST_REDIRECTS = 5
LARGEST_PAGE = 5_000_000
RESULTS, SNIPPET = 5, 220
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; phone-agent)"}
_THIS_COMPUTER = "localhost", "127.0.0.1", "::1"
_NAT64, _UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")
# Older Pythons take the first for global. The second is Azure's service for its own machines.
_NOT_PUBLIC = ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32")


def is_public(address: Address) -> bool:
    """An IPv6 address that carries an IPv4 one is judged as that."""
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped
        if carried := carried or address.sixtofour:
            return is_public(carried)
        return address in _UNICAST and address.is_global
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def look_up(host: str) -> list[Address]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


@dataclass
class PageReader:
    """The `read_page` tool. It reaches public addresses only, through every redirect."""

    allowed: Callable[[Address], bool] = is_public
    resolve: Callable[[str], list[Address]] = look_up
    seconds: float = SECONDS

    def read_page(self, url: str, start: NonNegativeInt = 0) -> Sourced:
        deadline = time.monotonic() + self.seconds
        with _failures():
            place = httpx2.URL(url.strip())
            for _ in range(MOST_REDIRECTS + 1):
                with self._get(place) as response:
                    if not response.has_redirect_location:
                        return Sourced(_main_text(response, deadline)[start:], str(place))
                    place = place.join(response.headers["location"])
        raise ToolError("redirects", most=MOST_REDIRECTS)

    @contextmanager
    def _get(self, url: httpx2.URL) -> Iterator[httpx2.Response]:
        """Connect, or have the proxy connect, to the very address that was checked.

        The name goes only into the Host header and TLS, so no second look-up can change it.
        """
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ToolError("not_a_url")
        name = url.raw_host.decode()
        addresses = self.resolve(name)
        if refused := [address for address in addresses if not self.allowed(address)]:
            raise ToolError("not_public", host=url.host, address=refused[0])
        headers = {"Host": url.netloc.decode()}
        with _client(url, self.seconds) as web:
            for address in addresses:
                pinned, tls = url.copy_with(host=str(address)), {"sni_hostname": name}
                try:
                    with web.stream("GET", pinned, headers=headers, extensions=tls) as response:
                        yield response
                    return
                except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
                    if address == addresses[-1]:
                        raise


class _Hit(BaseModel):
    """One result of a search."""

    url: str = ""
    title: str | None = None
    content: str | None = None


class _Hits(BaseModel):
    """A search service's reply."""

    results: list[_Hit]


@dataclass
class Search:
    """SearXNG, or Tavily if there is a key. The user chose the URL, so it may be a local one."""

    url: str
    tavily_key: str = ""

    def search_web(self, query: str) -> Sourced:
        if not query.strip():
            raise ToolError("no_query")
        with _failures():
            response = self._ask(query)
        if not response.is_success:
            json_is_off = response.status_code == 403 and not self.tavily_key
            raise ToolError("json_is_off" if json_is_off else "status", code=response.status_code)
        try:
            hits = _Hits.model_validate_json(response.content).results[:RESULTS]
        except ValidationError:
            raise ToolError("not_results") from None
        if not hits:
            raise ToolError("no_results")
        lines = [f"{hit.title or ''}\n{hit.url}\n{(hit.content or '')[:SNIPPET]}" for hit in hits]
        return Sourced("\n\n".join(lines), f"search_web {query}")

    def _ask(self, query: str) -> httpx2.Response:
        url = httpx2.URL(self.url.rstrip("/").removesuffix("/search") + "/search")
        with _client(url, SECONDS) as web:
            if self.tavily_key:
                key = {"Authorization": f"Bearer {self.tavily_key}"}
                return web.post(url, json={"query": query, "max_results": RESULTS}, headers=key)
            return web.get(url, params={"q": query, "format": "json"})


def _client(url: httpx2.URL, seconds: float) -> httpx2.Client:
    """The proxy is chosen here, by the name: the client would go by the pinned address."""
    proxies = {} if url.host in _THIS_COMPUTER or proxy_bypass(url.host) else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    transport = httpx2.HTTPTransport(proxy=proxy)
    return httpx2.Client(transport=transport, headers=_HEADERS, timeout=seconds)


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except (httpx2.InvalidURL, UnicodeError):
        raise ToolError("not_a_url") from None
    except (httpx2.HTTPError, OSError) as error:
        raise ToolError("unreachable", why=f"{type(error).__name__}: {error}") from error


def _main_text(response: httpx2.Response, deadline: float) -> str:
    from trafilatura import extract

    if not response.is_success:
        raise ToolError("status", code=response.status_code)
    kind = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    if not kind.startswith("text/") and not kind.endswith(("json", "xml")):
        raise ToolError("not_text", kind=kind)
    body = bytearray()
    for piece in response.iter_bytes():
        body += piece
        if len(body) > LARGEST_PAGE or time.monotonic() > deadline:
            raise ToolError("large_page", megabytes=LARGEST_PAGE // 10**6, seconds=SECONDS)
    text = body.decode(response.encoding or "utf-8", "replace")
    if "html" in kind:  # with no charset in the header, the library works it out from the page
        text = extract(text if response.charset_encoding else bytes(body)) or ""
    if not text.strip():
        raise ToolError("no_text")
    return text
