"""The coffee task, traps and all, on each kind of phone and through the real adb server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from phone_agent.agent import Agent
from phone_agent.config.settings import load_settings
from phone_agent.core.person import Callbacks
from phone_agent.sandbox import PROFILES, Adbd, Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint, image_of
from tests.adb.real_adb import real_adb

pytestmark = pytest.mark.slow

TIMED = {"usb", "wifi", "old", "demo"}  # scripts/benchmark.py and the demo's test run these
# test_android.py runs these
ELSEWHERE = {"pinyin-no-tree", "restless", "secure-keyboard", "two-displays", "leak-canary"}
ELSEWHERE |= {"vivo", "cloud", "auto-blocker"}
UNUSABLE = {
    "xiaomi": "USB debugging (Security settings)",
    "unauthorized": "Allow USB debugging?",
    "offline": "Reconnect it",
    "unpaired": "No phone is connected",
}


def order_coffee(sim, port, fix=None, **flags):
    """What went wrong. Where a `fix` is given, the run must end by naming it."""
    task, before, handovers = start_task("coffee", sim), dict(sim.settings), []

    def take_over(request):
        handovers.append(request)
        sim.take_over()
        return True

    with Endpoint(Solver(task)) as endpoint:
        settings = load_settings(
            adb_port=port, base_url=endpoint.url, memory=False, lang="en", **flags
        )
        outcome = Agent(settings, person=Callbacks(take_over=take_over)).execute(task.goal)
    if fix:
        return [] if outcome.exit_code == 3 and fix in outcome.message else [outcome.message]
    needs_owner = bool(sim.profile.locked or sim.profile.secure)
    checks = {
        outcome.message: outcome.ok,
        "unsettled": not any(map(sim.was_unsettled, map(image_of, endpoint.requests))),
        f"handed over: {handovers}": bool(handovers) == needs_owner,
        "settings changed": sim.settings == before,
        f"left {list(sim.files)}": set(sim.files) <= {"/data/local/tmp/u2.jar"},
    }
    by_owner = "Meituan login: True" if sim.profile.secure else None
    faults = [fault for fault in task.faults(outcome.message) if fault != by_owner]
    return faults + [fault for fault, good in checks.items() if not good]


def test_each_phone_gets_its_coffee_or_names_its_fix():
    def order(profile):
        with Sandbox(SimPhone(profile)) as box:
            # The gate is off: it would read the same screens again on each of these phones.
            return order_coffee(box.phone, box.port, UNUSABLE.get(profile), confirm="never")

    profiles = sorted(PROFILES.keys() - TIMED - ELSEWHERE)
    with ThreadPoolExecutor(8) as pool:  # the runs mostly wait
        faults = dict(zip(profiles, pool.map(order, profiles), strict=True))
    assert {profile: found for profile, found in faults.items() if found} == {}


def test_through_the_real_adb_server_with_the_helper_and_a_dropped_link(tmp_path):
    sim = SimPhone(drop="after", pinyin=True)
    with real_adb(tmp_path) as adb, Adbd(sim) as daemon:
        adb("connect", daemon.address)
        assert order_coffee(sim, adb.port) == []
    assert sim.link.drops == 1 and any(command[0] == "app_process" for command in sim.commands)
