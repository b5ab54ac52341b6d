"""Turns each of Maestro's commands into one of our steps, as plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from phone_agent.config.files import device_data
from phone_agent.flows.maestro.values import (
    COPIED,
    NotRunnable,
    fixed,
    flag,
    keyed,
    number,
    refusal,
    text,
    texts_by_name,
)
from phone_agent.language import tr

Data = dict[str, Any]
MOST_RETRIES = 3
LONGEST_WAIT = 900_000  # milliseconds
_PATTERNS = {"text": "pattern", "id": "id_pattern", "point": "point"}
_NEIGHBOURS = {"below": "below", "above": "above", "leftOf": "left_of", "rightOf": "right_of"}
_NEIGHBOURS |= {"childOf": "child_of", "containsChild": "parent_of"}
_STATES = ("checked", "enabled", "focused", "selected")
_SELECTOR = (*_PATTERNS, *_NEIGHBOURS, *_STATES, "containsDescendants", "index")
# These tune Maestro's waiting. Here each step waits for the screen, and sends a tap only once.
_TUNING = ("retryTapIfNoChange", "waitUntilVisible", "waitToSettleTimeoutMs", "label", "optional")
_STROKES = {
    "up": ("50%,50%", "50%,10%"),
    "down": ("50%,20%", "50%,90%"),
    "left": ("90%,50%", "10%,50%"),
    "right": ("10%,50%", "90%,50%"),
}
_KEYS = ("enter", "back", "home", "volume up", "volume down", "tab", "escape")
_RANDOM = {"Text": "text", "Number": "number", "Email": "email", "PersonName": "person"}
_RANDOM |= {"CityName": "city", "CountryName": "country", "ColorName": "color"}
_PLAIN: dict[str, Data] = {
    "back": {"press": "back"},
    "hideKeyboard": {"hide_keyboard": None},
    "pasteText": {"append": f"{{{{{COPIED}}}}}"},
    "scroll": {"swipe": {"start": "50%,50%", "end": "50%,10%", "duration": "400ms"}},
    "toggleAirplaneMode": {"airplane_mode": "toggle"},
    "toggleDarkMode": {"dark_mode": "toggle"},
    "assertDarkMode": {"see_dark_mode": True},
    "assertLightMode": {"see_dark_mode": False},
}


@dataclass
class Commands:
    """Has a method for each command, which takes the command's value."""

    constants: Mapping[str, str]
    inner: Callable[[object], list[Any]]
    """Translates the `commands` inside the command at hand."""

    def table(self) -> dict[str, Callable[[Any], Data]]:
        def one(kind: str, key: str) -> Callable[[Any], Data]:
            return lambda value: {kind: text(keyed(value, key).get(key), key)}

        def plain(step: Data) -> Callable[[Any], Data]:
            return lambda value: keyed(value, "") | step

        def of_app(kind: str) -> Callable[[Any], Data]:
            return lambda value: {kind: _app(keyed(value, "appId"))}

        def random(kind: str) -> Callable[[Any], Data]:
            return lambda value: {"append_random": {"kind": kind, **keyed(value, "length")}}

        return {
            **{name: plain(step) for name, step in _PLAIN.items()},
            **{f"inputRandom{name}": random(kind) for name, kind in _RANDOM.items()},
            "tapOn": self.tap_on,
            "doubleTapOn": lambda value: {"double_tap": self.selector(value, "delay")},
            "longPressOn": lambda value: {"long_press": self.selector(value)},
            "assertVisible": lambda value: {"see": self.selector(value)},
            "assertNotVisible": lambda value: {"not_see": self.selector(value)},
            "copyTextFrom": lambda value: {"copy_text": {COPIED: self.selector(value)}},
            "setClipboard": lambda value: {"set": one(COPIED, "text")(value)},
            "inputText": one("append", "text"),
            "eraseText": self.erase_text,
            "pressKey": self.press_key,
            "swipe": self.swipe,
            "scrollUntilVisible": self.scroll_until_visible,
            "extendedWaitUntil": self.extended_wait_until,
            "waitForAnimationToEnd": self.wait_for_animation,
            "launchApp": self.launch_app,
            "stopApp": of_app("stop"),
            "killApp": of_app("kill"),
            "clearState": of_app("clear_state"),
            "setPermissions": self.set_permissions,
            "openLink": self.open_link,
            "setAirplaneMode": lambda value: {"airplane_mode": self._switch(value)},
            "setDarkMode": lambda value: {"dark_mode": self._switch(value)},
            "setOrientation": self.set_orientation,
            "addMedia": self.add_media,
            "takeScreenshot": self.take_screenshot,
            "assertScreenshot": self.assert_screenshot,
            "assertWithAI": lambda value: {**one("check", "assertion")(value), "optional": True},
            "assertNoDefectsWithAI": plain(
                {"check": device_data("maestro")["no_defects"], "optional": True}
            ),
            "extractTextWithAI": self.extract_text,
            "runFlow": self.run_flow,
            "repeat": self.repeat,
            "retry": self.retry,
        }

    def selector(self, value: object, *more: str) -> Data:
        given = keyed(value, *_SELECTOR, *_TUNING, *more)
        target: Data = {_PATTERNS[key]: text(given[key], key) for key in _PATTERNS if key in given}
        target |= {to: self.selector(given[key]) for key, to in _NEIGHBOURS.items() if key in given}
        target |= {key: flag(given, key) for key in _STATES if key in given}
        if inside := given.get("containsDescendants"):
            target["containing"] = list(map(self.selector, _listed(inside)))
        if "index" in given:
            index = self._whole(given, "index")
            target |= {"index": -index - 1, "from_end": True} if index < 0 else {"index": index}
        if not target:
            raise NotRunnable(tr("give a `text`, an `id` or another selector to look for."))
        return target

    def condition(self, value: object) -> Data | None:
        """None if it always holds on Android."""
        given = keyed(value, "", "visible", "notVisible", "true", "platform", "label", "optional")
        platform = fixed(given.get("platform", "android"), "platform", self.constants).lower()
        if platform in ("ios", "web"):
            return {"value": "false"}
        if platform != "android":
            raise NotRunnable(tr("`platform` is Android, iOS or Web."))
        condition: Data = {"value": text(given["true"], "true")} if "true" in given else {}
        seen = {"visible": "see", "notVisible": "not_see"}
        condition |= {to: self.selector(given[key]) for key, to in seen.items() if key in given}
        return condition or None

    def tap_on(self, value: object) -> Data:
        """The gate looks before each tap, so none follows within a `delay`."""
        target = self.selector(value, "repeat", "delay")
        return {"tap": target, "times": self._whole(_map(value), "repeat", 1)}

    def erase_text(self, value: object) -> Data:
        return {"erase": self._whole(keyed(value, "charactersToErase"), "charactersToErase", 50)}

    def press_key(self, value: object) -> Data:
        key = fixed(keyed(value, "key").get("key"), "key", self.constants)
        if key.lower() == "backspace":
            return {"erase": 1}
        if key.lower() not in _KEYS:
            keys = ", ".join([*_KEYS, "backspace"])
            raise NotRunnable(
                tr("`pressKey: {key}` is not supported. The keys are: {keys}.", key=key, keys=keys)
            )
        return {"press": key}

    def swipe(self, value: object) -> Data:
        given = keyed(value, "", "direction", "start", "end", "from", "duration", *_TUNING)
        stroke: Data = {key: text(given[key], key) for key in ("start", "end") if key in given}
        if "from" in given:
            stroke["from"] = self.selector(given["from"])
        if "direction" in given:
            way = fixed(given["direction"], "direction", self.constants).lower()
            if stroke or way not in _STROKES:
                stroke["direction"] = way
            else:
                stroke["start"], stroke["end"] = _STROKES[way]
        return {"swipe": {**stroke, "duration": self._time(given, "duration", 400)}}

    def scroll_until_visible(self, value: object) -> Data:
        options = ("direction", "timeout", "speed", "visibilityPercentage", "centerElement")
        given = keyed(value, "", "element", *options, *_TUNING)
        way = fixed(given.get("direction", "down"), "direction", self.constants)
        far = {"direction": way, "centre": flag(given, "centerElement")}
        target = self.selector(given.get("element")) | far
        return {"scroll_until": target, "timeout": self._time(given, "timeout", 20_000)}

    def extended_wait_until(self, value: object) -> Data:
        given = keyed(value, "", "visible", "notVisible", "timeout")
        wait = {"timeout": self._time(given, "timeout", 0)} if "timeout" in given else {}
        seen = {"visible": "see", "notVisible": "not_see"}
        steps = [
            {to: self.selector(given[key]), **wait} for key, to in seen.items() if key in given
        ]
        if not steps:
            raise NotRunnable(tr("`extendedWaitUntil` needs `visible` or `notVisible`."))
        return _together(steps)

    def wait_for_animation(self, value: object) -> Data:
        return {"settle": None, "timeout": self._time(keyed(value, "timeout"), "timeout", 15_000)}

    def launch_app(self, value: object) -> Data:
        given = keyed(value, "appId", "clearState", "stopApp", "permissions", "clearKeychain")
        if flag(given, "clearKeychain"):
            raise NotRunnable(refusal("clearKeychain", (), tr("option")))
        app = _app(given)
        steps: list[Data] = [{"clear_state": app}] if flag(given, "clearState") else []
        steps += self._permissions(app, given.get("permissions", {"all": "allow"}))
        steps += [{"stop": app}] if flag(given, "stopApp", True) else []
        return _together([*steps, {"launch": app}])

    def set_permissions(self, value: object) -> Data:
        given = keyed(value, "", "appId", "permissions")
        return _together(self._permissions(_app(given), given.get("permissions")))

    def open_link(self, value: object) -> Data:
        given = keyed(value, "link", "browser", "autoVerify")
        if asked := [key for key in ("browser", "autoVerify") if flag(given, key)]:
            raise NotRunnable(*(refusal(key, (), tr("option")) for key in asked))
        return {"open_link": text(given.get("link"), "link")}

    def set_orientation(self, value: object) -> Data:
        given = keyed(value, "orientation").get("orientation")
        way = fixed(given, "orientation", self.constants).lower().replace("_", "")
        return {"orientation": way.replace("landscape", "landscape_").replace("down", "_down")}

    def add_media(self, value: object) -> Data:
        files = _listed(keyed(value, "files").get("files"))
        return _together([{"add_media": text(file, "addMedia")} for file in files or [None]])

    def take_screenshot(self, value: object) -> Data:
        return {"screenshot": self._picture(keyed(value, "path", "cropOn"))}

    def assert_screenshot(self, value: object) -> Data:
        given = keyed(value, "path", "cropOn", "thresholdPercentage")
        share = number(
            given.get("thresholdPercentage", "95"), "thresholdPercentage", self.constants
        )
        return {"looks_like": {**self._picture(given), "match": share}}

    def extract_text(self, value: object) -> Data:
        given = keyed(value, "query", "outputVariable")
        name = text(given.get("outputVariable", "aiOutput"), "outputVariable")
        return {"read": {name: text(given.get("query"), "query")}, "optional": True}

    def run_flow(self, value: object) -> Data:
        given = keyed(value, "file", "commands", "env", "when")
        when = self.condition(given.get("when"))
        if when == {"value": "false"}:  # for another platform, so what it holds does not matter
            return {"group": {}, "when": when}
        body = self._body(given)
        return {"include" if "file" in body else "group": body, "when": when}

    def repeat(self, value: object) -> Data:
        given = keyed(value, "", "times", "while", "commands")
        rounds = {**self._body(given), "while": self.condition(given.get("while"))}
        return {
            "repeat": rounds | ({"times": self._whole(given, "times")} if "times" in given else {})
        }

    def retry(self, value: object) -> Data:
        given = keyed(value, "", "maxRetries", "file", "commands", "env")
        body, retries = self._body(given), min(self._whole(given, "maxRetries", 1), MOST_RETRIES)
        tries = {"steps": [{"include": body}]} if "file" in body else body
        return {"retry": {**tries, "retries": retries}}

    def _body(self, given: Data) -> Data:
        if ("file" in given) == ("commands" in given):
            raise NotRunnable(tr("give either `commands` or a `file`."))
        if "commands" in given:
            body: Data = {"steps": self.inner(given["commands"])}
        else:
            body = {"file": fixed(given["file"], "file", self.constants)}
        return {**body, "params": texts_by_name(given.get("env", {}), "env")}

    def _permissions(self, app: str | None, wanted: object) -> list[Data]:
        """As in Maestro, one that the app does not ask for is no failure."""
        steps: list[Data] = []
        asked = texts_by_name(wanted, "permissions")
        for name in sorted(asked, key=lambda name: name != "all"):
            state = fixed(asked[name], name, self.constants).lower()
            if state not in ("allow", "deny", "unset"):
                raise NotRunnable(
                    tr(
                        "`{name}: {state}` is not supported: use allow, deny or unset.",
                        name=name,
                        state=state,
                    )
                )
            step = {"app": app, name: state == "allow"}
            steps.append({"permissions": step, "optional": name != "all"})
        return steps

    def _picture(self, given: Data) -> Data:
        part = {"of": self.selector(given["cropOn"])} if "cropOn" in given else {}
        return {"file": text(given.get("path"), "path"), **part}

    def _switch(self, value: object) -> str:
        state = fixed(keyed(value, "value").get("value"), "value", self.constants).lower()
        if state not in ("enabled", "disabled"):
            raise NotRunnable(tr("this needs `enabled` or `disabled`."))
        return "on" if state == "enabled" else "off"

    def _whole(self, given: Data, key: str, default: int = 0) -> int:
        return int(number(given.get(key) or str(default), key, self.constants))

    def _time(self, given: Data, key: str, default: int) -> str:
        written = self._whole(given, key, default)  # to Maestro, a negative time is none
        return f"{min(default if written < 0 else written, LONGEST_WAIT)}ms"


def _app(given: Data) -> str | None:
    return text(given["appId"], "appId") if "appId" in given else None


def _map(value: object) -> Data:
    return value if isinstance(value, dict) else {}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _together(steps: list[Data]) -> Data:
    return steps[0] if len(steps) == 1 else {"group": {"steps": steps}}
