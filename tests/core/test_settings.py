import re

import pytest

from phone_agent import Settings, load_settings
from phone_agent.core.errors import BadInput
from tests.support import ROOT

CLEAN = 'max_steps = 7\nlang = "en"\ndeny_apps = ["微信"]\n'


def test_flags_beat_variables_and_those_beat_the_file(home, monkeypatch):
    (home / "config.toml").write_text('max_steps = 1\nmax_time = 1\nmax_cost = 1\nmodel = "m"')
    monkeypatch.setenv("PHONE_AGENT_MAX_STEPS", "2")
    monkeypatch.setenv("PHONE_AGENT_MAX_TIME", "2")
    settings = load_settings(max_steps=3, model=None)
    assert (settings.max_steps, settings.max_time, settings.max_cost) == (3, 2, 1)
    assert settings.model == "m"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        'MAX-STEPS = "7"\nLang = "EN"\ndeny_apps = "微信, "',
    ],
)
def test_the_file_as_people_save_it(home, text):
    (home / "config.toml").write_bytes(text.encode())
    settings = load_settings()
    assert (settings.max_steps, settings.lang, settings.deny_apps) == (7, "en", ["微信"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"max_step = 7", "Did you mean 'max_steps'"),
        (b"max_steps = 0", "max_steps"),
        (b"max_cost = nan", "max_cost"),
        (b"model_timeout = inf", "model_timeout"),
        (b"model = autoglm", "line 1"),
        (b"version = 2", "version 2"),
        (b"lang = 'en'\nLANG = 'cn'", "twice"),
        (CLEAN.encode("gbk"), "UTF-8"),
        (b"#" * 1_000_001, "limit"),
    ],
    ids=range(9),
)
def test_a_bad_file_names_its_cause(home, content, cause):
    (home / "config.toml").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        load_settings()


def test_the_files_key_goes_only_to_the_files_endpoint(home):
    (home / "config.toml").write_text('base_url = "http://a/v1"\napi_key = "for-a"\nmodel = "m"')
    assert load_settings(base_url="http://a/v1").api_key.get_secret_value() == "for-a"
    moved, hosted = load_settings(base_url="http://b/v1"), load_settings(provider="bigmodel")
    assert (moved.api_key, moved.model) == (None, "m")
    assert (hosted.api_key, hosted.base_url, hosted.model) == (None, None, "autoglm-phone-9b")


def test_adbs_own_variables_work(monkeypatch):
    monkeypatch.setenv("ANDROID_SERIAL", "10.0.0.2:5555")
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", "5040")
    assert (load_settings().device_id, load_settings().adb_port) == ("10.0.0.2:5555", 5040)


def test_settings_of_format_1_open(home):
    (home / "config.toml").write_bytes((ROOT / "tests/formats/config-1.toml").read_bytes())
    settings = load_settings()
    assert settings.prices == {"my-model": (0.5, 1.5)}
    assert (settings.provider, settings.app_aliases) == ("bigmodel", {"bank": "com.example.bank"})


def test_every_setting_is_in_the_manual():
    named = re.findall(r"`(\w+)`", (ROOT / "docs/settings.md").read_text("utf-8"))
    assert Settings.model_fields.keys() - named == set()


@pytest.mark.parametrize(
    "text",
    [
        '[app_aliases]\nbank = "com.example.bank"\nconfirm = "all"',
        '[app_aliases]\nDeny-Apps = "com.example.bank"',
        '[app_aliases]\nhome = "~/phones"',
        "[app_aliases]\nmemory = false",
        '[app_aliases]\nfresh = "yes"',
        '[app_aliases]\nnotify = "bark://host/key"',
        "[prices]\nmax_cost = 1",
        '[extra_body]\nseed = 1\nconfirm = "all"',
        '[extra_body.thinking]\ntype = "disabled"\nverify = true',
    ],
)
def test_a_setting_under_a_table_is_refused(home, text):
    (home / "config.toml").write_text(text, "utf-8")
    with pytest.raises(BadInput, match="Move it above"):
        load_settings()


def test_a_field_of_the_request_may_have_a_settings_name(rig, home):
    fields = '[extra_body]\nprovider = "a"\n[extra_body.metadata]\nagent = "x"'
    (home / "config.toml").write_text(fields, "utf-8")
    model = rig.model(['finish(message="Done.")'])
    assert rig.agent().execute("Do nothing").ok
    assert model.requests[0]["metadata"] == {"agent": "x"}
    (notice,) = rig.kinds("notice")
    assert notice.text.startswith("'provider' stands under [extra_body], so it is sent")


def test_an_alias_with_a_settings_name_may_lead_to_another_name(home):
    """Release dd4699d opened all of these."""
    aliases = {name: "米家" for name in Settings.model_fields if "_" not in name}
    aliases |= {"routes": "Maps", "stream": "Twitch", "read-web": "Chrome"}
    lines = (f'{name} = "{app}"' for name, app in aliases.items())
    (home / "config.toml").write_text("\n".join(["[app_aliases]", *lines]), "utf-8")
    assert load_settings().app_aliases == aliases


def test_an_alias_that_could_be_the_setting_gives_a_notice(rig, home):
    aliases = 'model = "Tesla"\nconfirm = "al"\nplan = "Calendar"\nagent = "com.example.agent"'
    (home / "config.toml").write_text(f"[app_aliases]\n{aliases}", "utf-8")
    rig.model(['finish(message="Done.")'])
    assert rig.agent().execute("Do nothing").ok
    assert [notice.text.split()[0] for notice in rig.kinds("notice")] == ["'model'", "'confirm'"]


def test_a_table_keeps_its_own_keys_though_a_setting_has_the_name(home):
    aliases = '[app_aliases]\nHome = "com.example.home"\n'
    body = '[extra_body]\ntop_p = 1\n[extra_body.provider]\nsort = "price"'
    (home / "config.toml").write_text(aliases + body, "utf-8")
    settings = load_settings()
    assert settings.app_aliases == {"Home": "com.example.home"}
    assert settings.extra_body == {"top_p": 1, "provider": {"sort": "price"}}
