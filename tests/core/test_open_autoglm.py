"""Scripts as Open-AutoGLM's users write them."""

import importlib
import re
import subprocess
import sys

import pytest

from phone_agent import PhoneAgent
from phone_agent.actions import Finish, Launch, TakeOver, Tap
from phone_agent.agent import AgentConfig, StepResult
from phone_agent.compat.names import MODULES
from phone_agent.core.protocols import Decision
from phone_agent.model import ModelConfig
from phone_agent.sandbox.endpoint import Fault, text_of
from tests.support import ROOT, environment

pytestmark = pytest.mark.slow

OPEN = Decision(action=Launch(app="Settings"), thinking="First the app.")


def make(rig, script, *callbacks, **config):
    model = rig.model(script)
    agent_config = AgentConfig(**{"verbose": False} | config)
    return model, PhoneAgent(ModelConfig(model.url), agent_config, *callbacks)


def test_a_whole_script_runs_unchanged(rig):
    model = rig.model([OPEN, Finish(message="Open")])
    script = [sys.executable, ROOT / "tests/core/open_autoglm_script.py", model.url]
    env = environment({"PHONE_AGENT_LANG": ""})
    done = subprocess.run(script, capture_output=True, encoding="utf-8", env=env)
    assert done.stdout.endswith("Result Open 1\n"), done.stderr
    assert "设置" in text_of(model.requests[1], -1)


def test_run(rig, capsys):
    model, agent = make(rig, [OPEN, Finish(message="")], system_prompt="Be brief. {{ x }}")
    assert agent.run("打开设置") == "Task completed"
    assert (agent.step_count, agent.outcome.ok) == (2, True)
    assert [message["role"] for message in agent.context] == ["system", *["user", "assistant"] * 2]
    assert model.requests[0]["messages"][0]["content"] == "Be brief. {{ x }}"
    assert capsys.readouterr() == ("", "")
    agent.reset()
    assert (agent.step_count, agent.context) == (0, [])


def test_step_by_step_leaves_the_phone_free(rig):
    model, agent = make(rig, [OPEN, Finish(message="Other"), Finish(message="Open")])
    with pytest.raises(ValueError):
        agent.step()
    action = {"_metadata": "do", "action": "Launch", "app": "Settings"}
    assert agent.step("打开设置") == StepResult(True, False, action, "First the app.", None)
    assert PhoneAgent(ModelConfig(model.url)).run("Another task") == "Other"
    last = agent.step()
    assert (last.finished, last.action) == (True, {"_metadata": "finish", "message": "Open"})
    assert "打开设置" in text_of(model.requests[-1])


@pytest.mark.parametrize(
    ("script", "result"),
    [
        ([OPEN, OPEN], "Max steps reached"),
        ([Tap(point=(5, 500), warning="付款")], "User cancelled sensitive operation"),
        ([Fault(401, "no")], "Model error: "),
        (["Hmm"] * 4, "Model error: "),
        ([Finish(message="Sold out", success=False)], "Task failed: "),
    ],
)
def test_the_strings_of_a_run_that_did_not_succeed(rig, script, result):
    _, agent = make(rig, script, lambda message: False, max_steps=1)
    assert agent.run("Do it").startswith(result)
    assert not agent.outcome.ok


def test_callbacks_take_the_message(rig):
    script, heard = [TakeOver(message="请登录"), Tap(point=(5, 500), warning="付款"), Finish()], []
    _, agent = make(rig, script, lambda message: not heard.append(message), heard.append)
    assert agent.run("Do it") == "Task completed"
    assert heard[0] == "请登录" and "付款" in heard[1]
    assert len(rig.phone.touches) == 1


def test_config_names(rig, monkeypatch):
    from phone_agent import config
    from phone_agent.compat.config import script_settings

    assert (len(config.APP_PACKAGES), config.APP_PACKAGES["微信"]) == (168, "com.tencent.mm")
    assert config.get_message("result", "en") == config.get_messages("en")["result"] == "Result"
    assert config.SYSTEM_PROMPT.startswith("今天的日期是")
    assert AgentConfig(lang="en").system_prompt == config.get_system_prompt("en")
    monkeypatch.setattr(config.TIMING_CONFIG.device, "default_tap_delay", 0.25)
    monkeypatch.setitem(config.APP_PACKAGES, "银行", "com.example.bank")
    settings = script_settings()
    assert (settings.tap_delay, settings.swipe_delay) == (0.25, None)
    assert settings.app_aliases == {"银行": "com.example.bank"}


def test_the_inner_modules_share_their_state_with_the_packages(rig, monkeypatch):
    from phone_agent.adb.connection import ADBConnection
    from phone_agent.adb.device import get_current_app, launch_app

    from phone_agent.compat.config import script_settings
    from phone_agent.config import TIMING_CONFIG, apps, timing

    monkeypatch.setitem(apps.APP_PACKAGES, "Lunch", rig.phone.food.package)
    assert apps.get_package_name("Lunch") == rig.phone.food.package
    assert (apps.get_app_name("com.tencent.mm"), apps.get_app_name("none")) == ("微信", None)
    assert "Lunch" in apps.list_supported_apps()
    assert ADBConnection().is_connected()
    assert launch_app("Lunch") and get_current_app() == "美团"

    monkeypatch.setattr(TIMING_CONFIG, "device", TIMING_CONFIG.device)  # puts it back afterwards
    timing.update_timing_config(device=timing.DeviceTimingConfig(default_back_delay=0.5))
    assert timing.get_timing_config() is TIMING_CONFIG
    assert (script_settings().back_delay, script_settings().tap_delay) == (0.5, None)


@pytest.mark.parametrize("module", MODULES)
def test_every_name_in_the_table_is_there(module):
    names = {}
    exec(f"from phone_agent.{module} import *", names)
    listed = " ".join(MODULES[module].values()).split()
    assert names.keys() >= {name.partition("=")[0] for name in listed}


def test_each_language_has_its_own_modules():
    from phone_agent.config import get_system_prompt, i18n, prompts, prompts_en, prompts_zh

    def undated(prompt):
        """A constant has the date of its import, which may have been before midnight."""
        return re.sub(r"\d{4}\D\d\d\D\d\d.*", "", prompt, count=1)

    chinese, english = undated(get_system_prompt("cn")), undated(get_system_prompt("en"))
    assert undated(prompts.SYSTEM_PROMPT) == undated(prompts_zh.SYSTEM_PROMPT) == chinese
    assert undated(prompts_en.SYSTEM_PROMPT) == english != chinese
    assert (i18n.MESSAGES_ZH["result"], i18n.MESSAGES_EN["result"]) == ("结果", "Result")


def test_the_device_factory(rig):
    from phone_agent.device_factory import DeviceType, get_device_factory, set_device_type

    assert get_device_factory().get_current_app() == "System Home"
    with pytest.raises(ValueError, match="Android"):
        set_device_type(DeviceType.HDC)


@pytest.mark.parametrize("name", ["hdc", "xctest", "agent_ios", "config.apps_ios"])
def test_other_systems_are_refused_clearly(name):
    with pytest.raises(ImportError, match="Android phones only"):
        importlib.import_module(f"phone_agent.{name}")


def test_a_star_import_gives_the_lazy_names():
    names = {}
    exec("\n".join(f"from phone_agent.{at} import *" for at in ("adb", "config", "model")), names)
    assert names.keys() >= {"APP_PACKAGES", "ADBConnection", "tap", "ModelConfig"}
