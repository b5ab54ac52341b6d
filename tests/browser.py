"""Headless Chromium, for the tests of the report and of the console's page."""

import os
import shutil

import pytest
from selenium.webdriver import Chrome, ChromeOptions, ChromeService

FLAGS = (
    "headless",
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    "force-prefers-reduced-motion",  # with no GPU, an animation takes a core
)


def chromium():
    """A new browser, which keeps its console's messages. The test is skipped if there is none."""
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS, "no-sandbox"] if as_root else FLAGS:
        options.add_argument(f"--{flag}")
    return Chrome(options, ChromeService(shutil.which("chromedriver")))
