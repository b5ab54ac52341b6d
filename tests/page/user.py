"""Uses the console's page as a person does: by what it says, with the mouse and the keyboard."""

import time

from selenium.common import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys

from tests.server.serving import PATIENCE

FIND = """
const [selector, words] = arguments;
const nameOf = (it) => it.labels?.[0]?.innerText || it.ariaLabel || it.innerText;
const scope = document.querySelector("dialog[open]") ?? document;
const usable = (it) => it.checkVisibility() && it.ariaDisabled !== "true";
const all = [...scope.querySelectorAll(selector)].filter(usable);
return all.findLast((it) => !words || nameOf(it).trim() === words) ?? null;
"""


class User:
    """Each method waits for what it needs, and a failure quotes the page."""

    def __init__(self, browser):
        self.browser = browser

    def until(self, look):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                if found := look():
                    return found
            except (StaleElementReferenceException, ElementClickInterceptedException):
                pass  # the page has been redrawn, or a toast is in the way
            time.sleep(0.05)
        raise AssertionError(f"It did not happen. The page says:\n{self.text}\n{self.errors()}")

    @property
    def text(self):
        return self.browser.execute_script("return document.body.innerText")

    def errors(self):
        """What scripts raised or the CSP blocked. A request that was refused is no such error."""
        log = self.browser.get_log("browser")
        return [entry["message"] for entry in log if entry["source"] != "network"]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def open(self, served):
        self.browser.get(f"{served.url}/#token={served.token}")

    def sees(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def shown(self, selector, words=""):
        """The last such element that is visible and not switched off, or None."""
        return self.browser.execute_script(FIND, selector, words)

    def find(self, selector, words=""):
        return self.until(lambda: self.shown(selector, words))

    def click(self, words):
        self.until(lambda: self.find("button, a, summary, label", words).click() or True)

    def field(self, label):
        return self.find("input, textarea, select", label)

    def fill(self, label, text):
        field = self.field(label)
        field.clear()
        field.send_keys(text)

    def press(self, *keys, holding=None):
        """Send keys to whatever has the focus."""
        hands = ActionChains(self.browser)
        if holding:
            hands.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            hands.send_keys(*keys).perform()

    def say(self, text):
        self.find(".composer textarea").send_keys(text, Keys.ENTER)

    def touch(self, point, end=None):
        """Click the live screen at a point of the grid, or drag from there to `end`.

        Both events carry one time, so that a busy machine makes no long press of a click.
        """
        self.until(lambda: not self.shown(".screen-message"))
        box = self.find(".frame").rect
        click = {"button": "left", "clickCount": 1, "timestamp": time.time()}
        for kind, (x, y) in ("mousePressed", point), ("mouseReleased", end or point):
            x, y = box["x"] + box["width"] * x / 1000, box["y"] + box["height"] * y / 1000
            event = {"type": kind, "x": x, "y": y, **click}
            self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)
