import io
import shutil
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

import pytest

from phone_agent.actions import (
    ClearState,
    HideKeyboard,
    Install,
    Launch,
    OpenLink,
    SetPermissions,
    StopApp,
    Tap,
)
from phone_agent.adb.apps import known_apps
from phone_agent.adb.phone import Phone
from phone_agent.adb.stored import phone_file
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import ActionFailed
from phone_agent.sandbox import SimPhone
from phone_agent.terminal.devices import list_known_apps
from tests.support import ROOT

TAOBAO = "com.taobao.taobao"
REAL_APK = Path(distribution("uiautomator2").locate_file("uiautomator2/assets/app-uiautomator.apk"))


def test_the_trained_names():
    assert (len(known_apps()), len(set(known_apps().values()))) == (168, 86)


def test_an_app_is_found_by_name_alias_or_package_in_any_case(serve):
    phone = Phone.find(serve(SimPhone(), app_aliases={"My Shop": TAOBAO, "市场": "淘宝"}))
    for name in ["淘宝", " TAOBAO ", "Ｔａｏｂａｏ", "COM.taobao.Taobao", "my shop", "市场"]:
        assert phone.package_of(name) == TAOBAO
    assert phone.package_of("Sankuai") == "com.sankuai.meituan"
    for name in ["微信", "com.taobao", "android", "com", "?", "x; reboot"]:
        assert phone.package_of(name) is None


def test_launch_names_the_app_and_leaves_rotation_alone(connect):
    sim, phone = connect()
    phone.act(Launch(app="taobao"))
    screen = phone.look()
    assert (screen.package, screen.app, screen.changed) == (TAOBAO, "Taobao", True)
    assert sim.settings["system/accelerometer_rotation"] == "0"
    sim.go_home()
    assert phone.capture().app == "System Home"


@pytest.mark.parametrize("changes", [{}, {"secure_folder": True}, {"lacks": ("cmd", "pm")}])
def test_a_phone_that_lists_no_activities_still_launches(connect, changes):
    sim, phone = connect(**{"lacks": ("cmd",), **changes})
    phone.act(Launch(app="淘宝"))
    assert sim.front.package == TAOBAO
    assert sim.settings["system/accelerometer_rotation"] == "0"


def test_a_package_without_an_icon_is_told_as_such(connect):
    with pytest.raises(ActionFailed, match="no page that can be opened"):
        connect()[1].act(Launch(app="com.android.shell"))


@pytest.mark.parametrize(
    ("lang", "package", "trained", "local"),
    [
        ("en", TAOBAO, "淘宝", "Taobao"),
        ("en", "com.android.settings", "AndroidSystemSettings", "Settings"),
        ("cn", "com.android.settings", "AndroidSystemSettings", "设置"),
        ("cn", "com.android.deskclock", "Clock", "时钟"),
        ("cn", "com.android.chrome", "Chrome", "Chrome"),
        ("cn", "com.android.mms", "短信", "短信"),
        ("cn", "org.tea.shop", "org.tea.shop", "org.tea.shop"),
    ],
)
def test_what_an_app_is_called(serve, lang, package, trained, local):
    apps = Phone.find(serve(SimPhone()).model_copy(update={"lang": lang})).apps
    assert (apps.trained_name(package), apps.name_of(package)) == (trained, local)


@pytest.mark.parametrize("lang", ["cn", "en"])
def test_a_trained_name_and_a_shown_one_open_the_app_in_either_language(serve, lang):
    apps = Phone.find(serve(SimPhone()).model_copy(update={"lang": lang})).apps
    for name in ("AndroidSystemSettings", "Settings", "设置", "美团", "Meituan"):
        assert (package := apps.package_of(name))
        assert apps.package_of(apps.name_of(package)) == package


@pytest.mark.parametrize(
    ("lang", "name", "near"),
    [
        ("en", "Pindoudou", "installed names: Pinduoduo."),
        ("en", "Meituan Waimai", "installed names: Meituan."),
        ("cn", "美团外卖", "已安装应用：美团。"),
        ("cn", "Setting", "已安装应用：设置。"),
        ("en", "Telegram", '"Telegram". Look for the icon'),
        ("en", "Maps", '"Maps". Look for the icon'),
        ("en", "com.example.bank", '"com.example.bank". Look for the icon'),
        ("cn", "微信", "已安装应用。请回到桌面"),
        ("cn", "支付宝", "已安装应用。请回到桌面"),
    ],
)
def test_a_miss_tells_only_installed_names_that_are_near(serve, lang, name, near):
    phone = Phone.find(serve(SimPhone()).model_copy(update={"lang": lang}))
    with pytest.raises(ActionFailed) as miss:
        phone.act(Launch(app=name))
    assert near in str(miss.value)


@pytest.mark.parametrize(
    ("lang", "listed", "left_out"), [("cn", "时钟", "Clock"), ("en", "WeChat", "微信")]
)
def test_the_list_of_known_apps_follows_the_language(capsys, lang, listed, left_out):
    list_known_apps(load_settings(lang=lang))
    names = capsys.readouterr().out.splitlines()
    assert {listed, "Chrome", "豆瓣"} <= set(names) and left_out not in names


@pytest.mark.parametrize("size", ["small", "large"])
def test_an_app_outside_the_table_is_found_by_the_label_in_its_apk(serve, size):
    apk = REAL_APK.read_bytes()
    if size == "small":  # and so fetched whole; its resource table is stored, as in new APKs
        with ZipFile(REAL_APK) as whole, ZipFile(file := io.BytesIO(), "w") as part:
            for name in ("AndroidManifest.xml", "resources.arsc"):
                part.writestr(name, whole.read(name))
        apk = file.getvalue()
    sim = SimPhone()
    sim.files[f"/data/app/{TAOBAO}-1/base.apk"] = apk
    sim.files["/data/app/com.android.settings-1/base.apk"] = apk[:5000]
    settings = serve(sim)
    assert Phone.find(settings).package_of("atx") == TAOBAO
    sim.files.clear()
    assert Phone.find(settings).package_of("atx") == TAOBAO


def test_stored_labels_open(serve, home):
    phone = Phone.find(serve(SimPhone()))
    (home / "phones").mkdir()
    stored = phone_file(home, phone.identity, "labels")
    shutil.copy(ROOT / "tests/formats/phone-labels-1.json", stored)
    assert phone.package_of("小卖部") == TAOBAO


def test_a_dual_app_opens_by_its_own_name(serve):
    sim = SimPhone("dual-apps")
    phone = Phone.find(serve(sim))
    for name in ("美团分身", "Meituan (dual)"):
        sim.go_home()
        phone.act(Launch(app=name))
        assert sim.front is sim.food
        assert sim.commands[-2][:4] == ["am", "start", "--user", "999"]
    with pytest.raises(ActionFailed, match="no second copy"):
        phone.act(Launch(app="淘宝分身"))


def test_the_actions_of_flows(connect, tmp_path):
    sim, phone = connect()
    phone.act(HideKeyboard())
    assert sim.front is sim.food
    phone.act(Tap(point=sim.point("search_bar")))
    phone.act(HideKeyboard())
    assert (sim.food.page, sim.food.keyboard) == ("search", False)

    phone.act(SetPermissions(app="美团", permissions={"location": False, "all": True}))
    assert {name.rpartition(".")[2] for name in sim.food.permissions} == {
        "CAMERA",
        "POST_NOTIFICATIONS",
    }
    with pytest.raises(ActionFailed, match="CAMRA"):
        phone.act(SetPermissions(app="美团", permissions={"camra": True}))
    phone.act(StopApp(app="美团"))
    assert sim.front is sim.launcher
    phone.act(OpenLink(url=(link := "meituan://search?q=it's&x=$(id)")))
    assert sim.links_opened == [link]
    phone.act(ClearState(app="美团"))
    assert not sim.food.logged_in

    (apk := tmp_path / "新 app.apk").write_bytes(b"PK tea")
    phone.act(Install(path=str(apk)))
    assert (sim.installed, sim.files) == ([b"PK tea"], {})
    apk.write_bytes(b"not an app")
    for action, why in [
        (Install(path=str(apk)), "NOT_APK"),
        (Install(path=str(tmp_path)), "no file"),
        (OpenLink(url="nothing://here"), "unable to resolve"),
    ]:
        with pytest.raises(ActionFailed, match=why):
            phone.act(action)
