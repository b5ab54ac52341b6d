"""When a schedule is due, and that each of its times is taken once."""

import configparser
import json
import plistlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from phone_agent import load_settings
from phone_agent.core.errors import BadInput
from phone_agent.schedules import Schedules, new_schedule
from phone_agent.schedules.system import service_entry
from tests.support import ROOT, run_cli


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc)


def added(home, when, made="2027-01-01 12:00", zone="Asia/Shanghai", **more):
    more = more if more.get("dream") else {"task": "Check in", **more}
    return Schedules(home).add(new_schedule(when, zone=zone, now=utc(made), **more))


def test_a_time_is_due_in_the_schedules_own_zone_until_it_is_claimed(home):
    added(home, "08:00")
    assert Schedules(home).due(utc("2027-01-01 23:59:59")) == []
    (due,) = Schedules(home).due(utc("2027-01-02 00:00"))
    assert (due.at.isoformat(), due.missed) == ("2027-01-02T08:00:00+08:00", False)
    assert [again.at for again in Schedules(home).due(utc("2027-01-02 00:05"))] == [due.at]

    assert Schedules(home).claim(due)
    assert Schedules(home).due(utc("2027-01-02 23:59")) == []
    assert Schedules(home).due(utc("2027-01-01 00:00")) == []  # the clock was set back
    assert len(Schedules(home).due(utc("2027-01-03 00:00"))) == 1


def test_one_of_many_servers_gets_a_time(home):
    added(home, "08:00")
    (due,) = Schedules(home).due(utc("2027-01-02 00:00"))
    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(lambda _: Schedules(home).claim(due), range(6))) == 1


def test_a_removed_schedule_that_was_waiting_does_not_run(home):
    schedule = added(home, "08:00")
    (due,) = Schedules(home).due(utc("2027-01-02 00:00"))
    Schedules(home).remove(schedule.id.upper())
    assert not Schedules(home).claim(due)


@pytest.mark.parametrize(
    ("now", "more", "missed"),
    [
        ("2027-01-20 00:59", {}, False),
        ("2027-01-20 01:01", {}, True),
        ("2027-01-20 09:00", {"late_minutes": 600}, False),
        ("2027-01-20 09:00", {"dream": True}, False),
    ],
)
def test_many_missed_times_count_as_the_last_one(home, now, more, missed):
    added(home, "08:00", **more)
    (due,) = Schedules(home).due(utc(now))
    assert (due.at, due.missed) == (utc("2027-01-20 00:00"), missed)
    Schedules(home).claim(due)
    assert Schedules(home).due(utc(now)) == []


@pytest.mark.parametrize(
    ("when", "start", "fired"),
    [
        ("02:30", "2027-03-13 12:00", ["03-14 07:00", "03-15 06:30"]),  # the 14th has no 02:30
        ("01:30", "2027-11-06 12:00", ["11-07 05:30", "11-08 06:30"]),  # the 7th has two 01:30
        ("2027-11-07 01:30", "2027-11-06 12:00", ["11-07 05:30"]),
    ],
)
def test_a_change_of_the_clocks_neither_skips_nor_repeats_a_run(home, when, start, fired):
    added(home, when, start, "America/New_York")
    schedules, times = Schedules(home), []
    for now in (utc(start) + timedelta(minutes=15 * n) for n in range(48 * 4)):
        times += [f"{now:%m-%d %H:%M}" for due in schedules.due(now) if schedules.claim(due)]
    assert times == fired


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"when": "2027-01-01 19:59"}, "has passed"),
        ({"zone": "Mars/Olympus"}, "not a time zone"),
        ({"zone": "../etc"}, "not a time zone"),
        ({"task": " "}, "one thing"),
        ({"dream": True, "task": "Check in"}, "one thing"),
        ({"task": "Pay, 密码是135790"}, "secret:NAME"),
        ({"grants": [{"text": "Pay"}]}, "and a cap"),
        ({"grants": [{"text": "Pay", "max": "cheap"}]}, "one sum"),
        ({"when": "a" * 100_000}, "at most 200"),
        ({"grants": [{"text": "Pay", "max": "$5"}] * 1000}, "in all"),
        ({"when": "9999-12-31 23:59", "zone": "America/New_York"}, "Cannot read the time"),
        ({"task": b"\xc7\xa9\xb5\xbd".decode(errors="surrogateescape")}, "not UTF-8"),
        ({"late_minutes": 0}, "minutes late"),
        ({"params": {"a": "b"}}, "Only a flow"),
        ({"task": None, "flow": "nowhere.yaml"}, "nowhere.yaml"),
    ],
)
def test_what_could_not_run_is_refused_at_once(home, given, complaint):
    with pytest.raises(BadInput, match=complaint):
        added(home, **{"when": "08:00"} | given)
    assert Schedules(home).all() == []


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n")])
def test_a_file_of_version_1_opens_whole(home, saved):
    text = (ROOT / "tests/formats/schedules-1.json").read_text("utf-8")
    (home / "schedules.json").write_bytes(saved(text).encode())
    found = [one.model_dump(mode="json", exclude_none=True) for one in Schedules(home).all()]
    assert found == json.loads(text)["schedules"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"version": 1', '"version": 2'),
        ("]\n}", ""),
        ("30 8", "30 88"),
        ('"grants"', '"grant"'),
        ('"schedules"', '"schedule"'),
        (', "max": "20元"', ""),
        ("2026-12-26T09", "9999-12-31T23"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_as_it_is(home, old, new):
    path = shutil.copy(ROOT / "tests/formats/schedules-1.json", home / "schedules.json")
    path.write_text(damaged := path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(BadInput, match=r"schedules\.json cannot be used"):
        added(home, "08:00")
    assert path.read_text("utf-8") == damaged


def test_the_command_adds_lists_and_removes(home):
    env = {"TZ": "Asia/Shanghai", "PHONE_AGENT_LANG": "en"}
    grant = "--grant", "Pay now", "--max", "$20"
    made = run_cli("schedule", "add", "weekdays 8:30", "Buy [b]a coffee", *grant, env=env)
    assert "Buy [b]a coffee" in made.stdout and "08:30, Asia/Shanghai" in made.stdout
    (listed,) = json.loads(run_cli("schedule", "list", "--json").stdout)
    assert listed["grants"] == [{"text": "Pay now", "max": "$20"}]
    assert listed["next"].endswith("T08:30:00+08:00")
    assert run_cli("schedule", "remove", listed["id"]).returncode == 0
    assert Schedules(home).all() == []


def test_the_service_entry_keeps_an_odd_folder_one_word(tmp_path):
    settings = load_settings(home=(home := tmp_path / 'my "50%" $HOME'))
    unit = configparser.RawConfigParser()
    unit.read_string(service_entry(settings, platform="linux").entry)
    quoted = f'"serve" "--home" "{tmp_path}/my \\"50%%\\" $$HOME"'
    assert unit["Service"]["ExecStart"].endswith(quoted)
    assert unit["Service"]["Restart"] == "always"
    job = plistlib.loads(service_entry(settings, platform="darwin").entry.encode())
    assert job["KeepAlive"] and job["ProgramArguments"][-3:] == ["serve", "--home", str(home)]
    task = service_entry(load_settings(home=tmp_path / "Ann's data"), platform="win32").entry
    assert f"""-Argument '-m phone_agent serve --home "{tmp_path}/Ann''s data"'""" in task
