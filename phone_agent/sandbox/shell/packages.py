"""`am`, `pm`, `cmd` and `monkey`: starting, stopping and listing apps."""

import re
from dataclasses import replace
from urllib.parse import parse_qs, unquote, urlsplit

from phone_agent.sandbox.apps.base import REQUESTED, App
from phone_agent.sandbox.apps.shop import Shop
from phone_agent.sandbox.apps.system import Leaks
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell import inputs, system
from phone_agent.sandbox.shell.call import Call, CommandFailed, Program

WITHOUT_ICON = ("android", "com.android.systemui", "com.android.shell", "com.android.launcher3")
NO_ACCESS = "java.lang.SecurityException: Shell does not have permission to access user 150"
RESOLVED = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false"


def _launch(phone: SimPhone, app: App, user: str = "") -> None:
    if app is phone.food and phone.spring("launch"):
        return
    with phone.reacting():
        phone.open(app.package, animate=not user)  # naming a user skips the dual-app chooser


def _stop(phone: SimPhone, package: str) -> None:
    if app := phone.apps.get(package):
        with phone.reacting():
            if phone.front is app:
                phone.go_home()
            app.stop()


def _open_link(call: Call, link: str) -> None:
    """Links such as `meituan://search?q=tea` and `https://taobao.example/cart` open that shop."""
    phone, url = call.phone, urlsplit(link)
    intent = f"Intent {{ act=android.intent.action.VIEW dat={link} }}"
    call.print(f"Starting: {intent}")
    shops = (app for app in phone.apps.values() if isinstance(app, Shop))
    shop = next((s for s in shops if s.names[0].lower() in f"{url.scheme} {url.netloc}"), None)
    if shop is None and url.scheme not in ("http", "https"):
        raise CommandFailed(f"Error: Activity not started, unable to resolve {intent}", 0)
    phone.links_opened.append(link)
    if shop:
        with phone.reacting():
            phone.show(shop)
            shop.go(next((page for page in ("cart", "login") if link.endswith(page)), "home"))
            shop.search(parse_qs(url.query).get("q", [""])[0])


def _start(call: Call) -> None:
    phone = call.phone
    if link := call.option("-d"):
        return _open_link(call, link)
    if call.option("-c") == "android.intent.category.HOME":
        with phone.reacting():
            return phone.go_home()
    component = call.option("-n") or call.args[-1]
    if call.option("-a") == "android.settings.SETTINGS":
        component = phone.settings_app.component
    package, _, activity = component.partition("/")
    call.print(f"Starting: Intent {{ act=android.intent.action.MAIN cmp={component} }}")
    app = phone.apps.get(package)
    if phone.profile.leak_canary and activity == Leaks.activity:
        with phone.reacting():
            return phone.show(Leaks(phone))
    if app is None or activity not in ("", app.activity, package + app.activity):
        error = f"Error type 3\nError: Activity class {{{component}}} does not exist."
        raise CommandFailed(error, int(phone.profile.android > 9))
    if "-S" in call.args:
        _stop(phone, package)
    _launch(phone, app, call.option("--user"))
    if "-W" in call.args:
        call.costs(phone.display.transition.loads_at - call.started)
        call.print("Status: ok", f"Activity: {app.component}", "Complete")
    return None


def am(call: Call) -> None:
    call.costs(call.phone.profile.dumpsys)
    match call.args:
        case ["start" | "start-activity", *_]:
            _start(call)
        case ["force-stop", *_, package]:
            _stop(call.phone, package)
        case ["kill", *_, package]:  # only in the background, and the app's pages are kept
            if (app := call.phone.apps.get(package)) and app is not call.phone.front:
                app.running = False
        case ["broadcast", *_] if call.option("-a").endswith("MEDIA_SCANNER_SCAN_FILE"):
            if (path := unquote(urlsplit(call.option("-d")).path)) in call.phone.files:
                call.phone.gallery.append(path)
            call.print("Broadcast completed: result=0")
        case ["broadcast", *_]:
            inputs.broadcast(call)
        case ["get-current-user"]:
            call.print("0")
        case _:
            raise CommandFailed(f"Unknown command: {call.args[0]}", 255)


def _install(call: Call, path: str) -> None:
    """Any ZIP file installs; only ADB Keyboard then does anything."""
    apk = call.file(path)
    if not apk.startswith(b"PK"):
        raise CommandFailed("Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk]")
    call.phone.installed.append(apk)
    if b"adbkeyboard" in apk:
        call.phone.change(adb_keyboard="installed")
    call.print("Success")


def _query(call: Call, verb: str) -> None:
    phone = call.phone
    apps = (
        [phone.launcher] if "android.intent.category.HOME" in call.args else [*phone.apps.values()]
    )
    if phone.profile.leak_canary and phone.food in apps:
        apps = [Leaks(phone), *apps]
    if package := call.option("-p") or re.sub(r"^(android\.intent\..*|-.*|\d+)", "", call.args[-1]):
        apps = [app for app in apps if app.package == package]
    if not apps:
        call.print("No activity found" if verb == "resolve-activity" else "No activities found")
    elif "--components" in call.args:
        call.print(*(app.component for app in apps))
    elif verb == "resolve-activity":
        call.print(RESOLVED, apps[0].component)
    else:
        call.print(f"{len(apps)} activities found:")
        call.print(
            *(f"  Activity #{i}:\n    {RESOLVED}\n    {a.component}" for i, a in enumerate(apps))
        )


def pm(call: Call) -> None:
    phone, apps = call.phone, call.phone.apps
    call.costs(phone.profile.dumpsys)
    words = [word for word in call.words if not word.isdigit() and word != "current"]
    match words:
        case ["list", "packages", *_] if phone.profile.secure_folder and "--user" not in call.args:
            raise CommandFailed(f"\nException occurred while executing 'list':\n{NO_ACCESS}", 255)
        case ["list", "packages", *wanted]:
            names = [*apps, *([] if "-3" in call.args else WITHOUT_ICON)]
            names += ["com.android.adbkeyboard"] if phone.profile.adb_keyboard else []
            if call.option("--user") == "999":
                names = [phone.food.package] if phone.profile.dual_apps else []
            call.print(*(f"package:{name}" for name in names if "".join(wanted) in name))
        case ["list", "users"]:
            call.print("Users:", "\tUserInfo{0:Owner:c13} running")
            call.print(*["\tUserInfo{999:XSpace:801010} running"] * phone.profile.dual_apps)
        case ["query-activities" | "resolve-activity" as verb, *_]:
            _query(call, verb)
        case ["install", *_, path]:
            _install(call, path)
        case ["path", package] if package in apps:
            call.print(f"package:/data/app/{package}-1/base.apk")
        case ["clear" | "uninstall" as verb, package] if package in apps:
            _stop(phone, package)
            (apps.pop(package) if verb == "uninstall" else apps[package]).clear()
            call.print("Success")
        case ["grant" | "revoke", package, name] if package in apps and name not in REQUESTED:
            why = f"Package {package} has not requested permission {name}"
            raise CommandFailed(f"java.lang.SecurityException: {why}", 255)
        case ["grant", package, permission] if package in apps:
            apps[package].permissions.add(permission)
        case ["revoke", package, permission] if package in apps:
            apps[package].permissions.discard(permission)
        case ["grant" | "revoke", package, _]:
            raise CommandFailed(f"Failure [package not found: {package}]")
        case ["path" | "clear" | "uninstall" as verb, _]:
            raise CommandFailed("" if verb == "path" else "Failed")
        case _:
            raise CommandFailed(f"Unknown command: {words[0]}", 255)


def monkey(call: Call) -> None:
    app = call.phone.apps.get(call.option("-p"))
    call.costs(call.phone.profile.launch)
    if app is None:
        raise CommandFailed("** No activities found to run, monkey aborted.", 252)
    call.phone.settings["system/accelerometer_rotation"] = "1"  # as the real one does
    _launch(call.phone, app)
    call.print("Events injected: 1")


def cmd(call: Call) -> None:
    services = {"package": pm, "activity": am, "input": inputs.input_, "input_method": inputs.ime}
    services |= {"uimode": system.uimode, "connectivity": system.connectivity}
    if call.args[0] not in services:
        raise CommandFailed(f"cmd: Can't find service: {call.args[0]}", 20)
    services[call.args[0]](replace(call, args=call.args[1:]))


PROGRAMS: dict[str, Program] = {"am": am, "pm": pm, "cmd": cmd, "monkey": monkey}
