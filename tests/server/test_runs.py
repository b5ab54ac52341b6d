"""Runs through the API: queues, events, corrections, takeovers, screens, flows and demos."""

import io
import json
import math
import queue
import sys

import pytest
from PIL import Image

from phone_agent.actions import Finish, Launch, TakeOver, Tap
from phone_agent.core.protocols import Decision
from phone_agent.perception import frames, resemblance
from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.endpoint import image_of, text_of
from phone_agent.server.queues import LONGEST_QUEUE
from tests.server.serving import PATIENCE, until
from tests.support import run_cli

pytestmark = pytest.mark.slow


@pytest.fixture
def replies(rig):
    """The model answers each request with the next reply put here, and until then it thinks."""
    waiting = queue.Queue()
    rig.set(confirm="never")  # nothing here is risky, and the gate takes a second to load
    waiting.model = rig.model(lambda request: waiting.get(timeout=PATIENCE))
    yield waiting
    for _ in range(5):
        waiting.put(Finish())


def test_a_conversation_with_a_correction_and_a_follow_up(rig, replies, serve):
    served, requests = serve(), replies.model.requests
    events = served.events()
    before, name, _ = next(events)
    assert name == "reset"
    first = served.start(task="Open <b>Settings</b>")
    second = served.start(task="And how is the battery?", follows=first)
    until(lambda: requests)
    [phone] = served.get("/phones")
    assert (phone["run"], phone["queue"]) == (first, [second])
    assert served.code("POST", f"/runs/{second}/say", text="Too early") == 409

    replies.put(Decision(action=Launch(app="Settings"), thinking="First I open the settings."))
    until(lambda: len(requests) == 2)
    run = served.get(f"/runs/{first}")
    assert (run["status"], run["steps"], run["usage"]["calls"]) == ("running", 1, 1)
    log = served.get(f"/runs/{first}/records")
    served.post(f"/runs/{first}/say", text="Only the display")
    until(lambda: len(requests) == 3)
    assert "Only the display" in text_of(requests[2])
    for reply in ("Dropped", "It is dark", "Full"):
        replies.put(Finish(message=reply))
        until(replies.empty)
    assert served.ended(second)["status"] == "done"
    run = served.get(f"/runs/{first}")
    assert run["message"] in text_of(requests[-1]) or run["message"] in text_of(requests[-2])

    def records_from(stream):
        for _, name, data in stream:
            if name == "run" and data["id"] == first and data["status"] == "done":
                return
            if name == "record" and data["run"] == first:
                yield data["record"]

    live = list(records_from(events))
    thought = "".join(record["text"] for record in live if record["kind"] == "thinking")
    assert "First I open the settings." in thought
    assert list(records_from(served.events(before))) == live
    caught_up = log["records"] + list(records_from(served.events(log["event"])))
    stored = served.get(f"/runs/{first}/records")["records"]
    assert [it["at"] for it in caught_up if it["kind"] != "thinking"] == [it["at"] for it in stored]

    [as_json] = (it for it in json.loads(run_cli("runs", "--json").stdout) if it["run"] == first)
    assert as_json["outcome"].items() <= run.items()
    frame = next(record["frame"] for record in stored if record["kind"] == "looked")
    assert served.http.get(f"/api/runs/{first}/pictures/{frame}").content[:2] == b"\xff\xd8"
    assert served.code("GET", f"/runs/{first}/pictures/journal.jsonl") == 404
    url = served.post(f"/runs/{first}/report-link")["url"]
    report = served.stranger.get(url)
    assert "Open &lt;b&gt;Settings" in report.text
    assert report.headers["content-security-policy"].startswith("sandbox allow-scripts;")
    assert served.stranger.get(url.replace(first, second)).status_code == 410


def test_phones_run_side_by_side_each_with_a_bounded_queue(rig, replies, serve):
    one, two = rig.attach(SimPhone("instant"), SimPhone("instant")).phones
    served = serve()
    assert served.code("POST", "/runs", task="Which phone?") == 503
    ids = [served.start(task=f"Task {n}", phone=one.serial) for n in range(LONGEST_QUEUE)]
    assert served.code("POST", "/runs", task="One too many", phone=one.serial) == 429
    other = served.start(task="Beside them", phone=two.serial)
    until(lambda: len(replies.model.requests) == 2)
    assert [run["id"] for run in served.get(f"/runs?phone={two.serial}")] == [other]

    for id in ids[2:]:
        assert served.post(f"/runs/{id}/stop")["status"] == "interrupted"
    served.post(f"/runs/{other}/stop")
    stopped = served.ended(other)
    assert (stopped["status"], stopped["resumable"]) == ("interrupted", True)
    assert [served.status(id) for id in ids[:2]] == ["running", "queued"]
    if sys.platform != "win32":  # where no signal can be caught
        assert served.stop() == 0
        states = {run["run"]: run["status"] for run in json.loads(run_cli("runs", "--json").stdout)}
        assert states == {ids[0]: "interrupted", other: "interrupted"}


def test_a_person_logs_in_at_a_takeover_and_nothing_keeps_what_they_type(rig, home, replies, serve):
    phone, served = rig.phone, serve()
    phone.food.logged_in = False
    phone.open(phone.food.package)
    replies.put(TakeOver(message="Please log in"))
    run = served.start(task="Log in")
    question = served.question()
    assert (question["form"], question["text"]) == ("take_over", "Please log in")
    screen = f"/api/phones/{phone.serial}/screen"
    before = served.http.get(screen)

    def send(**action):
        served.post(f"/questions/{question['id']}/input", **action)

    for control in ("tab_me", "Log in"):
        send(kind="tap", point=phone.point(control))
    for field, text in zip(("username", "password"), phone.food.account, strict=True):
        send(kind="tap", point=phone.point(field))
        send(kind="type", text=text)
    send(kind="tap", point=phone.point("login"))
    assert phone.food.logged_in
    until(lambda: served.http.get(screen).content != before.content)
    assert served.code("POST", f"/questions/{question['id']}/input", kind="launch", app="x") == 400

    served.post(f"/questions/{question['id']}", answer=True)
    replies.put(Finish(message="Logged in"))
    assert served.ended(run)["status"] == "done"
    assert (
        served.code("POST", f"/questions/{question['id']}/input", kind="press", key="home") == 404
    )
    served.kill()
    password = phone.food.account[1]
    assert password not in served.said + json.dumps(replies.model.requests)
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path for path in files if password.encode() in path.read_bytes()] == []


def test_a_viewer_has_only_an_idle_phone_captured(rig, replies, serve):
    phone, served = rig.phone, serve()
    screen = f"/api/phones/{phone.serial}/screen"

    def captures():
        return sum("screencap" in line for line in phone.lines)

    served.get("/phones")
    assert captures() == 0
    shown = served.http.get(screen)
    assert captures() > 0
    assert max(Image.open(io.BytesIO(shown.content)).size) <= 1600
    unchanged = served.http.get(screen, headers={"If-None-Match": shown.headers["etag"]})
    assert unchanged.status_code == 304
    assert served.code("GET", "/phones/absent/screen") == 503

    replies.put(Launch(app="Settings"))
    served.start(task="Open Settings")
    until(lambda: len(replies.model.requests) == 2)
    phone.link.down_until = math.inf  # so that a capture would fail
    until(lambda: served.http.get(screen).raise_for_status().content != shown.content)


def test_a_takeover_is_watched_on_the_frame_stream_and_no_picture_of_it_is_kept(
    rig, home, replies, serve
):
    phone = rig.attach(SimPhone("instant", size=(810, 1800), density=360)).phone
    phone.open(phone.food.package)
    served, screen = serve(), f"/api/phones/{phone.serial}/screen"
    run = served.start(task="Search")
    replies.put(Tap(point=phone.point("search_bar")))
    until(lambda: len(replies.model.requests) == 2)
    replies.put(TakeOver(message="Please type it"))
    question = served.question()["id"]

    def shown():
        return Image.open(io.BytesIO(served.http.get(screen).raise_for_status().content))

    def shows_the_phone(image):
        return resemblance.same(frames.sketch(image), frames.sketch(phone.screenshot()))

    served.post(f"/questions/{question}/input", kind="type", text="只有我知道 4471")
    assert "只有我知道 4471" in phone.texts()
    captures = sum("screencap" in line for line in phone.lines)
    until(lambda: shows_the_phone(shown()))
    phone.go_home()
    until(lambda: shows_the_phone(shown()))
    assert shown().size == (720, 1600)
    assert sum("screencap" in line for line in phone.lines) == captures

    pictures = sorted(home.rglob("*.jp*g"))
    served.post(f"/questions/{question}", answer=True)
    replies.put(Finish(message="Done"))
    assert served.ended(run)["status"] == "done"
    assert shows_the_phone(image_of(replies.model.requests[2]))
    [new] = set(home.rglob("*.jp*g")) - set(pictures)
    assert shows_the_phone(Image.open(new))
    told = json.dumps([replies.model.requests, served.get(f"/runs/{run}/records")])
    assert " 4471" not in told
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path for path in files if b" 4471" in path.read_bytes()] == []


def test_a_clicked_control_gives_a_step_that_runs_as_a_flow(rig, home, serve):
    rig.phone.open(rig.phone.settings_app.package)
    served = serve()
    controls = served.get(f"/phones/{rig.phone.serial}/controls")["elements"]
    step = next(control["step"] for control in controls if control["text"] == "Battery")
    (home / "flows").mkdir()
    flow = f"params:\n  word:\nsteps:\n{step}\n- see: '{{{{word}}}}'\n"
    (home / "flows" / "battery.flow.yaml").write_text(flow)
    (home / "flows" / "broken.flow.yaml").write_text("steps:\n- tapp: x\n")
    (elsewhere := home / "elsewhere.flow.yaml").write_text(flow)

    good, broken = served.get("/flows")["flows"]
    assert (good["name"], good["params"], good["errors"]) == ("battery", {"word": None}, [])
    assert "tapp" in broken["errors"][0]
    assert served.code("POST", "/runs", flow=str(elsewhere), params={"word": "x"}) == 404
    assert served.code("POST", "/runs", flow=good["path"]) == 400
    run = served.ended(served.start(flow=good["path"], params={"word": "Battery"}))
    assert (run["status"], run["mode"]) == ("done", "flow")
    assert [touch.kind for touch in rig.phone.touches] == ["tap"]


def test_the_sandbox_needs_no_phone_and_its_demo_no_key(bare_rig, serve):
    bare_rig.set(serve_token="chosen-by-me", provider="openai")
    served = serve("--sandbox", "--phones", "2", "--lang", "en", "--max-steps", "1")
    assert served.token not in served.said
    assert [phone["id"] for phone in served.get("/phones")] == ["sandbox-1", "sandbox-2"]
    assert "coffee" in [demo["name"] for demo in served.get("/console")["demos"]]
    demo = served.start(demo="ask-owner", phone="sandbox-2")
    assert served.question()["form"] == "choose"

    keyless = served.ended(served.start(task="Order a coffee"))
    assert (keyless["status"], keyless["phone"], keyless["run"]) == (
        "unavailable",
        "sandbox-1",
        None,
    )
    assert "API key" in keyless["message"]
    chinese = served.http.get(f"/api/runs/{keyless['id']}", headers={"Accept-Language": "zh-CN"})
    assert "密钥" in chinese.json()["message"]

    served.post(f"/questions/{served.question()['id']}", answer="Mocha")
    assert served.ended(demo)["status"] == "limit"
    assert {run["id"] for run in served.get("/runs")} == {demo, keyless["id"]}
