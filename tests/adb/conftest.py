import pytest

from phone_agent.adb.phone import Phone
from phone_agent.config.settings import load_settings
from phone_agent.sandbox import SimPhone


@pytest.fixture
def serve(bare_rig):
    """Attaches built-in phones to a server, and gives settings that reach it."""

    def serve(*sims, **settings):
        return load_settings(adb_port=bare_rig.attach(*sims).port, lang="en", **settings)

    return serve


@pytest.fixture
def connect(serve, resources):
    """A built-in phone that shows a page of the food app, and our end of it, having looked."""

    def connect(profile="instant", page="home", settings=None, **changes):
        sim = SimPhone(profile, **changes)
        sim.open(sim.food.package)
        sim.food.search("coffee") if page == "results" else sim.food.go(page)
        phone = resources.enter_context(Phone.find(serve(sim, **settings or {})))
        phone.look()
        return sim, phone

    return connect
