import pytest

from tests.page.user import User
from tests.server.conftest import receiver, serve

__all__ = ["receiver", "serve"]


@pytest.fixture
def user(browser):
    """A person at a wide window, with nothing stored. No script may fail while they are there."""
    user = User(browser)
    user.resize(1280, 800)
    yield user
    if browser.current_url.startswith("http"):  # a later console may get the same port
        browser.execute_script("localStorage.clear()")
    browser.get("about:blank")
    assert user.errors() == []
