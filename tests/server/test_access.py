"""Who gets in, the limits, and first use."""

import asyncio
import json
import re
import socket
import stat
import sys
from collections import Counter
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from starlette.datastructures import Headers

from phone_agent import load_settings
from phone_agent.actions import Finish
from phone_agent.core.errors import BadInput
from phone_agent.model.providers import address_of
from phone_agent.sandbox import SimPhone
from phone_agent.server import first_use
from phone_agent.server.access import LARGEST_BODY, Access
from phone_agent.server.errors import HttpError
from phone_agent.server.feed import KEPT_EVENTS, MOST_VIEWERS, Feed
from tests.server.serving import until
from tests.support import ROOT, run_cli

KEY = "sk-first-0123456789"


@pytest.mark.slow
def test_every_route_needs_the_token_and_refuses_other_sites(rig, home, serve):
    served = serve()
    paths = served.stranger.get("/openapi.json").json()["paths"]
    manual = (ROOT / "docs" / "console.md").read_text("utf-8")
    for path, methods in paths.items():
        assert re.sub(r"\{(\w+)\}", lambda name: name[1].upper(), path) in manual
        url = path.format(id="x", name="y")
        for method in methods:
            assert served.stranger.request(method, f"{url}?token={served.token}").status_code == 401
            for header in ({"Origin": "http://other.example"}, {"Host": "other.example"}):
                refused = served.http.request(method, url, headers=header)
                assert refused.status_code == 403
                assert "access-control-allow-origin" not in refused.headers
    page = served.stranger.get("/")
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert "set-cookie" not in page.headers
    assert served.http.get("/docs").status_code == 404

    bodies = [b"", b"{", b"[]", b"\xff", b"[" * 50_000, b'{"task": " "}', b'{"task": 1}']
    bodies += [b'{"task": "x", "phon": "y"}', b'{"task": "x", "demo": "coffee"}']
    bodies += [b'{"task": "x", "plan": "no"}', rb'{"task": "x", "phone": "\ud800"}']
    bodies += [b'{"task": "{{secret:NONE}}"}', json.dumps({"task": "x" * 10_001}).encode()]
    for body in bodies:
        refused = served.http.post(
            "/api/runs", content=body, headers={"Content-Type": "application/json"}
        )
        assert (refused.status_code, refused.json()["status"]) == (400, "bad_input"), body[:40]
    assert served.http.post("/api/runs", content=b" " * (LARGEST_BODY + 1)).status_code == 413
    assert served.http.post("/api/runs", content=iter([b" " * LARGEST_BODY] * 2)).status_code == 413
    assert served.get("/runs") == []
    assert served.code("GET", "/runs/%2e%2e") == 404

    assert served.http.put("/api/schedules").headers["allow"] == "GET, POST"
    assert served.code("POST", "/schedules", when="8:00", flow=str(home / "config.toml")) == 404

    address = urlsplit(served.url)
    request = f"GET /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {served.token}"
    with ExitStack() as stack:
        opened = (socket.create_connection((address.hostname, address.port)) for _ in range(60))
        burst = list(map(stack.enter_context, opened))
        for viewer in burst:
            viewer.sendall(f"{request}\r\n\r\n".encode())
        codes = Counter(viewer.recv(12)[-3:] for viewer in burst)
        assert codes == {b"200": MOST_VIEWERS, b"429": 60 - MOST_VIEWERS}
        assert served.code("GET", "/events") == 429
    until(lambda: next(served.events(), None))

    second = run_cli("serve", "--port", "0")
    assert (second.returncode, "Another `serve`" in second.stderr) == (3, True)
    (home / "config.toml").write_text("broken")
    assert served.stranger.get("/q/unknown").status_code == 410


@pytest.mark.parametrize(
    ("bound", "host", "origin", "admitted"),
    [
        ("127.0.0.1", "127.0.0.1:8642", None, True),
        ("127.0.0.1", "LOCALHOST:9000", "http://localhost:9000", True),  # through an SSH tunnel
        ("127.0.0.1", "[::1]:8642", None, True),
        ("127.0.0.1", "phone.example", "https://phone.example", True),
        ("127.0.0.1", "127.0.0.1:8642", "https://phone.example", True),  # a proxy's own Host
        ("127.0.0.1", "127.0.0.1:8642", "http://127.0.0.1:3000", False),
        ("127.0.0.1", "127.0.0.1:8642", "null", False),
        ("127.0.0.1", "127.0.0.1.other.example", None, False),
        ("127.0.0.1", "other.example@localhost", None, False),
        ("127.0.0.1", "192.0.2.7:8642", None, False),
        ("127.0.0.1", "", None, False),
        ("0.0.0.0", "192.0.2.7:8642", "http://192.0.2.7:8642", True),
        ("0.0.0.0", "other.example:8642", "http://other.example:8642", False),
    ],
)
def test_hosts_and_origins(bound, host, origin, admitted):
    access = Access("token", bound, 8642, "https://phone.example/")
    headers = {"host": host, "authorization": "bearer token"} | (
        {"origin": origin} if origin else {}
    )
    if admitted:
        access.check("/api/runs", Headers(headers))
    else:
        with pytest.raises(HttpError) as refusal:
            access.check("/api/runs", Headers(headers))
        assert refusal.value.code == 403


def test_a_viewer_that_falls_behind_is_told_to_start_afresh():
    async def read():
        feed = Feed()
        stream = feed.stream(feed.last_id, "en")
        feed.publish("run", {"text": "a\n\nevent: forged"})
        assert (await anext(stream)).count(b"\nevent: ") == 1
        for _ in range(KEPT_EVENTS + 1):
            feed.publish("run", {})
        assert await anext(stream) == b"id: %d\nevent: reset\ndata: {}\n\n" % feed.last_id
        await stream.aclose()
        assert feed.viewers == 0

    asyncio.run(read())


@pytest.mark.slow
def test_from_an_empty_data_folder_to_a_finished_task(bare_rig, home, monkeypatch, receiver, serve):
    phone = bare_rig.attach(SimPhone("instant", usb=False, wifi="unpaired")).phone
    model = bare_rig.model(lambda request: Finish(message="Hello"), key=KEY)
    for name in ("BASE_URL", "NOTIFY"):
        monkeypatch.delenv(f"PHONE_AGENT_{name}")
    served = serve()
    assert not served.get("/console")["model_ready"]
    assert served.get("/phones") == []

    chosen = {"base_url": model.url, "api_key": f" {KEY}\n", "lang": "en", "notify": [receiver.url]}
    setup = served.ask("PUT", "/setup", chosen)
    assert (setup["has_key"], setup["notify"]) == (True, 1)
    misspelt = served.http.put("/api/setup", json={"apikey": KEY})
    told = json.dumps([setup, served.get("/setup"), served.get("/console"), misspelt.json()])
    assert KEY not in told and receiver.url not in told
    assert sys.platform == "win32" or stat.S_IMODE((home / "config.toml").stat().st_mode) == 0o600
    served.post("/notify/test")
    assert len(receiver.bodies) == 1

    paired = served.post("/phones/pair", code=phone.link.pairing_code)["id"]
    assert [phone["id"] for phone in served.get("/phones")] == [paired]
    checks = {found["check"]: found["status"] for found in served.post("/doctor")}
    assert (checks["phone"], checks["model"]) == ("ok", "ok")
    assert served.ended(served.start(task="Say hello"))["message"] == "Hello"

    entry = served.post("/memory", text="I drink oat lattes")
    assert entry in served.get("/memory?query=lattes")
    assert served.code("DELETE", "/memory/oat") == 404
    assert served.ask("DELETE", f"/memory/{entry['id']}")["forgotten"] == [entry]
    assert entry not in served.get("/memory")


def test_the_rest_of_config_toml_is_kept(home):
    lines = ["# Mine", "Max-Cost = 2  # enough", 'API-Key = "old"', "[app_aliases]", 'bank = "a.b"']
    (home / "config.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    first_use.change({}, {"api_key": KEY, "model": 'a"\nconfirm = "never'})
    settings, text = load_settings(), (home / "config.toml").read_text("utf-8")
    assert (settings.max_cost, settings.app_aliases, settings.confirm) == (
        2,
        {"bank": "a.b"},
        "risky",
    )
    assert settings.api_key.get_secret_value() == KEY
    assert "# Mine" in text and "# enough" in text


@pytest.mark.parametrize("move", [{"base_url": "http://new.example/v1"}, {"provider": "ollama"}])
def test_no_stored_key_goes_to_a_new_address(home, move):
    stored = f'base_url = "http://old.example/v1"\napi_key = "{KEY}"\ngeneral_api_key = "second"'
    (home / "config.toml").write_text(stored)
    first_use.change({}, {"base_url": "http://old.example/v1", "model": "other"})
    assert address_of(load_settings()).key == KEY
    first_use.change({}, move)
    main, general = address_of(load_settings()), address_of(load_settings(), "general_")
    assert "old.example" not in main.url and main.key == "EMPTY"
    assert (general.url, general.key) == ("http://old.example/v1", "second")


def test_a_key_from_a_variable_fixes_the_address(bare_rig, home):
    bare_rig.set(api_key=KEY)
    with pytest.raises(BadInput, match="decides base_url"):
        first_use.change({}, {"base_url": "http://new.example/v1"})
    assert not (home / "config.toml").exists()


@pytest.mark.parametrize(
    "bad", [{"provider": "none"}, {"base_url": "ftp://x"}, {"api_key": "密钥"}]
)
def test_a_bad_setting_is_not_stored(home, bad):
    with pytest.raises(BadInput):
        first_use.change({}, bad)
    assert not (home / "config.toml").exists()
