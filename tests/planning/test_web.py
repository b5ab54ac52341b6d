"""The rule is tested on bare addresses. Every request goes to a loopback server of the test's."""

import gzip
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest

from phone_agent.config.settings import load_settings
from phone_agent.planning.tools import Toolbox
from phone_agent.planning.tools.builtin import builtin_tools
from phone_agent.planning.tools.web import PageReader, Search, is_public

OPEN, CLOSED = ip_address("127.0.0.1"), ip_address("127.0.0.2")
STORY = "The Aria headset plays for thirty hours on one charge, and it folds flat. 续航三十小时。"
PAGE = f"""<html><head><meta charset="gbk"><script>track()</script></head><body>
<nav><a href="/">Home</a> <a href="/login">Sign in</a></nav>
<article><h1>Review</h1><p>{STORY * 4}</p></article><footer>Cookies</footer></body></html>"""
HTML = {"Content-Type": "text/html"}


@pytest.mark.parametrize(
    "address",
    """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.169.254 172.16.0.1 192.168.1.1
    192.0.0.192 168.63.129.16 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1
    fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1::
    2001::1""".split(),  # noqa: SIM905
)
def test_addresses_that_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize(
    "address", ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
)
def test_public_addresses(address):
    assert is_public(ip_address(address))


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Even a broken reader cannot look a name up or reach beyond this computer."""
    real = socket.getaddrinfo

    def numeric(host, *args, **more):
        if host not in (str(OPEN), str(CLOSED)):
            pytest.fail(f"{host} was looked up")
        return real(host, *args, **more)

    monkeypatch.setattr(socket, "getaddrinfo", numeric)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "unused.test")  # or the system's own proxy would apply


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        status, headers, body = self.server.routes.get(self.path.split("?")[0], (404, {}, b""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    do_POST = do_GET

    def do_CONNECT(self):
        """A proxy's tunnel, whose far end is this same server speaking TLS."""
        self.server.seen.append(self.path)
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), self.server.tls.wrap_socket(self.connection, True) as inner:
            Handler(inner, self.client_address, self.server)

    def log_message(self, *args): ...


@pytest.fixture
def serve():
    def start(routes, address=OPEN):
        try:
            server = stack.enter_context(ThreadingHTTPServer((str(address), 0), Handler))
        except OSError:
            pytest.skip(f"This system has no {address}.")
        server.routes, server.seen = routes, []
        server.url = f"http://{address}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


def resolve(name):
    names = {"shop.test": [OPEN], "inner.test": [CLOSED], "both.test": [OPEN, CLOSED]}
    return names.get(name) or [ip_address(name)]


def read(url, resolve=resolve, **more):
    pages = PageReader(lambda address: address == OPEN, resolve, **more)
    return Toolbox([pages.read_page], "en").use("read_page", {"url": url})


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (HTML, PAGE.encode("gbk")),
        ({"Content-Type": "text/html; charset=utf-8"}, PAGE.encode()),
        (HTML | {"Content-Encoding": "gzip"}, gzip.compress(PAGE.encode("gbk"))),
    ],
    ids=["meta", "header", "gzip"],
)
def test_a_page_gives_its_main_text_and_its_last_url(serve, headers, body):
    site = serve({"/old": (301, {"Location": "/new"}, b""), "/new": (200, headers, body)})
    url = f"http://shop.test:{site.server_port}"
    used = read(f"{url}/old")
    assert STORY in used.output
    assert not any(word in used.output for word in ("Sign in", "track()", "Cookies"))
    assert used.origin == f"{url}/new"
    assert site.seen[-1].headers["Host"] == f"shop.test:{site.server_port}"


def test_the_reader_that_settings_turn_on_applies_the_rule(serve):
    site = serve({})
    tools = Toolbox(builtin_tools(load_settings(read_web=True, lang="en")), "en")
    assert "not a public address" in tools.use("read_page", {"url": site.url}).output
    assert not site.seen


@pytest.mark.parametrize("host", [str(CLOSED), "inner.test", "both.test"])
def test_a_refused_address_is_reached_neither_directly_nor_by_a_redirect(serve, host):
    inner = serve({}, CLOSED)
    url = f"http://{host}:{inner.server_port}/"
    site = serve({"/": (302, {"Location": url}, b"")})
    for start in (url, site.url):
        assert f"{CLOSED}, which is not a public address" in read(start).output
    assert (len(site.seen), len(inner.seen)) == (1, 0)


def test_a_name_is_resolved_once_so_a_second_answer_cannot_move_it(serve):
    site = serve({"/": (200, {"Content-Type": "text/plain"}, b"outer")})
    answers = [[OPEN], [CLOSED]]
    assert read(f"http://shop.test:{site.server_port}", lambda _: answers.pop(0)).output == "outer"
    assert answers == [[CLOSED]]


def test_a_proxy_is_given_the_checked_address_and_no_proxy_goes_by_name(serve, monkeypatch):
    site, proxy = serve({}), serve({})
    monkeypatch.setenv("http_proxy", proxy.url)
    read(f"http://shop.test:{site.server_port}/a")
    read(f"http://inner.test:{site.server_port}/b")
    monkeypatch.setenv("no_proxy", "shop.test")
    read(f"http://shop.test:{site.server_port}/c")
    assert [request.path for request in proxy.seen] == [f"{site.url}/a"]
    assert [request.path for request in site.seen] == ["/c"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_through_a_proxy_checks_the_certificate_against_the_name(serve, monkeypatch, tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=shop"
    command = [*make.split(), "-addext", "subjectAltName=DNS:shop.test"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    proxy = serve({"/": (200, {"Content-Type": "text/plain"}, b"over TLS")})
    proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    proxy.tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    monkeypatch.setenv("https_proxy", proxy.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    port = proxy.server_port
    assert read(f"https://shop.test:{port}/").output == "over TLS"
    assert proxy.seen[0] == f"{OPEN}:{port}"
    assert "CERTIFICATE" in read(f"https://other.test:{port}/", lambda _: [OPEN]).output


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ((500, {}, b""), "status 500"),
        ((302, {"Location": "/"}, b""), "more than 5 times"),
        ((302, {"Location": "file:///notes.txt"}, b""), "http:// or https://"),
        ((200, {"Content-Type": "image/png"}, b"x"), "image/png"),
        ((200, HTML, b"<html><script>app()</script></html>"), "no text"),
        ((200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(bytes(10**7))), "5 MB"),
    ],
    ids=["status", "circle", "file", "image", "empty", "huge"],
)
def test_a_bad_page_is_an_observation(serve, reply, why):
    used = read(serve({"/": reply}).url)
    assert not used.ok
    assert why in used.output


@pytest.mark.parametrize("url", ["", "shop.test", "http://", "http://a:b@shop.test", "http://a:x"])
def test_a_bad_url_is_an_observation(url):
    assert "http:// or https://" in read(url).output


def test_a_silent_server_is_given_up_on():
    with socket.create_server((str(OPEN), 0)) as silent:
        assert "Timeout" in read(f"http://{OPEN}:{silent.getsockname()[1]}", seconds=0.05).output


HITS = [{"title": f"T{n}", "url": f"https://shop.test/{n}", "content": "c" * 900} for n in range(9)]
FOUND = (200, {}, json.dumps({"results": HITS}).encode())


def search(*args, query="耳机 & price"):
    return Toolbox([Search(*args).search_web], "en").use("search_web", {"query": query})


@pytest.mark.parametrize("tail", ["", "/", "/search"])
def test_searxng_may_be_local(serve, tail):
    server = serve({"/search": FOUND})
    output = search(server.url + tail).output
    assert server.seen[0].path == "/search?q=%E8%80%B3%E6%9C%BA+%26+price&format=json"
    assert [hit["url"] in output for hit in HITS] == [True] * 5 + [False] * 4


def test_tavily_gets_the_key_and_the_query(serve):
    server = serve({"/search": FOUND})
    assert search(server.url, "tvly-key").output.startswith("T0\nhttps://shop.test/0\nccc")
    assert server.seen[0].headers["Authorization"] == "Bearer tvly-key"
    assert json.loads(server.seen[0].body)["query"] == "耳机 & price"


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ((403, {}, b""), "search.formats"),
        ((429, {}, b""), "429"),
        ((200, {}, b"<html>"), "not a list of results"),
        ((200, {}, b'{"results": []}'), "found nothing"),
    ],
)
def test_a_bad_search_is_an_observation(serve, reply, why):
    used = search(serve({"/search": reply}).url)
    assert not used.ok
    assert why in used.output
