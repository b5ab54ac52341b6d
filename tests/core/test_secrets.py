import json
import os
import stat

import pytest
from PIL import Image

from phone_agent import load_settings
from phone_agent.actions import Finish, Note, Tap, Type
from phone_agent.core.screen import Box, Element, Screen
from phone_agent.guards.secrets import Secrets
from phone_agent.perception import ocr
from phone_agent.sandbox.endpoint import Fault, image_of
from tests.support import run_cli

pytestmark = pytest.mark.slow

SECRET, KEY = "tulip-42-Rain", "sk-0123456789abcdef"


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_PW", SECRET)


def at_login(phone):
    phone.open(phone.food.package)
    phone.food.logged_in = False
    phone.food.go("login")
    return Tap(point=phone.point("username"))


def test_a_secret_typed_in_clear_and_the_key_reach_nothing(rig, home):
    script = [at_login(rig.phone), Type(text="{{secret:pw}}"), Note(), Fault(400, f"Bad {KEY}")]
    model = rig.model(script, key=KEY)
    done = run_cli("--apikey", KEY, "Log in with {{secret:pw}}")
    run_cli("report")
    assert rig.phone.food.fields["username"].text == SECRET

    files = [path for path in home.rglob("*") if path.is_file()]
    assert {"journal.jsonl", "report.html"} <= {path.name for path in files}
    everything = [done.stdout, done.stderr, json.dumps(model.requests)]
    everything += [path.read_bytes().decode(errors="replace") for path in files]
    assert not [text for text in everything if SECRET in text or KEY in text]

    def shows(image):
        return any("tulip" in line.text for line in ocr.read(image))

    assert shows(rig.phone.screenshot())
    assert not shows(image_of(model.requests[-1]))
    assert not shows(Image.open(max(home.glob("runs/*/*.jpg"))))


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a user's data folder private itself")
def test_stored_runs_are_their_owners_alone(rig, home):
    rig.model([Finish()])
    rig.agent().execute("Nothing")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in home.glob("runs/**/*")}
    assert modes == {0o600, 0o700}


def test_only_a_secret_that_the_task_names_can_be_typed(rig):
    rig.model([at_login(rig.phone), Type(text="{{secret:pw}}"), Finish()])
    assert rig.agent().execute("Read the page").ok
    assert rig.phone.food.fields["username"].text == ""


def test_a_secret_with_no_value_is_refused_before_the_phone_is_touched(rig):
    outcome = rig.agent().execute("Type {{secret:pin}}")
    assert (outcome.exit_code, rig.phone.lines) == (2, [])
    assert "PHONE_AGENT_SECRET_PIN" in outcome.message


def test_a_secret_is_found_across_chunks_and_in_other_encodings(rig, monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_ODD", 'é "a"/b')
    rig.model([f'It is {SECRET} or tul finish(message="%C3%A9+%22a%22%2Fb")', "YES"])
    records = []
    assert rig.agent(listeners=[records.append]).execute("Say it").message == "{{secret:ODD}}"
    thinking = "".join(record.text for record in records if record.kind == "thinking")
    assert thinking.strip() == "It is {{secret:PW}} or tul"
    assert Secrets(load_settings()).scrub(json.dumps(['é "a"/b'])) == '["{{secret:ODD}}"]'


@pytest.mark.parametrize(("line", "masked"), [(f"Key: {SECRET}", True), ("Rain", False)])
def test_a_secret_left_on_screen_by_another_run_is_masked_if_whole(line, masked):
    secrets, screen = Secrets(load_settings()), Screen(Image.new("RGB", (100, 200)))
    shown = secrets.mask(screen, lambda _: [Element(line, Box(100, 100, 900, 200))])
    assert (shown.image.getbbox() is not None) == masked


def test_scrubbing_is_stable_even_for_a_secret_that_is_in_its_own_placeholder(monkeypatch):
    monkeypatch.setenv("PHONE_AGENT_SECRET_WORD", "secret")
    secrets = Secrets(load_settings())
    once = secrets.scrub(f"a secret and {SECRET}")
    assert once == secrets.scrub(once) == "a {{secret:WORD}} and {{secret:PW}}"


@pytest.mark.parametrize(
    ("line", "masked"),
    [("Key: tu1ip-42-Rain", True), ("tulip-42-Ram", True), ("42-Rain", True), ("Log in", False)],
)
def test_a_misread_or_wrapped_secret_is_masked(line, masked):
    secrets, screen = Secrets(load_settings()), Screen(Image.new("RGB", (100, 200)))
    secrets.allow("{{secret:PW}}")
    shown = secrets.mask(screen, lambda _: [Element(line, Box(100, 100, 900, 200))])
    assert (shown.image.getbbox() is not None) == masked
