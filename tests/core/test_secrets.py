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
from phone_agent.sandbox import SimPhone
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


CARD = "6222021234567890"
TEXTS = ".jsonl", ".md"


@pytest.fixture
def wallet(monkeypatch):
    for name, value in {"CARD": CARD, "PIN": "1234\r", "IBAN": "de89 3704 0044 0532"}.items():
        monkeypatch.setenv(f"PHONE_AGENT_SECRET_{name}", value)
    secrets = Secrets(load_settings())
    secrets.allow("{{secret:CARD}} {{secret:PIN}} {{secret:PW}}")
    return secrets


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ('has "6222 0212 3456 7890".', 'has "{{secret:CARD}}".'),
        ("6222-0212-3456-7890", "{{secret:CARD}}"),
        ("6222\u00a00212\u00a03456\n7890", "{{secret:CARD}}"),
        (repr("6222\u00a00212\u202f3456\u20097890"), "'{{secret:CARD}}'"),
        ("Expires 12/34", "Expires {{secret:PIN}}"),
        ("DE89370400440532", "{{secret:IBAN}}"),
        ("Key: tulip- | 42-Rain | OK", "Key: {{secret:PW}} | OK"),
        ("密码1234。1 2 3 4 pin%201234", "密码{{secret:PIN}}。{{secret:PIN}} pin%20{{secret:PIN}}"),
        ("13812345678, 138 1234 5678, $12.34 at 12:34", None),
    ],
)
def test_a_secret_is_found_however_it_is_grouped_but_not_inside_a_number(wallet, text, scrubbed):
    assert wallet.scrub(text) == (scrubbed or text)


@pytest.mark.parametrize(
    ("secret", "text", "scrubbed"),
    [
        ("482913", "Pay $100 482913 500 points", "Pay $100 {{secret:CODE}} 500 points"),
        ("ab12cd", "Booking AB1-2CD", "Booking {{secret:CODE}}"),
    ],
)
def test_a_short_code_is_found_among_numbers_and_in_capitals(monkeypatch, secret, text, scrubbed):
    monkeypatch.setenv("PHONE_AGENT_SECRET_CODE", secret)
    assert Secrets(load_settings()).scrub(text) == scrubbed


def test_a_regrouped_secret_is_held_back_while_it_streams(wallet):
    assert wallet.split("It shows 6222 0212 34") == ("It shows ", "6222 0212 34")


def test_a_typed_number_is_hidden_though_the_field_cut_it_short(wallet):
    assert wallet.fill("{{secret:PIN}} {{secret:CARD}}") == f"1234 {CARD}"
    assert wallet.scrub("6222 0212 3456, 6222 0212 9999") == "{{secret:CARD}}, 6222 0212 9999"


@pytest.mark.parametrize("allowed", [True, False])
@pytest.mark.parametrize(
    ("lines", "masked"),
    [
        (["Hello", "Your new key is tul", "ip-42-Rain and no other", "Bye"], [1, 2]),
        (["Key", "tulip-42-Rai", "n"], [1, 2]),
        (["It is tulip", "-42-", "Rain, you know", "OK"], [0, 1, 2]),
        (["Card", "6222-0212-3456-7890", "Next"], [1]),
        (["13812345678", "PIN 1234", "l234"], [1, 2]),
    ],
)
def test_every_line_of_a_wrapped_secret_is_masked(wallet, lines, masked, allowed):
    secrets = wallet if allowed else Secrets(load_settings())
    boxes = [Box(100, 100 + 50 * row, 900, 130 + 50 * row) for row in range(len(lines))]
    screen = Screen(Image.new("RGB", (1000, 1000)))
    image = secrets.mask(screen, lambda _: list(map(Element, lines, boxes))).image
    assert [row for row in range(len(lines)) if any(image.getpixel((90, 115 + 50 * row)))] == masked


def test_a_regrouped_card_number_stays_out_of_a_failed_step(bare_rig, wallet, home, tmp_path):
    bare_rig.attach(phone := SimPhone("instant", lang="en", tree="shown"))
    at_login(phone)
    phone.food.fields["username"].text = "6222 0212 3456 7890"
    flow = tmp_path / "a.flow.yaml"
    flow.write_text("timeout: 0.1\nsteps:\n- see: Paid\n", "utf-8")
    outcome = bare_rig.agent().replay(flow)
    assert outcome.exit_code == 1 and "{{secret:CARD}}" in outcome.message
    stored = [path.read_text("utf-8") for path in home.rglob("*.*") if path.suffix in TEXTS]
    assert stored and not [text for text in [outcome.message, *stored] if "0212 3456" in text]
